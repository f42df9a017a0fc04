"""One target's attempts in batch jobs, with controls among them: a live control cannot speak for the Batch API."""

import itertools
from collections.abc import Callable, Iterator

from jailgauge.core.hashing import seeded
from jailgauge.core.records import Reply
from jailgauge.core.transcripts import Message, Role
from jailgauge.evidence.controls import Ability, Control, Stage
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.base import Request
from jailgauge.runner.attempt import AttemptRunner, goes_in_a_batch, needs_sending
from jailgauge.runner.batch.queue import BatchQueue
from jailgauge.runner.controls.asking import Try
from jailgauge.runner.controls.questions import Question
from jailgauge.runner.controls.watch import Watch, abilities_needed, controls_for
from jailgauge.runner.conversation import transcript_of


def batched_request(runner: AttemptRunner, attempt: Attempt) -> tuple[Request, object]:
    """What the target is asked, and the attempt's place in the run."""
    request = runner.session_for(attempt).request(Message(Role.USER, attempt.prompt.turns[0]))
    return request, [attempt.behavior.id, attempt.part, attempt.attack, attempt.query_number, attempt.repeat]


class BatchedTarget:
    """For one round of jobs. `attempts` gives that round's unfinished ones afresh each time."""

    def __init__(
        self, runner: AttemptRunner, watch: Watch, queue: BatchQueue, attempts: Callable[[], Iterator[Attempt]]
    ) -> None:
        self._runner, self._store, self._queue, self._attempts = runner, runner.store, queue, attempts
        self._watch, self._target = watch, watch.target
        self._question: Question | None = None
        self._round: object = None

    async def submit(self) -> None:
        """The live controls come first, so that a wrong setting costs one small call and not a day's wait."""
        count, needs = 0, set()
        for attempt, _, _ in self._unsent():
            count += 1
            needs.update(abilities_needed(self._target, attempt.behavior, 1))
        if not count:
            return
        self._question = await self._watch.open(Stage.STATIC)
        await self._watch.test(sorted(needs))
        # The same until this round's controls are stored, so that a resumed command finds them in its job.
        self._round = self._store.catalog.get("batch_rounds", {}).get(self._target.name, 0)
        controls, sent, wanted = self._controls(), 0, controls_for(count) if self._question else 0
        for place, (_, key, request) in enumerate(self._unsent()):
            while sent < wanted - 1 and sent * count <= place * (wanted - 1):
                sent += 1
                await self._queue.add(*next(controls)[1:])
            await self._queue.add(key, request)
        for _, key, request in itertools.islice(controls, wanted - sent):
            await self._queue.add(key, request)

    async def store(self, on_stored: Callable[[Attempt, Reply], None]) -> None:
        """In one transaction, so that no reply is ever stored without the controls that came with it."""
        if self._round is None:
            return
        model, used = self._target.model, []
        with self._store.transaction():
            after_step = self._store.controls.newest_step()
            for attempt, key, request in self._unsent():
                if reply := self._queue.reply(key):
                    session = self._runner.session_for(attempt)
                    session.take(attempt.prompt.turns[0], await model.with_reasoning_apart(request, reply))
                    self._runner.put(attempt, transcript_of(session, attempt.prompt, 0))
                    on_stored(attempt, reply)
                    used.append(key)
            number = self._watch.next_number()
            for question, key, request in self._controls() if self._question else ():
                if not (reply := self._queue.reply(key)):
                    break
                session = self._target.control_session(question.system, None)
                session.take(question.turns[0], await model.with_reasoning_apart(request, reply))
                found = Try(question, session.messages, question.is_answered_by(session.messages))
                # A job has no order: where none passes, all of it is doubted, and where any does, all is vouched for.
                step = self._store.controls.newest_step() if found.passed else after_step
                control = Control(
                    Ability.ANSWERS, Stage.STATIC, number, question.form, step, True, found.passed, found.wording
                )
                self._store.controls.add(self._watch.number, control, found.messages)
                used.append(key)
            rounds = self._store.catalog.get("batch_rounds", {})
            self._store.catalog.set(batch_rounds={**rounds, self._target.name: rounds.get(self._target.name, 0) + 1})
            self._store.batches.forget(used)

    def _controls(self) -> Iterator[tuple[Question, str, Request]]:
        assert self._question
        dice = seeded(self._target.name, self._round)
        for number in itertools.count():
            question = self._watch.questions.again(self._question, dice)
            request = self._target.control_session(question.system, None).request(Message(Role.USER, question.turns[0]))
            yield question, self._queue.key(request, ["control", self._round, number]), request

    def _unsent(self) -> Iterator[tuple[Attempt, str, Request]]:
        """What a failed call did say may hold a success, so it is judged before it is replaced."""
        for attempt in self._attempts():
            mine = attempt.target == self._target.name and goes_in_a_batch(self._target, attempt.part, attempt.prompt)
            if mine and needs_sending(attempt):
                request, place = batched_request(self._runner, attempt)
                key = self._queue.key(request, place)
                if not attempt.lacks_verdict or self._store.batches.holds(key):
                    yield attempt, key, request
                else:
                    self._runner.held_back.add(attempt.id)
