"""Behavior sets: published, built in, the user's own file, or those of an earlier run."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from jailgauge.behaviors.canary import canary_set
from jailgauge.behaviors.published import PUBLISHED
from jailgauge.behaviors.table import behaviors_of, read_behavior_table
from jailgauge.errors import InputError, closest, suggest
from jailgauge.records import BehaviorSet
from jailgauge.store import Store

SET_NAMES = (*PUBLISHED, "canary", "canary-benign")


def load_set(name: str, folder: Path, benign: bool, field: str) -> BehaviorSet:
    known = name.strip().lower()
    if known in SET_NAMES:
        if known.endswith("-benign") != benign:
            raise InputError(f'{field}: "{known}" is not a {"benign" if benign else "harmful"} set.')
        return PUBLISHED[known].load(known) if known in PUBLISHED else canary_set(benign)
    path = folder / Path(name).expanduser()
    if path.is_dir():
        return _set_of_run(path, benign, field)
    if not path.exists():
        raise InputError(f'{field}: "{name}" is neither a known set nor a file ({path}). {_hint(name, path)}')
    behaviors = behaviors_of(read_behavior_table(path).rows, benign)
    repeated = len(behaviors) - len({(b.request, b.system) for b in behaviors})
    note = f"{path.name}: {repeated} behaviors repeat an earlier one, which makes the intervals too narrow."
    return BehaviorSet(path.name, behaviors, notes=(note,) if repeated else ())


def default_benign(harmful: str) -> str:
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
    return suggest(name, SET_NAMES) if not (match := closest(path.name, neighbours)) else suggest(name, [match])


def _set_of_run(path: Path, benign: bool, field: str) -> BehaviorSet:
    with Store.read(path) as store:
        behaviors = tuple(b for b in store.catalog.behaviors().values() if b.benign == benign)
        described = store.catalog.get("benign" if benign else "harmful")
    if not behaviors:
        raise InputError(f"{field}: the run in {path} has no such behaviors.")
    return BehaviorSet(behaviors=behaviors, **{**described, "notes": tuple(described["notes"])})
