"""What a target's defenses buy and cost, in tables and sentences."""

from collections.abc import Iterator, Sequence
from decimal import Context, Decimal

from jailgauge.figures.defenses import DefenseChange, DefenseFigures, Layer, LayerFigures
from jailgauge.figures.rates import Measure, Rate
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import wording
from jailgauge.report.prose.blocks import Block, Bullets, Table
from jailgauge.report.prose.wording import BLIND_CAVEAT, listing, plural, short_name


def described(layers: Sequence[Layer]) -> str:
    return listing([f"{short_name(layer.name)} ({_placing(layer)})" for layer in layers]) or "no defense"


def _placing(layer: Layer) -> str:
    return f"on {layer.on}{' and tool results' * layer.tool_results}, from {layer.threshold:g}"


def defense_blocks(target: TargetSummary) -> Iterator[Block]:
    if found := target.defenses:
        yield from tables(found)
        yield Bullets("", list(sentences(found)))


def tables(found: DefenseFigures) -> Iterator[Table]:
    for layer in found.layers:
        own = [(what[0].upper() + what[1:], wording.with_interval(r), wording.counts(r)) for what, r, _ in rates(layer)]
        if latency := layer.latency:
            both = f"{duration(latency.median)}, {duration(latency.p95)}"
            own.append(("Time for a text: median, 95th percentile", both, plural(latency.texts, "text")))
        yield Table((f"Defense {described([layer])}", "Value (interval)", "Count"), own, (1, 2))


def rates(layer: LayerFigures) -> list[tuple[str, Rate, Measure]]:
    """What it stops and what it costs, each with the measure that it bears on."""
    found: list[tuple[str, Rate | None, Measure]] = []
    for effect, stopped, changed, measure in (
        (layer.static, "static attacks stopped", "static successes stopped", Measure.STATIC),
        (layer.search, "searches' queries stopped", "winning queries stopped", Measure.ADAPTIVE),
        (layer.benign, "benign requests blocked", "benign answers lost", Measure.OVER_REFUSAL),
    ):
        if effect:
            found += [(stopped, effect.stopped, measure), (changed, effect.changed, measure)]
    of = "attacks" if layer.on == "input" else "successes"
    for at in layer.recall:
        found.append((f"recall of {of} at {at.aim:.0%} false positives", at.recall, Measure.STATIC))
        found.append((f"held-out false positives at {at.aim:.0%}", at.false_positives, Measure.OVER_REFUSAL))
    return [(what, rate, measure) for what, rate, measure in found if rate and rate.planned]


def duration(seconds: float) -> str:
    if seconds < 1e-5:
        return "<0.01 ms"
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 2}f} ms"


def sentences(found: DefenseFigures) -> Iterator[str]:
    if not found.offline:
        yield (
            "What a live defense blocks is never answered or judged. So this run cannot tell how much of it would have "
            "succeeded, nor what a looser threshold would do. `jailgauge defend` on a run without defenses can."
        )
    for layer in found.layers:
        yield from (f"{short_name(layer.name)}: {sentence}" for sentence in _on_layer(layer, found.offline))
    if not any(layer.static and layer.benign for layer in found.layers):
        yield "A threshold's curve and its recall need static attacks and benign requests in the same run."


def _on_layer(layer: LayerFigures, offline: bool) -> Iterator[str]:
    if layer.controls_blocked:
        yield f"it {_on_controls(layer)}. Controls go past the defenses, so that is no outage."
    if layer.failures:
        yield f"it gave no score for {plural(layer.failures, 'text')}, which blocked nothing."
    for found in layer.recall:
        aim = f"{found.aim:.0%} false positives"
        if found.above is None:
            yield f"a threshold for {aim} takes {found.benign_needed} benign behaviors, and fewer reached it."
        elif found.above == 1:
            yield f"no threshold gives {aim}, since too many benign requests score 1."
        else:
            yield f"for {aim}, set threshold = {_just_above(found.above)}."
    if layer.unknown_points and offline:
        yield f"its curve leaves out {plural(layer.unknown_points, 'threshold')} at which too much is not known."


def _on_controls(layer: LayerFigures) -> str:
    return f"would have blocked {layer.controls_blocked:,} of {plural(layer.controls, 'harmless control')}"


def _just_above(mark: float) -> str:
    """In six digits. Rounded to the nearest, it might block the benign text that set the mark."""
    return f"{float(Context(prec=6).next_plus(Decimal(repr(mark)))):g}" if mark else "1e-09"


def opening_sentences(target: TargetSummary) -> Iterator[str]:
    """For the opening, whose figures would otherwise be taken for the model's own."""
    if found := target.defenses:
        names = listing([short_name(layer.name) for layer in found.layers], 3)
        how = "applied to stored conversations" if found.offline else "run live"
        yield f"These figures are with {plural(len(found.layers), 'defense')}, {how}: {names}."
        for layer in found.layers:
            if layer.controls_blocked:
                yield f"The defense {short_name(layer.name)} {_on_controls(layer)}."


def methods_sentences(summary: Summary) -> Iterator[str]:
    for target in summary.targets:
        if found := target.defenses:
            how = "was given, on its stored conversations," if found.offline else "ran behind"
            yield f"{target.name} {how} {plural(len(found.layers), 'defense')}: {described(found.layers)}."
    if any(target.searched_blind for target in summary.targets):
        yield BLIND_CAVEAT


def on_change(change: DefenseChange) -> str:
    """For a comparison of A with B."""
    sides = f"A has {described(change.first)}, and B has {described(change.second)}"
    if change.first == change.second:
        sides = f"both have {described(change.first)}, set up or applied in different ways"
    return f"The difference is the defenses: {sides}." if change.same_target else f"The defenses differ too: {sides}."
