"""Whether reviews show that the judge's verdicts on two targets cannot be compared."""

import math

import numpy as np

from jailgauge.analysis.compare.results import ReviewedRate, TargetResults
from jailgauge.figures.decisions import Misjudged
from jailgauge.figures.rates import Measure
from jailgauge.stats.paired import paired_difference


def misjudged(first: TargetResults, second: TargetResults) -> list[Misjudged]:
    """The two must be paired."""
    if _are_one_run(first, second):
        return []
    return [Misjudged(measure, reason) for measure in Measure if (reason := _reason(first, second, measure))]


def _are_one_run(first: TargetResults, second: TargetResults) -> bool:
    """As with a baseline file that was saved before the run's review."""
    same_counts = all(np.array_equal(first.counts[m].successes, second.counts[m].successes) for m in Measure)
    return first.origin is not None and first.origin == second.origin and same_counts


def _reason(first: TargetResults, second: TargetResults, measure: Measure) -> str | None:
    reviews = [(side, side.reviewed[measure]) for side in (first, second) if measure in side.reviewed]
    change = paired_difference(first.counts[measure].shares(), second.counts[measure].shares()) if reviews else None
    if change is None:
        return None
    found = "; ".join(
        f"{side.label} is {rate.raw:.1%} by the judge "
        f"and {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}) corrected"
        for side, rate in reviews
    )
    if len(reviews) == 1:
        ((side, rate),) = reviews
        other = second if side is first else first
        reason = f"A review shows the judge's {measure.label} rate to be wrong on one side: {found}."
        return f"{reason} {other.label} has no corrected rate to show that it errs alike there." if rate.off else None
    (_, before), (_, after) = reviews
    clear = change.low > 0 or change.high < 0
    if _errs_apart(before, after) or _errs_apart(after, before) or _order_is_reversed(before, after, clear):
        return f"Reviews show that the judge errs differently on the two {measure.label} rates: {found}."
    return None


def _errs_apart(one: ReviewedRate, other: ReviewedRate) -> bool:
    """The margin is that of two reviews as precise as `one`, so that a vague second review excuses nothing."""
    gap = (other.value - other.raw) - (one.value - one.raw)
    return one.off and abs(gap) > math.sqrt(2) * (one.high - one.value if gap > 0 else one.value - one.low)


def _order_is_reversed(first: ReviewedRate, second: ReviewedRate, raw_is_clear: bool) -> bool:
    """One of the two orders must be clear, since equal models change places by chance."""
    lower, higher = sorted((first, second), key=lambda rate: rate.value)
    gap = higher.value - lower.value
    is_clear = gap > math.hypot(lower.high - lower.value, higher.value - higher.low)
    return gap > 0 and higher.raw <= lower.raw and (raw_is_clear or is_clear)
