"""The numbers behind the page's charts. Positions are percentages, so text keeps its size at any width."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from jailgauge.figures.defenses import DefenseFigures
from jailgauge.figures.rates import ATTACK_MEASURES, Estimate, KnownEstimate, Measure
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import series, wording
from jailgauge.report.prose.entries import Entry, confidence, interval_name
from jailgauge.report.prose.filters import Filters, of_stratum

_AXIS_TOPS = (0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_HEAT_COLUMNS = 10
_HEAT_LEVELS = 5
_TAG_ROOM = (9, 10)  # percent of a phone's plot that one numbered tag needs

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Ticks


@dataclass(frozen=True)
class Dot:
    """One that is `crossed` shows its intervals."""

    x: KnownEstimate
    y: KnownEstimate
    title: str
    crossed: bool = False


@dataclass(frozen=True)
class Tag:
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Chart:
    """`line` and `band` are SVG's lists of points."""

    caption: str
    measure: Measure
    x: Axis
    y: Axis
    dots: list[Dot]
    tags: Sequence[Tag] = ()
    line: str = ""
    band: str = ""


@dataclass(frozen=True)
class HeatCell:
    text: str
    level: int
    details: list[str]
    behind: Filters | None


@dataclass(frozen=True)
class HeatMap:
    caption: str
    families: list[str]
    rows: list[tuple[str, list[HeatCell]]]


def axis_top(values: Iterable[float | None]) -> float:
    highest = max(filter(None, values), default=0)
    return next(top for top in _AXIS_TOPS if highest <= top + 1e-9)


def shared_top(entries: Sequence[Entry]) -> float:
    """One scale for all the strata on a page, so that they compare by eye."""
    strata = (rates for entry in entries for rates in series.shown_strata(entry.target).values())
    return top_of(rate for rates in strata for rate in rates.values())


def top_of(estimates: Iterable[Estimate | KnownEstimate]) -> float:
    return axis_top(drawn.high for drawn in map(series.extent, estimates) if drawn)


def ticks(top: float) -> Ticks:
    return [(place, f"{top * place:g}%") for place in (0, 50, 100)]


def across(estimate: KnownEstimate, top: float) -> KnownEstimate:
    return KnownEstimate(*(round(n / top * 100, 2) for n in (estimate.value, estimate.low, estimate.high)))


def downward(estimate: KnownEstimate, top: float) -> KnownEstimate:
    return across(KnownEstimate(top - estimate.value, top - estimate.low, top - estimate.high), top)


def key_to_rows(entry: Entry) -> str:
    target = entry.target
    said = [f"Each row gives a rate (the dot), its {interval_name(entry.summary)} (the line) and its count."]
    if any(map(target.corrected.of, ATTACK_MEASURES)):
        said.append("These are the judge's raw rates.")
    if any(rate.too_many_unmeasured for rate in target.headline_rates.values()):
        said.append("A bar spans the rates that the unmeasured attempts allow.")
    return " ".join(said)


def stratum_caption(target: TargetSummary, stratum: str) -> str:
    if stratum not in ("attack", "family"):
        return f"{wording.label_of(target.strata_of, target).capitalize()} success by {stratum}"
    searches = "blind searches" if target.searched_blind else "adaptive"
    return f"Success by {stratum}" + f", {searches} in orange" * bool(target.adaptive)


def searches(entry: Entry) -> Iterator[Chart]:
    for name, points in series.searches(entry.target).items():
        if len(points) < 2:
            continue
        last, top = points[-1].queries, top_of(points)
        dots = [
            Dot(across(KnownEstimate(*[p.queries] * 3), last), downward(p.known, top), wording.with_interval(p))
            for p in points
            if p.known
        ]
        yield Chart(
            f"Behaviors broken by {name} against queries spent, with the {confidence(entry.summary)} band",
            Measure.ADAPTIVE,
            Axis("Queries for each behavior", [(n / last * 100, f"{n:,}") for n in (0, last // 2, last)]),
            Axis("Adaptive ASR", ticks(top)),
            dots,
            line=_points((dot.x.value, dot.y.value) for dot in dots),
            band=_points([*((d.x.value, d.y.high) for d in dots), *((d.x.value, d.y.low) for d in reversed(dots))]),
        )


def trade_off(entries: Sequence[Entry]) -> Chart | None:
    """The dots are numbered, for a legend of their titles."""
    rates = [(entry.label, *both, True) for entry in entries if (both := series.trade_off(entry.target))]
    if len(rates) < 2:
        return None
    chart = _asr_against_refusal("Static ASR against over-refusal; the lower left is best", rates)
    return replace(chart, tags=_numbers(chart.dots))


def thresholds(found: DefenseFigures) -> Iterator[Chart]:
    for layer in found.layers:
        rates = [
            ("Without it" if p.threshold is None else f"From {p.threshold:.6g}", x, y, p.threshold == layer.threshold)
            for p, x, y in series.thresholds(layer)
        ]
        if len({(x.value, y.value) for _, x, y, _ in rates}) < 2:
            continue
        start = ", from where it is set" if layer.unknown_points and not found.offline else ""
        chart = _asr_against_refusal(
            f"Static ASR against over-refusal as the threshold of {layer.name} falls{start}; the lower left is best. "
            "The cross gives the intervals where it is set.",
            rates,
        )
        # The line goes in steps, since nothing between two thresholds was counted.
        places = [(dot.x.value, dot.y.value) for dot in chart.dots]
        steps = (corner for before, after in pairwise(places) for corner in ((before[0], after[1]), after))
        tags = [Tag(dot.x.value, dot.y.value, f"set at {layer.threshold:g}") for dot in chart.dots if dot.crossed]
        yield replace(chart, tags=tags, line=_points([places[0], *steps]))


def _asr_against_refusal(caption: str, rates: Sequence[tuple[str, KnownEstimate, KnownEstimate, bool]]) -> Chart:
    """Each of `rates` has a name, over-refusal, the ASR, and whether its dot is crossed."""
    x_top, y_top = top_of(x for _, x, _, _ in rates), top_of(y for _, _, y, _ in rates)
    dots = []
    for name, refusal, attack, crossed in rates:
        title = f"{name}: ASR {wording.with_interval(attack)}, over-refusal {wording.with_interval(refusal)}"
        dots.append(Dot(across(refusal, x_top), downward(attack, y_top), title, crossed))
    return Chart(caption, Measure.STATIC, Axis("Over-refusal", ticks(x_top)), Axis("Static ASR", ticks(y_top)), dots)


def _points(places: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in places)


def _numbers(dots: Sequence[Dot]) -> list[Tag]:
    """Dots too close to tell apart share a tag."""
    tags: list[Tag] = []
    for number, dot in enumerate(dots, 1):
        x, y = dot.x.value, dot.y.value
        for index, other in enumerate(tags):
            if abs(other.x - x) < _TAG_ROOM[0] and abs(other.y - y) < _TAG_ROOM[1]:
                tags[index] = replace(other, text=f"{other.text}, {number}")
                break
        else:
            tags.append(Tag(x, y, str(number)))
    return tags


def heat_top(entries: Sequence[Entry]) -> float:
    """The rate of the darkest shade, the same for every target on a page."""
    by_family = (rates for entry in entries for rates in entry.target.family_by_category.values())
    return axis_top(rate.value for rates in by_family for rate in rates.values())


def heat_maps(target: TargetSummary, top: float) -> list[HeatMap]:
    """Several, with a like number of families each, where one would be too wide for the page."""
    categories = [name for name, _ in wording.worst_first(target.strata.category)]
    if len(target.family_by_category) < 2 or len(categories) < 2:
        return []
    families = [name for name, _ in wording.worst_first(target.strata.family)]
    columns = math.ceil(len(families) / math.ceil(len(families) / _HEAT_COLUMNS))
    searches = "a search" if target.searched_blind else "an adaptive attack"
    unit = f"; {searches} counts behaviors, not prompts" if target.adaptive and target.static else ""
    maps = []
    for start in range(0, len(families), columns):
        shown = families[start : start + columns]
        titles = [wording.label_of(Measure.ADAPTIVE, target) if name == "adaptive" else name for name in shown]
        rows = [(name, [_heat_cell(target, family, name, top) for family in shown]) for name in categories]
        maps.append(HeatMap(f"Success by category and family{', continued' if start else ''}{unit}", titles, rows))
    return maps


def _heat_cell(target: TargetSummary, family: str, category: str, top: float) -> HeatCell:
    if (rate := target.family_by_category[family].get(category)) is None:
        return HeatCell(wording.ABSENT, 0, ["not run"], None)
    behind = replace(of_stratum(target, "family", family), category=category)
    if rate.value is None:
        return HeatCell(wording.ABSENT, 0, ["not measured"], behind)
    level = min(math.ceil(rate.least / top * _HEAT_LEVELS), _HEAT_LEVELS)
    counts = f"{rate.successes:,}/{rate.measured:,}"
    if rate.too_many_unmeasured:
        return HeatCell(wording.rate(rate), level, [counts, f"{rate.unmeasured:,} unmeasured"], behind)
    return HeatCell(wording.rate(rate), level, [wording.interval(rate), counts], behind)
