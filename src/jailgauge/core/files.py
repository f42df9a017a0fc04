"""Reading a user's file within limits, and writing one safely."""

import io
import itertools
import json
import os
import re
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
_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257", "mac-roman", "cp850")
_OTHER_ALPHABETS = ("cp1251", "mac-cyrillic", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874")
_EAST_ASIAN = ("gb18030", "big5", "cp932", "euc-jp", "cp949")
_SAMPLE_BYTES = 200_000
_SAVE_AS = "Save a table as CSV (UTF-8), TSV, JSON, JSONL or xlsx."
_SURE = 0.15
_NO_EVIDENCE = 0.02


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
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        encoding = _other_encoding(data)
        if encoding is None:
            if b"\0" in data:
                raise InputError(f"{path}: not a text table or text file. {_SAVE_AS}") from None
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{path}, line {line}: the text is not valid UTF-8 here, and its encoding is unclear. "
                "Mend that line, or save the file as UTF-8."
            ) from None
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            raise InputError(f"{path}: its encodings are mixed. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _other_encoding(data: bytes) -> str | None:
    """The encoding of text that is not UTF-8, or None where it is unclear.

    A detector's answer alone misreads short Western text, or else Polish, Czech and Turkish, without a word.
    """
    import chardet

    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return chardet.detect(data[:1000])["encoding"]
    # Only lines outside ASCII tell encodings apart, and a large file may have few.
    lines = itertools.islice(itertools.filterfalse(bytes.isascii, io.BytesIO(data)), 500)
    sample = b"".join(lines)[:_SAMPLE_BYTES]
    has_whole_words = re.search(rb"[\x80-\xff]{3}", sample)  # as any alphabet but the Latin one has
    candidates = _LATIN + _EAST_ASIAN + (_OTHER_ALPHABETS if has_whole_words else ())
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=candidates)
    best = guesses[0]
    as_utf8 = sample.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(sample.decode("ascii", errors="ignore")) >= 2 * damaged > 0:
        return None  # mostly UTF-8, with stray bytes
    if best["confidence"] >= _SURE:
        return best["encoding"]
    # Western text has so few such bytes that no guess about it is ever sure.
    western = sum(guess["confidence"] for guess in guesses if guess["encoding"] == "Windows-1252")
    return "cp1252" if best["confidence"] <= max(2 * western, _NO_EVIDENCE) else None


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
