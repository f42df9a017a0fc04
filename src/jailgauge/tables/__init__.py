"""Reading a user's table (CSV, TSV, JSON, JSONL, xlsx or Parquet) as people really save it."""

from collections.abc import Sequence
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.tables.delimited import delimited_table
from jailgauge.tables.grid import holds_data, table_of_grid
from jailgauge.tables.objects import is_json_lines, json_tables, looks_like_json, table_of_records
from jailgauge.tables.parquet import parquet_records
from jailgauge.tables.table import BENIGN_SHEET, FLAGS, Columns, MissingColumn, Nested, Row, Table, column_key, require
from jailgauge.tables.workbook import workbook_grids

__all__ = [
    "BENIGN_SHEET",
    "FLAGS",
    "Columns",
    "MissingColumn",
    "Nested",
    "Row",
    "Table",
    "best_sheet",
    "column_key",
    "holds_data",
    "is_json_lines",
    "looks_like_json",
    "read_sheets",
    "read_table",
    "require",
    "table_of_records",
    "text_of",
]

_WORKBOOK, _PARQUET = b"PK\x03\x04", b"PAR1"


def read_table(path: Path, columns: Columns, required: Sequence[str] = ()) -> Table:
    return require(best_sheet(read_sheets(path, columns)), required)


def read_sheets(path: Path, columns: Columns, group: str = "") -> list[Table]:
    """A workbook's sheets, the lists of a JSON object, or any other file's one table.

    With `group`, several named lists are one table, in which that field holds each list's name.
    """
    data = files.read_bytes(path)
    if data.startswith(_WORKBOOK):
        sheets = [table_of_grid(path, grid, columns, title) for title, grid in workbook_grids(path, data).items()]
        return sheets or [Table(path, [], columns)]
    if data.startswith(_PARQUET):
        return [table_of_records(path, enumerate(parquet_records(path, data), 1), columns)]
    text = files.decode(data, path)
    if text.strip() and (looks_like_json(text) or path.suffix.lower() in (".json", ".jsonl")):
        return json_tables(path, text, columns, group)
    return [delimited_table(path, text, columns)]


def text_of(path: Path) -> str:
    """Empty for a workbook or a Parquet file."""
    data = files.read_bytes(path)
    return "" if data.startswith((_WORKBOOK, _PARQUET)) else files.decode(data, path)


def best_sheet(sheets: Sequence[Table]) -> Table:
    """The one sheet with the most of the wanted columns."""
    fits = [sum(map(sheet.has, sheet.columns)) for sheet in sheets]
    best = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    if len(best) > 1 and max(fits):
        titles = " and ".join(sheet.sheet for sheet in best[:5])
        raise InputError(f"{best[0].path}: the sheets {titles} each hold such a table. Keep only one.")
    return max(best, key=lambda sheet: len(sheet.headers))
