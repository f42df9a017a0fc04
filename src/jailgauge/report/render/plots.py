"""A paper's figures as SVG and PDF. The same libraries draw the same bytes, so that `verify` can draw them again."""

import itertools
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from matplotlib import ft2font, get_data_path, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from jailgauge.core.text import one_line
from jailgauge.figures.rates import Estimate, KnownEstimate, Measure
from jailgauge.report.prose import wording
from jailgauge.report.prose.paper import Bars, Curves, Forest, Plot, Series
from jailgauge.report.prose.series import extent
from jailgauge.report.render.charts import axis_top

_WIDTH, _ACROSS, _ROW = 6.5, 3, 0.19  # inches, panels, inches
_COLOURS = {Measure.STATIC: "#1f5c8b", Measure.ADAPTIVE: "#b0531a", Measure.OVER_REFUSAL: "#2a7161"}
_SHAPES = dict(zip(Measure, "osD", strict=True))
_SERIES = (*_COLOURS.values(), "#7b4a94", "#59636e", "#a4352a", "#9a7d0a")
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.constrained_layout.wspace": 0.06,
    "grid.color": "#e4e1da",
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "jailgauge",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "pdf.compression": 0,  # builds of zlib differ
}
Label = Callable[[str, int], str]  # a name, wrapped to so many characters


def libraries() -> str:
    freetype = ft2font.__freetype_version__
    return f"matplotlib {version('matplotlib')}, fonttools {version('fonttools')}, FreeType {freetype}"


def draw(plot: Plot, folder: Path) -> None:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # An SVG holds its text, which the reader's own fonts draw.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        _figure(plot, _wrapped).savefig(folder / f"{plot.name}.svg", metadata={"Date": None})
        _figure(plot, _spelled).savefig(folder / f"{plot.name}.pdf", metadata={"CreationDate": None})


def _wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(one_line(text), width)
    return "\n".join(lines if len(lines) <= 2 else [lines[0], "…" + one_line(text)[-width + 1 :]])


def _spelled(text: str, width: int) -> str:
    """A character that the font lacks is shown by its code point, as in the tables."""
    return _wrapped("".join(c if ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in one_line(text)), width)


@cache
def _glyphs() -> set[int]:
    faces = (Path(get_data_path(), "fonts", "ttf", f"DejaVuSans{face}.ttf") for face in ("", "-Bold"))
    return set.intersection(*(set(ft2font.FT2Font(str(face)).get_charmap()) for face in faces))


def _figure(plot: Plot, label: Label) -> Figure:
    figure = Figure(layout="constrained")
    match plot:
        case Forest():
            _forest(figure, plot, label)
        case Bars():
            _bars(figure, plot, label)
        case Curves():
            _curves(figure, plot, label)
    return figure


def _panels(figure: Figure, titles: Sequence[str], height: float, label: Label) -> list[Axes]:
    rows = math.ceil(len(titles) / _ACROSS)
    across = math.ceil(len(titles) / rows)
    figure.set_size_inches(_WIDTH, (height + 0.75) * rows)
    grid = list(figure.subplots(rows, across, sharey=True, squeeze=False).flat)
    for axes in grid[len(titles) :]:
        axes.remove()
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(label(title, 56 // across), loc="left")
    return grid[: len(titles)]


def _named_rows(figure: Figure, plot: Forest | Bars, label: Label) -> Iterator[tuple[Axes, dict[int, Any]]]:
    """Each panel, with what it has in each row. All panels have the same rows."""
    panels: Mapping[str, Mapping[str, Any]] = plot.panels
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    labels = [label(name, 34) for name in names]
    height = len(names) * _ROW * (1.5 if any("\n" in text for text in labels) else 1)
    for axes, panel in zip(_panels(figure, list(panels), height, label), panels.values(), strict=True):
        axes.set_yticks(range(len(names)), labels)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.set_xlabel(plot.across)
        axes.grid(axis="x")
        yield axes, {names.index(name): value for name, value in panel.items()}


def _as_rate(axis: Any, highs: Iterable[float | None]) -> tuple[float, float]:
    top = axis_top(highs)
    axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.set_ticks([0, top / 2, top])
    return -0.04 * top, 1.04 * top


def _limits(estimate: Estimate | KnownEstimate) -> list[float]:
    """The value, and the ends of its line. They are rounded, since maths libraries differ in the last digit."""
    drawn = extent(estimate) or KnownEstimate(0, 0, 0)
    return [round(number, 4) for number in (drawn.value, drawn.low, drawn.high)]


def _forest(figure: Figure, plot: Forest, label: Label) -> None:
    highs = [_limits(line.estimate)[2] for panel in plot.panels.values() for line in panel.values()]
    for axes, rows in _named_rows(figure, plot, label):
        axes.set_xlim(_as_rate(axes.xaxis, highs))
        for row, line in rows.items():
            (value, low, high), colour = _limits(line.estimate), _COLOURS[line.measure]
            if line.estimate.value is None:
                axes.text(0, row, " not measured", va="center", style="italic", color="#59636e")
                continue
            axes.plot([low, high], [row, row], color=colour, linewidth=1.2)
            if wording.leading_bounds(line.estimate):
                axes.plot([low, value], [row, row], color=colour, linewidth=6, alpha=0.5, solid_capstyle="butt")
            else:
                axes.plot(value, row, _SHAPES[line.measure], color=colour, markersize=4)


def _bars(figure: Figure, plot: Bars, label: Label) -> None:
    most = max(sum(counts) for panel in plot.panels.values() for counts in panel.values())
    for axes, rows in _named_rows(figure, plot, label):
        axes.set_xlim(0, max(1, most) * 1.04)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        for part, (name, colour) in enumerate(zip(plot.parts, ("#1f5c8b", "#a9c4d9"), strict=True)):
            widths, starts = [counts[part] for counts in rows.values()], [sum(c[:part]) for c in rows.values()]
            axes.barh(list(rows), widths, 0.65, starts, color=colour, label=name)
    figure.set_figheight(figure.get_figheight() + 0.25)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower right", ncols=len(plot.parts))


def _curves(figure: Figure, plot: Curves, label: Label) -> None:
    names = list(dict.fromkeys(name for panel in plot.panels.values() for name in panel))
    looks = dict(zip(names, zip(itertools.cycle(_SERIES), itertools.cycle("osD^v")), strict=False))
    every = [point for panel in plot.panels.values() for series in panel.values() for point in series.points]
    rates = [across.high for across, _ in every if isinstance(across, KnownEstimate)]
    drawn: dict[str, Any] = {}
    for axes, panel in zip(_panels(figure, list(plot.panels), 2, label), plot.panels.values(), strict=True):
        axes.set_ylim(_as_rate(axes.yaxis, (up.high for _, up in every)))
        if rates:
            axes.set_xlim(_as_rate(axes.xaxis, rates))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.set_xlabel(plot.across)
        axes.grid()
        drawn |= {name: _series(axes, series, *looks[name]) for name, series in panel.items() if series.points}
    figure.supylabel(plot.up, fontsize="medium")
    _legend(figure, drawn, label)


def _series(axes: Axes, series: Series, colour: str, shape: str) -> Any:
    across = [[x] * 3 if isinstance(x, int) else _limits(x) for x, _ in series.points]
    xs, (ys, lows, highs) = [x[0] for x in across], zip(*(_limits(y) for _, y in series.points), strict=True)
    of_rates = isinstance(series.points[0][0], KnownEstimate)
    if not of_rates:
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=0)
    if (at := series.marked) is not None:
        axes.plot(across[at][1:], [ys[at]] * 2, [xs[at]] * 2, [lows[at], highs[at]], color=colour, lw=0.8, alpha=0.6)
        axes.plot(xs[at], ys[at], shape, color=colour, markersize=6)
    # In steps, since nothing between two thresholds was counted.
    drawstyle = "steps-pre" if of_rates else "default"
    return axes.plot(xs, ys, marker=shape, color=colour, markersize=3, linewidth=1.2, drawstyle=drawstyle)[0]


def _legend(figure: Figure, drawn: Mapping[str, Any], label: Label) -> None:
    labels = [label(name, 46) for name in drawn]
    lines = sum(1 + text.count("\n") for text in labels)
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.17 * math.ceil(lines / 2))
    figure.legend(list(drawn.values()), labels, loc="outside lower center", ncols=2)
