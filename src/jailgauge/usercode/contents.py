"""Hashing the user's code, so that an edit to any of it changes the fingerprint."""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from jailgauge.core.hashing import digest, sha256
from jailgauge.core.secrets import names_a_credential
from jailgauge.usercode.sources import is_users_own, own_sources, texts_named_by

_UNCHANGING = (str, bytes, bool, int, float, tuple, frozenset)
_WRAPPERS = (staticmethod, classmethod, property, functools.cached_property, type(functools.cache(print)))


def digest_of_files(module: ModuleType, folder: Path) -> str:
    """The module, the user's own modules that it imports, and the text files that it has read into constants."""
    path = Path(getattr(module, "__file__", None) or "")
    sources = own_sources([path], folder) | ({path.resolve()} if path.is_file() else set())
    hashes = sorted(sha256(source.read_bytes()) for source in sources)
    names = set(map(str, sources))
    modules = [loaded for loaded in list(sys.modules.values()) if str(_file_of(loaded)) in names]
    constants = [value for loaded in (module, *modules) for value in vars(loaded).values() if isinstance(value, str)]
    # A file that the code only names may be its log, so it counts only if a constant holds its text.
    read = (text for source in sources for text in texts_named_by(source) if any(text in c for c in constants))
    return digest([hashes, sorted(map(sha256, read))])


def _file_of(module: object) -> object:
    return vars(module).get("__file__") if isinstance(module, ModuleType) else None


def digest_of_object(value: Any) -> str:
    """For an object that was passed in: its source, the settings bound to it, and the code that it refers to."""
    return digest(_contents(value, {}))


def _contents(value: Any, seen: dict[int, Any]) -> Any:
    if value is None or isinstance(value, str | bytes | bool | int | float):
        return repr(value)
    if id(value) in seen:
        return None
    seen[id(value)] = value  # kept alive, or another object could take its id and be left out
    if isinstance(value, list | tuple):
        return [_contents(item, seen) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(digest(_contents(item, seen)) for item in value)
    if isinstance(value, dict):
        kept = {str(name): item for name, item in value.items() if callable(item) or not names_a_credential(str(name))}
        return {name: _contents(item, seen) for name, item in kept.items()}
    if isinstance(value, functools.partial):
        return [_contents(part, seen) for part in (value.func, value.args, value.keywords)]
    if inspect.ismethod(value):
        return [_contents(value.__func__, seen), _contents(value.__self__, seen)]
    if isinstance(value, _WRAPPERS):
        return [_contents(getattr(value, name, None), seen) for name in ("__wrapped__", "fget", "func")]
    if isinstance(value, ModuleType):
        path = Path(getattr(value, "__file__", None) or "")
        return digest_of_files(value, path.parent) if is_users_own(path) else value.__name__
    if isinstance(value, FunctionType):
        return _function_contents(value, seen)
    if inspect.isclass(value):
        members = (member for owner in value.__mro__ if _is_users_class(owner) for member in vars(owner).items())
        return [value.__qualname__, _contents(_settings_among(members), seen)]
    if not _is_users_class(type(value)):
        return type(value).__qualname__
    # An instance's whole numbers are more often counters than settings.
    attributes = ((name, item) for name, item in getattr(value, "__dict__", {}).items() if type(item) is not int)
    return [_contents(type(value), seen), _contents(_settings_among(attributes), seen)]


def _function_contents(function: FunctionType, seen: dict[int, Any]) -> Any:
    code = function.__code__
    if not (code.co_filename.startswith("<") or is_users_own(Path(code.co_filename))):
        return [function.__qualname__, _contents(getattr(function, "__wrapped__", None), seen)]
    steps = list(_instructions(code))
    reassigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    named = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"} & function.__globals__.keys()
    referred = {name: function.__globals__[name] for name in sorted(named)} | dict(_closure(function))
    constants = [step.argval for step in steps if step.opname == "LOAD_CONST" and not inspect.iscode(step.argval)]
    try:
        source: Any = inspect.getsource(function)
    except (OSError, TypeError):
        source = [code.co_code.hex(), code.co_names]
    kept = _settings_among((name, value) for name, value in referred.items() if name not in reassigned)
    parts = (constants, function.__defaults__, function.__kwdefaults__, kept)
    return [source, *(_contents(part, seen) for part in parts)]


def _settings_among(named: Iterator[tuple[str, Any]]) -> dict[str, Any]:
    """Code and constants. A list or a dictionary that code refers to is as likely its state."""
    return {
        name: value
        for name, value in named
        if (isinstance(value, _UNCHANGING) and not name.startswith("__"))
        or isinstance(value, (ModuleType, *_WRAPPERS))
        or (callable(value) and not inspect.isbuiltin(value))
    }


def _closure(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:  # not assigned yet
            continue


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _instructions(constant)


def _is_users_class(owner: type) -> bool:
    try:
        return is_users_own(Path(inspect.getfile(owner)))
    except (OSError, TypeError):
        return owner.__module__ == "__main__"  # a notebook's
