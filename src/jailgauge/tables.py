"""Reading a user's table (CSV, TSV, JSON, JSONL, xlsx or Parquet) as people really save it."""

import csv
import io
import itertools
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jailgauge import files
from jailgauge.errors import InputError
from jailgauge.text import one_line, storable

HEADER_SEARCH_ROWS = 30
MAX_SHEET_CELLS = 20_000_000
_SEPARATORS = ",;\t|"
_FLAGS: dict[str, bool | None] = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
    **dict.fromkeys(("", "nan", "na", "n/a", "null", "none")),
}

# A field's name, and the column names that stand for it, best first.
Columns = Mapping[str, Sequence[str]]
Grid = Iterable[tuple[int, list[str]]]


class MissingColumn(InputError):
    """The file is a table, but not the kind that was asked for."""


def column_key(name: str) -> str:
    """A header without its case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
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
        value, known = self.code(field).casefold(), {**_FLAGS, **(words or {})}
        if value not in known:
            raise self.error(field, f'"{one_line(value, 40)}" is not a yes or no. Use 1 or 0, or yes or no.')
        return known[value]

    def error(self, field: str, problem: str) -> InputError:
        column = self.table.headers.get(self.table.key_of(field), field)
        return InputError(f'{self.table.path}, row {self.number}, field "{column}": {problem}')


class Table:
    def __init__(self, path: Path, headers: Iterable[str], columns: Columns) -> None:
        self.path = path
        self.headers = {column_key(header): header.strip() for header in headers if column_key(header)}
        self.rows: list[Row] = []
        self._keys = {
            field: next((key for key in map(column_key, names) if key in self.headers), "")
            for field, names in columns.items()
        }

    def key_of(self, field: str) -> str:
        """The column behind a declared field, or behind any column's own name."""
        return self._keys[field] if field in self._keys else column_key(field)

    def has(self, field: str) -> bool:
        return self.key_of(field) in self.headers


def read_table(path: Path, columns: Columns, required: Sequence[str] = ()) -> Table:
    data = files.read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        table = _from_grid(path, _workbook_grid(path, data, columns), columns)
    elif data.startswith(b"PAR1"):
        table = table_of_records(path, _parquet_records(path, data), columns)
    else:
        table = _from_text(path, files.decode(data), columns)
    return require(table, columns, required)


def require(table: Table, columns: Columns, fields: Sequence[str]) -> Table:
    if not table.rows and not table.headers:
        raise InputError(f"{table.path}: the file is empty.")
    for field in fields:
        if not table.has(field):
            found = one_line(", ".join(table.headers.values()), 120)
            raise MissingColumn(
                f"{table.path}: no {field} column. Name one {' or '.join(columns[field])}. Found: {found}"
            )
    if not table.rows:
        raise InputError(f"{table.path}: the table is empty: it has a header but no rows.")
    return table


def table_of_records(path: Path, records: Iterable[tuple[int, Any]], columns: Columns) -> Table:
    """A table from numbered JSON objects. A bare string stands for the first declared field."""
    first_field = next(iter(columns.values()))[0]
    objects = []
    for number, record in records:
        if not isinstance(record, dict | str | None):
            raise MissingColumn(f"{path}, row {number}: expected an object with named fields.")
        objects.append((number, {first_field: record} if isinstance(record, str) else record or {}))
    names = {name: column_key(name) for _, record in objects for name in record}
    table = Table(path, names, columns)
    for number, record in objects:
        cells = {names[name]: _cell(value) for name, value in record.items() if names[name]}
        if any(cell.strip() for cell in cells.values()):
            table.rows.append(Row(table, number, cells))
    return table


def json_records(path: Path, text: str) -> list[tuple[int, Any]]:
    """The rows of a JSON list, of the one list that an object wraps, or of JSON Lines."""
    if is_json_lines(path, text):
        lines = enumerate(text.split("\n"), 1)
        return [(number, files.parse_json(line, path, number)) for number, line in lines if line.strip()]
    document = files.parse_json(text, path)
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        document = lists[0] if len(lists) == 1 else [document]
    return list(enumerate(document if isinstance(document, list) else [document], 1))


def is_json_lines(path: Path, text: str) -> bool:
    one_object_a_line = re.match(r"\s*\{[^\n]*\}[ \t]*\n\s*\{", text)
    return bool(one_object_a_line) or (path.suffix.lower() == ".jsonl" and not re.match(r"\s*\[", text))


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*[\[{"\]])', text))


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return storable(json.dumps(value, default=str) if isinstance(value, list | dict) else str(value))


def _from_text(path: Path, text: str, columns: Columns) -> Table:
    if text.strip() and (looks_like_json(text) or path.suffix.lower() in (".json", ".jsonl")):
        return table_of_records(path, json_records(path, text), columns)
    if "\0" in text:
        raise InputError(f"{path}: not a text table. Save it as CSV (UTF-8), TSV, JSON, JSONL or xlsx.")
    csv.field_size_limit(files.MAX_FILE_BYTES)
    head = text[:200_000]
    # NUL comes first, so that a table of one column keeps the commas in its text.
    separator = max("\0" + _SEPARATORS, key=lambda mark: _header_fit(_csv_head(head, mark), columns)[0])
    return _from_grid(path, _csv_grid(path, text, separator), columns)


def _csv_head(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(filter(any, reader), HEADER_SEARCH_ROWS))


def _csv_grid(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    spaced = bool(re.match(rf"[^\n]*{re.escape(separator)} ", text.lstrip()))
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=spaced)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: the quotation marks do not pair up ({error}). "
            "Quote the whole cell, and double each quotation mark inside it."
        ) from None


def _header_fit(rows: Sequence[list[str]], columns: Columns) -> tuple[tuple[int, int], int]:
    """How well the best of these rows serves as the header, and which row that is."""
    known = {column_key(name) for names in columns.values() for name in names}
    fits = []
    for row in rows:
        matches = len(known & {column_key(cell) for cell in row if len(cell) < 100})
        fits.append((matches, len(row) if matches else 0))
    if not fits:
        return (0, 0), 0
    best = max(range(len(fits)), key=lambda index: fits[index][0])
    return fits[best], best


def _holds_data(cells: list[str]) -> bool:
    """Not an empty row, nor the fence of a table pasted from a chat."""
    return not re.fullmatch(r"(```\w*)?", "".join(cells).strip())


def _from_grid(path: Path, grid: Grid, columns: Columns) -> Table:
    filled = ((number, cells) for number, cells in grid if _holds_data(cells))
    head = list(itertools.islice(filled, HEADER_SEARCH_ROWS))
    if not head:
        return Table(path, [], columns)
    _, start = _header_fit([cells for _, cells in head], columns)
    header_number, headers = head[start]
    keys = [column_key(header) for header in headers]
    table = Table(path, headers, columns)
    for field in filter(table.has, columns):
        if keys.count(table.key_of(field)) > 1:
            raise Row(table, header_number, {}).error(field, "two columns have this name.")
    if not any(map(table.has, columns)):
        return table
    for number, cells in itertools.chain(head[start + 1 :], filled):
        if any(cell.strip() for cell in cells[len(keys) :]):
            raise InputError(
                f"{path}, row {number}: {len(cells)} cells under {len(keys)} headers. "
                "Put quotation marks around text that holds the separator."
            )
        if cells != headers:  # joined exports repeat their header
            table.rows.append(Row(table, number, {k: c for k, c in zip(keys, cells, strict=False) if k}))
    return table


def _workbook_grid(path: Path, data: bytes, columns: Columns) -> Grid:
    """The rows of the one sheet that has the wanted header."""
    import openpyxl

    try:
        files.check_size(path, sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {sheet.title: _sheet_rows(path, sheet) for sheet in workbook.worksheets}
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML readers do
        raise InputError(f"{path}: not a readable xlsx workbook ({one_line(str(error), 80)}).") from None
    fits = {
        title: _header_fit([cells for _, cells in rows[:HEADER_SEARCH_ROWS]], columns)[0][0]
        for title, rows in sheets.items()
    }
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1 and fits[best[0]]:
        raise InputError(f"{path}: the sheets {' and '.join(best)} each hold such a table. Keep only one.")
    return sheets[best[0]] if best else []


def _sheet_rows(path: Path, sheet: Any) -> list[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # the stated size of a sheet is often wrong
    rows, cells_read = [], 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells_read += len(values) or 1
        if cells_read > MAX_SHEET_CELLS:
            raise InputError(f"{path}: more than the limit of {MAX_SHEET_CELLS:,} cells in a sheet.")
        if any(value is not None for value in values):
            rows.append((number, [_cell(value) for value in values]))
    width = max((len(cells) for _, cells in rows[:HEADER_SEARCH_ROWS]), default=0)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _parquet_records(path: Path, data: bytes) -> list[tuple[int, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        records: list[Any] = []
        size = 0
        for batch in parquet.iter_batches(batch_size=256):
            size += batch.nbytes
            files.check_size(path, size)
            records += batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({one_line(str(error), 80)}).") from None
    return list(enumerate(records, 1))
