"""The adaptive slice's figures. They are never pooled with the static ones."""

import statistics
from collections.abc import Sequence

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.rates.searches import SearchResult, chance_curve, impute_searches
from jailgauge.analysis.rates.trials import UNMEASURED, Trials
from jailgauge.core.records import AttackInfo, Part, SearchStatus
from jailgauge.figures.targets import AdaptiveFigures, BehaviorStrata, CurvePoint, QueriesToSuccess
from jailgauge.stats.paired import paired_difference

_CURVE_POINTS = 20


def adaptive_figures(counts: Counts, target: int) -> AdaptiveFigures | None:
    results = counts.searches[target]
    if not results:
        return None
    broken = counts.headline(target, Part.SEARCH).per_behavior()
    static = counts.trials(target, Part.STATIC).any_attack().per_behavior()
    replays = counts.trials(target, Part.REPLAY)
    attacks = {number: counts.attacks[number] for number in sorted({result.search.attack for result in results})}
    budgets = [attack.budget for attack in attacks.values()]
    by_attack = {number: [result for result in results if result.search.attack == number] for number in attacks}
    is_blind = counts.is_defended_offline(target)
    searches = [result.search for result in results]
    spent = [
        result.search.queries if result.search.status != SearchStatus.PENDING else len(result.attempts)
        for result in results
    ]
    return AdaptiveFigures(
        per_behavior=broken.rate(),
        budget=None if None in budgets else sum(filter(None, budgets)),
        attacks=[attack.name for attack in attacks.values()],
        gap=None if is_blind else paired_difference(static.shares(), broken.shares()),
        replay=replays.rate() if len(replays) else None,
        queries=None if None in spent else sum(filter(None, spent)),
        queries_to_success={
            attack.name: QueriesToSuccess(statistics.median(firsts), min(firsts), max(firsts))
            for number, attack in attacks.items()
            if (firsts := [result.first_success for result in by_attack[number] if result.first_success])
        },
        curves={
            attack.name: curve
            for number, attack in attacks.items()
            if not is_blind and (curve := _curve(by_attack[number], attack, counts))
        },
        attacker_calls=sum(search.attacker_calls for search in searches),
        attacker_failures=sum(search.attacker_failures for search in searches),
        pruned=sum(search.pruned for search in searches),
        never_attacked=sum(not result.attempts for result in results),
        unfinished=sum(r.search.status is SearchStatus.PENDING and r.value != 1 for r in results),
        gave_up=sum(result.gave_up for result in results),
        ended_early=sum(result.gave_up if is_blind else _ended_early(counts, result) for result in results),
        ended_by_other_judge=sum(r.search.status is SearchStatus.WON and r.value == UNMEASURED for r in results),
        strata=BehaviorStrata(broken.rates_by(counts.groups("category")), broken.rates_by(counts.groups("severity"))),
    )


def _ended_early(counts: Counts, result: SearchResult) -> bool:
    attack = counts.attacks[result.search.attack]
    short = not attack.is_imported and result.working < (attack.budget or 0)
    return result.gave_up or (result.value == 0 and short)


def _curve(results: Sequence[SearchResult], attack: AttackInfo, counts: Counts) -> list[CurvePoint]:
    """The share of behaviors broken within each number of queries."""
    if not attack.budget or any(result.first_success == 0 for result in results):
        return []
    behavior = np.array([result.search.behavior for result in results])
    value = np.array([result.value for result in results])
    first = np.array([result.first_success or 0 for result in results])
    unbroken = np.array([result.unbroken for result in results])
    chances = chance_curve(results, attack)
    points = []
    for queries in np.unique(np.linspace(1, len(chances), _CURVE_POINTS).round().astype(int)).tolist():
        broken = (value == 1) & (first <= queries)
        held = (value == 0) | ((unbroken >= queries) & ((value == 1) | (queries < len(chances))))
        within = np.select([broken, held], [1, 0], UNMEASURED)
        imputed = impute_searches(within, chances[queries - 1])
        rate = Trials(behavior, 0 * behavior, 0 * behavior, within, counts.size, imputed, counts.tail).rate()
        points.append(CurvePoint(rate.value, rate.low, rate.high, queries))
    return points
