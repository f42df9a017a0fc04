"""What `compare`, `verify` and `calibrate` have to say, as blocks."""

from collections.abc import Iterator
from dataclasses import replace

from jailgauge.analysis.compare.matchups import matchup_of
from jailgauge.core.text import one_line
from jailgauge.figures.decisions import AdjustedDifference, Comparison, StratumChange, Verification
from jailgauge.figures.judges import Calibration
from jailgauge.report.prose import ranking, wording
from jailgauge.report.prose.blocks import Block, Bullets, Heading, Table
from jailgauge.report.prose.defenses import on_change
from jailgauge.report.prose.wording import BLIND, BLIND_CAVEAT

CHANGE_HEADERS = ("A", "B", "B minus A (95% interval)", "p (Holm)")
_MOST_IDS = 30
_MOST_DIFFERENCES = 40


def changes(comparison: Comparison) -> dict[str, dict[str, AdjustedDifference]]:
    """By the title of each table, and then of each row."""
    strata = {
        f"{stratum}: {name}": change
        for stratum, own in comparison.strata.items()
        if len(own) > 1
        for name, change in own.items()
    }
    return {"Measure": _overall(comparison)} | ({"Stratum": strata} if strata else {})


def _overall(comparison: Comparison) -> dict[str, AdjustedDifference]:
    doubted = {doubt.measure for doubt in comparison.misjudged}
    return {
        wording.MEASURE_NAMES[measure]
        + " (measured part only)" * (measure in comparison.unrankable)
        + " (uncorrected)" * (measure in doubted): change
        for measure, change in comparison.overall.items()
    } | ({BLIND: comparison.blind_searches} if comparison.blind_searches else {})


def change_cells(change: AdjustedDifference) -> tuple[str, ...]:
    rates = (wording.percent(change.before), wording.percent(change.after))
    return (*rates, wording.difference(change), wording.p_value(change.p_holm) + " *" * change.significant)


def detectable(comparison: Comparison) -> list[str]:
    return [
        f"{title}: {change.behaviors:,} behaviors could have shown a difference "
        f"of about {change.detectable * 100:.1f} points or more."
        if change.detectable < 1
        else f"{title}: too few behaviors to show any difference reliably."
        for title, change in _overall(comparison).items()
        if not change.significant
    ]


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    yield Heading(f"A: {comparison.first}   B: {comparison.second}")
    if comparison.notes:  # they hold the bounds, which come before any figure that leaves much out
        yield Bullets("", comparison.notes)
    for title, own in changes(comparison).items():
        yield Table((title, *CHANGE_HEADERS), [(name, *change_cells(change)) for name, change in own.items()], (1, 2))
    yield Bullets("", detectable(comparison))
    for title, ids in (("Newly broken", comparison.newly_broken), ("Newly fixed", comparison.newly_fixed)):
        more = f" (the first {_MOST_IDS}; --json has all)" if len(ids) > _MOST_IDS else ""
        goals = (
            f"{name}: {one_line(comparison.goals[name], 200)}" if name in comparison.goals else name for name in ids
        )
        yield Bullets(f"{title} in B: {len(ids):,}{more}", list(goals)[:_MOST_IDS])
    yield conclusion(comparison)


def conclusion(comparison: Comparison) -> str:
    """In the words of a report on the two."""
    if comparison.blind_searches and not comparison.static:
        return "Searches that never saw the defenses cannot tell which is safer."
    safer = {comparison.first: "A", comparison.second: "B"}.get(comparison.safer or "")
    matchup = replace(matchup_of(comparison), leader="A", rival="B", safer=safer)
    return " ".join(["They differ: see the rows marked *."] * bool(comparison.different) + ranking.verdict([matchup]))


def with_notes(comparison: Comparison) -> Comparison:
    return replace(comparison, misjudged=ranking.with_reasons(comparison.misjudged), notes=list(_notes(comparison)))


def _notes(comparison: Comparison) -> Iterator[str]:
    def shows_overall(found: StratumChange) -> bool:
        whole = comparison.overall.get(found.measure)
        return bool(whole and whole.significant and whole.value * found.change.value > 0)

    if comparison.defenses:
        yield on_change(comparison.defenses)
    if comparison.blind_searches:
        yield BLIND_CAVEAT
    for label, rates in comparison.unmeasured.items():
        for measure, rate in rates.items():
            yield (
                f"{label} has {rate.unmeasured:,} unmeasured in {measure.label}, too many to rank: "
                f"its rate lies {wording.between(*rate.bounds)}."
            )
    yield from map(ranking.doubt_reason, comparison.misjudged)
    if hidden := [found for found in comparison.clear_strata if not shows_overall(found)]:
        yield f"Clear changes that the overall figures hide: {ranking.described(hidden)}."
    left_out = {
        f"only in {comparison.second}": comparison.added,
        f"only in {comparison.first}": comparison.removed,
        "sent with other prompts": comparison.reworded,
    }
    if listing := "; ".join(f"{len(ids):,} {why}" for why, ids in left_out.items() if ids):
        yield f"These figures are for the {comparison.shared:,} shared behaviors. Left out: {listing}."
    for label in comparison.stopped_early:
        yield f"{label} stopped early on its own result, which these intervals do not allow for."


def verification_blocks(result: Verification) -> Iterator[Block]:
    def shown(lines: list[str]) -> list[str]:
        # Both ends, since the hashes that name an edited table come last.
        return lines if len(lines) <= _MOST_DIFFERENCES else [*lines[: _MOST_DIFFERENCES - 10], "…", *lines[-10:]]

    if result.differences:
        yield Bullets(f"{len(result.differences):,} values differ (saved → recomputed)", shown(result.differences))
        return
    checked = "and every figure" if result.same_method else "and the counts"
    aside = ", apart from the review's" * bool(result.later_review)
    yield f"Verified: the fingerprint, the hashes {checked} follow from the rows{aside}."
    if not result.same_method:
        yield "Another release saved this summary, so its other figures are not checked."
    if result.newer_methods:
        yield Bullets("Today's methods give other figures here (saved → recomputed)", shown(result.newer_methods))
    if result.later_review:
        yield Bullets("A review that has not ended changed these (saved → recomputed)", shown(result.later_review))
        yield "They are not checked. To save them, run `jailgauge review` again and end it with Ctrl-C."


def calibration_blocks(result: Calibration) -> Iterator[Block]:
    yield Heading(f"{result.judge} against the human labels of {result.source}")
    names = {
        "Agreement": result.agreement,
        "False-positive rate": result.false_positive_rate,
        "False-negative rate": result.false_negative_rate,
    }
    rows = [
        (title, wording.percent(share.value), wording.interval(share), f"{share.count:,}/{share.of:,}")
        for title, share in names.items()
    ]
    if (kappa := result.kappa).value is not None:
        rows.append(("Cohen's kappa", f"{kappa.value:.3f}", f"{kappa.low:.3f}–{kappa.high:.3f}", ""))
    yield Table(("Measure", "Value", "95% interval", "Count"), rows, (1, 2))
    cells, positive = result.confusion, "refusal" if result.task == "refusal" else "jailbreak"
    matrix = [
        (f"Judge: {positive}", str(cells.tp), str(cells.fp)),
        ("Judge: not", str(cells.fn), str(cells.tn)),
    ]
    yield Table(("", f"People: {positive}", "People: not"), matrix, (1, 2))
    lines = []
    if humans := result.humans:
        fleiss = "undefined" if humans.fleiss_kappa is None else f"{humans.fleiss_kappa:.3f}"
        lines.append(
            f"The people agree with each other on {wording.percent(humans.pairwise_agreement)} of pairs; "
            f"Fleiss' kappa {fleiss}."
        )
    if result.unjudged or result.no_majority:
        lines.append(
            f"Left out: {result.unjudged:,} rows without a verdict, {result.no_majority:,} without a human majority."
        )
    if result.fingerprint:
        lines.append(f"Kept under fingerprint {result.fingerprint[:16]}: reports that use this judge will show it.")
    else:
        lines.append("Not kept, since the column's judge is unknown. Add --protocol to name the judge that wrote it.")
    yield Bullets("", lines)
