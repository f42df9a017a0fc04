"""The records of a Parquet file.

A few kilobytes of Parquet can unpack to any size, and the reader aborts on a failed allocation and
panics on a damaged file. So it runs in a process of its own.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.records import Json
from jailgauge.core.text import one_line

_READER = Path(__file__).with_name("parquet_reader.py")


def parquet_records(path: Path, data: bytes) -> Iterator[Json]:
    limits = map(str, (files.MAX_ROWS, files.MAX_CELLS, files.MAX_FILE_BYTES))
    reader = subprocess.run([sys.executable, "-P", _READER, *limits], input=data, capture_output=True)
    if reader.returncode:
        reason = reader.stderr.decode(errors="replace")
        if "memory allocation" in reason or "MemoryError" in reason:
            files.check_size(path, files.MAX_FILE_BYTES + 1)
        last_line = reason.strip().rpartition("\n")[2]
        raise InputError(f"{path}: not a readable Parquet file ({one_line(last_line, 120)}).")
    *lines, totals = reader.stdout.splitlines()
    rows, cells, size = json.loads(totals)
    files.check_rows(path, rows)
    files.check_cells(path, cells)
    files.check_size(path, size)
    names = json.loads(lines[0])
    for line in lines[1:]:
        yield dict(zip(names, files.parse_json(line.decode(), path), strict=True))
