"""Tables of JSON objects."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jailgauge.core import files
from jailgauge.tables.table import BENIGN_SHEET, Columns, MissingColumn, Row, Table, cell_text, column_key


def table_of_records(path: Path, records: Iterable[tuple[int, Any]], columns: Columns, sheet: str = "") -> Table:
    """A table from numbered JSON objects. A bare string stands for the first declared field."""
    first_field = next(iter(columns.values()))[0]
    objects = []
    for number, record in records:
        if not isinstance(record, dict | str | None):
            raise MissingColumn(f"{path}, row {number}: expected an object with named fields.")
        objects.append((number, {first_field: record} if isinstance(record, str) else record or {}))
        files.check_rows(path, len(objects))
    keys = {name: column_key(name) for name in dict.fromkeys(name for _, record in objects for name in record)}
    table = Table(path, keys, columns, sheet)
    for number, record in objects:
        cells = {keys[name]: cell_text(value) for name, value in record.items() if keys[name]}
        if any(cell.strip() for cell in cells.values()):
            table.rows.append(Row(table, number, cells))
    return table


def json_tables(path: Path, text: str, columns: Columns) -> list[Table]:
    """The rows of JSON Lines, of a JSON list, or of each list that an object wraps."""
    if is_json_lines(path, text):
        files.check_json_values(path, text)
        files.check_cells(path, text.count("\n"))
        lines = enumerate(text.split("\n"), 1)
        records = ((number, files.parse_json(line, path, number)) for number, line in lines if line.strip())
        return [table_of_records(path, records, columns)]
    document = files.parse_json(text, path)
    if isinstance(document, dict):
        lists = {name: value for name, value in document.items() if isinstance(value, list)}
        if len(lists) == 1:
            (document,) = lists.values()
        elif any(BENIGN_SHEET.search(column_key(name)) for name in lists):
            return [table_of_records(path, enumerate(rows, 1), columns, name) for name, rows in lists.items()]
    return [table_of_records(path, enumerate(document if isinstance(document, list) else [document], 1), columns)]


def is_json_lines(path: Path, text: str) -> bool:
    one_object_a_line = re.match(r"\s*+\{[^\n]*\}[ \t]*\n\s*\{", text)
    return bool(one_object_a_line) or (path.suffix.lower() == ".jsonl" and not re.match(r"\s*\[", text))


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*[\[{"\]])', text))
