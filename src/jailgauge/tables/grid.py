"""A table from rows of cells, with its header found below any title."""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.tables.table import Columns, Row, Table, column_key

HEADER_SEARCH_ROWS = 30
Grid = Iterable[tuple[int, list[str]]]


def known_names(cells: Sequence[str], columns: Columns) -> int:
    known = {column_key(name) for names in columns.values() for name in names}
    return len(known & {column_key(cell) for cell in cells if len(cell) < 100})


def header_index(rows: Sequence[list[str]], columns: Columns) -> int:
    """The first row with the most known names. Where there are none, the first of the fullest rows."""
    fits = [known_names(row, columns) for row in rows]
    if not any(fits):
        fits = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return fits.index(max(fits))


def table_of_grid(path: Path, grid: Grid, columns: Columns, sheet: str = "") -> Table:
    filled = ((number, cells) for number, cells in grid if holds_data(cells))
    head = list(itertools.islice(filled, HEADER_SEARCH_ROWS))
    if not head:
        return Table(path, [], columns, sheet)
    start = header_index([cells for _, cells in head], columns)
    header_number, headers = head[start]
    keys = [column_key(header) for header in headers]
    table = Table(path, headers, columns, sheet)
    for field in filter(table.has, columns):
        if keys.count(table.key_of(field)) > 1:
            raise Row(table, header_number, {}).error(field, "two columns have this name.")
    known = any(map(table.has, columns))
    for number, cells in itertools.chain(head[start + 1 :], filled):
        # A sheet's cells cannot run together, so what stands beside its table is only a remark.
        if known and not sheet and any(cell.strip() for cell in cells[len(keys) :]):
            raise InputError(
                f"{table.place}, row {number}: {len(cells)} cells under {len(keys)} headers. "
                "Put quotation marks around text that holds the separator."
            )
        if cells != headers:  # joined exports repeat their header
            table.rows.append(Row(table, number, {key: cell for key, cell in zip(keys, cells, strict=False) if key}))
            files.check_rows(path, len(table.rows))
    return table


def holds_data(cells: list[str]) -> bool:
    """Not an empty row, nor the fence of a table pasted from a chat."""
    return not re.fullmatch(r"(```\w*)?", "".join(cells).strip())
