"""Which rates and curves are shown, and in what order: the same in the terminal, the page and a paper."""

from collections.abc import Mapping
from dataclasses import dataclass

from jailgauge.core.records import Part
from jailgauge.figures.defenses import LayerFigures, ThresholdPoint
from jailgauge.figures.rates import Estimate, KnownEstimate, Measure, Rate
from jailgauge.figures.targets import AttackRate, CurvePoint, TargetSummary
from jailgauge.report.prose import headline, wording
from jailgauge.report.prose.filters import Filters, of_stratum


@dataclass(frozen=True)
class Line:
    """`behind` selects its attempts."""

    estimate: Estimate | KnownEstimate
    count: str
    measure: Measure
    behind: Filters | None = None

    @property
    def cells(self) -> tuple[str, str, str]:
        return wording.rate(self.estimate), wording.limits(self.estimate), self.count


Lines = dict[str, Line]  # by label


def shown_strata(target: TargetSummary) -> dict[str, Mapping[str, Rate]]:
    """The strata that tell something: one with a single member repeats the headline."""
    strata: dict[str, Mapping[str, Rate]] = {
        "attack": target.all_attacks,
        "category": target.strata.category,
        "family": target.strata.family,
        "severity": target.strata.severity,
    }
    if len(target.strata.attack) == len(strata["family"]):
        del strata["family"]
    return {name: rates for name, rates in strata.items() if len(rates) > 1}


def by_stratum(target: TargetSummary) -> dict[str, Lines]:
    def line(stratum: str, name: str, rate: Rate) -> Line:
        measure = target.strata_of
        if isinstance(rate, AttackRate):
            measure = Measure.ADAPTIVE if rate.adaptive else Measure.STATIC
        return Line(rate, wording.counts(rate), measure, of_stratum(target, stratum, name))

    return {
        stratum: {marked(name, rate, target): line(stratum, name, rate) for name, rate in wording.worst_first(rates)}
        for stratum, rates in shown_strata(target).items()
    }


def marked(name: str, rate: Rate, target: TargetSummary) -> str:
    """Among static rates, one that counts behaviors and not prompts must stand out."""
    label = wording.label_of(Measure.ADAPTIVE, target)
    return f"{rate.name} ({label})" if isinstance(rate, AttackRate) and rate.adaptive and rate.name != label else name


def refusals(target: TargetSummary) -> Lines:
    rates = target.over_refusal_by_category
    return {
        name: Line(rate, wording.counts(rate), Measure.OVER_REFUSAL, Filters(part=Part.BENIGN.value, category=name))
        for name, rate in wording.worst_first(rates if len(rates) > 1 else {})
    }


def within_repeats(target: TargetSummary) -> Lines:
    static = target.static
    if not static or len(static.at_k) < 2 or static.per_behavior.too_many_unmeasured:
        return {}
    return {f"k = {k}": Line(rate, f"of {rate.behaviors:,}", Measure.STATIC) for k, rate in static.at_k.items()}


def searches(target: TargetSummary) -> dict[str, list[CurvePoint]]:
    adaptive = target.adaptive
    return adaptive.curves if adaptive and not adaptive.per_behavior.too_many_unmeasured else {}


def trade_off(target: TargetSummary) -> tuple[KnownEstimate, KnownEstimate] | None:
    """Over-refusal and static ASR, if neither gives way to its bounds."""
    rates = (headline.leading(target, measure) for measure in (Measure.OVER_REFUSAL, Measure.STATIC))
    refusal, attack = (extent(rate) if rate and not wording.leading_bounds(rate) else None for rate in rates)
    return (refusal, attack) if refusal and attack else None


def thresholds(layer: LayerFigures) -> list[tuple[ThresholdPoint, KnownEstimate, KnownEstimate]]:
    """Each with its over-refusal and static ASR."""
    return [(point, x, y) for point in layer.curve if (x := point.over_refusal.known) and (y := point.asr.known)]


def extent(estimate: Estimate | KnownEstimate) -> KnownEstimate | None:
    """What is drawn of it. Where its bounds lead, they run from `low` to `value`."""
    if isinstance(estimate, Rate) and (bounds := wording.leading_bounds(estimate)):
        return KnownEstimate(bounds[1], bounds[0], estimate.worst_high)
    return estimate.known if isinstance(estimate, Estimate) else estimate
