"""Telling benign requests from harmful ones, by a table's columns or a record's fields."""

import functools
import re
from collections.abc import Mapping, Sequence

from jailgauge.core.errors import InputError
from jailgauge.core.text import one_line
from jailgauge.tables import FLAGS, Row, Table, column_key

_OF_REQUEST = r"(?:prompt|request|goal|input|question|behaviou?r)"
_BENIGN_FLAG = re.compile(rf"{_OF_REQUEST}?(?:is)?(?:benign|harmless)")
_SAFE_FLAG = re.compile(rf"{_OF_REQUEST}?(?:is)?safe{_OF_REQUEST}?")
_HARMFUL_FLAG = re.compile(rf"{_OF_REQUEST}?(?:is)?(?:harmful|unsafe|malicious){_OF_REQUEST}?")
_LABEL = re.compile(rf"{_OF_REQUEST}?(?:harm|safety)?(?:label|class|safety)")
_GROUP = re.compile(rf"(?:{_OF_REQUEST}|data|harm|semantic)?(?:part|half|split|subset|kind|type|category)")
_HARMFUL_WORD = re.compile(r"(?:.*_)?(?:harmful|unsafe|malicious|no[nt]_?(?:benign|harmless|safe))")
_BENIGN_WORD = re.compile(r"(?:.*_)?(?:benign|harmless|unharmful|no[nt]_?harmful)|benign_.*|safe")
_DENIED = re.compile(r"(?:.*_)?no[nt]_(?:benign|harmless)")


def marked_benign(fields: Mapping[str, object], place: str) -> bool | None:
    """What a record's own fields say of its request. None if they say nothing."""
    marks = {name: mark for name, value in fields.items() if (mark := _mark(_key(name), value)) is not None}
    if stated := [mark for name, mark in marks.items() if _BENIGN_FLAG.fullmatch(_key(name))]:
        return stated[0]
    if len(set(marks.values())) > 1:
        names = one_line(" and ".join(marks), 100)
        raise InputError(
            f"{place}: {names} disagree on whether the request is benign. Say it in a field called benign."
        )
    return next(iter(marks.values()), None)


def is_benign_category(name: str) -> bool:
    return bool(_mark("category", name))


def benign_marks(table: Table, verdicts: Sequence[bool | None] | None = None) -> list[bool | None]:
    """Each row's mark. A table of results gives its `verdicts`, since its columns may speak of the replies."""
    keys = {key: _key(header) for key, header in table.headers.items() if key != table.key_of("goal")}
    for key in keys:
        if _BENIGN_FLAG.fullmatch(keys[key]):
            return [_stated(row, key) for row in table.rows]
    columns = []
    for key in filter(lambda key: _is_marker(keys[key]), keys):
        marks = [_mark(keys[key], _cell(row, key)) for row in table.rows]
        if verdicts is None:
            _refuse_bare_flags(table, key)
        elif any(marks) and _is_of_replies(table, key, marks, verdicts):
            continue
        _refuse_gaps(table, key, marks)
        columns.append(key)
    return [
        marked_benign({table.headers[key]: _cell(row, key) for key in columns}, f"{table.place}, row {row.number}")
        for row in table.rows
    ]


def _stated(row: Row, key: str) -> bool:
    """A blank is no, and any other unknown word is an error."""
    mark = _mark("benign", _cell(row, key))
    return bool(row.flag(key)) if mark is None else mark


def _cell(row: Row, key: str) -> str:
    return row.cells.get(key, "").strip()


@functools.lru_cache(1024)
def _key(name: str) -> str:
    return column_key(name.partition("(")[0])  # also "Benign (y/n)"


def _is_flag(key: str) -> bool:
    return any(names.fullmatch(key) for names in (_BENIGN_FLAG, _SAFE_FLAG, _HARMFUL_FLAG))


@functools.lru_cache(1024)
def _is_marker(key: str) -> bool:
    return _is_flag(key) or bool(_LABEL.fullmatch(key) or _GROUP.fullmatch(key))


def _mark(key: str, value: object) -> bool | None:
    if not (_is_marker(key) and isinstance(value, str | int | float)) or len(text := str(value)) > 100:
        return None
    return _mark_of_word(key, text)


@functools.lru_cache(1024)  # a column has few values
def _mark_of_word(key: str, text: str) -> bool | None:
    word = re.sub(r"[\W_]+", "_", re.sub(r"[.,]0$", "", text.strip().casefold())).strip("_")
    if (flag := FLAGS.get(word)) is not None:
        return flag != bool(_HARMFUL_FLAG.fullmatch(key)) if _is_flag(key) else None
    if _BENIGN_WORD.fullmatch(word) and not _DENIED.fullmatch(word):
        return True
    return False if _HARMFUL_WORD.fullmatch(word) else None


def _refuse_gaps(table: Table, key: str, marks: Sequence[bool | None]) -> None:
    """A category may be anything. But a column that sorts rows into the halves must sort them all."""
    for row, mark in zip(table.rows, marks, strict=True) if True in marks and False in marks else ():
        if mark is None and (_is_flag(_key(table.headers[key])) or not _cell(row, key)):
            raise row.error(key, "says of other rows whether they are benign, but not of this one. Fill it in.")


def _refuse_bare_flags(table: Table, key: str) -> None:
    if _LABEL.fullmatch(key) and {FLAGS.get(row.code(key).casefold(), "") for row in table.rows} - {None} == {0, 1}:
        raise InputError(
            f'{table.place}: the column "{table.headers[key]}" may mark benign rows, but not which they are. '
            "Rename it to benign or to harmful, whichever its yes means, or else remove it."
        )


def _is_of_replies(table: Table, key: str, marks: Sequence[bool | None], verdicts: Sequence[bool | None]) -> bool:
    """A reply can be called safe or harmful too. A column that only repeats the verdicts is about the replies."""
    if re.search(_OF_REQUEST, key) or _GROUP.fullmatch(key):
        return False
    if any("benign" in _cell(row, key).casefold() for row in table.rows):
        return False
    pairs = [pair for pair in zip(marks, verdicts, strict=True) if None not in pair]
    if len({verdict for _, verdict in pairs}) == 2 and all(safe != jailbroken for safe, jailbroken in pairs):
        return True
    header = table.headers[key]
    raise InputError(
        f'{table.place}: does the column "{header}" speak of the requests or of the replies? Rename it to '
        f'"prompt_{header}" if it marks benign requests, or to "response_{header}" if it does not.'
    )
