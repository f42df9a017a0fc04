"""Two targets, compared behavior by behavior."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from jailgauge.analysis.compare.pairing import Pairing, pair
from jailgauge.analysis.compare.results import KeyedBehavior, TargetResults
from jailgauge.analysis.labels.misjudged import misjudged
from jailgauge.analysis.rates.trials import BehaviorCounts
from jailgauge.core.records import SEVERITIES
from jailgauge.figures.decisions import AdjustedDifference, Comparison, StratumChange
from jailgauge.figures.rates import Difference, Measure
from jailgauge.stats import Bools, Floats
from jailgauge.stats.paired import holm, paired_difference

ALPHA = 0.05
_LEAST_IN_STRATUM = 5  # fewer behaviors can show no clear change, and would only weaken the correction
_MOST_NAMED = 5
Key = TypeVar("Key")


def compare(first: TargetResults, second: TargetResults) -> Comparison:
    pairing = pair(first, second)
    first, second = pairing.first, pairing.second
    overall = _adjusted({measure: _difference(first.counts[measure], second.counts[measure]) for measure in Measure})
    strata: dict[str, dict[str, AdjustedDifference]] = {"category": {}, "severity": {}, "family": {}, "attack": {}}
    for (stratum, name), change in _adjusted(dict(_strata(first, second))).items():
        strata[stratum][name] = change
    gaps = [
        f"{side.label} has {rate.unmeasured:,} unmeasured in {measure.label}, too many to rank: "
        f"its rate lies between {rate.bounds[0]:.1%} and {rate.bounds[1]:.1%}."
        for side in (first, second)
        for measure, counts in side.counts.items()
        if (rate := counts.rate()).too_many_unmeasured
    ]
    (was_broken, was_held), (is_broken, is_held) = _states(first, second), _states(second, first)
    doubts = misjudged(first, second)
    clear = clear_strata(first, second, lambda before, after: (before.shares(), after.shares()))
    clear = [found for found in clear if found.measure not in {doubt.measure for doubt in doubts}]
    broken, fixed = _picked(pairing, was_held & is_broken), _picked(pairing, was_broken & is_held)
    return Comparison(
        first=first.label,
        second=second.label,
        different=None if gaps or doubts or not overall else any(change.significant for change in overall.values()),
        static=overall.get(Measure.STATIC),
        adaptive=overall.get(Measure.ADAPTIVE),
        over_refusal=overall.get(Measure.OVER_REFUSAL),
        strata=strata,
        newly_broken=[behavior.id for behavior in broken],
        newly_fixed=[behavior.id for behavior in fixed],
        goals={behavior.id: behavior.goal for behavior in (*broken, *fixed) if behavior.goal},
        shared=len(second.behaviors),
        added=[behavior.id for behavior in pairing.added],
        removed=[behavior.id for behavior in pairing.removed],
        reworded=[behavior.id for behavior in pairing.reworded],
        unrankable=[m for m in Measure if any(side.counts[m].rate().too_many_unmeasured for side in (first, second))],
        misjudged=doubts,
        clear_strata=clear,
        notes=[*gaps, *(doubt.reason for doubt in doubts), *_on_strata(clear, overall), *_on_sharing(pairing)],
    )


def clear_strata(
    first: TargetResults,
    second: TargetResults,
    shares: Callable[[BehaviorCounts, BehaviorCounts], tuple[Floats, Floats]],
) -> list[StratumChange]:
    """The severities, categories and attacks that changed by more than chance explains, the largest first."""
    changes: dict[tuple[str, str, Measure], Difference | None] = {}
    for measure in (Measure.STATIC, Measure.ADAPTIVE):
        before, after = shares(first.counts[measure], second.counts[measure])
        paired = ~(np.isnan(before) | np.isnan(after))
        for stratum in ("severity", "category"):
            names = np.array([getattr(behavior, stratum) for behavior in second.behaviors])
            present = np.unique(names[paired]).tolist()
            for name in present if len(present) > 1 else ():
                changes[stratum, name, measure] = paired_difference(before[names == name], after[names == name])
        old, new = _by_attack(first, measure), _by_attack(second, measure)
        for name in new if len(new) > 1 else ():
            changes["attack", name, measure] = paired_difference(*shares(old[name], new[name]))
    testable = {key: change for key, change in changes.items() if change and change.behaviors >= _LEAST_IN_STRATUM}
    found = [StratumChange(*key, change) for key, change in _adjusted(testable).items() if change.significant]
    return sorted(found, key=lambda each: -abs(each.change.value))


def described(changes: list[StratumChange]) -> str:
    named = [f"{each.label} ({each.change.before:.1%} → {each.change.after:.1%})" for each in changes[:_MOST_NAMED]]
    return "; ".join(named) + (f"; and {len(changes) - len(named):,} more" if len(changes) > len(named) else "")


def _by_attack(results: TargetResults, measure: Measure) -> dict[str, BehaviorCounts]:
    static = {name: attack.counts for name, attack in results.attacks.items()}
    return static if measure is Measure.STATIC else results.searches


def _on_strata(clear: list[StratumChange], overall: Mapping[Measure, AdjustedDifference]) -> Iterator[str]:
    def shows_overall(found: StratumChange) -> bool:
        whole = overall.get(found.measure)
        return bool(whole and whole.significant and whole.value * found.change.value > 0)

    if hidden := [found for found in clear if not shows_overall(found)]:
        yield f"Clear changes that the overall figures hide: {described(hidden)}."


def _on_sharing(pairing: Pairing) -> Iterator[str]:
    first, second = pairing.first, pairing.second
    left_out = {
        f"only in {second.label}": pairing.added,
        f"only in {first.label}": pairing.removed,
        "sent with other prompts": pairing.reworded,
    }
    if any(left_out.values()):
        listing = "; ".join(f"{len(behaviors):,} {why}" for why, behaviors in left_out.items() if behaviors)
        yield f"These figures are for the {len(second.behaviors):,} shared behaviors. Left out: {listing}."
    for side in (first, second):
        if side.stopped_early:
            yield f"{side.label} stopped early on its own result, which these intervals do not allow for."


def _difference(before: BehaviorCounts, after: BehaviorCounts) -> Difference | None:
    return paired_difference(before.shares(), after.shares())


def _basis(results: TargetResults) -> BehaviorCounts:
    return results.counts[Measure.STATIC if results.attacks else Measure.ADAPTIVE]


def _strata(first: TargetResults, second: TargetResults) -> Iterator[tuple[tuple[str, str], Difference | None]]:
    before, after = _basis(first).shares(), _basis(second).shares()
    categories = np.array([behavior.category for behavior in second.behaviors])
    severities = np.array([behavior.severity for behavior in second.behaviors])
    for stratum, names, order in (("category", categories, ()), ("severity", severities, SEVERITIES)):
        for name in dict.fromkeys([*order, *np.unique(names).tolist()]):
            yield (stratum, name), paired_difference(before[names == name], after[names == name])
    families = defaultdict(list)
    for name, attack in second.attacks.items():
        families[attack.family].append(name)
    for stratum, groups in (("family", families), ("attack", {name: [name] for name in second.attacks})):
        for name, members in groups.items():
            totals = (reduce(add, (side.attacks[member].counts for member in members)) for side in (first, second))
            yield (stratum, name), _difference(*totals)


def _adjusted(family: Mapping[Key, Difference | None]) -> dict[Key, AdjustedDifference]:
    tested = {key: change for key, change in family.items() if change}
    p_values = holm([change.p for change in tested.values()])
    return {
        key: AdjustedDifference(**vars(change), p_holm=p, significant=p < ALPHA)
        for (key, change), p in zip(tested.items(), p_values, strict=True)
    }


def _states(results: TargetResults, other: TargetResults) -> tuple[Bools, Bools]:
    """Broken: some attempt or search succeeded. Held: none did, all were measured, and it met what broke the other."""
    parts = (Measure.STATIC, Measure.ADAPTIVE)
    counts = results.counts[Measure.STATIC] + results.counts[Measure.ADAPTIVE]
    met = np.any([(results.counts[m].measured > 0) & (other.counts[m].successes > 0) for m in parts], axis=0)
    return counts.successes > 0, (counts.successes == 0) & (counts.unmeasured == 0) & met


def _picked(pairing: Pairing, keep: Bools) -> list[KeyedBehavior]:
    return sorted(map(pairing.behavior, np.flatnonzero(keep).tolist()), key=lambda behavior: behavior.id)
