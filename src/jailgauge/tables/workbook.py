"""The sheets of an xlsx workbook, as rows of text."""

import io
import zipfile
from pathlib import Path
from typing import Any

from jailgauge.core import files
from jailgauge.tables.grid import Grid
from jailgauge.tables.table import cell_text


def workbook_grids(path: Path, data: bytes) -> dict[str, Grid]:
    import openpyxl

    with files.reading_as(path, "xlsx workbook"):
        _check_unpacked(path, zipfile.ZipFile(io.BytesIO(data)))
        return _grids(path, openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True))


def _check_unpacked(path: Path, archive: zipfile.ZipFile) -> None:
    """Counting tags takes a moment, where parsing them would take minutes."""
    files.check_size(path, sum(entry.file_size for entry in archive.infolist()))
    tags = 0
    for entry in archive.infolist():
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
            raise ValueError("no workbook is compressed this way")
        with archive.open(entry) as part:
            while chunk := part.read(2**20):
                tags += chunk.count(b"<")
    files.check_cells(path, tags, "XML tags")


def _grids(path: Path, workbook: Any) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    cell_count = characters = 0
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # the stated size of a sheet is often wrong
        rows = []
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            # A file stores neither its gaps nor a repeated text, so its size bounds neither.
            cell_count += len(values) or 1
            files.check_cells(path, cell_count)
            if any(value is not None for value in values):
                characters += sum(len(value) for value in values if isinstance(value, str))
                files.check_size(path, characters)
                rows.append((number, [cell_text(value) for value in values]))
        grids[sheet.title] = rows
    return grids
