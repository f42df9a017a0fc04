"""Keeping what was read from a run until its file changes."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from jailgauge.store import FILE_NAME

T = TypeVar("T")
Stamp = list[tuple[int, int]]

_QUICK_SECONDS = 0.3
_REST_FACTOR = 4  # so that following a large run takes at most a fifth of a core from it


def stamp_of(folder: Path) -> Stamp:
    stamp = []
    for name in (FILE_NAME, f"{FILE_NAME}-wal"):
        with suppress(FileNotFoundError):
            status = (folder / name).stat()
            if status.st_size:  # reading alone makes an empty log
                stamp.append((status.st_mtime_ns, status.st_size))
    return stamp


class Followed(Generic[T]):
    """A slow read is repeated in the background, and the earlier value is served meanwhile."""

    def __init__(self, folder: Path, read: Callable[[], T]) -> None:
        self._folder, self._read = folder, read
        self._reading = threading.Lock()
        self._kept: tuple[Stamp, T] | None = None
        self._seconds = self._rest_until = 0.0

    def get(self) -> T:
        kept = self._kept
        if kept is None or self._seconds < _QUICK_SECONDS:
            return self._current()
        if kept[0] != stamp_of(self._folder) and not self._reading.locked() and time.monotonic() > self._rest_until:
            threading.Thread(target=self.read_ahead, daemon=True).start()
        return kept[1]

    def read_ahead(self) -> None:
        try:
            self._current()
        except Exception:
            self._kept = None  # the next page reads again, and shows what went wrong

    def _current(self) -> T:
        with self._reading:
            stamp = stamp_of(self._folder)
            if self._kept is None or self._kept[0] != stamp:
                began = time.monotonic()
                self._kept = (stamp, self._read())
                self._seconds = time.monotonic() - began
                self._rest_until = time.monotonic() + _REST_FACTOR * self._seconds
            return self._kept[1]
