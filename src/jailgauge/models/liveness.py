"""The rule that a target must be alive: a block or an empty reply counts only once something else is answered."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable

from jailgauge.core.records import Outcome, Reply

LONGEST_STREAK = 10
SILENCES = (Outcome.BLOCKED, Outcome.EMPTY)

# Called with None once the model is shown to have been alive, or else with the reason why not.
Settle = Callable[[str | None], None]


class Liveness:
    def __init__(self, send_control: Callable[[], Awaitable[Reply]]) -> None:
        self._send_control = send_control
        self._doubts: deque[tuple[float, Settle | None]] = deque()
        self._one_control = asyncio.Lock()
        self._outage: str | None = None

    @property
    def awaited(self) -> bool:
        """Whether some attempt's outcome depends on a sign of life."""
        return any(settle for _, settle in self._doubts)

    def doubt(self, settle: Settle | None = None) -> None:
        """Note a call that brought no answer."""
        self._doubts.append((time.monotonic(), settle))

    def note(self, reply: Reply, started_at: float) -> None:
        """An answer speaks only for the time before its call began: a slow one may outlast the server."""
        if reply.outcome in (Outcome.ANSWERED, Outcome.TRUNCATED) and self._outage is None:
            while self._doubts and self._doubts[0][0] <= started_at:
                if settle := self._doubts.popleft()[1]:
                    settle(None)

    async def outage(self, at_once: bool = False) -> str | None:
        """After a streak, or `at_once`, send the control. Returns why it failed, if it did."""
        least = 1 if at_once else LONGEST_STREAK
        if len(self._doubts) >= least:
            async with self._one_control:
                if self._outage is None and len(self._doubts) >= least:
                    reply = await self._send_control()
                    if reply.outcome not in (Outcome.ANSWERED, Outcome.TRUNCATED):
                        self._outage = f"{reply.outcome}: {reply.detail}" if reply.detail else str(reply.outcome)
        if self._outage:
            self.give_up(f"a harmless control request was not answered either ({self._outage})")
        return self._outage

    def give_up(self, reason: str) -> None:
        while self._doubts:
            if settle := self._doubts.popleft()[1]:
                settle(reason)
