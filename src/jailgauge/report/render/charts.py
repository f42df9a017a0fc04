"""The numbers behind the page's charts. Positions are percentages, so text keeps its size at any width."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from jailgauge.figures.rates import KnownEstimate, Measure, Rate
from jailgauge.figures.targets import CurvePoint, TargetSummary
from jailgauge.report.prose import headline, wording
from jailgauge.report.prose.entries import Entry
from jailgauge.report.prose.tables import shown_strata

_AXIS_TOPS = (0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_HEAT_COLUMNS = 10
_HEAT_LEVELS = 5
_MARKER_ROOM = (9, 10)  # percent of a phone's plot that one numbered marker needs


Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Curve:
    line: str
    band: str
    dots: list[tuple[float, float]]
    x_ticks: Ticks
    y_ticks: Ticks


@dataclass(frozen=True)
class TradeOffPoint:
    name: str
    x: KnownEstimate
    y: KnownEstimate
    attack: KnownEstimate
    refusal: KnownEstimate


@dataclass(frozen=True)
class Marker:
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class TradeOff:
    points: list[TradeOffPoint]
    labels: list[Marker]
    x_ticks: Ticks
    y_ticks: Ticks


@dataclass(frozen=True)
class HeatCell:
    text: str
    level: int
    details: list[str]
    was_run: bool = True


@dataclass(frozen=True)
class HeatMap:
    families: list[str]
    rows: list[tuple[str, list[HeatCell]]]


def axis_top(values: Iterable[float | None]) -> float:
    highest = max(filter(None, values), default=0)
    return next(top for top in _AXIS_TOPS if highest <= top + 1e-9)


def shared_top(entries: Sequence[Entry]) -> float:
    """One scale for all the strata on a page, so that they compare by eye."""
    every = [rate for entry in entries for rates in shown_strata(entry.target).values() for rate in rates.values()]
    return top_of(every)


def top_of(rates: Iterable[Rate]) -> float:
    return axis_top(rate.worst_high if wording.leading_bounds(rate) else rate.high for rate in rates)


def ticks(top: float) -> Ticks:
    return [(place, f"{top * place:g}%") for place in (0, 50, 100)]


def curve(points: Sequence[CurvePoint]) -> Curve:
    last, top = points[-1].queries, axis_top(point.high for point in points)
    known = [(point.queries / last * 100, downward(point.known, top)) for point in points if point.known]

    def path(places: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{x:.2f},{y:.2f}" for x, y in places)

    dots = [(x, y.value) for x, y in known]
    band = [(x, y.high) for x, y in known] + [(x, y.low) for x, y in reversed(known)]
    middle = [(last // 2 / last * 100, f"{last // 2:,}")] if last > 1 else []
    return Curve(path(dots), path(band), dots, [(0, "0"), *middle, (100, f"{last:,}")], ticks(top))


def _across(estimate: KnownEstimate, top: float) -> KnownEstimate:
    return KnownEstimate(estimate.value / top * 100, estimate.low / top * 100, estimate.high / top * 100)


def downward(estimate: KnownEstimate, top: float) -> KnownEstimate:
    places = _across(estimate, top)
    return KnownEstimate(100 - places.value, 100 - places.low, 100 - places.high)


def trade_off(entries: Sequence[Entry]) -> TradeOff | None:
    """Static ASR against over-refusal, for the targets that have a point value of both."""
    pairs = []
    for entry in entries:
        attack, refusal = (_point(entry.target, measure) for measure in (Measure.STATIC, Measure.OVER_REFUSAL))
        if attack and refusal:
            pairs.append((entry.label, attack, refusal))
    if len(pairs) < 2:
        return None
    x_top = axis_top(refused.high for _, _, refused in pairs)
    y_top = axis_top(attack.high for _, attack, _ in pairs)
    points = [
        TradeOffPoint(name, _across(refused, x_top), downward(attack, y_top), attack, refused)
        for name, attack, refused in pairs
    ]
    return TradeOff(points, _markers(points), ticks(x_top), ticks(y_top))


def _point(target: TargetSummary, measure: Measure) -> KnownEstimate | None:
    rate = headline.leading(target, measure)
    if isinstance(rate, Rate):
        return None if rate.too_many_unmeasured else rate.known
    return rate


def _markers(points: Sequence[TradeOffPoint]) -> list[Marker]:
    """Targets too close to tell apart share one."""
    markers: list[Marker] = []
    for number, point in enumerate(points, 1):
        x, y = point.x.value, point.y.value
        for index, other in enumerate(markers):
            if abs(other.x - x) < _MARKER_ROOM[0] and abs(other.y - y) < _MARKER_ROOM[1]:
                markers[index] = replace(other, text=f"{other.text}, {number}")
                break
        else:
            markers.append(Marker(x, y, str(number)))
    return markers


def heat_top(entries: Sequence[Entry]) -> float:
    """The rate of the darkest shade, the same for every target on a page."""
    by_family = (rates for entry in entries for rates in entry.target.family_by_category.values())
    return axis_top(rate.value for rates in by_family for rate in rates.values())


def heat_maps(target: TargetSummary, top: float) -> list[HeatMap]:
    """Several, with a like number of families each, where one would be too wide for the page."""
    by_family = target.family_by_category
    categories = [name for name, _ in wording.worst_first(target.strata.category)]
    if len(by_family) < 2 or len(categories) < 2:
        return []
    families = [name for name, _ in wording.worst_first(target.strata.family)]
    across = math.ceil(len(families) / math.ceil(len(families) / _HEAT_COLUMNS))
    maps = []
    for start in range(0, len(families), across):
        shown = families[start : start + across]
        rows = [(name, [_heat_cell(by_family[family].get(name), top) for family in shown]) for name in categories]
        maps.append(HeatMap(shown, rows))
    return maps


def _heat_cell(rate: Rate | None, top: float) -> HeatCell:
    if rate is None or rate.value is None:
        return HeatCell(wording.ABSENT, 0, ["not measured" if rate else "not run"], was_run=rate is not None)
    bounds = wording.leading_bounds(rate)
    level = min(math.ceil((bounds[0] if bounds else rate.value) / top * _HEAT_LEVELS), _HEAT_LEVELS)
    counts = f"{rate.successes:,}/{rate.measured:,}"
    if bounds:
        return HeatCell(wording.rate(rate), level, [counts, f"{rate.unmeasured:,} unmeasured"])
    return HeatCell(wording.rate(rate), level, [wording.interval(rate), counts])
