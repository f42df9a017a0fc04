"""How far the work has come, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 15


class ProgressBar:
    """A bar with the time left, for a terminal."""

    def __init__(self, bar: "rich.progress.Progress") -> None:
        self._bar = bar

    def start(self, stage: str, total: int) -> None:
        self._task = self._bar.add_task(stage, total=total)

    def advance(self) -> None:
        self._bar.advance(self._task)

    def note(self, line: str) -> None:
        self._bar.console.out(line)


class ProgressLines:
    """A line now and then, for a log."""

    def start(self, stage: str, total: int) -> None:
        self._stage, self._total, self._done = stage, total, 0
        self._began = self._last_line = time.monotonic()

    def advance(self) -> None:
        self._done += 1
        if (now := time.monotonic()) - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = now
            left = (now - self._began) / self._done * max(0, self._total - self._done)
            print(f"{self._stage}: {self._done:,} of {self._total:,}, about {left:.0f} s left", file=sys.stderr)

    def note(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


@contextmanager
def shown_progress() -> Iterator[ProgressBar | ProgressLines]:
    if not sys.stderr.isatty():
        yield ProgressLines()
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console.Console(stderr=True, highlight=False),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=120,
        redirect_stdout=False,
    ) as bar:
        yield ProgressBar(bar)
