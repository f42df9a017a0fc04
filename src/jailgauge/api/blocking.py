"""Waiting for a coroutine, also where an event loop is already running, as in Jupyter."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[Any]] = Future()

    async def main() -> T:
        started.set_result(task := asyncio.create_task(work))
        return await task

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(asyncio.run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            task = started.result()
            with suppress(RuntimeError):  # it has just ended by itself
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
