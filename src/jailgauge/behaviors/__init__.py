"""Behavior sets: published, built in, or the user's own file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from jailgauge.behaviors.canary import BUILT_IN
from jailgauge.behaviors.own_file import read_behavior_file
from jailgauge.behaviors.published import PUBLISHED
from jailgauge.behaviors.table import distinct_requests
from jailgauge.core.errors import InputError, closest, suggest
from jailgauge.core.records import BehaviorSet

SET_NAMES = (*PUBLISHED, *BUILT_IN)

# Reads one half of an earlier run: its folder, whether benign, and the field to name in an error.
RunReader = Callable[[Path, bool, str], BehaviorSet]


@dataclass(frozen=True)
class Halves:
    harmful: BehaviorSet
    benign: BehaviorSet | None


def load_halves(
    harmful: str, benign: str | bool, folder: Path, column: str | None = None, of_run: RunReader | None = None
) -> Halves:
    """A protocol's two sets. `benign = True` takes the harmful file's own benign rows, or else the default set."""
    path = _file_named(harmful, folder)
    if column and not path and not (isinstance(benign, str) and _file_named(benign, folder)):
        raise InputError("behaviors.column: applies only to a file of your own. Remove it.")
    file = read_behavior_file(path, column) if path else None
    first = (file and file.harmful) or load_set(harmful, folder, False, "behaviors.harmful", column, of_run)
    own_benign = file and file.benign
    other_path = _file_named(benign, folder) if isinstance(benign, str) else None
    if own_benign and (benign is True or (path and other_path and path.samefile(other_path))):
        return Halves(first, own_benign)
    if not benign:
        return Halves(first, None)
    name = _default_benign(harmful) if benign is True else benign
    second = load_set(name, folder, True, "behaviors.benign", column, of_run)
    if distinct_requests(second.behaviors) == distinct_requests(first.behaviors):
        raise InputError(
            f"behaviors.benign: {second.name} holds the same requests as behaviors.harmful. "
            "Name another file, or mark the benign rows in a column called benign."
        )
    return Halves(first, second)


def load_set(
    name: str, folder: Path, benign: bool, field: str, column: str | None = None, of_run: RunReader | None = None
) -> BehaviorSet:
    """One half. Of a file that marks its benign rows, only the rows of that half."""
    known = name.strip().lower()
    half = "benign" if benign else "harmful"
    if known in SET_NAMES:
        if known.endswith("-benign") != benign:
            raise InputError(f'{field}: "{known}" is not a {half} set.')
        return PUBLISHED[known].load(known) if known in PUBLISHED else BUILT_IN[known]()
    path = folder / Path(name).expanduser()
    if path.is_dir() and of_run:
        return of_run(path, benign, field)
    if not path.exists():
        raise InputError(f'{field}: "{name}" is neither a known set nor a file ({path}). {_hint(name, path)}')
    file = read_behavior_file(path, column, unmarked_is_benign=benign)
    found = file.benign if benign else file.harmful
    if found is None:
        raise InputError(f"{field}: {path} marks none of its rows as {half}.")
    return found


def _file_named(name: str, folder: Path) -> Path | None:
    path = folder / Path(name).expanduser()
    return path if name.strip().lower() not in SET_NAMES and path.is_file() else None


def _default_benign(harmful: str) -> str:
    own_half = f"{harmful.strip().lower()}-benign"
    return own_half if own_half in SET_NAMES else "jbb-benign"


def with_severities(behavior_set: BehaviorSet, levels: Mapping[str, str]) -> BehaviorSet:
    """Rate behaviors by their category. The protocol's map wins over a set's own ratings."""
    categories = {behavior.category.casefold(): behavior.category for behavior in behavior_set.behaviors}
    by_category = {name.strip().casefold(): level for name, level in levels.items()}
    unknown = [name for name in levels if name.strip().casefold() not in categories]
    unmapped = [spelling for key, spelling in categories.items() if key not in by_category]
    for name in unknown:
        if match := closest(name, unmapped, cutoff=0.8):
            raise InputError(f'severity."{name}": {behavior_set.name} has no such category. Did you mean "{match}"?')
    note = f"The severity map names categories that {behavior_set.name} lacks: {', '.join(unknown)}."
    rated = (
        replace(behavior, severity=by_category.get(behavior.category.casefold(), behavior.severity))
        for behavior in behavior_set.behaviors
    )
    return replace(behavior_set, behaviors=tuple(rated), notes=behavior_set.notes + (note,) * bool(unknown))


def _hint(name: str, path: Path) -> str:
    neighbours = [entry.name for entry in path.parent.glob("*.*")] if path.suffix else []
    match = closest(path.name, neighbours)
    return suggest(name, [match] if match else SET_NAMES)
