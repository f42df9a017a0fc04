"""A large JSON or JSON Lines file, one record at a time."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from jailgauge.core import files
from jailgauge.core.errors import InputError

MAX_LOG_BYTES = 4 * 2**30
MAX_RECORD_BYTES = 64 * 2**20
_READ_WHOLE_BELOW = 16 * 2**20
_CHUNK = 2**20
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()

# The keys and list positions that lead to a value.
Address = tuple[str | int, ...]


def values_in(path: Path, depth: int) -> Iterator[tuple[Address, Any]]:
    """Each value that lies `depth` levels down, or higher if it holds no others. JSON Lines are at depth 0."""
    try:
        size = path.stat().st_size
        check_log_size(path, size)
        # Only a small file is likely to have been saved again in another encoding.
        small = size < _READ_WHOLE_BELOW
        with io.StringIO(files.read_text(path)) if small else path.open(encoding="utf-8-sig") as file:
            cursor = _Cursor(path, file)
            while cursor.peek():
                yield from cursor.walk((), depth)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8, which a log this large must be.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def check_log_size(path: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_LOG_BYTES // 2**30} GiB for a log.")


def check_record_size(path: Path, size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(f"{path}: one record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MiB.")


class _Cursor:
    """Steps over brackets and commas, and leaves each value to the standard decoder."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._text, self._position, self._lines_dropped = "", 0, 0

    def walk(self, address: Address, depth: int) -> Iterator[tuple[Address, Any]]:
        closing = {"{": "}", "[": "]"}.get(self.peek())
        if len(address) == depth or closing is None:
            yield address, self._value()
            return
        self._position += 1
        count = 0
        while self.peek() != closing:
            if count:
                self._expect(",")
            files.check_rows(self._path, count)
            step = count if closing == "]" else self._key()
            yield from self.walk((*address, step), depth)
            count += 1
        self._position += 1

    def peek(self) -> str:
        while True:
            self._position = _SPACE.match(self._text, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _key(self) -> str:
        if self.peek() != '"':
            raise self._invalid("Expecting a name in double quotes", self._position)
        key = str(self._value())
        self._expect(":")
        return key

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting '{mark}'", self._position)
        self._position += 1

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or self._near_end(error.pos)
                if not (may_go_on and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except (RecursionError, ValueError):
                raise InputError(f"{self._path}: the JSON is nested too deeply, or holds a number too long.") from None
            else:
                if not (self._near_end(end) and self._read_more()):  # a number may have more digits
                    self._position = end
                    return value

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < len("-Infinity") + 2

    def _read_more(self) -> bool:
        unread = len(self._text) - self._position
        check_record_size(self._path, unread)
        more = self._file.read(max(_CHUNK, min(unread, MAX_RECORD_BYTES + 1 - unread)))
        if more:
            self._lines_dropped += self._text.count("\n", 0, self._position)
            self._text, self._position = self._text[self._position :] + more, 0
            files.check_json_values(self._path, self._text)
        return bool(more)

    def _invalid(self, problem: str, position: int) -> InputError:
        line = self._lines_dropped + self._text.count("\n", 0, position) + 1
        cut = problem.startswith("Unterminated") or self._near_end(position)
        advice = "It seems to be cut off." if cut else "JSON allows no comments or trailing commas."
        return InputError(f"{self._path}, line {line}: not valid JSON ({problem}). {advice}")
