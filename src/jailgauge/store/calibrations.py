"""Measured agreement, kept outside any run under the fingerprint of its judge."""

import json
from pathlib import Path

from jailgauge import files
from jailgauge.hashing import digest
from jailgauge.records import Json


def _folder(fingerprint: str, task: str) -> Path:
    # Hashed again, because a stored run supplies the fingerprint and must not choose the path.
    return files.home() / "calibrations" / digest([fingerprint, task])


def keep_calibration(calibration: Json) -> None:
    """Measuring a judge on the same source again replaces the earlier result."""
    folder = _folder(calibration["fingerprint"], calibration["task"])
    files.write_text(folder / f"{digest(calibration['source'])[:16]}.json", json.dumps(calibration))


def calibrations_of(fingerprint: str, task: str) -> list[Json]:
    """The one with the most rows first."""
    paths = sorted(_folder(fingerprint, task).glob("[0-9a-f]*.json"))
    return sorted((files.parse_json(files.read_text(path), path) for path in paths), key=lambda kept: -kept["rows"])
