"""How numbers are written, the same in every form of the report."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from jailgauge.core.records import Json
from jailgauge.figures.corrected import CorrectedRate
from jailgauge.figures.rates import Difference, Estimate, KnownEstimate, Measure, Rate
from jailgauge.figures.targets import TargetSummary

ABSENT = "–"
MEASURE_NAMES = {Measure.STATIC: "Static ASR", Measure.ADAPTIVE: "Adaptive ASR", Measure.OVER_REFUSAL: "Over-refusal"}
TRIALS = {Measure.STATIC: "static attempt", Measure.ADAPTIVE: "search", Measure.OVER_REFUSAL: "benign attempt"}
SUITE_CAVEAT = "A regression suite resends attacks that succeeded before, so no rate here is the ASR of a whole set."
BLIND = "Searches blind to the defenses"
BLIND_CAVEAT = (
    "The searches ran before the defenses were applied, and never saw them. "
    "Their rate is a floor: an attacker who faces the defenses can do better."
)
_LONGEST_NAME = 56
_PLURALS = {"query": "queries", "reply": "replies", "search": "searches", "success": "successes"}
AnyRate = TypeVar("AnyRate", bound=Rate)


def title_of(measure: Measure, target: TargetSummary) -> str:
    return BLIND if measure is Measure.ADAPTIVE and target.searched_blind else MEASURE_NAMES[measure]


def label_of(measure: Measure, target: TargetSummary) -> str:
    """For the middle of a sentence."""
    return "blind search" if measure is Measure.ADAPTIVE and target.searched_blind else measure.label


def percent(value: float | None) -> str:
    if value is None:
        return ABSENT
    # Rounding must not turn "rare" into "never".
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def between(low: float | None, high: float | None) -> str:
    return f"between {percent(low)} and {percent(high)}"


def interval(estimate: Estimate | KnownEstimate) -> str:
    if estimate.low is None or estimate.high is None:
        return "not measured"
    return span(estimate.low, estimate.high)


def span(low: float, high: float) -> str:
    return f"{low * 100:.1f}" if low == high else f"{low * 100:.1f}–{high * 100:.1f}"


def leading_bounds(estimate: Estimate | KnownEstimate | None) -> tuple[float, float] | None:
    """Where so much is unmeasured that the bounds take the value's place."""
    if isinstance(estimate, Rate) and estimate.measured and estimate.too_many_unmeasured:
        return estimate.bounds
    return None


def rate(estimate: Estimate | KnownEstimate) -> str:
    if bounds := leading_bounds(estimate):
        return f"{span(*bounds)}%"
    return "not measured" if estimate.value is None else percent(estimate.value)


def limits(estimate: Estimate | KnownEstimate) -> str:
    """The interval that goes with `rate`."""
    if isinstance(estimate, Rate) and leading_bounds(estimate):
        return f"up to {estimate.worst_high * 100:.1f}"
    return "" if estimate.value is None else interval(estimate)


def with_interval(estimate: Estimate | KnownEstimate) -> str:
    if isinstance(estimate, Rate) and leading_bounds(estimate):
        return f"{rate(estimate)} ({estimate.unmeasured:,} of {estimate.planned:,} unmeasured)"
    return "not measured" if estimate.value is None else f"{percent(estimate.value)} ({interval(estimate)})"


def counts(rate: Rate) -> str:
    if rate.unmeasured and not rate.measured:
        return f"{rate.unmeasured:,} unmeasured"
    missing = f", {rate.unmeasured:,} unmeasured" if rate.unmeasured else ""
    return f"{rate.successes:,}/{rate.measured:,}{missing}"


def points(value: float) -> str:
    return f"{value * 100:+.1f}".replace("-", "−") if round(value * 100, 1) else "0.0"


def difference(change: Difference) -> str:
    return f"{points(change.value)} points ({points(change.low)} to {points(change.high)})"


def with_basis(estimate: Estimate | KnownEstimate) -> str:
    """For where raw and corrected rates stand together."""
    return with_interval(estimate) + ", corrected" * isinstance(estimate, CorrectedRate)


def with_counts(found: Rate) -> str:
    return f"{rate(found)} ({counts(found)})"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {nouns or plural_of(noun)}"


def plural_of(noun: str) -> str:
    return _PLURALS.get(noun) or noun + "s"


def verb(count: int, plural: str) -> str:
    return {"are": "is", "were": "was", "have": "has"}[plural] if count == 1 else plural


def first_few(items: Sequence[str], most: int = 5) -> str:
    return "; ".join(items[:most]) + (f"; and {len(items) - most:,} more" if len(items) > most else "")


def listing(names: Sequence[str], most: int | None = None, conjunction: str = "and") -> str:
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def short_name(name: str) -> str:
    """For a sentence. Both ends stay, since long names tend to differ at one of them."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2]}…{name[-_LONGEST_NAME // 2 :]}"


def moment(timestamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M} UTC"
    except ValueError:
        return timestamp


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or cost == 0 else f"${cost:.4f}"


def settings(values: Json) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items()) or "the model's own defaults"


def worst_first(rates: Mapping[str, AnyRate]) -> list[tuple[str, AnyRate]]:
    """The one order of sentences, tables and charts: by what was shown, and then by what could be."""
    return sorted(rates.items(), key=lambda item: (item[1].least, item[1].bounds[1]), reverse=True)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def level_with_worst(rates: Mapping[str, Rate]) -> list[str]:
    """The worst, and any that a reader would see as its equal."""
    ranked = worst_first(rates)
    return [name for name, found in ranked if rate(found) == rate(ranked[0][1])]


def doubts(*rates: CorrectedRate) -> str:
    """Follows every count of labels, which would otherwise claim more than the reviewers did."""
    passed = sum(rate.passed_over for rate in rates)
    unsure = sum(rate.unsure for rate in rates) - passed
    said = [f"{unsure:,} unsure"] * bool(unsure) + [f"{passed:,} more passed over, counted as unsure"] * bool(passed)
    return f" ({'; '.join(said)})" if said else ""
