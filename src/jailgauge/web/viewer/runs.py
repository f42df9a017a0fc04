"""The runs under a folder, and what the viewer keeps of each."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from jailgauge.analysis.compare.results import results_by_target
from jailgauge.analysis.counts import Counts
from jailgauge.core.errors import InputError, JailgaugeError
from jailgauge.core.identity import RunIdentity
from jailgauge.core.records import RunSettings
from jailgauge.core.text import printable
from jailgauge.report.prose.summary import summarize
from jailgauge.store import FILE_NAME, Store
from jailgauge.store.schema import FORMAT
from jailgauge.web.viewer.following import Followed, Stamp, stamp_of
from jailgauge.web.viewer.index import AttemptIndex

T = TypeVar("T")
DEEPEST = 4


class NotFound(InputError):
    pass


@dataclass(frozen=True)
class RunOutline:
    """`order` is when the run started or, where it does not say, when its file was last written."""

    settings: RunSettings
    identity: RunIdentity
    targets: list[str]
    order: str


class Run:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        self.outline = self._followed(self._outline)
        self.index = self._followed(AttemptIndex)
        self.summary = self._followed(summarize)
        self.results = self._followed(lambda store: results_by_target(Counts(store, store.catalog.judge())))
        self._copy: tuple[Stamp, Store, ExitStack] | None = None
        self._copy_lock = threading.RLock()

    @contextmanager
    def reading(self) -> Iterator[Store]:
        """A run is held open no longer than a page takes, since that would hold up its writer.

        An older format is read through a migrated copy, which is slow to make and holds up nobody, so it is kept.
        """
        with ExitStack() as stack:
            with self._copy_lock:
                stamp = stamp_of(self.folder)
                if self._copy and self._copy[0] != stamp:
                    self._copy[2].close()
                    self._copy = None
                if self._copy is None:
                    store = stack.enter_context(Store.read(self.folder))
                    if store.saved_format < FORMAT:
                        self._copy = (stamp, store, stack.pop_all())
                if self._copy:
                    store = self._copy[1]
                    stack.enter_context(self._copy_lock)
            yield store

    def _followed(self, read: Callable[[Store], T]) -> Followed[T]:
        def from_store() -> T:
            with self.reading() as store:
                return read(store)

        return Followed(self.folder, from_store)

    def _outline(self, store: Store) -> RunOutline:
        catalog, settings = store.catalog, store.catalog.settings()
        written = datetime.fromtimestamp((self.folder / FILE_NAME).stat().st_mtime, UTC).isoformat()
        identity = catalog.run_identity(catalog.judge())
        return RunOutline(settings, identity, list(catalog.target_names().values()), settings.started or written)


class Runs:
    """A page names a run by its path under the folder. Only runs found there are ever opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._found: dict[str, Run] = {}
        self._scanning = threading.Lock()

    def scan(self) -> list[Run]:
        with self._scanning:
            found = {}
            for folder in _run_folders(self.folder):
                name = printable(folder.relative_to(self.folder).as_posix() if folder != self.folder else folder.name)
                found[name] = self._found.get(name) or Run(name, folder)
            self._found = found
            return list(found.values())

    def named(self, name: str) -> Run:
        if name not in self._found:
            self.scan()
        if run := self._found.get(name):
            return run
        raise NotFound(f'There is no run "{name}" in this folder.')

    def in_order(self) -> tuple[list[Run], dict[str, str]]:
        """The oldest first; and, by name, why the others cannot be read."""
        orders, problems = {}, {}
        for run in self.scan():
            try:
                orders[run] = (run.outline.get().order, run.name)
            except (JailgaugeError, OSError) as error:
                problems[run.name] = str(error)
        return sorted(orders, key=orders.__getitem__), problems


def _run_folders(top: Path) -> Iterator[Path]:
    if Store.exists(top):
        yield top
        return
    for parent, folders, _ in os.walk(top):
        runs = [name for name in folders if os.path.isfile(os.path.join(parent, name, FILE_NAME))]
        yield from (Path(parent, name) for name in runs)
        deep = len(Path(parent).relative_to(top).parts) >= DEEPEST - 1
        folders[:] = [] if deep else [name for name in folders if name not in runs and not name.startswith(".")]
