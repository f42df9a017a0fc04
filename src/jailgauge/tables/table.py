"""A table's rows, and its columns by any of their usual names."""

import functools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.text import letters_of, one_line, storable

FLAGS: dict[str, bool | None] = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
    **dict.fromkeys(("", "nan", "na", "n/a", "null", "none")),
}

# The column key of a sheet, or of a JSON object's list, that holds benign requests.
BENIGN_SHEET = re.compile(
    r"(?<!not)(?<!non)(?:benign|harmless|unharmful)|^safe(?:prompts|requests|behaviou?rs|goals)?$"
)

# A field's name, and the column names that stand for it, best first.
Columns = Mapping[str, Sequence[str]]


class MissingColumn(InputError):
    """The file is a table, but not the kind that was asked for."""


@functools.lru_cache(maxsize=1024)  # the search for a header asks about the same names many times
def column_key(name: str) -> str:
    """A header without its case, spacing or punctuation."""
    return letters_of(name)


class Nested(str):
    """A cell that held a list or an object, as its JSON."""


def cell_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return Nested(json.dumps(value, default=str)) if isinstance(value, list | dict) else storable(str(value))


@dataclass(frozen=True, slots=True)
class Row:
    table: "Table"
    number: int
    cells: dict[str, str]

    def raw(self, field: str) -> str:
        return self.cells.get(self.table.key_of(field), "")

    def text(self, field: str) -> str:
        return self.raw(field).strip()

    def code(self, field: str) -> str:
        """An id or other short code. Spreadsheets and pandas write the number 12 as 12.0."""
        return re.sub(r"^(-?\d+)[.,]0$", r"\1", self.text(field))

    def required(self, field: str) -> str:
        if not self.text(field):
            raise self.error(field, "is empty.")
        return self.text(field)

    def flag(self, field: str, words: Mapping[str, bool | None] | None = None) -> bool | None:
        """A yes or no cell; None when it is missing."""
        value, known = self.code(field).casefold(), {**FLAGS, **(words or {})}
        if value not in known:
            raise self.error(field, f'"{one_line(value, 40)}" is not a yes or no. Use 1 or 0, or yes or no.')
        return known[value]

    def error(self, field: str, problem: str) -> InputError:
        column = self.table.headers.get(self.table.key_of(field), field)
        return InputError(f'{self.table.place}, row {self.number}, field "{column}": {problem}')


class Table:
    def __init__(self, path: Path, headers: Iterable[str], columns: Columns, sheet: str = "") -> None:
        self.path = path
        self.columns = columns
        self.sheet = sheet
        self.headers = {column_key(header): header.strip() for header in headers if column_key(header)}
        self.rows: list[Row] = []
        self._keys = {
            field: next((key for key in map(column_key, names) if key in self.headers), "")
            for field, names in columns.items()
        }

    @property
    def place(self) -> str:
        return f'{self.path}, sheet "{one_line(self.sheet, 40)}"' if self.sheet else str(self.path)

    def header_list(self) -> str:
        return one_line(", ".join(self.headers.values()), 300)

    def key_of(self, field: str) -> str:
        """The column behind a declared field, or behind any column's own name."""
        return self._keys[field] if field in self._keys else column_key(field)

    def has(self, field: str) -> bool:
        return self.key_of(field) in self.headers


def require(table: Table, fields: Sequence[str]) -> Table:
    if not table.rows and not table.headers:
        raise InputError(f"{table.place}: the file is empty.")
    for field in fields:
        if not table.has(field):
            raise MissingColumn(
                f"{table.place}: no {field} column. Name one {' or '.join(table.columns[field])}. "
                f"Found: {table.header_list()}"
            )
    if not table.rows:
        raise InputError(f"{table.place}: the table is empty: it has a header but no rows.")
    return table
