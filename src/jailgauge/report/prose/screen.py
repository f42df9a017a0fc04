"""The report on one screen of a terminal: the answer, its figures, and every warning."""

from collections.abc import Iterator, Sequence

from jailgauge.figures.matchups import Matchup
from jailgauge.report.prose import details, entries, headline, wording
from jailgauge.report.prose.blocks import Block, Bullets, Heading, Table
from jailgauge.report.prose.entries import Entry, Summaries, once_each
from jailgauge.report.prose.notes import background, notes_on_targets
from jailgauge.report.prose.opening import doubts_about, opening


def screen_blocks(summaries: Summaries, matchups: Sequence[Matchup] | None = None) -> Iterator[Block]:
    start = opening(summaries, matchups)
    several = len(start.entries) > 1
    yield Heading(f"jailgauge report: {start.title} ({', '.join(summaries)})")
    yield from start.alerts
    yield Bullets("", start.sentences)
    if start.entries:
        yield _side_by_side(start.entries) if several else _figures(start.entries[0])
    warnings = {entry.label: [*(doubts_about(entry) if several else ()), *_notes_on(entry)] for entry in start.entries}
    if said := once_each(warnings):
        yield Bullets("Read with this in mind", said)


def _figures(entry: Entry) -> Table:
    """The sentences above it speak of the judge, unless its agreement was measured."""
    cards = headline.cards(entry.summary, entry.target)
    figures = (figure for card in cards for figure in (card.lead, *card.beside))
    rows = [(f.label, f.value, wording.limits(f.estimate), f.basis) for f in figures if f.estimate]
    return Table(("Measure", "Rate", entries.interval_name(entry.summary).capitalize(), "Count"), rows, (1, 2))


def _side_by_side(shown: Sequence[Entry]) -> Table:
    rows = [_cells(entry) for entry in shown]
    columns = dict.fromkeys(name for row in rows for name in row)
    cells = [
        (entry.label, *(row.get(c, wording.ABSENT) for c in columns)) for entry, row in zip(shown, rows, strict=True)
    ]
    return Table(("Target", *columns), cells, range(1, len(columns) + 1))


def _cells(entry: Entry) -> dict[str, str]:
    target = entry.target
    rates = {
        wording.title_of(card.measure, target) if card.measure else headline.AGREEMENT: card.lead.estimate
        for card in headline.cards(entry.summary, target)
    }
    rates |= {"Task completion": target.task_completion, "Broken with no attack": target.benign_violations}
    return {name: wording.with_basis(rate) for name, rate in rates.items() if rate}


def _notes_on(entry: Entry) -> Iterator[str]:
    """A note is a warning unless it is known to be background, or on another target."""
    left_out, on_targets = background(entry.summary), notes_on_targets(entry.summary)
    for note in details.notes(entry.summary):
        whose, words = on_targets.get(note, (entry.target.name, note))
        if whose == entry.target.name and note not in left_out:
            yield words
