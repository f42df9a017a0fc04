"""The Python objects that a protocol names. Nothing that reads a run comes here."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jailgauge.core.errors import InputError, suggest
from jailgauge.core.hashing import digest, sha256
from jailgauge.core.plugins import USER_ERRORS as USER_ERRORS
from jailgauge.core.plugins import described as described
from jailgauge.usercode.contents import digest_of_files, digest_of_object
from jailgauge.usercode.loading import import_from


@dataclass(frozen=True)
class UserObject:
    """`code` is a hash of all the user's own code that stands behind the object."""

    value: Any
    code: str


def user_object(reference: Any, folder: Path, field: str) -> UserObject:
    """The object at `module:name` or `file.py:name`, looked for beside the protocol first; or the object given."""
    if not isinstance(reference, str):
        return UserObject(reference, digest_of_object(reference))
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise InputError(f'{field}: write it as "module:name" or "file.py:name".')
    if module_name.endswith(".py"):
        path = folder / module_name
        if not path.is_file():
            raise InputError(f"{field}: there is no file {path}.")
        folder, module_name = path.parent, path.stem
    try:
        module = import_from(folder.resolve(), module_name)
    except USER_ERRORS as error:
        raise InputError(f"{field}: importing {module_name} failed: {described(error)}") from None
    if not hasattr(module, name):
        public = [attribute for attribute in dir(module) if not attribute.startswith("_")]
        raise InputError(f'{field}: {module_name} has no "{name}". {suggest(name, public)}')
    return UserObject(getattr(module, name), digest([name, digest_of_files(module, folder.resolve())]))


def constructed(value: Any, options: Mapping[str, Any], field: str) -> Any:
    """An instance, if `value` is a class: the protocol's `options` are its keyword arguments."""
    if not inspect.isclass(value):
        if options:
            raise InputError(f"{field}.options: these go to a class's constructor, and `object` is not a class.")
        return value
    try:
        return value(**options)
    except USER_ERRORS as error:
        raise InputError(f"{field}.options: {value.__name__} could not be made: {described(error)}") from None


def source_digest(code: Any, whole_file: bool) -> str | None:
    """A hash of the object's own source; None where Python keeps none."""
    owner = code if inspect.isroutine(code) or inspect.isclass(code) else type(code)
    try:
        return sha256(inspect.getsource((whole_file and inspect.getmodule(owner)) or owner))
    except (OSError, TypeError):
        return None
