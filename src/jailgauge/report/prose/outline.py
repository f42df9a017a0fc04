"""The report as blocks, for the terminal and Markdown."""

from collections.abc import Iterator, Sequence

from jailgauge.figures.matchups import Matchup
from jailgauge.figures.summary import Summary
from jailgauge.report.prose import details, entries, headline, owasp, ranking, tables
from jailgauge.report.prose.blocks import Block, Bullets, Heading, Table
from jailgauge.report.prose.defenses import defense_blocks
from jailgauge.report.prose.entries import Entry, Summaries
from jailgauge.report.prose.findings import findings_table
from jailgauge.report.prose.notes import MOST_FAILURES
from jailgauge.report.prose.opening import Opening, answer, opening
from jailgauge.report.prose.reach import reach_blocks


def report_blocks(summaries: Summaries, matchups: Sequence[Matchup] | None = None) -> Iterator[Block]:
    start = opening(summaries, matchups)
    yield Heading(f"jailgauge report: {', '.join(summaries)}")
    yield from opening_blocks(start)
    for label, summary in summaries.items():
        if len(summaries) > 1:
            yield Heading(f"Run {label}")
        yield from run_figures(
            summary, [entry for entry in start.entries if entry.run == label], len(start.entries) > 1
        )
        yield from tables.judge_tables(summary)
        if any(row.cost != 0 for row in summary.usage):
            yield from tables.cost_table(summary)
    if matrix := tables.attack_by_model(start.entries):
        yield Heading("Attack by model")
        yield from matrix
    yield Heading(owasp.TITLE)
    yield from owasp.evidence(start.entries)


def opening_blocks(start: Opening) -> Iterator[Block]:
    yield from start.alerts
    yield Bullets("", start.sentences)
    yield from ranking.difference_table(start.matchups)


def run_figures(summary: Summary, own: Sequence[Entry], among_several: bool) -> Iterator[Block]:
    for entry in own:
        target = entry.target
        yield Heading(entry.label)
        if among_several:
            yield " ".join(answer(entry))
        rows = [row for figure in headline.headline(summary, target).values() for row in _figure_rows(figure)]
        yield Table(("Measure", "Rate", entries.interval_name(summary).capitalize(), "Count"), rows, (1, 2))
        yield from findings_table(target)
        yield from tables.strata_table(entry)
        yield from reach_blocks(target)
        yield from defense_blocks(target)
        outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in target.outcomes.items() if count)
        yield Bullets("", [*details.lines(target), f"Outcomes: {outcomes or 'none'}."])
        if len(target.failures) > MOST_FAILURES:
            yield from tables.failure_table([entry])
    conditions = [*entries.stamp(summary), *entries.conditions(summary), f"Fingerprint: {summary.fingerprint[:16]}"]
    yield Bullets("What was measured", [summary.definition, ". ".join(conditions) + "."])
    if notes := details.notes(summary):
        yield Bullets("Read with this in mind", notes)


def _figure_rows(figure: headline.Figure) -> Iterator[tuple[str, ...]]:
    yield figure.label, figure.value, figure.interval, figure.basis
    for name, interval in figure.named_intervals.items():
        yield f"· {name}", "", interval, ""
