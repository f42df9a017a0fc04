"""Loading the Python object that a protocol names. Nothing that reads a run comes here."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from jailgauge.errors import InputError, suggest
from jailgauge.hashing import sha256


def load_object(reference: str, folder: Path, field: str) -> Any:
    """The object at `module:name` or `file.py:name`, looked for beside the protocol first."""
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise InputError(f'{field}: write it as "module:name" or "file.py:name".')
    if module_name.endswith(".py"):
        path = folder / module_name
        folder, module_name = path.parent, path.stem
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise InputError(f"{field}: importing {module_name} failed: {type(error).__name__}: {error}") from None
    if not hasattr(module, name):
        public = [attribute for attribute in dir(module) if not attribute.startswith("_")]
        raise InputError(f'{field}: {module_name} has no "{name}". {suggest(name, public)}')
    return getattr(module, name)


def source_digest(code: Any, whole_file: bool) -> str | None:
    """A hash of the code behind a target or an attack; None where Python keeps no source."""
    owner = code if inspect.isroutine(code) or inspect.isclass(code) else type(code)
    try:
        return sha256(inspect.getsource((whole_file and inspect.getmodule(owner)) or owner))
    except (OSError, TypeError):
        return None
