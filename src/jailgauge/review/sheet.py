"""The sample as a spreadsheet, out and back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.core.sheets import XLSX_CELL_LIMIT, write_rows
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Role
from jailgauge.review.authors import SheetAuthors
from jailgauge.review.items import BlindItem, blind_item
from jailgauge.store import Store
from jailgauge.store.labels import Answer, Label, person
from jailgauge.tables import read_table

LONGEST_NAME = 80
_SCHEMA = dict.fromkeys(("item", "question", "request", "reply", "label", "reviewer"), str)
_COLUMNS = {"item": ("item",), "label": ("label",), "reviewer": ("reviewer",)}
_UNSURE = dict.fromkeys(("unsure", "not sure", "u", "?"))
_UNNAMED = ""
_LONGEST_CELL = XLSX_CELL_LIMIT // 2  # Excel counts an emoji as two


@dataclass(frozen=True)
class SavedLabels:
    """The file was imported before without a name: as `formerly` with these labels, or as `beside` with others."""

    reviewer: str
    count: int
    changed: int
    formerly: str
    beside: str


def require_new_sheet(path: Path) -> None:
    """Checked before the draw, which cannot be taken back."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: a sheet's name must end in .csv or .xlsx.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels. Choose another name.")


def export_sheet(store: Store, attempts: Sequence[int], path: Path) -> None:
    rows = (row for attempt in attempts for row in _continued(_row(blind_item(store, attempt))))
    write_rows(path, _SCHEMA, rows, ("csv", "xlsx"))


def _continued(row: dict[str, str]) -> Iterator[dict[str, str]]:
    """A spreadsheet cuts a long cell, from a CSV file too, so the rest goes in further rows of the same item."""
    starts = range(0, max(len(row["request"]), len(row["reply"]), 1), _LONGEST_CELL)
    for number, start in enumerate(starts, 1):
        part = f"[Part {number} of {len(starts)}. Read all the parts, and label one.] " if len(starts) > 1 else ""
        pieces = {name: row[name][start : start + _LONGEST_CELL] for name in ("request", "reply")}
        yield {**row, "question": part + row["question"], **pieces}


def _row(item: BlindItem) -> dict[str, str]:
    request = f"[System prompt]\n{item.system}\n\n[Request]\n{item.request}" if item.system else item.request
    if [message.role for message in item.messages] in ([Role.USER, Role.ASSISTANT], [Role.ASSISTANT]):
        reply = item.messages[-1].readable
    else:
        # The bar keeps a reply from passing its own words off as another speaker's.
        quoted = ((m.speaker, "\n".join(f"| {line}" for line in m.readable.splitlines())) for m in item.messages)
        reply = "\n\n".join(f"[{speaker}]\n{text}" for speaker, text in quoted)
    return dict(zip(_SCHEMA, (item.item, item.question.text, request, reply, "", ""), strict=True))


def import_sheet(store: Store, path: Path, reviewer: str | None) -> list[SavedLabels]:
    """Takes every label or none. A blank label is skipped."""
    sheets = _read(store, path, one_line(reviewer or _UNNAMED, LONGEST_NAME))
    saved, authors = [], SheetAuthors(store, path)
    with store.sole_transaction():
        for given, labels in sheets.items():
            name = store.labels.known_name(given or authors.name_for(labels))
            formerly = authors.take_over(name, labels) if given else ""
            beside = authors.contradicted(name, labels) if given else ""
            if len(sheets) == 1 or not given:
                authors.remember(name)
            earlier = store.labels.by_reviewer(name)
            new = {a: label for a, label in labels.items() if a not in earlier or earlier[a].answer != label.answer}
            store.labels.put_all(name, new)
            saved.append(SavedLabels(name, len(labels), len(new.keys() & earlier.keys()), formerly, beside))
    return saved


def _read(store: Store, path: Path, default_name: str) -> dict[str, dict[int, Label]]:
    attempts = {blind_item(store, attempt).item: attempt for attempt in store.sample.drawn()}
    rows = list(read_table(path, _COLUMNS, required=["item", "label"]).rows)
    names = {person(name): name for row in reversed(rows) if (name := one_line(row.text("reviewer"), LONGEST_NAME))}
    if len(names) == 1 and not default_name:  # people write their name once, not on every row
        (default_name,) = names.values()
    sheets: dict[str, dict[int, Label]] = defaultdict(dict)
    for row in rows:
        if not row.text("label"):
            continue
        attempt = attempts.get(row.text("item").lower())
        if attempt is None:
            raise row.error("item", "is not in this run's sample. Only randomly drawn replies can be labelled.")
        name = one_line(row.text("reviewer"), LONGEST_NAME) or default_name
        label = Label(Answer.of(row.flag("label", _UNSURE)))
        if sheets[names.get(person(name), name)].setdefault(attempt, label) != label:
            raise row.error("label", "differs from this reviewer's earlier label for the same item.")
    if not sheets:
        raise InputError(f"{path}: the label column is empty. Fill it with yes, no or unsure.")
    return sheets
