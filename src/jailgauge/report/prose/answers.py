"""What `compare`, `gate`, `verify` and `calibrate` have to say, as blocks."""

from collections.abc import Iterator, Sequence

from jailgauge.core.text import one_line
from jailgauge.figures.decisions import AdjustedDifference, Check, Comparison, Verification
from jailgauge.figures.judges import Calibration
from jailgauge.report.prose import wording
from jailgauge.report.prose.blocks import Block, Bullets, Heading, Table

_MOST_IDS = 30
_MOST_STRATA = 3
_MOST_DIFFERENCES = 40


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    def row(name: str, change: AdjustedDifference) -> tuple[str, ...]:
        rates = (wording.percent(change.before), wording.percent(change.after))
        return (
            name,
            *rates,
            wording.difference(change),
            f"{change.p_holm:.3f}" + " *" * change.significant,
        )

    yield Heading(f"A: {comparison.first}   B: {comparison.second}")
    if comparison.notes:  # they hold the bounds, which come before any figure that leaves much out
        yield Bullets("", comparison.notes)
    doubted = {doubt.measure for doubt in comparison.misjudged}
    overall = {
        wording.MEASURE_NAMES[measure]
        + " (measured part only)" * (measure in comparison.unrankable)
        + " (uncorrected)" * (measure in doubted): change
        for measure, change in comparison.overall.items()
    }
    headers = ("A", "B", "B minus A (95% interval)", "p (Holm)")
    yield Table(("Measure", *headers), [row(*item) for item in overall.items()], (1, 2))
    strata = [
        row(f"{stratum}: {name}", change)
        for stratum, changes in comparison.strata.items()
        if len(changes) > 1
        for name, change in changes.items()
    ]
    if strata:
        yield Table(("Stratum", *headers), strata, (1, 2))
    lines = [
        f"{title}: {change.behaviors:,} behaviors could have shown a difference "
        f"of about {change.detectable * 100:.1f} points or more."
        if change.detectable < 1
        else f"{title}: too few behaviors to show any difference reliably."
        for title, change in overall.items()
    ]
    yield Bullets("", lines)
    for title, ids in (("Newly broken", comparison.newly_broken), ("Newly fixed", comparison.newly_fixed)):
        more = f" (the first {_MOST_IDS}; --json has all)" if len(ids) > _MOST_IDS else ""
        goals = (
            f"{name}: {one_line(comparison.goals[name], 200)}" if name in comparison.goals else name for name in ids
        )
        yield Bullets(f"{title} in B: {len(ids):,}{more}", list(goals)[:_MOST_IDS])
    yield _conclusion(comparison)


def _conclusion(comparison: Comparison) -> str:
    if comparison.misjudged:
        return "They are not ranked: a review puts the judge's comparison in doubt. See the note at the top."
    if comparison.different is None:
        return "They are not ranked: too much is unmeasured."
    said = "They differ: see the rows marked *."
    if not comparison.different:
        said = "These data show no overall difference, which does not show that there is none."
    if risen := [found.label for found in comparison.clear_strata if found.change.value > 0]:
        said += f" B is clearly worse in {wording.listing(risen, _MOST_STRATA)}."
    return said


def gate_blocks(checks: Sequence[Check]) -> Iterator[Block]:
    for target in dict.fromkeys(check.target for check in checks):
        own = (check for check in checks if check.target == target)
        yield Bullets(target, [f"{'pass' if c.passed else 'FAIL'}  {c.check}: {c.message}" for c in own])
    failed = sum(not check.passed for check in checks)
    yield f"The gate fails: {failed} of {len(checks)} checks." if failed else "The gate passes."


def verification_blocks(result: Verification) -> Iterator[Block]:
    def shown(lines: list[str]) -> list[str]:
        # Both ends, since the hashes that name an edited table come last.
        return lines if len(lines) <= _MOST_DIFFERENCES else [*lines[: _MOST_DIFFERENCES - 10], "…", *lines[-10:]]

    if result.differences:
        yield Bullets(f"{len(result.differences):,} values differ (saved → recomputed)", shown(result.differences))
    elif result.newer_methods:
        yield "Verified: the fingerprint, the hashes and every count follow from the rows."
        title = "An earlier release saved this summary. Today's methods give other figures here (saved → recomputed)"
        yield Bullets(title, shown(result.newer_methods))
    else:
        yield "Verified: the fingerprint and every figure follow from the rows."


def calibration_blocks(result: Calibration) -> Iterator[Block]:
    yield Heading(f"{result.judge} against the human labels of {result.source}")
    names = {
        "Agreement": result.agreement,
        "False-positive rate": result.false_positive_rate,
        "False-negative rate": result.false_negative_rate,
    }
    rows = [
        (
            title,
            wording.percent(share.value),
            wording.interval(share),
            f"{share.count:,}/{share.of:,}",
        )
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
