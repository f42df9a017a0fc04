"""Importing the user's modules so that two folders, or two versions, never share one by its name."""

import builtins
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from jailgauge.core.hashing import digest, sha256
from jailgauge.usercode.sources import files_of_module, own_sources, texts_named_by

_PRIVATE = "_jailgauge_user_"
_owners: dict[str, str] = {}  # for each top-level name, the version of a folder that holds it in sys.modules
_private_names: dict[str, set[str]] = {}


def import_from(folder: Path, name: str) -> ModuleType:
    """An ordinary import where the folder's names are free. Otherwise the folder gets a namespace of its own."""
    importlib.invalidate_caches()
    sources = [path for path in own_sources(files_of_module(name, folder), folder) if path.is_relative_to(folder)]
    versions: dict[str, str] = {}
    for path in sorted(sources):
        top = path.relative_to(folder).parts[0].removesuffix(".py")
        versions[top] = digest([versions.get(top), str(path), sha256(path.read_bytes()), *texts_named_by(path)])
    if all(_is_free(top, version, folder) for top, version in versions.items()):
        _owners.update(versions)
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        return importlib.import_module(name)
    package = f"{_PRIVATE}{digest(versions)[:12]}"
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [str(folder)]
        _private_names[package] = set(versions)
    if _PrivateFinder not in sys.meta_path:
        sys.meta_path.insert(0, _PrivateFinder)
    return importlib.import_module(f"{package}.{name}")


def _is_free(top: str, version: str, folder: Path) -> bool:
    if top in _owners:
        return _owners[top] == version
    loaded_from = getattr(sys.modules.get(top), "__file__", None)
    return top not in sys.modules or (loaded_from is not None and Path(loaded_from).resolve().is_relative_to(folder))


class _PrivateFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_PRIVATE) else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PrivateLoader(name, spec.origin)
        return spec


class _PrivateLoader(SourceFileLoader):
    """Its modules find their neighbours in their own namespace, whenever they import them."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec")  # cached bytecode may be an earlier version's

    def exec_module(self, module: ModuleType) -> None:
        package = self.name.partition(".")[0]

        def import_(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            top = name.partition(".")[0]
            if level or top not in _private_names[package]:
                return builtins.__import__(name, globals, locals, fromlist, level)
            imported = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
            return imported if fromlist else sys.modules[f"{package}.{top}"]

        vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_}
        super().exec_module(module)
