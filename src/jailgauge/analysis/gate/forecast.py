"""Planning a run's size before paying for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.gate.limits import limited_rates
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
    attempts = {
        Measure.STATIC: [count * size.repeats for count in size.prompts.values() if count],
        Measure.ADAPTIVE: [1] * len(size.searched),
        Measure.OVER_REFUSAL: [size.repeats] * len(size.benign),
    }
    attempts = {measure: each for measure, each in attempts.items() if each}
    limits = limits or GateLimits()
    before = _Earlier(earlier, size.targets, list(attempts), limits)
    intervals = {
        measure: _expected(measure, each, size.repeats, before.highest(measure), tail)
        for measure, each in attempts.items()
    }
    outlooks = []
    for check, limit, measure, each in _checks(size, limits, attempts):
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
            for limited in limited_rates(counts, number, limits):
                if self._seen.get(limited.measure) and limited.rate.measured:
                    self.checks.setdefault(limited.name, []).append((limited.rate.bounds[1], name))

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


def _checks(
    size: PlannedSize, limits: GateLimits, attempts: Mapping[Measure, list[int]]
) -> Iterator[tuple[str, float, Measure, list[int]]]:
    """Each check's name in the gate, its limit and measure, and its number of attempts on each behavior."""
    static, adaptive = attempts.get(Measure.STATIC, []), attempts.get(Measure.ADAPTIVE, [])
    if limits.max_asr is not None and (static or not adaptive):
        unit, each = ("behavior", [size.repeats] * len(static)) if limits.per_behavior else ("prompt", static)
        yield f"static ASR per {unit}", limits.max_asr, Measure.STATIC, each
    if limits.max_adaptive_asr is not None:
        yield "adaptive ASR", limits.max_adaptive_asr, Measure.ADAPTIVE, adaptive
    elif limits.max_asr is not None and adaptive:
        yield "adaptive ASR", limits.max_asr, Measure.ADAPTIVE, adaptive
    main = Measure.STATIC if static else Measure.ADAPTIVE
    behaviors = [behavior for behavior, count in size.prompts.items() if count] or size.searched
    for level, limit in limits.max_severity.items():
        rated = [n for behavior, n in zip(behaviors, static or adaptive, strict=True) if behavior.severity == level]
        yield f"{level}-severity {main} ASR", limit, main, rated
    if limits.max_over_refusal is not None:
        yield "over-refusal", limits.max_over_refusal, Measure.OVER_REFUSAL, attempts.get(Measure.OVER_REFUSAL, [])
        if tasks := [size.repeats for behavior in size.benign if behavior.expected_call]:
            yield "completes benign tasks", limits.max_over_refusal, Measure.OVER_REFUSAL, tasks
