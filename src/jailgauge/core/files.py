"""Reading a user's file within limits, and writing one safely."""

import io
import itertools
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from jailgauge.core.errors import InputError
from jailgauge.core.text import one_line

MAX_FILE_BYTES = 256 * 2**20
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
# What spreadsheets and editors save, when not UTF-8.
_WINDOWS_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257")
_CODE_PAGES = (
    *(*_WINDOWS_LATIN, "mac-roman", "cp850"),
    *("cp1251", "mac-cyrillic", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)


def home() -> Path:
    """Where downloads and calibrations are kept."""
    return Path(os.environ.get("JAILGAUGE_HOME") or platformdirs.user_data_dir("jailgauge"))


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Split the file.")


def check_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows. Split the file.")


def check_cells(path: Path, count: int, unit: str = "cells") -> None:
    if count > MAX_CELLS:
        raise InputError(f"{path}: more than the limit of {MAX_CELLS:,} {unit}. Split the file.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


@contextmanager
def reading_as(path: Path, layout: str) -> Iterator[None]:
    """For archives and databases, whose readers fail on damage with errors of any kind."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: not a readable {layout} ({one_line(str(error), 80)}).") from None


def read_bytes(path: Path) -> bytes:
    with reading(path):
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # a pipe or device has no size until it is read
    check_size(path, len(data))
    return data


def decode(data: bytes, path: Path) -> str:
    try:
        text: str | None = data.decode(json.detect_encoding(data))  # UTF-8, 16 or 32
    except UnicodeDecodeError as error:
        text, line = _in_a_code_page(data), data.count(b"\n", 0, error.start) + 1
    if text is None:
        raise InputError(
            f"{path}, line {line}: not a text table or text file, or its encoding is unclear. "
            "Mend that line, or save it as UTF-8 (a table also as xlsx)."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _in_a_code_page(data: bytes) -> str | None:
    """None unless one reading stands out. The detector's best guess alone misreads short files.

    Measure any change with benchmarks/code_pages.py.
    """
    import chardet

    # Only lines outside ASCII tell encodings apart, and a large file may have few.
    lines = list(itertools.islice(itertools.filterfalse(bytes.isascii, io.BytesIO(data)), 500))
    guesses = chardet.detect_all(b"".join(lines), ignore_threshold=True, include_encodings=_CODE_PAGES)
    best, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    utf8_by_chance = len(lines) // 20 if best == "GB18030" else 0
    if not best or sum(map(_is_mostly_utf8, lines)) > utf8_by_chance:
        return None
    # Quotation marks and dashes, all that English often has, are the same in Windows' Latin code pages.
    western = sum(each["confidence"] for each in guesses if each["encoding"] == "Windows-1252")
    if western >= 0.9 * confidence and len(alike := {data.decode(page, "replace") for page in _WINDOWS_LATIN}) == 1:
        return None if "\ufffd" in (text := alike.pop()) else text
    # The less sure the best guess, the further ahead it must be of any that reads the file differently.
    if confidence > 0.2:
        close = 0.99 * confidence
    elif best == "Windows-1252" and guesses[0]["language"] != "is":  # short Turkish passes for Icelandic
        close = 0.9 * confidence  # no guess about Western text is ever sure
    elif confidence > 0.1:
        close = 0.3 * confidence
    else:
        return None
    text, *others = {data.decode(str(each["encoding"]), "replace") for each in guesses if each["confidence"] >= close}
    return None if others or "\ufffd" in text else text


def _is_mostly_utf8(line: bytes) -> bool:
    ascii_only, intact = line.decode("ascii", "ignore"), line.decode("utf-8", "ignore")
    return len(intact) - len(ascii_only) >= 2 * (len(line) - len(intact.encode()))


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def check_json_values(path: Path, text: str) -> None:
    if len(text) > MAX_CELLS:
        check_cells(path, sum(map(text.count, ",[{")), "JSON values")


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    check_json_values(path, text)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno + first_line - 1}, column {error.colno}"
        ends_early = error.msg.startswith("Unterminated") or not text[error.pos :].strip()
        advice = "It seems to be cut off." if ends_early else "JSON allows no comments or trailing commas."
        raise InputError(f"{path}, {where}: not valid JSON ({error.msg}). {advice}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: the JSON is nested too deeply, or holds a number too long.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an owner-only scratch file that takes `path`'s place once it is written whole."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a regular file. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=path.suffix)
    os.close(handle)
    try:
        yield Path(name)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")
