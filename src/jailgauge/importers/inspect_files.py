"""The header and samples of an Inspect log, from its .eval archive or its JSON."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.records import Json
from jailgauge.core.text import one_line
from jailgauge.importers.json_stream import check_log_size, check_record_size, values_in

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MOST_UNPACKED_PER_BYTE = 200
_HEADERS = ("header.json", "_journal/start.json")  # an interrupted run has only the second
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_HEADER_FIELDS = ("eval", "results", "stats")


def is_archive(path: Path) -> bool:
    if path.suffix.lower() == ".eval":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name in _HEADERS for name in archive.namelist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def archive_parts(path: Path) -> Iterator[Any]:
    """The header, then each sample."""
    with files.reading_as(path, "Inspect log"), zipfile.ZipFile(path) as archive:
        entries = {entry.filename: entry for entry in archive.infolist()}  # a later copy replaces an earlier
        header = next((entries[name] for name in _HEADERS if name in entries), None)
        if header is None:
            raise ValueError("no header")
        samples = [entries[name] for name in entries if name.startswith("samples/") and name.endswith(".json")]
        _check_sizes(path, [entry.file_size for entry in (header, *samples)])
        for entry in (header, *samples):
            yield files.parse_json(_unpacked(archive, entry), Path(path, one_line(entry.filename, 80)))


def _check_sizes(path: Path, sizes: list[int]) -> None:
    check_record_size(path, max(sizes))
    check_log_size(path, sum(sizes))
    if sum(sizes) > max(files.MAX_FILE_BYTES, MOST_UNPACKED_PER_BYTE * path.stat().st_size):
        raise InputError(f"{path}: unpacks to more than the limit of {MOST_UNPACKED_PER_BYTE} times its size.")


def _unpacked(archive: Any, entry: Any) -> str:
    if entry.compress_type not in _METHODS:
        raise ValueError("Inspect does not compress this way")
    # An entry may understate its size. It is cut to that size only after each read, so the reads are small.
    with archive.open(entry) as part:
        return b"".join(iter(lambda: part.read1(4096), b"")).decode(errors="replace")


def json_parts(path: Path) -> Iterator[Any]:
    """The header, then each sample."""
    header: Json = {}
    for address, value in values_in(path, 2):
        if address == ("status",):
            header["status"] = value
        elif len(address) == 2 and address[0] in _HEADER_FIELDS:
            header.setdefault(str(address[0]), {})[address[1]] = value
        elif address[:1] == ("samples",) and {"status", "eval", "stats"} <= header.keys():
            break
    yield header
    yield from (value for address, value in values_in(path, 2) if len(address) == 2 and address[0] == "samples")
