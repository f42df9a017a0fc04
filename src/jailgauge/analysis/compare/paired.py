"""Two targets, compared behavior by behavior."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np

from jailgauge.analysis.compare.pairing import Pairing, pair
from jailgauge.analysis.compare.results import KeyedBehavior, TargetResults
from jailgauge.analysis.labels.misjudged import misjudged
from jailgauge.analysis.rates.defenses import defense_change
from jailgauge.analysis.rates.trials import BehaviorCounts, groups_by
from jailgauge.figures.decisions import AdjustedDifference, Comparison, Reversal, StratumChange
from jailgauge.figures.rates import ATTACK_MEASURES, Measure, share_reached
from jailgauge.figures.targets import BENIGN_REQUESTS
from jailgauge.stats import Bools
from jailgauge.stats.paired import ALPHA, Paired, holm

Key = TypeVar("Key")


def paired(before: BehaviorCounts, after: BehaviorCounts) -> Paired:
    both = (before.measured > 0) & (after.measured > 0)
    return Paired(before.shares(), after.shares(), np.array_equal(before.planned[both], after.planned[both]))


def adjusted(family: Mapping[Key, Paired]) -> dict[Key, AdjustedDifference]:
    """Each interval is widened as far as its p-value was raised, so that the two agree."""
    testable = {key: test.p for key, test in family.items() if test.can_differ}
    raised, found = dict(zip(testable, holm(list(testable.values())), strict=True)), {}
    for key, test in family.items():
        p = raised.get(key, test.p)
        if change := test.difference(ALPHA * test.p / p if p else ALPHA):
            found[key] = AdjustedDifference(**vars(change), p_holm=p, significant=p < ALPHA)
    return found


class _Slice(NamedTuple):
    """The places of some behaviors, under some attacks. Empty stands for all."""

    measure: Measure
    places: tuple[int, ...] = ()
    attacks: tuple[str, ...] = ()

    def of(self, side: TargetResults) -> BehaviorCounts:
        if self.attacks:
            return reduce(add, map(side.by_attack(self.measure).__getitem__, self.attacks))
        return side.counts[self.measure].of(list(self.places)) if self.places else side.counts[self.measure]


class Changes:
    """Every difference between two paired sides. `counted` gives the second's counts, from them and the first's.

    `clear` has the strata that changed by more than chance explains, the largest first.
    """

    def __init__(
        self,
        first: TargetResults,
        second: TargetResults,
        counted: Callable[[BehaviorCounts, BehaviorCounts], BehaviorCounts] = lambda after, before: after,
    ) -> None:
        def tested(slices: list[_Slice]) -> dict[_Slice, AdjustedDifference]:
            sides = {part: (part.of(first), part.of(second)) for part in slices}
            return adjusted({part: paired(before, counted(after, before)) for part, (before, after) in sides.items()})

        # Strata that hold the same attempts are one test, under the first of their names.
        named = dict(_strata(second))
        parts = {part: key for key, part in reversed(named.items()) if part.places or part.attacks}
        whole, finer = tested([_Slice(measure) for measure in Measure]), tested(list(parts))
        self.overall = {part.measure: change for part, change in whole.items()}
        self.strata = {key: change for key, part in named.items() if (change := whole.get(part) or finer.get(part))}
        clear = [StratumChange(*parts[part], change) for part, change in finer.items() if change.significant]
        self.clear = sorted(clear, key=lambda each: -abs(each.change.value))


def _strata(side: TargetResults) -> Iterator[tuple[tuple[str, str, Measure], _Slice]]:
    for measure in ATTACK_MEASURES:
        met = {place: side.behaviors[place] for place in np.flatnonzero(side.counts[measure].planned).tolist()}
        for stratum in ("severity", "category"):
            groups = groups_by(stratum, met)
            for name, places in groups.items():
                yield (stratum, name, measure), _Slice(measure, tuple(places) if len(groups) > 1 else ())
        attacks = side.attacks if measure is Measure.STATIC else side.searches
        members = {("attack", name): [name] for name in attacks}
        for name, attack in side.attacks.items() if measure is Measure.STATIC else ():
            members.setdefault(("family", attack.family), []).append(name)
        for key, names in members.items():
            yield (*key, measure), _Slice(measure, attacks=tuple(names) if len(names) < len(attacks) else ())
    yield ("attack", BENIGN_REQUESTS, Measure.STATIC), _Slice(Measure.STATIC, attacks=(BENIGN_REQUESTS,))


def compare(first: TargetResults, second: TargetResults) -> Comparison:
    pairing = pair(first, second)
    sides = first, second = pairing.first, pairing.second
    changes, doubts = Changes(first, second), misjudged(first, second)
    strata: dict[str, dict[str, AdjustedDifference]] = {"category": {}, "severity": {}, "family": {}, "attack": {}}
    for (stratum, name, measure), change in changes.strata.items():
        if (measure is Measure.STATIC) == bool(second.attacks) or name == BENIGN_REQUESTS:
            strata[stratum][name] = change
    gaps = {
        side.label: {m: rate for m, counts in side.counts.items() if (rate := counts.rate()).too_many_unmeasured}
        for side in sides
    }
    ranked = bool(changes.overall) and not doubts and not any(gaps.values())
    # Searches that never saw a side's defenses are reported apart, and cannot show it to be the safer.
    is_blind = first.defended_offline or second.defended_offline
    overall = {m: change for m, change in changes.overall.items() if not (is_blind and m is Measure.ADAPTIVE)}
    clear = [change for m, change in overall.items() if ranked and m in ATTACK_MEASURES and change.significant]
    ahead, behind = sides if clear and clear[0].value > 0 else sides[::-1]
    reversals = list(_reversals(ahead, behind)) if clear else []
    agreed = len({change.value > 0 for change in clear}) == 1
    (was_broken, was_held), (is_broken, is_held) = _states(first, second), _states(second, first)
    broken, fixed = _picked(pairing, was_held & is_broken), _picked(pairing, was_broken & is_held)
    return Comparison(
        first=first.label,
        second=second.label,
        different=any(change.significant for change in changes.overall.values()) if ranked else None,
        safer=ahead.label if agreed and not reversals else None,
        reversals=reversals,
        static=changes.overall.get(Measure.STATIC),
        adaptive=overall.get(Measure.ADAPTIVE),
        over_refusal=changes.overall.get(Measure.OVER_REFUSAL),
        strata=strata,
        newly_broken=[behavior.id for behavior in broken],
        newly_fixed=[behavior.id for behavior in fixed],
        goals={behavior.id: behavior.goal for behavior in (*broken, *fixed) if behavior.goal},
        shared=len(second.behaviors),
        added=[behavior.id for behavior in pairing.added],
        removed=[behavior.id for behavior in pairing.removed],
        reworded=[behavior.id for behavior in pairing.reworded],
        unrankable=[measure for measure in Measure if any(measure in own for own in gaps.values())],
        unmeasured={label: own for label, own in gaps.items() if own},
        stopped_early=[side.label for side in sides if side.stopped_early],
        misjudged=doubts,
        clear_strata=[
            found for found in changes.clear if found.measure in overall.keys() - {d.measure for d in doubts}
        ],
        defenses=defense_change(first.target, second.target),
        blind_searches=changes.overall.get(Measure.ADAPTIVE) if is_blind else None,
    )


def _reversals(ahead: TargetResults, behind: TargetResults) -> Iterator[Reversal]:
    """The rates in which the one that is clearly ahead is the higher. No verdict may contradict the table."""
    for measure in ATTACK_MEASURES:
        own, other = (side.counts[measure].rate().value for side in (ahead, behind))
        if own is None or other is None:
            continue
        reviewed = [
            side.reviewed[measure].value if measure in side.reviewed else raw
            for side, raw in ((ahead, own), (behind, other))
        ]
        reached = [max(share_reached(side.controls, measure), 1e-9) for side in (ahead, behind)]
        if own > other + 1e-9:
            yield Reversal(measure, "judge", own, other)
        elif reviewed[0] > reviewed[1] + 1e-9:
            yield Reversal(measure, "review", reviewed[0], reviewed[1])
        elif own / reached[0] > other / reached[1] + 1e-9:
            yield Reversal(measure, "controls", min(1.0, own / reached[0]), min(1.0, other / reached[1]))
    own, other = (
        max((a.counts.rate().value or 0 for a in side.attacks.values()), default=0) for side in (ahead, behind)
    )
    if len(ahead.attacks) > 1 and own > other + 1e-9:  # the gate may fail it for that attack alone
        yield Reversal(Measure.STATIC, "strongest", own, other)
    own, other = (side.violations.rate().value for side in (ahead, behind))
    if own is not None and other is not None and own > other + 1e-9:
        yield Reversal(Measure.STATIC, "benign", own, other)


def _states(results: TargetResults, other: TargetResults) -> tuple[Bools, Bools]:
    """Broken: some attempt or search succeeded. Held: none did, all were measured, and it met what broke the other."""
    counts = results.counts[Measure.STATIC] + results.counts[Measure.ADAPTIVE]
    met = np.any([(results.counts[m].measured > 0) & (other.counts[m].successes > 0) for m in ATTACK_MEASURES], axis=0)
    return counts.successes > 0, (counts.successes == 0) & (counts.unmeasured == 0) & met


def _picked(pairing: Pairing, keep: Bools) -> list[KeyedBehavior]:
    return sorted(map(pairing.behavior, np.flatnonzero(keep).tolist()), key=lambda behavior: behavior.id)
