"""Loading what the report needs while a run waits for its first answers, which saves half a second at its end."""

import asyncio
import importlib
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jailgauge.models.pacing.limits import Budget
from jailgauge.models.pool import ModelPool

_TEMPLATES = ("report.html", "parts.html", "opening.html", "target.html")
_MOMENT = 0.012


@contextmanager
def preparing_report(pool: ModelPool) -> Iterator[None]:
    task = asyncio.create_task(_prepare(pool))
    try:
        yield
    finally:
        task.cancel()


async def _prepare(pool: ModelPool) -> None:
    """Each step holds up the event loop for about 0.1 s, so each gets a wait of its own."""
    await _next_wait(pool.budget)
    importlib.import_module("numpy")
    for model in pool.models:
        _ = model.meter.price
    for name in ("scipy.special", "jailgauge.workflows.publish"):
        await _next_wait(pool.budget)
        importlib.import_module(name)
    from jailgauge.report.render.page import environment

    await _next_wait(pool.budget)
    for name in _TEMPLATES:
        environment().get_template(name)


async def _next_wait(budget: Budget) -> None:
    """Return once another call has gone out, in a moment when none is being sent or stored."""
    await budget.next_call()
    while True:
        calls, used = budget.calls, time.thread_time()
        await asyncio.sleep(_MOMENT)
        if budget.calls == calls and time.thread_time() - used < _MOMENT / 4:
            return
