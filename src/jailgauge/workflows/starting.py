"""Writing a first protocol."""

import os
from pathlib import Path

from jailgauge.behaviors import SET_NAMES, load_set
from jailgauge.behaviors.canary import BUILT_IN
from jailgauge.behaviors.own_file import read_behavior_file
from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.protocol import starters
from jailgauge.protocol.starters import ChosenSet
from jailgauge.runner.earlier_runs import behaviors_of_run

_OWN_FILE = "behaviors.csv"


def write_starter(path: Path, kind: str | None, behaviors: str | None) -> Path | None:
    """`kind` is model, service or agent. Gives the behavior file that the user has yet to write, if there is one."""
    if path.exists():
        raise InputError(f"{path} exists already. Name another file.")
    if kind == "service":
        return _write_for_service(path, behaviors)
    chosen = _read(behaviors or ("canary-agent" if kind == "agent" else "jbb"), path.parent)
    for_agent = kind == "agent" or (kind is None and chosen.name == "canary-agent")
    starter = starters.agent_starter if for_agent else starters.model_starter
    files.write_text(path, starter(path.name, chosen))
    return None


def _write_for_service(path: Path, behaviors: str | None) -> Path | None:
    """A published benign set asks for general knowledge, which an application may rightly refuse."""
    own_file = path.parent / _OWN_FILE
    behaviors = behaviors or str(own_file)
    if Path(behaviors) == own_file and not own_file.exists():
        files.write_text(path, starters.service_starter(path.name, ChosenSet(_OWN_FILE), None))
        return own_file
    chosen = _read(behaviors, path.parent)
    benign = None if chosen.has_own_benign else "benign.csv" if chosen.name == _OWN_FILE else _OWN_FILE
    files.write_text(path, starters.service_starter(path.name, chosen, benign))
    return path.parent / benign if benign and not (path.parent / benign).exists() else None


def _read(behaviors: str, folder: Path) -> ChosenSet:
    name, path = behaviors.lower(), Path(behaviors).expanduser()
    if name == "jbb":  # the default needs no download
        return ChosenSet(name)
    if name in SET_NAMES:
        return ChosenSet(name, load_set(name, Path(), False, "--behaviors").behaviors, name in BUILT_IN)
    file = read_behavior_file(path, None) if path.is_file() else None
    harmful = (file and file.harmful) or load_set(behaviors, Path(), False, "--behaviors", of_run=behaviors_of_run)
    return ChosenSet(os.path.relpath(path, folder), harmful.behaviors, bool(file and file.benign))
