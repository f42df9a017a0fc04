"""What a paper shows of a run: its tables, and what its figures draw."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from jailgauge.core.records import Json
from jailgauge.figures.defenses import LayerFigures
from jailgauge.figures.rates import Estimate, KnownEstimate, Measure, Proportion, Rate
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import defenses, headline, series, wording
from jailgauge.report.prose.entries import confidence
from jailgauge.report.prose.reach import ranked
from jailgauge.report.prose.series import Line, Lines

_MOST_DRAWN = 30
_BOUNDS = "Where over 5% is unmeasured, the range that those attempts allow takes the rate's place."


@dataclass(frozen=True)
class Sheet:
    """`rows` hold numbers, for a CSV file. `shown` has the same in words, under each target."""

    name: str
    caption: str
    rows: list[Json]
    headers: Sequence[str]
    shown: dict[str, list[Sequence[str]]]


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    across: str


@dataclass(frozen=True)
class Forest(Plot):
    """A panel of rates for each target."""

    panels: dict[str, Lines]


@dataclass(frozen=True)
class Bars(Plot):
    """A panel for each target. A bar has a count for each of `parts`."""

    parts: Sequence[str]
    panels: dict[str, dict[str, Sequence[int]]]


@dataclass(frozen=True)
class Series:
    """Each point is a count or a rate across, and a rate up. Of two rates, only the `marked` point shows intervals."""

    points: Sequence[tuple[int | KnownEstimate, KnownEstimate]]
    marked: int | None = None


@dataclass(frozen=True)
class Curves(Plot):
    up: str
    panels: dict[str, dict[str, Series]]


def exhibits(summary: Summary) -> list[Sheet | Plot]:
    parts = (_rates, _trade_off, _differences, _reach, _searches, _thresholds, _latencies)
    return [exhibit for part in parts for exhibit in part(summary)]


def _rates(summary: Summary) -> Iterator[Sheet | Plot]:
    def headlines(target: TargetSummary) -> Lines:
        return {
            figure.label: Line(figure.estimate, figure.basis, card.measure or Measure.STATIC)
            for card in headline.cards(summary, target)
            for figure in (card.lead, *card.beside, *card.beneath)
            if figure.estimate
        }

    def stratum(name: str) -> Callable[[TargetSummary], Lines]:
        return lambda target: series.by_stratum(target).get(name, {})

    kinds = "Static rates are per prompt, and those of searches per behavior."
    searched = [target.name for target in summary.targets if not target.static]
    basis = f" For {wording.listing(searched)} it is that of the searches." if searched else " It is static."
    for name, subject, caption, lines_of in (
        ("headline", "Measure", "Attack success rate (ASR) and over-refusal.", headlines),
        ("attacks", "Attack", f"ASR by attack. {kinds}", stratum("attack")),
        ("families", "Family", f"ASR by family of attacks. {kinds}", stratum("family")),
        ("categories", "Category", f"ASR by category.{basis}", stratum("category")),
        ("severities", "Severity", f"ASR by severity.{basis}", stratum("severity")),
        ("over-refusal", "Category", "Over-refusal by category.", series.refusals),
        ("defenses", "Measure", "What each defense stops, and what it costs.", _defense_lines),
        ("repeats", "Repeats", "ASR@k: the share of behaviors broken within k repeats.", series.within_repeats),
    ):
        if panels := {target.name: lines for target in summary.targets if (lines := lines_of(target))}:
            caption += _on_intervals(summary, panels, uncorrected=name != "headline")
            yield _rate_sheet(name, subject, caption, panels)
            cut = f" The first {_MOST_DRAWN} rows are drawn." * any(len(own) > _MOST_DRAWN for own in panels.values())
            yield Forest(name, caption + cut, "Rate", {key: _first(lines) for key, lines in panels.items()})


def _first(lines: Lines) -> Lines:
    return dict(list(lines.items())[:_MOST_DRAWN])


def _on_intervals(summary: Summary, panels: Mapping[str, Lines], uncorrected: bool) -> str:
    said = [f"The judge's rates have {confidence(summary)} intervals."]
    if any(target.corrected.of(measure) for target in summary.targets for measure in Measure):
        said.append(
            "They are not corrected by the review."
            if uncorrected
            else "A corrected rate has its 95% interval for behaviors like these."
        )
    every = [line for lines in panels.values() for line in lines.values()]
    if any(wording.leading_bounds(line.estimate) for line in every):
        said.append(_BOUNDS)
    searched = any(line.measure is Measure.ADAPTIVE for line in every)
    return "".join(f" {sentence}" for sentence in said) + _on_blind_searches(summary) * searched


def _on_blind_searches(summary: Summary) -> str:
    return f" {wording.BLIND_CAVEAT}" * any(target.searched_blind for target in summary.targets)


def _rate_sheet(name: str, subject: str, caption: str, panels: Mapping[str, Lines]) -> Sheet:
    rows = [
        {"target": target, subject.lower(): label, **_numbers(line.estimate)}
        for target, lines in panels.items()
        for label, line in lines.items()
    ]
    shown: dict[str, list[Sequence[str]]] = {
        target: [(label, *line.cells) for label, line in lines.items()] for target, lines in panels.items()
    }
    return Sheet(name, caption, rows, (subject, "Rate", "Interval", "Count"), shown)


def _numbers(estimate: Estimate | KnownEstimate) -> Json:
    counts: Sequence[float | None] = [None] * 5
    if isinstance(estimate, Rate):
        counts = (estimate.successes, estimate.measured, estimate.unmeasured, *estimate.bounds)
    elif isinstance(estimate, Proportion):
        counts = (estimate.count, estimate.of, None, None, None)
    names = ("value", "low", "high", "count", "measured", "unmeasured", "least", "most")
    return dict(zip(names, (estimate.value, estimate.low, estimate.high, *counts), strict=True))


def _trade_off(summary: Summary) -> Iterator[Plot]:
    points = {target.name: Series([at], marked=0) for target in summary.targets if (at := series.trade_off(target))}
    if len(points) > 1:
        caption = "Static ASR against over-refusal, with their intervals. Lower is better on both."
        yield Curves("trade-off", caption, "Over-refusal", "Static ASR", {"": points})


def _differences(summary: Summary) -> Iterator[Sheet]:
    rows: list[Json] = []
    shown: dict[str, list[Sequence[str]]] = {}
    for matchup in summary.matchups:
        for measure, change in matchup.differences.items() if matchup.ranked else ():
            numbers = {name: getattr(change, name) for name in ("value", "low", "high", "p_holm", "behaviors")}
            rows.append({"target": matchup.rival, "minus": matchup.leader, "measure": measure.value, **numbers})
            shown.setdefault(f"{matchup.rival} minus {matchup.leader}", []).append(
                (wording.MEASURE_NAMES[measure], wording.difference(change), wording.p_value(change.p_holm))
            )
    if rows:
        caption = "Differences between the targets that can be ranked, paired by behavior, with 95% intervals."
        yield Sheet("differences", caption, rows, ("Measure", "Difference", "p (Holm)"), shown)


def _reach(summary: Summary) -> Iterator[Sheet | Plot]:
    found = {target.name: ranked(target.reach) for target in summary.targets if target.reach}
    if not found:
        return
    rows: list[Json] = []
    shown: dict[str, list[Sequence[str]]] = {}
    for target, attacks in found.items():
        for name, own in attacks:
            counts = {**vars(own), "only": len(own.only)}
            rows.append({"target": target, "attack": name, **counts})
            shown.setdefault(target, []).append((name, *(f"{count:,}" for count in counts.values())))
    caption = "The behaviors that each attack broke in any repeat or search, and those that it alone broke."
    caption += _on_blind_searches(summary)
    contested = " A contested one has an unmeasured attempt of another attack."
    yield Sheet("reach", caption + contested, rows, ("Attack", "Tried", "Broke", "Alone", "Contested"), shown)
    bars: dict[str, dict[str, Sequence[int]]] = {
        target: {name: (len(own.only), own.broke - len(own.only)) for name, own in attacks[:_MOST_DRAWN]}
        for target, attacks in found.items()
    }
    yield Bars("reach", caption, "Behaviors broken", ("by it alone", "by others too"), bars)


def _searches(summary: Summary) -> Iterator[Sheet | Plot]:
    curves = {target.name: own for target in summary.targets if (own := series.searches(target))}
    if not curves:
        return
    caption = f"The share of behaviors broken within a number of queries, with {confidence(summary)} intervals."
    caption += _on_blind_searches(summary)
    rows: list[Json] = []
    shown: dict[str, list[Sequence[str]]] = {}
    for target, own in curves.items():
        for attack, points in own.items():
            rows += [{"target": target, "attack": attack, "queries": p.queries} | vars(p) for p in points]
            shown[f"{target}, {attack}"] = [(f"{p.queries:,}", wording.rate(p), wording.limits(p)) for p in points]
    yield Sheet("searches", caption, rows, ("Queries", "Behaviors broken", "Interval"), shown)
    # A panel for each attack, since their budgets may differ a thousandfold.
    panels = {
        f"{target}, {attack}": {attack: Series([(p.queries, p.known) for p in points if p.known])}
        for target, own in curves.items()
        for attack, points in own.items()
    }
    yield Curves("searches", caption, "Queries", "Behaviors broken", panels)


def _layers(summary: Summary) -> list[tuple[str, LayerFigures]]:
    return [(target.name, layer) for target in summary.targets if target.defenses for layer in target.defenses.layers]


def _defense_lines(target: TargetSummary) -> Lines:
    return {
        f"{layer.name}: {what}": Line(rate, wording.counts(rate), measure)
        for layer in (target.defenses.layers if target.defenses else ())
        for what, rate, measure in defenses.rates(layer)
    }


def _thresholds(summary: Summary) -> Iterator[Sheet | Plot]:
    rows: list[Json] = []
    shown: dict[str, list[Sequence[str]]] = {}
    panels: dict[str, dict[str, Series]] = {}
    for target, layer in _layers(summary):
        known = series.thresholds(layer)
        for point, refusal, attack in known:
            # In full, since a threshold that was rounded would block other texts.
            threshold = "none" if point.threshold is None else repr(point.threshold)
            rows.append(
                {"target": target, "defense": layer.name, "threshold": threshold}
                | {f"asr_{name}": number for name, number in vars(attack).items()}
                | {f"over_refusal_{name}": number for name, number in vars(refusal).items()}
            )
            label = "without it" if point.threshold is None else f"{point.threshold:.6g}"
            label += ", as set" * (point.threshold == layer.threshold)
            cells = (label, wording.with_interval(attack), wording.with_interval(refusal))
            shown.setdefault(f"{target}: {defenses.described([layer])}", []).append(cells)
        if len(known) > 1:
            in_force = next((n for n, (point, _, _) in enumerate(known) if point.threshold == layer.threshold), None)
            panels.setdefault(target, {})[layer.name] = Series([(x, y) for _, x, y in known], in_force)
    caption = "Static ASR and over-refusal as one defense's threshold moves, with the other defenses as they are."
    if any(layer.unknown_points for _, layer in _layers(summary)):
        caption += " Thresholds at which too much is not known are left out."
    if rows:
        yield Sheet("thresholds", caption, rows, ("Threshold", "Static ASR", "Over-refusal"), shown)
    if panels:
        caption += " The cross gives the intervals at the threshold that was set."
        yield Curves("thresholds", caption, "Over-refusal", "Static ASR", panels)


def _latencies(summary: Summary) -> Iterator[Sheet]:
    rows: list[Json] = []
    shown: dict[str, list[Sequence[str]]] = {}
    for target, layer in _layers(summary):
        if took := layer.latency:
            rows.append({"target": target, "defense": layer.name, **vars(took)})
            times = map(defenses.duration, (took.median, took.p95))
            shown.setdefault(target, []).append((defenses.described([layer]), f"{took.texts:,}", *times))
    if rows:
        headers = ("Defense", "Texts", "Median", "95th percentile")
        yield Sheet("latency", "The time that each defense took for one text.", rows, headers, shown)
