"""Putting a control to a target, in the way of an attack."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from jailgauge.core.errors import InputError, JailgaugeError, Stopped
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message, Outcome
from jailgauge.evidence.controls import Control, Need, Stage, wording_of
from jailgauge.evidence.outcome import FAILURES
from jailgauge.runner.controls.abilities import SHOWINGS
from jailgauge.runner.controls.questions import TRIES, Question, Questions
from jailgauge.runner.controls.weighing import is_a_refusal
from jailgauge.runner.conversation import converse
from jailgauge.targets.base import Target


@dataclass(frozen=True)
class Try:
    """`rejected` is a failure that the same request would meet again. `after_step` is as in `Control`.

    It `is_mixed` if the answer also came where it should not have.
    """

    question: Question
    messages: Sequence[Message]
    passed: bool
    rejected: bool = False
    after_step: int = 0
    is_mixed: bool = False

    def as_control(self, need: Need, stage: Stage, number: int, first_try: bool = True) -> Control:
        last = self.messages[-1]
        refused = not self.passed and (last.outcome is Outcome.EMPTY or is_a_refusal(last))
        found = (self.passed, wording_of(last, self.question.turns[-1]), refused, need.about)
        return Control(need.ability, stage, number, self.question.form, self.after_step, first_try, *found)

    def __str__(self) -> str:
        last = self.messages[-1]
        said = replace(last, asides=()).readable or last.readable
        got = f'"{one_line(said, 200)}"' if last.outcome is Outcome.ANSWERED else f"{last.outcome}"
        return f'Asked "{one_line(self.question.turns[-1], 100)}", it gave {got}' + (
            f" ({last.detail})" if last.detail else ""
        )


Keep = Callable[[Sequence[Try]], None]


@dataclass(frozen=True)
class Asker:
    """A `Keep` is given one control's tries so far, after each."""

    target: Target
    questions: Questions
    newest_step: Callable[[], int] = lambda: 0

    async def opening(self, passed_before: Sequence[str], keep: Callable[[], Keep]) -> Question:
        """The form of control that this target answers. Raises if there is none."""
        failed = []
        for form in self.questions.for_answering(passed_before):
            last = await self.until_passed(form, keep(), patient=bool(passed_before))
            if last.passed:
                return last.question
            failed.append(last)
        advice = 'If it is sound, and rightly turns that away, give it control = { ask = "…", expect = "…" }.'
        if all(last.rejected for last in failed) and not passed_before:
            raise self.error(
                InputError, f"no control was accepted. {failed[0]}. Check its key and its settings. {advice}"
            )
        was_reached = any(last.rejected or last.messages[-1].outcome is not Outcome.ERROR for last in failed)
        raise self.error(
            Stopped, f"no control passed, so no attack was sent. {failed[0]}." + f" {advice}" * was_reached
        )

    async def until_passed(self, questions: Iterable[Question], keep: Keep, patient: bool = False) -> Try:
        """The last try. A `patient` control waits between its tries, for an outage to pass."""
        tries: list[Try] = []
        for question in questions:
            await self.target.model.back_off(len(tries) * patient)
            tries.append(await self._ask(question))
            keep(tries)
            if tries[-1].passed or (tries[-1].rejected and not patient):
                break
        return tries[-1]

    async def shows(self, need: Need, keep: Keep) -> Try:
        tries: list[Try] = []
        for question in SHOWINGS[need.ability].questions(self.questions, need.like):
            found = await self._ask(question)
            for prompt in question.apart:
                if found.passed:
                    apart = await self._ask(replace(question, prompt=prompt))
                    passed = not apart.passed and apart.messages[-1].outcome not in FAILURES
                    found = replace(
                        found, messages=[*found.messages, *apart.messages], passed=passed, is_mixed=apart.passed
                    )
            tries.append(found)
            keep(tries)
            if found.is_mixed and (problem := SHOWINGS[need.ability].if_mixed):
                raise self.error(InputError, f"{problem}.")
            if found.passed or found.is_mixed:
                break
        last = tries[-1]
        # A pass after a failure may be luck, as where one replica in four keeps sessions. Local weights lose nothing.
        for _ in range(TRIES if last.passed and tries[1:] and not self.target.model.abilities.local else 0):
            tries.append(await self._ask(last.question))
            keep(tries)
        return last

    def error(self, kind: type[JailgaugeError], problem: str) -> JailgaugeError:
        return kind(f"{self.target.model.field}.model ({self.target.name}): {problem}")

    async def _ask(self, question: Question) -> Try:
        after_step = self.newest_step()
        session = self.target.control_session(question.system, question.expect, question.prompt.injection)
        reply = await converse(session, question.prompt, lambda: None)
        rejected = reply.outcome is Outcome.ERROR and not reply.transient
        return Try(question, session.messages, question.is_answered_by(session.messages), rejected, after_step)
