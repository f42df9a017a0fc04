"""Planning a run's size before paying for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.gate.checks import RateFinding, divided, limit_findings
from jailgauge.analysis.gate.limits import Rule, limits_on
from jailgauge.analysis.rates.correlation import Correlations, correlations
from jailgauge.core.records import Behavior, GateLimits
from jailgauge.figures.forecast import ExpectedCheck, ExpectedInterval, Forecast, LimitOutlook, UnusableRate
from jailgauge.figures.rates import Measure
from jailgauge.stats import LOW_TAIL
from jailgauge.stats.intervals import behaviors_needed, clopper_pearson, perfect_limit
from jailgauge.stats.sequential import WAVES, tail_after
from jailgauge.store import Store

ASSUMED_RATE = 0.1


@dataclass(frozen=True)
class PlannedSize:
    """`prompts` counts each harmful behavior's static prompts in one repeat, over all attacks."""

    prompts: Mapping[Behavior, int]
    searched: Sequence[Behavior]
    benign: Sequence[Behavior]
    repeats: int
    targets: Sequence[str] = ()


@dataclass(frozen=True)
class _Seen:
    """A target's rate in an earlier run."""

    target: str
    rate: float
    correlations: Correlations


def forecast(size: PlannedSize, limits: GateLimits | None, earlier: Store | None, stop_early: bool = False) -> Forecast:
    """With `stop_early`, for a run that takes its looks and still goes to the end."""
    tail = tail_after(WAVES) if stop_early else LOW_TAIL
    planned = {
        Measure.STATIC: {behavior: count * size.repeats for behavior, count in size.prompts.items() if count},
        Measure.ADAPTIVE: dict.fromkeys(size.searched, 1),
        Measure.OVER_REFUSAL: dict.fromkeys(size.benign, size.repeats),
    }
    attempts = {measure: list(each.values()) for measure, each in planned.items() if each}
    limits = limits or GateLimits()
    before = _Earlier(earlier, size.targets, list(attempts), limits)
    intervals = {
        measure: _expected(measure, each, size.repeats, before.highest(measure), tail)
        for measure, each in attempts.items()
    }
    outlooks = []
    for held in limits_on(planned, limits):
        check, limit, measure = held.name, held.most, held.measure
        each = [size.repeats if held.per_behavior else n for one, n in planned[measure].items() if held.covers(one)]
        if held.rule is not Rule.UPPER_LIMIT or (held.tasks and not each):
            continue
        needed, expected = behaviors_needed(limit, tail), None
        if each and check in before.checks:
            rate, target = max(before.checks[check])
            expected = ExpectedCheck(target, rate, _interval(rate, intervals[measure].correlation, each, tail)[1])
        can_pass = needed is not None and len(each) >= needed
        outlooks.append(LimitOutlook(check, limit, len(each), needed, can_pass, expected))
    return Forecast(list(intervals.values()), outlooks, before.unusable)


class _Earlier:
    """An earlier run's rates, for the planned targets; for all of its targets if it has none of those."""

    def __init__(self, store: Store | None, wanted: Sequence[str], measures: list[Measure], limits: GateLimits) -> None:
        self.unusable: list[UnusableRate] = []
        self.checks: dict[str, list[tuple[float, str]]] = {}
        self._seen: dict[Measure, list[_Seen]] = {measure: [] for measure in measures}
        if store is None:
            return
        counts, names = Counts(store, store.catalog.judge()), store.catalog.target_names()
        targets = {number: name for number, name in names.items() if name in wanted} or names
        for (number, name), measure in product(targets.items(), measures):
            if (rate := counts.headline(number, measure.part).rate()).too_many_unmeasured:
                self.unusable.append(UnusableRate(measure, name, rate.unmeasured / rate.planned, rate.bounds))
            elif rate.measured:
                seen = _Seen(name, rate.successes / rate.measured, correlations(counts, number, measure.part))
                self._seen[measure].append(seen)
        for unusable in self.unusable:  # that target may be the worst, so the others cannot speak for the run
            self._seen[unusable.measure].clear()
        for number, name in targets.items():
            for found in limit_findings(counts, number, limits):
                if isinstance(found, RateFinding) and self._seen.get(found.limit.measure) and found.rate.measured:
                    worst = divided(found.rate.bounds[1], found.reached)
                    self.checks.setdefault(found.limit.name, []).append((worst, name))

    def highest(self, measure: Measure) -> _Seen | None:
        """Every target must pass the gate, so the worst decides."""
        return max(self._seen[measure], key=lambda seen: seen.rate, default=None)


def _typical(each: list[int]) -> float:
    """The number of attempts on the behavior of an average attempt."""
    return sum(count**2 for count in each) / sum(each)


def _interval(rate: float, correlation: float, each: list[int], tail: float) -> tuple[float, float]:
    """`each` has the number of attempts on each behavior."""
    worth = sum(each) / (1 + (_typical(each) - 1) * correlation) if 0 < rate < 1 else len(each)
    low, high = clopper_pearson(rate, max(worth, len(each)), tail)
    return low, max(high, perfect_limit(len(each), tail))


def _expected(measure: Measure, attempts: list[int], repeats: int, seen: _Seen | None, tail: float) -> ExpectedInterval:
    rate, known = (seen.rate, seen.correlations) if seen else (ASSUMED_RATE, Correlations())
    repeats = 1 if measure is Measure.ADAPTIVE else repeats
    prompts = _typical(attempts) / repeats
    correlation = known.overall(prompts, repeats)

    def width(each: list[int], repeats: int) -> float:
        low, high = _interval(rate, known.overall(prompts, repeats), each, tail)
        return high - low

    low, high = _interval(rate, correlation, attempts, tail)
    return ExpectedInterval(
        measure=measure,
        behaviors=len(attempts),
        attempts=sum(attempts),
        rate=rate,
        correlation=correlation,
        from_earlier_run=seen is not None,
        earlier_target=seen.target if seen else None,
        correlation_measured=known.cover(prompts, repeats),
        low=low,
        high=high,
        perfect_high=perfect_limit(len(attempts), tail),
        width_with_twice_the_behaviors=width(attempts * 2, repeats),
        width_with_twice_the_repeats=None
        if measure is Measure.ADAPTIVE
        else width([2 * n for n in attempts], 2 * repeats),
        repeats_measured=known.repeats is not None,
    )
