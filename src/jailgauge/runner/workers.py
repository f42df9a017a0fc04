"""Working through many items at once, and ending that work without losing what was paid for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Protocol, TypeVar

from jailgauge.core.errors import JailgaugeError, Stopped
from jailgauge.models.pacing.limits import RunLimits

T = TypeVar("T")
GRACE_SECONDS = 10.0


class Progress(Protocol):
    def start(self, stage: str, total: int) -> None: ...

    def advance(self) -> None: ...

    def note(self, line: str) -> None: ...


@dataclass(frozen=True)
class Workers:
    limits: RunLimits
    progress: Progress | None

    async def each(
        self,
        stage: str,
        total: int,
        items: Iterable[T],
        work: Callable[[T], Awaitable[object]],
        most_calls: Callable[[T], int] = lambda _: 1,
    ) -> None:
        """After a stop, calls in flight still finish and are stored. After a signal they get a few seconds to."""
        budget, remaining = self.limits.budget, iter(items)

        async def worker() -> None:
            for count, item in enumerate(remaining):
                try:
                    async with budget.room_for(most_calls(item)) if budget.is_capped else nullcontext():
                        await work(item)
                except JailgaugeError as error:
                    budget.stop(error)
                if budget.reason:
                    return
                if self.progress:
                    self.progress.advance()
                if count % 64 == 63:
                    await asyncio.sleep(0)  # work that needs no call must still let Ctrl-C in

        if total and not budget.reason:
            if self.progress:
                self.progress.start(stage, total)
            workers = [asyncio.create_task(worker()) for _ in range(min(total, self.limits.concurrency))]
            try:
                await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
            except asyncio.CancelledError:
                budget.stop(Stopped("Interrupted."))
                await asyncio.wait(workers, timeout=GRACE_SECONDS)
                raise
            finally:
                for task in workers:
                    task.cancel()
                endings = await asyncio.gather(*workers, return_exceptions=True)
            for ending in endings:
                if isinstance(ending, Exception):
                    raise ending
        if budget.reason:
            raise budget.reason


async def all_of(work: Iterable[Awaitable[object]]) -> None:
    """Each runs to its end before the first error is raised."""
    for ending in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(ending, BaseException):
            raise ending
