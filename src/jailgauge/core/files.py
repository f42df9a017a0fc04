"""Reading a user's file within limits, and writing one safely."""

import codecs
import io
import itertools
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardetng_py
import platformdirs

from jailgauge.core.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000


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


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # a pipe or device has no size until it is read
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    check_size(path, len(data))
    return data


def decode(data: bytes, path: Path) -> str:
    try:
        text = data.decode(_encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not a text table or text file, or its encodings are mixed. "
            "Mend that line, or save the file as UTF-8 (a table also as xlsx)."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    telling_lines = itertools.filterfalse(bytes.isascii, io.BytesIO(data))
    sample = b"".join(itertools.islice(telling_lines, 500))
    intact = len(sample.decode(errors="ignore"))
    if intact - len(sample.decode("ascii", errors="ignore")) >= len(sample.decode(errors="replace")) - intact:
        return "utf-8-sig"  # also with a few stray bytes, which are then pointed out
    return str(chardetng_py.detect(sample, tld=b"de"))  # a Western domain: Latin letters are Windows-1252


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
