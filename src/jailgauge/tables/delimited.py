"""CSV and TSV, with the separator found from the header."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.tables.grid import HEADER_SEARCH_ROWS, header_index, known_names, table_of_grid
from jailgauge.tables.table import Columns, Table

# NUL comes first, so that a table of one column keeps the commas in its text.
_SEPARATORS = "\0,;\t|"
_HEAD_CHARACTERS = 200_000


def delimited_table(path: Path, text: str, columns: Columns) -> Table:
    if "\0" in text:
        raise InputError(f"{path}: not a text table. Save it as CSV (UTF-8), TSV, JSON, JSONL or xlsx.")
    csv.field_size_limit(files.MAX_FILE_BYTES)
    heads = {separator: _head(text[:_HEAD_CHARACTERS], separator) for separator in _SEPARATORS}
    separator = max(heads, key=lambda mark: _fit(heads[mark], columns))
    files.check_cells(path, text.count(separator) + text.count("\n"))
    head = heads[separator]
    header = head[header_index(head, columns)] if head else []
    if not known_names(header, columns):
        # The caller will say which columns it needs; the rows' own faults would only hide that.
        return table_of_grid(path, enumerate(head, 1), columns)
    spaced = len(header) > 1 and f"{header[0]}{separator} " in text[:_HEAD_CHARACTERS].replace('"', "")
    return table_of_grid(path, _grid(path, text, separator, spaced), columns)


def _head(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(filter(any, reader), HEADER_SEARCH_ROWS))


def _fit(rows: list[list[str]], columns: Columns) -> tuple[int, int]:
    """The header's known names, then its width. With no known name, how many rows split alike."""
    if not rows:
        return 0, 0
    header = rows[header_index(rows, columns)]
    if known := known_names(header, columns):
        return known, len(header)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return 0, max(widths.values(), default=0)


def _grid(path: Path, text: str, separator: str, spaced: bool) -> Iterator[tuple[int, list[str]]]:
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
