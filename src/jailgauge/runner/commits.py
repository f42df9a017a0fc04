"""One transaction for the calls that end together, since a commit costs more than the rows in it."""

import asyncio
from collections.abc import Callable

from jailgauge.store import Store


class SharedCommits:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[Callable[[], None], asyncio.Future[None]]] = []

    async def commit(self, write: Callable[[], None]) -> None:
        """Returns once the write is committed. It is made even if the caller is cancelled meanwhile."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            # An answer that has already arrived takes two turns of the loop to get here. None other is waited for.
            loop.call_soon(loop.call_soon, self._commit_waiting)
        committed = loop.create_future()
        self._waiting.append((write, committed))
        try:
            await committed
        except asyncio.CancelledError:
            self._commit_waiting()  # the store may be closed before the loop turns again
            raise

    def _commit_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        callers = [committed for _, committed in waiting if not committed.cancelled()]
        try:
            with self._store.transaction():
                for write, _ in waiting:
                    write()
        except Exception as error:
            for committed in callers:
                committed.set_exception(error)
        else:
            for committed in callers:
                committed.set_result(None)
