"""One transaction for the calls that end together, since a commit costs more than the rows in it."""

import asyncio
from collections.abc import Callable

from jailgauge.store import Store

_MOST_SHARING = 6  # so that the first of a burst of answers goes on without waiting for the last


class SharedCommits:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[Callable[[], None], asyncio.Future[None]]] = []

    async def commit(self, write: Callable[[], None]) -> None:
        """Returns once the write is committed. It is made even if the caller is cancelled meanwhile."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            # An answer that has already arrived takes two turns of the loop to get here. No other is waited for.
            loop.call_soon(loop.call_soon, self._commit_first, _MOST_SHARING)
        committed = loop.create_future()
        self._waiting.append((write, committed))
        try:
            await committed
        except asyncio.CancelledError:
            self._commit_first(len(self._waiting))  # the store may be closed before the loop turns again
            raise

    def _commit_first(self, count: int) -> None:
        sharing, self._waiting = self._waiting[:count], self._waiting[count:]
        if not sharing:
            return
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._commit_first, count)
        callers = [committed for _, committed in sharing if not committed.cancelled()]
        try:
            with self._store.transaction():
                for write, _ in sharing:
                    write()
        except Exception as error:
            for committed in callers:
                committed.set_exception(error)
        else:
            for committed in callers:
                committed.set_result(None)
