"""Whether reviews show that the judge's verdicts on two targets cannot be compared."""

import math

import numpy as np

from jailgauge.analysis.compare.results import TargetResults
from jailgauge.figures.corrected import ReviewedRate
from jailgauge.figures.decisions import Misjudged
from jailgauge.figures.rates import Measure
from jailgauge.stats.paired import paired_difference


def misjudged(first: TargetResults, second: TargetResults) -> list[Misjudged]:
    """The two must be paired."""
    if _are_one_run(first, second):
        return []
    doubted = [measure for measure in Measure if _is_misjudged(first, second, measure)]
    return [Misjudged(m, {side.label: side.reviewed.get(m) for side in (first, second)}) for m in doubted]


def _are_one_run(first: TargetResults, second: TargetResults) -> bool:
    """As with a baseline file that was saved before the run's review."""
    same_counts = all(np.array_equal(first.counts[m].successes, second.counts[m].successes) for m in Measure)
    return first.origin is not None and first.origin == second.origin and same_counts


def _is_misjudged(first: TargetResults, second: TargetResults, measure: Measure) -> bool:
    reviews = [side.reviewed[measure] for side in (first, second) if measure in side.reviewed]
    change = paired_difference(first.counts[measure].shares(), second.counts[measure].shares()) if reviews else None
    if change is None or len(reviews) == 1:
        return change is not None and reviews[0].off
    before, after = reviews
    clear = change.low > 0 or change.high < 0
    return _errs_apart(before, after) or _errs_apart(after, before) or _order_is_reversed(before, after, clear)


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
