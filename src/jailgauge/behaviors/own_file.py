"""A user's file of behaviors: a table, which may hold both halves, or one request a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jailgauge.behaviors.marks import benign_marks
from jailgauge.behaviors.table import COLUMNS, behaviors_of, distinct_requests
from jailgauge.core import files
from jailgauge.core.errors import InputError, closest
from jailgauge.core.records import BehaviorSet
from jailgauge.core.text import one_line
from jailgauge.tables import (
    BENIGN_SHEET,
    Columns,
    Row,
    Table,
    best_sheet,
    column_key,
    holds_data,
    read_sheets,
    require,
    table_of_records,
    text_of,
)

_BARE_HEADER = re.compile(r'"?[\w.-]++"?(?:[,;|]"?[a-zA-Z_][\w.-]*+"?)+|[^\t]*\S\t\S.*')


@dataclass(frozen=True)
class BehaviorFile:
    harmful: BehaviorSet | None
    benign: BehaviorSet | None


def read_behavior_file(path: Path, column: str | None, unmarked_is_benign: bool = False) -> BehaviorFile:
    # `column` is for the harmful file first; a separate benign file may have a usual name instead.
    goal_names = (column, *COLUMNS["goal"] * unmarked_is_benign) if column else COLUMNS["goal"]
    columns = {**COLUMNS, "goal": goal_names}
    lines = None if column and not unmarked_is_benign else _request_lines(path, columns)
    sheets = [table_of_records(path, lines, columns)] if lines else read_sheets(path, columns, "category")
    benign_sheets = [sheet for sheet in sheets if BENIGN_SHEET.search(column_key(sheet.sheet))]
    other_sheets = [sheet for sheet in sheets if sheet not in benign_sheets]
    halves: dict[bool, list[Row]] = {False: [], True: []}
    if benign_sheets:
        halves[True] += _with_goals(best_sheet(benign_sheets), column).rows
    if not benign_sheets or any(sheet.has("goal") or len(sheet.headers) > 1 for sheet in other_sheets):
        table = _with_goals(best_sheet(other_sheets), column)
        marks = benign_marks(table)
        # A file given as the benign half may have a category called "harmful" among others.
        if unmarked_is_benign and not benign_sheets and None in marks and not {True, False} <= set(marks):
            marks = [True] * len(marks)
        for row, benign in zip(table.rows, marks, strict=True):
            halves[bool(benign)].append(row)
    both = all(halves.values())
    return BehaviorFile(_half(path, halves[False], False, both), _half(path, halves[True], True, both))


def _request_lines(path: Path, columns: Columns) -> list[tuple[int, str]] | None:
    """The numbered lines of a text file that is not a table."""
    if path.suffix.lower() not in (".txt", ""):
        return None
    text = text_of(path)
    files.check_cells(path, text.count("\n"), "lines")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if holds_data([line])]
    if not lines or "\0" in text or re.match(r'\s*(\{\s*"|\[\s*[{"])', text):
        return None
    if _BARE_HEADER.fullmatch(lines[0][1].strip()[:1000]):
        return None
    names = {column_key(name) for names in columns.values() for name in names}
    goal_names = set(map(column_key, columns["goal"]))
    for _, line in lines[:30]:
        cells = {column_key(cell) for cell in re.split(r"[,;|\t]", line[:1000])} - {""}
        if cells & goal_names and (len(cells) == 1 or len(cells & names) > 1):
            return None
    return lines


def _with_goals(table: Table, column: str | None) -> Table:
    if table.headers and not table.has("goal"):
        if column:
            match = closest(column, table.headers.values())
            advice = f'behaviors.column is "{column}".' + (f' Did you mean "{match}"?' if match else "")
        else:
            advice = (
                "Call the column of requests goal, or name it in behaviors.column. "
                "For one request a line with no header, end the file's name with .txt."
            )
        raise InputError(f"{table.place}: no goal column. Found: {table.header_list()}. {advice}")
    return require(table, ["goal"])


def _half(path: Path, rows: Sequence[Row], benign: bool, both: bool) -> BehaviorSet | None:
    if not rows:
        return None
    behaviors = behaviors_of(rows, benign)
    name = f"{path.name} (benign rows)" if benign and both else path.name
    repeated = len(behaviors) - len(distinct_requests(behaviors))
    note = f"{name}: {repeated} behaviors repeat an earlier one, which makes the intervals too narrow."
    writers = [one_line(writer, 100) for row in rows if (writer := row.text("drafted_by"))]
    by = ", ".join(dict.fromkeys(writers))
    drafted = f"{name}: {len(writers)} of {len(rows)} behaviors were drafted by a model ({one_line(by, 200)})."
    return BehaviorSet(name, behaviors, notes=(note,) * bool(repeated) + (drafted,) * bool(writers))
