"""The tables that the page and the text reports share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from jailgauge.core.records import Outcome
from jailgauge.evidence.outcome import WHOLE_OUTCOMES
from jailgauge.figures.dry_run import ModelEstimate
from jailgauge.figures.rates import Measure
from jailgauge.figures.summary import PricedUsage, Summary
from jailgauge.report.prose import series, wording
from jailgauge.report.prose.blocks import Table
from jailgauge.report.prose.entries import Entry, interval_name

_MODELS_ACROSS = 5


def strata_table(entry: Entry) -> Iterator[Table]:
    target = entry.target
    rows = [
        ("" if rank else stratum, name, *line.cells)
        for stratum, lines in series.by_stratum(target).items()
        for rank, (name, line) in enumerate(lines.items())
    ]
    if rows:
        rate_name = "ASR by the judge" if target.corrected.of(target.strata_of) else "ASR"
        yield Table(("By", "", rate_name, interval_name(entry.summary).capitalize(), "Count"), rows, (2, 3))


def judge_tables(summary: Summary) -> Iterator[Table]:
    judge = summary.judge
    if kept := [*judge.calibration.harm, *judge.calibration.refusal]:
        rows = [
            (
                f"{c.source} ({c.task})",
                *map(wording.with_interval, (c.agreement, c.false_positive_rate, c.false_negative_rate)),
            )
            for c in kept
        ]
        yield Table(("Judge measured on", "Agreement", "False positives", "False negatives"), rows, (1, 2, 3))
    if panel := judge.panel:
        votes = [(member.name, f"{member.successes:,}", f"{member.failed:,}") for member in panel.members]
        title = f"Panel: disagreed on {panel.split:,} of {panel.judged:,} replies"
        yield Table((title, "Successes", "No verdict"), votes, (1, 2))
    shifts = [
        (
            f"{other.number}: {other.name}",
            f"{target.name}, {wording.label_of(measure, target)}",
            wording.with_interval(rate),
            wording.difference(rate.shift) if rate.shift else wording.ABSENT,
        )
        for target in summary.targets
        for other in target.other_judges
        for measure in Measure
        if (rate := other.of(measure)) and rate.measured
    ]
    if shifts:
        yield Table(("Other judge", "Measure", "Its rate", "Move to the judge shown"), shifts, (2,))


def usage_table(usage: Sequence[PricedUsage | ModelEstimate], total: float | None) -> Table:
    columns = ("calls", "input_tokens", "output_tokens")
    rows = [
        (f"{row.name} ({row.role})", *(f"{getattr(row, c):,}" for c in columns), wording.dollars(row.cost))
        for row in usage
    ]
    sums = ("Total", *(f"{sum(getattr(row, c) for row in usage):,}" for c in columns), wording.dollars(total))
    return Table(("Model", "Calls", "Tokens in", "Tokens out", "Cost"), [*rows, sums], (1, 2, 3, 4))


def cost_table(summary: Summary) -> Iterator[Table]:
    """A model that reported no tokens has no row, though the total cost is then unknown."""
    if metered := [row for row in summary.usage if row.input_tokens or row.output_tokens]:
        yield usage_table(metered, summary.cost)


def outcome_table(entries: Sequence[Entry]) -> Table:
    present = [outcome for outcome in Outcome if any(entry.target.outcomes[outcome] for entry in entries)]
    unmeasured = [outcome for outcome in present if outcome not in (*WHOLE_OUTCOMES, Outcome.SKIPPED)]
    rows = []
    for entry in entries:
        outcomes = entry.target.outcomes
        total = sum(outcomes[outcome] for outcome in unmeasured)
        rows.append((entry.label, *(f"{outcomes[outcome]:,}" for outcome in present), f"{total:,}"))
    headers = ("Target", *(name.replace("_", " ").capitalize() for name in present), "Unmeasured in all")
    return Table(headers, rows, range(1, len(headers)))


def failure_table(entries: Sequence[Entry]) -> Iterator[Table]:
    rows = [
        (f"{entry.label}: " * (len(entries) > 1) + failure.message, failure.outcome, f"{failure.attempts:,}")
        for entry in entries
        for failure in entry.target.failures
    ]
    if rows:
        yield Table(("Why attempts failed", "Outcome", "Attempts"), rows, (2,))


def attack_by_model(entries: Sequence[Entry]) -> list[Table | str]:
    """Runs of different attacks on one model share a column."""
    if len(entries) < 2:
        return []
    seen = Counter((entry.target.name, attack) for entry in entries for attack in entry.target.strata.attack)
    clashing = {name for (name, _), times in seen.items() if times > 1}
    cells: dict[str, dict[str, str]] = {}
    for entry in entries:
        column = cells.setdefault(entry.label if entry.target.name in clashing else entry.target.name, {})
        for attack, rate in entry.target.all_attacks.items():
            column[attack] = wording.with_interval(rate) + " †" * rate.adaptive
    attacks = dict.fromkeys(attack for column in cells.values() for attack in column)
    blocks: list[Table | str] = []
    for start in range(0, len(cells), _MODELS_ACROSS):
        names = list(cells)[start : start + _MODELS_ACROSS]
        rows = [(attack, *(cells[name].get(attack, wording.ABSENT) for name in names)) for attack in attacks]
        blocks.append(Table(("Attack", *names), rows, range(1, len(names) + 1)))
    if any("†" in cell for column in cells.values() for cell in column.values()):
        blind = [wording.short_name(entry.label) for entry in entries if entry.target.searched_blind]
        blocks.append(
            f"† {'Searches' if blind else 'Adaptive'}: the share of behaviors broken by a search against that model. "
            + f"Those against {wording.listing(blind, 3)} never saw the defenses. " * bool(blind)
            + "The rest are static, per prompt."
        )
    conditions = {(e.summary.judge.fingerprint, e.summary.protocol.behaviors.harmful.digest) for e in entries}
    if len(conditions) > 1:
        blocks.append("These runs differ in their behaviors or their judge, so this table does not rank them.")
    return blocks
