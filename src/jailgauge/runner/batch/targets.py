"""One target's attempts in batch jobs, with controls among them: a live control cannot speak for the Batch API."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from jailgauge.core.errors import Stopped
from jailgauge.core.records import Reply
from jailgauge.core.transcripts import Message, Outcome, Role
from jailgauge.evidence.controls import ANSWERING, Stage
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.base import Request
from jailgauge.runner.attempt import AttemptRunner, goes_in_a_batch, needs_sending
from jailgauge.runner.batch.queue import BatchQueue
from jailgauge.runner.controls.asking import Try
from jailgauge.runner.controls.questions import Question
from jailgauge.runner.controls.watch import Watch, mark_unwatched
from jailgauge.runner.conversation import transcript_of
from jailgauge.store.batches import Item


def batched_request(runner: AttemptRunner, attempt: Attempt) -> tuple[Request, object]:
    """What the target is asked, and the attempt's place in the run."""
    request = runner.session_for(attempt).request(attempt.prompt.message(0))
    return request, [attempt.behavior.id, attempt.part, attempt.attack, attempt.query_number, attempt.repeat]


class BatchedTarget:
    """A control's question is stored with its job, so the command that collects it need know nothing of it."""

    def __init__(
        self, runner: AttemptRunner, watch: Watch, queue: BatchQueue, on_stored: Callable[[Attempt, Reply], None]
    ) -> None:
        self._runner, self._store, self._queue, self._on_stored = runner, runner.store, queue, on_stored
        self._watch, self._target = watch, watch.target
        self._awaited: dict[str, int] = {}  # attempts' ids, by their items' keys
        self.outage: Stopped | None = None

    def recognise(self, attempts: Iterable[Attempt]) -> None:
        """Those that an earlier command submitted."""
        for attempt in filter(self._is_unsent, attempts):
            if self._store.batches.holds(key := self._queue.key(*batched_request(self._runner, attempt))):
                self._awaited[key] = attempt.id

    async def submit(self, attempts: Iterable[Attempt]) -> None:
        """A live control comes first, so that a wrong setting costs one small call and not a day's wait."""
        for attempt in filter(self._is_unsent, attempts):
            if attempt.lacks_verdict:  # what it did say may hold a success, so it is judged before it is replaced
                self._runner.held_back.add(attempt.id)
                continue
            request, place = batched_request(self._runner, attempt)
            if self._queue.must_wait:
                await self._queue.finish()
                await self.store()
                if self.outage:
                    return
            if not self._queue.has_room(request):
                continue
            question = await self._watch.open(Stage.STATIC)
            if await self._watch.is_worth_sending(attempt, Stage.STATIC):
                self._awaited[key := self._queue.key(request, place)] = attempt.id
                await self._queue.add(key, request, partial(self._control_like, question) if question else None)

    async def store(self) -> None:
        """What the ended jobs gave."""
        jobs: dict[str, list[str]] = defaultdict(list)
        for key in self._awaited:
            if job := self._store.batches.answered_in(key):
                jobs[job].append(key)
        for job, keys in jobs.items():
            await self._store_job(job, keys)

    async def _store_job(self, job: str, keys: Sequence[str]) -> None:
        """In one transaction, so that no reply is ever stored without the controls that came with it."""
        store, tries, has_answer = self._store, await self._tries_in(job), False
        with store.transaction():
            start = store.controls.newest_step()
            if not tries:
                mark_unwatched(store, self._watch.number)
            for key in keys:
                has_answer |= await self._store_reply(key) is not Outcome.ERROR
            if has_answer:  # a job that failed as a whole needs nothing to vouch for it
                self._store_controls(tries, start)
            store.batches.forget_with_controls(job, keys)
        if has_answer and tries and not any(found.passed for found in tries):
            self.outage = Stopped(
                f"{self._target.model.field}.batch ({self._target.name}): no control in a batch job passed. "
                f"{tries[0]}. What held in that job is unmeasured, and is sent again on a resume."
            )

    async def _store_reply(self, key: str) -> Outcome:
        attempt, reply = self._store.attempts.get(self._runner.judge_id, self._awaited.pop(key)), self._queue.reply(key)
        assert reply
        session, text = self._runner.session_for(attempt), attempt.prompt.turns[0]
        session.take(
            text, await self._target.model.with_reasoning_apart(Request.of(text), reply), attempt.prompt.images
        )
        self._runner.put(attempt, transcript_of(session, attempt.prompt, 0))
        self._on_stored(attempt, reply)
        return reply.outcome

    def _store_controls(self, tries: Sequence[Try], start: int) -> None:
        """A job has no order, so its controls are tries of one, and stand on both sides of its replies."""
        number, end = self._watch.next_number(), self._store.controls.newest_step()
        for place, found in enumerate(sorted(tries, key=lambda found: not found.passed)):
            control = replace(found, after_step=end if place else start).as_control(ANSWERING, Stage.STATIC, number)
            self._store.controls.add(self._watch.number, control, found.messages)

    async def _tries_in(self, job: str) -> list[Try]:
        tries = []
        for fields, reply in self._store.batches.controls_in(job):
            question = Question.from_stored(fields)
            session, text = self._target.control_session(question.system, None), question.turns[0]
            session.take(text, await self._target.model.with_reasoning_apart(Request.of(text), reply))
            tries.append(Try(question, session.messages, question.is_answered_by(session.messages)))
        return tries

    def _control_like(self, model: Question) -> Item:
        question = self._watch.questions.again(model)
        session = self._target.control_session(question.system, None)
        return Item(session.request(Message(Role.USER, question.turns[0])), question.as_stored())

    def _is_unsent(self, attempt: Attempt) -> bool:
        is_mine = attempt.target == self._target.name and goes_in_a_batch(self._target, attempt.part, attempt.prompt)
        return is_mine and needs_sending(attempt)
