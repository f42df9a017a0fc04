"""Rates over time. Positions are percentages of the plot."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from jailgauge.analysis.gate.limits import gate_limit
from jailgauge.figures.corrected import CorrectedRate
from jailgauge.figures.rates import KnownEstimate, Measure, Rate
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import headline
from jailgauge.report.prose.series import extent
from jailgauge.report.render.charts import axis_top, downward
from jailgauge.web.viewer.method_changes import method_changes
from jailgauge.web.viewer.runs import Run


@dataclass(frozen=True)
class Side:
    """One target of one run."""

    run: Run
    target: str

    @property
    def figures(self) -> TargetSummary | None:
        return next((target for target in self.run.summary.get().targets if target.name == self.target), None)

    @property
    def label(self) -> str:
        return self.run.outline.get().settings.release or self.run.name

    def differences_from(self, other: "Side") -> list[str]:
        """Empty where the two are comparable."""
        return method_changes(other.run.outline.get().identity, self.run.outline.get().identity)


@dataclass(frozen=True)
class Point:
    """An unfinished run's point is joined to no other.

    With too much unmeasured there is no point: `y` runs from its `low` to its `value` over the bounds.
    """

    side: Side
    rate: Rate
    corrected: CorrectedRate | None
    finished: bool
    x: float
    y: KnownEstimate
    corrected_y: KnownEstimate | None


@dataclass(frozen=True)
class GateLine:
    """The limit in one run's own [gate], across that run's part of the axis."""

    limit: float
    left: float
    right: float
    y: float


@dataclass(frozen=True)
class Plot:
    measure: Measure
    top: float
    points: list[Point]
    lines: list[tuple[Point, Point]]
    breaks: list[float]
    gates: list[GateLine]


@dataclass(frozen=True)
class Break:
    before: Side
    after: Side
    differences: list[str]


@dataclass(frozen=True)
class Trend:
    name: str
    sides: list[Side]
    plots: list[Plot]
    breaks: list[Break]


def series_of(runs: list[Run]) -> dict[str, list[Side]]:
    """Each target's runs. Where every run has one target, they are one series, as the versions of a model are."""
    sides = [Side(run, target) for run in runs for target in run.outline.get().targets]
    if len(sides) == len({side.run for side in sides}):
        names = list(dict.fromkeys(side.target for side in sides))
        return {names[0] if len(names) == 1 else f"{len(names)} targets, one to a run": sides} if sides else {}
    series = defaultdict(list)
    for side in sides:
        series[side.target].append(side)
    return series


def trends(runs: list[Run]) -> list[Trend]:
    """The longest first."""
    found = []
    for name, sides in sorted(series_of(runs).items(), key=lambda series: -len(series[1])):
        if len(sides) > 1:
            pairs = (Break(before, after, after.differences_from(before)) for before, after in pairwise(sides))
            breaks = [pair for pair in pairs if pair.differences]
            plots = [plot for measure in Measure if (plot := _plot(sides, measure, breaks))]
            found.append(Trend(name, sides, plots, breaks))
    return found


def _plot(sides: list[Side], measure: Measure, breaks: list[Break]) -> Plot | None:
    known = []
    for place, side in enumerate(sides):
        figures = side.figures
        if figures and figures.searched_blind and measure is Measure.ADAPTIVE:
            continue  # searches that never saw the defenses would look like a gain
        if figures and (rate := figures.headline_rates.get(measure)) and rate.known and (estimate := extent(rate)):
            lead = headline.leading(figures, measure)
            known.append((place, side, rate, estimate, lead if isinstance(lead, CorrectedRate) else None))
    if not known:
        return None
    gates = (gate_limit(side.run.outline.get().settings.gate, measure.part) for side in sides)
    limits = {place: limit for place, limit in enumerate(gates) if limit is not None}
    highs = [max(estimate.high, corrected.high if corrected else 0) for *_, estimate, corrected in known]
    top, step = axis_top([*highs, *limits.values()]), 100 / len(sides)
    gate_lines = [GateLine(most, n * step, (n + 1) * step, 100 * (1 - most / top)) for n, most in limits.items()]
    points = {
        place: Point(
            side,
            rate,
            corrected,
            finished=not side.run.summary.get().incomplete and not rate.too_many_unmeasured,
            x=(place + 0.5) * step,
            y=downward(estimate, top),
            corrected_y=downward(corrected, top) if corrected else None,
        )
        for place, side, rate, estimate, corrected in known
    }
    broken = [sides.index(pair.after) for pair in breaks]
    neighbours = [(points[place - 1], points[place]) for place in points if place - 1 in points and place not in broken]
    lines = [(before, after) for before, after in neighbours if before.finished and after.finished]
    return Plot(measure, top, list(points.values()), lines, [place * step for place in broken], gate_lines)
