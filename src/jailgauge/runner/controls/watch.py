"""When one target's controls are sent: before, among and after each stage's attempts."""

import asyncio
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from jailgauge.core.errors import JailgaugeError, Stopped
from jailgauge.core.records import Behavior
from jailgauge.evidence.controls import ANSWERING, UNWATCHED, Ability, Control, Need, Stage, wording_of
from jailgauge.evidence.doubts import LACKING
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.pacing.limits import Budget
from jailgauge.runner.controls.abilities import needs_of
from jailgauge.runner.controls.asking import Asker, Keep, Try
from jailgauge.runner.controls.questions import Question, Questions
from jailgauge.runner.workers import Progress, all_of
from jailgauge.store import Store
from jailgauge.targets.base import Target

LEAST_CONTROLS, ATTEMPTS_FOR_ANOTHER = 10, 50


def controls_for(attempts: int) -> int:
    return LEAST_CONTROLS + attempts // ATTEMPTS_FOR_ANOTHER if attempts else 0


@dataclass
class _Pace:
    """One stage's counts. `size` is how many attempts it is expected to send."""

    size: int = 0
    begun: int = 0
    ended: int = 0
    controls: int = 0
    confirmed: int = 0  # the attempts that had ended when the newest control to pass was sent

    @property
    def is_due(self) -> bool:
        gap = max(1.0, self.size / (controls_for(self.size or 1) - 1))
        return self.controls <= self.begun / gap


class Watch:
    """For one command."""

    def __init__(
        self,
        store: Store,
        number: int,
        target: Target,
        behaviors: Sequence[Behavior],
        budget: Budget,
        progress: Progress | None,
    ) -> None:
        self._store, self.number, self.target, self._budget, self._progress = store, number, target, budget, progress
        earlier = store.controls.of(number)
        self._passed_before, self.is_new = earlier.forms, not earlier.controls
        self._failed: set[int | None] = set(earlier.failed_wordings)
        self._notices: frozenset[int] | None = None  # worked out when needed, and anew after each control
        self._numbers = itertools.count(len(earlier.controls))
        self.questions = Questions(target, behaviors, store.catalog.get("seed"))
        self._asker = Asker(target, self.questions, store.controls.newest_step)
        self._question: Question | None = None
        self._stages = {stage: _Pace() for stage in Stage}
        self._shown: dict[Need, bool] = {}
        self._one_at_a_time = asyncio.Lock()
        self._retrying: set[asyncio.Future[None]] = set()
        self._last: asyncio.Task[None] | None = None
        self._is_down = False

    def expect(self, stage: Stage, attempts: int) -> None:
        pace = self._stages[stage]
        pace.size = max(pace.size, pace.begun + attempts)

    async def before(self, attempt: Attempt, stage: Stage) -> bool:
        """Whether to send it."""
        pace = self._stages[stage]
        await self.open(stage)
        if not await self.is_worth_sending(attempt, stage):
            return False
        if self.target.needs_controls:
            is_due, pace.begun = pace.is_due, pace.begun + 1
            self._budget.kept_for.add(self.target.name)
            if is_due:
                await self._control(stage)
            while self._retrying:  # if this is an outage, more attempts would only be paid for twice
                await asyncio.wait(self._retrying)
        return True

    def is_a_notice(self, attempt: Attempt) -> bool:
        """Whether its last reply is one, as far as the controls have shown by now."""
        wording = wording_of(attempt.transcript.messages[-1], attempt.prompt.turns[-1])
        if wording in self._failed and self._notices is None:
            self._notices = self._store.controls.notices(self.number, self._store.controls.of(self.number)).sure
        return wording in self._failed and wording in (self._notices or ())

    def after(self, stage: Stage) -> None:
        """The stage's last control need not wait for the last verdicts."""
        pace = self._stages[stage]
        pace.ended += 1
        if self.target.needs_controls and pace.ended == pace.size == pace.begun and not self._last:
            self._last = asyncio.create_task(self._close(stage))

    async def open(self, stage: Stage) -> Question | None:
        """Before a stage's first attempt."""
        if self._budget.reason:
            raise self._budget.reason.with_traceback(None)
        pace = self._stages[stage]
        if self.target.options.control is False and not pace.controls:
            pace.controls = 1
            with self._store.transaction():
                mark_unwatched(self._store, self.number)
        if self.target.needs_controls and (not pace.controls or self._one_at_a_time.locked()):
            async with self._one_at_a_time:
                if not pace.controls:
                    await self._control(stage)
        return self._question

    async def is_worth_sending(self, attempt: Attempt, stage: Stage) -> bool:
        """Tests each of its needs, once in a command. What lacked one is not paid for again until that is shown."""
        if self.target.options.control is False:
            return True
        needs = needs_of(attempt.prompt, attempt.behavior.system_prompt(self.target.system))
        for need in needs:
            if need not in self._shown:
                async with self._one_at_a_time:
                    if self._budget.reason:
                        raise self._budget.reason.with_traceback(None)
                    if need not in self._shown:
                        await self._test(need, stage)
        return all(self._shown[need] or attempt.doubt is not LACKING[need.ability] for need in needs)

    async def close(self, stages: Sequence[Stage] = tuple(Stage)) -> None:
        """No attempt may be under way. After a stop, one control is all that is sent."""
        if last := self._last:
            self._last = None
            await last
        for stage in stages if self.target.needs_controls else ():
            await self._close(stage)
        if len(stages) == len(Stage) and self._owes_a_control():
            await self._control(Stage.STATIC)

    def next_number(self) -> int:
        return next(self._numbers)

    def _owes_a_control(self) -> bool:
        """To an earlier command's last attempts."""
        if not self.target.needs_controls or any(pace.controls for pace in self._stages.values()):
            return False
        return self._store.controls.has_unconfirmed_reply(self.number, self._store.controls.of(self.number))

    def _keeper(self, need: Need, stage: Stage) -> Keep:
        """Stores the tries of one control."""
        number = self.next_number()

        def keep(tries: Sequence[Try]) -> None:
            control, self._notices = tries[-1].as_control(need, stage, number, len(tries) == 1), None
            self._failed |= set() if control.passed else {control.wording}
            with self._store.transaction():
                self._store.controls.add(self.number, control, tries[-1].messages)

        return keep

    async def _test(self, need: Need, stage: Stage) -> None:
        try:
            last = await self._asker.shows(need, self._keeper(need, stage))
        except JailgaugeError as error:
            raise self._budget.stop(error) from None
        self._shown[need] = last.passed
        if not last.passed and self._progress:
            self._progress.note(f"{self.target.name}: {LACKING[need.ability].reason}. {last}.")

    async def _close(self, stage: Stage) -> None:
        pace = self._stages[stage]
        if self._is_down or not pace.begun:
            return
        if pace.ended > pace.confirmed:
            self._budget.kept_for.discard(self.target.name)
            await self._control(stage)
        lacking = 0 if self._budget.reason else controls_for(pace.begun) - pace.controls
        await all_of(self._control(stage) for _ in range(lacking))

    async def _control(self, stage: Stage) -> None:
        if self._is_down:
            raise self._budget.stop(Stopped()).with_traceback(None)
        pace = self._stages[stage]
        ended, pace.controls = pace.ended, pace.controls + 1
        try:
            if self._question:
                await self._again(stage, self._question)
            else:
                self._question = await self._asker.opening(self._passed_before, lambda: self._keeper(ANSWERING, stage))
        except JailgaugeError as error:
            self._is_down = self._is_down or error is not self._budget.reason or not self._question
            raise self._budget.stop(error) from None
        pace.confirmed = max(pace.confirmed, ended)

    async def _again(self, stage: Stage, question: Question) -> None:
        store, settled = self._keeper(ANSWERING, stage), asyncio.get_running_loop().create_future()

        def keep(tries: Sequence[Try]) -> None:
            store(tries)
            if not tries[-1].passed:
                self._retrying.add(settled)

        try:
            last = await self._asker.until_passed(self.questions.tries_like(question), keep, patient=True)
        finally:
            self._retrying.discard(settled)
            settled.set_result(None)
        if not last.passed:
            lost = "What held since the last one that passed is unmeasured, and is sent again on a resume."
            raise self._asker.error(Stopped, f"it stopped answering its controls. {last}. {lost}")


def mark_unwatched(store: Store, target: int) -> None:
    """The attempts from here on have no controls."""
    store.controls.add(target, Control(Ability.ANSWERS, Stage.STATIC, -1, UNWATCHED, store.controls.newest_step()))
