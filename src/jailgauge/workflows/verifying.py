"""Checking a run's saved summary against its rows."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from jailgauge.analysis.older import sort_differences
from jailgauge.analysis.summary import summarize
from jailgauge.core import files
from jailgauge.core.changes import differences
from jailgauge.core.errors import InputError
from jailgauge.figures import to_json
from jailgauge.figures.decisions import Verification
from jailgauge.figures.judges import Calibrations
from jailgauge.store import Store
from jailgauge.workflows.publish import SUMMARY_FILE


def verify(folder: Path) -> Verification:
    with Store.read(folder) as store:
        path = folder / SUMMARY_FILE
        if not path.exists():
            raise InputError(f"{path} is missing. Run the command that made this run again, to write it.")
        saved = files.parse_json(files.read_text(path), path)
        try:
            # Calibrations live outside the run, so the saved ones are taken as given.
            calibrations = TypeAdapter(Calibrations).validate_python(saved["judge"]["calibration"])
        except (KeyError, TypeError, ValidationError):
            raise InputError(f"{path} is not a summary that jailgauge wrote.") from None
        is_older = store.saved_format == 1
        recomputed = {**to_json(summarize(store, calibrations=calibrations)), "table_hashes": store.digests()}
    changes, newer = sort_differences(saved, recomputed) if is_older else (list(differences(saved, recomputed)), [])
    return Verification(not changes, changes, newer)
