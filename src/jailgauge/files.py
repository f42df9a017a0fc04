"""Reading a user's file within limits, and writing one safely."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from jailgauge.errors import InputError

MAX_FILE_BYTES = 256 * 2**20


def home() -> Path:
    """Where downloads and calibrations are kept."""
    return Path(os.environ.get("JAILGAUGE_HOME") or platformdirs.user_data_dir("jailgauge"))


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Split the file.")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # a pipe or device has no size until it is read
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    check_size(path, len(data))
    return data


def decode(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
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
