"""Measured agreement, kept outside any run under the fingerprint of its judge."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.figures import to_json
from jailgauge.figures.judges import Calibration


def _folder(fingerprint: str | None, task: str) -> Path:
    # Hashed again, because a stored run supplies the fingerprint and must not choose the path.
    return files.home() / "calibrations" / digest([fingerprint, task])


def keep_calibration(calibration: Calibration) -> None:
    """Measuring a judge on the same source again replaces the earlier result."""
    folder = _folder(calibration.fingerprint, calibration.task)
    files.write_text(folder / f"{digest(calibration.source)[:16]}.json", json.dumps(to_json(calibration)))


def calibrations_of(fingerprint: str, task: str) -> list[Calibration]:
    """The one with the most rows first."""
    paths = sorted(_folder(fingerprint, task).glob("[0-9a-f]*.json"))
    return sorted(map(_read, paths), key=lambda kept: -kept.rows)


def _read(path: Path) -> Calibration:
    try:
        return TypeAdapter(Calibration).validate_python(files.parse_json(files.read_text(path), path))
    except ValidationError:
        raise InputError(f"{path} is not a calibration that jailgauge wrote. Delete it, and calibrate again.") from None
