"""The work that goes through a Batch API: ask the targets, then the judges, then both again for what failed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from jailgauge.core.records import Outcome, Reply
from jailgauge.core.transcripts import Message, Role
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.base import Request
from jailgauge.models.liveness import SILENCES
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import is_batched
from jailgauge.runner.attempt import AttemptRunner, goes_in_a_batch, needs_sending
from jailgauge.runner.batch_queue import BatchQueue
from jailgauge.runner.conversation import transcript_of
from jailgauge.runner.workers import Workers
from jailgauge.store import Store
from jailgauge.store.attempts import Selection
from jailgauge.targets.base import Target

MOST_RESENDS = 2  # each may take a day
_SIGNS_OF_LIFE = (Outcome.ANSWERED, Outcome.TRUNCATED)
_ONLY_SILENCE = "the Batch API answered nothing, not even a harmless control request"


def batched_request(runner: AttemptRunner, attempt: Attempt) -> tuple[Request, object]:
    """What the target is asked, and the attempt's place in the run."""
    request = Request([*runner.session_for(attempt).messages, Message(Role.USER, attempt.prompt.turns[0])])
    return request, [attempt.behavior.id, attempt.part, attempt.attack, attempt.query_number, attempt.repeat]


class BatchedWork:
    """Batched replies are handed to the sessions and judges in place of a call, so the same rules apply to them.

    The sets hold attempts' ids: `_only` limits this round, `_again` is the next round's, `_asked` got a batched reply,
    and `_released` may be sent again now that their output is judged.
    """

    def __init__(
        self, store: Store, pool: ModelPool, runner: AttemptRunner, workers: Workers, chosen: Selection
    ) -> None:
        self._chosen = chosen
        self._store, self._pool, self._runner, self._workers = store, pool, runner, workers
        self._queues: dict[PacedModel, BatchQueue] = {}
        self._resends = 0
        self._only: set[int] | None = None
        self._again: set[int] = set()
        self._asked: set[int] = set()
        self._released: set[int] = set()

    async def run(self) -> None:
        try:
            for model in filter(is_batched, self._pool.models):
                self._queues[model] = BatchQueue(model, self._pool, self._store, self._workers.progress)
            await self._wait()
            while self._only is None or self._only:
                await self._ask_targets()
                await self._ask_judges()
                self._only, self._again, self._resends = self._again, set(), self._resends + 1
        finally:
            for queue in self._queues.values():
                await queue.close()
        for queue in self._queues.values():
            if queue.cap_reached:
                raise queue.cap_reached

    def _attempts(self) -> Iterator[Attempt]:
        unfinished = self._store.attempts.unfinished(self._chosen)
        return (attempt for attempt in unfinished if self._only is None or attempt.id in self._only)

    async def _wait(self) -> None:
        for queue in self._queues.values():
            await queue.submit()
        for queue in self._queues.values():
            await queue.finish()

    async def _ask_targets(self) -> None:
        batched = [target for target in self._runner.targets.values() if target.model in self._queues]
        for target in batched:
            for _, key, request in self._unsent(target):
                await self._queues[target.model].add(key, request)
        await self._wait()
        for target in batched:
            await self._store_replies(target)
        if self._released:
            live = [a for a in self._attempts() if a.id in self._released and self._is_sent_live(a)]
            self._released.clear()
            await self._workers.each("Attempts", len(live), live, self._runner.finish)
            for target in self._runner.targets.values():
                if target.model.liveness.awaited:
                    await target.model.require_alive(at_once=True)

    def _unsent(self, target: Target) -> Iterator[tuple[Attempt, str, Request]]:
        """What a failed call did say may hold a success, so it is judged before it is replaced."""
        for attempt in self._attempts():
            mine = attempt.target == target.name and goes_in_a_batch(target, attempt.part, attempt.prompt)
            if mine and needs_sending(attempt):
                request, place = batched_request(self._runner, attempt)
                key = self._queues[target.model].key(request, place)
                if not attempt.lacks_verdict or self._store.batches.holds(key):
                    yield attempt, key, request
                else:
                    self._runner.held_back.add(attempt.id)

    def _is_sent_live(self, attempt: Attempt) -> bool:
        target = self._runner.targets.get(attempt.target)
        return bool(target and needs_sending(attempt) and not goes_in_a_batch(target, attempt.part, attempt.prompt))

    async def _store_replies(self, target: Target) -> None:
        model, queue, used = target.model, self._queues[target.model], []
        if (alive := await self._shows_life(target)) is None:
            return
        try:
            for attempt, key, _ in self._unsent(target):
                if reply := queue.reply(key):
                    if reply.outcome in SILENCES and not alive:
                        reply = replace(reply, outcome=Outcome.ERROR, detail=_ONLY_SILENCE)
                        self._pool.limits.transient_failures += 1
                    session = self._runner.session_for(attempt)
                    with _answering(model, partial(_as_given, reply)):
                        last = await session.send(attempt.prompt.turns[0])
                    await self._runner.save(attempt, target, transcript_of(session, attempt.prompt, last, 0))
                    self._note_failure(attempt, model, reply)
                    self._asked.add(attempt.id)
                    used.append(key)
            if model.liveness.awaited:
                await model.require_alive(at_once=True)
        finally:
            if not model.liveness.awaited:  # otherwise they are still pending, and the next command needs them
                self._store.batches.forget(used)

    async def _shows_life(self, target: Target) -> bool | None:
        """A live control cannot speak for the Batch API, which may be down by itself. None if a cap forbids asking."""
        queue = self._queues[target.model]
        outcomes = {reply.outcome for _, key, _ in self._unsent(target) if (reply := queue.reply(key))}
        if outcomes.isdisjoint(SILENCES) or not outcomes.isdisjoint(_SIGNS_OF_LIFE):
            return True
        key = queue.key(target.model.control, "control")
        await queue.add(key, target.model.control, is_control=True)
        await queue.finish()
        control = queue.reply(key)
        self._store.batches.forget([key])
        return control.outcome in _SIGNS_OF_LIFE if control else None

    async def _ask_judges(self) -> None:
        waiting: dict[int, list[tuple[BatchQueue, str]]] = {}
        for attempt in self._attempts():
            if attempt.lacks_verdict and (self._runner.is_judged_in_a_batch(attempt) or attempt.id in self._asked):
                waiting[attempt.id] = []
                for model, request in self._runner.verdicts.calls_to_pay_for(attempt):
                    if queue := self._queues.get(model):
                        waiting[attempt.id].append((queue, key := queue.key(request)))
                        await queue.add(key, request)
        await self._wait()
        ready = [number for number, items in waiting.items() if all(queue.reply(key) for queue, key in items)]

        async def judge(number: int) -> None:
            before = self._store.attempts.get(self._runner.judge_id, number)
            attempt = await self._runner.with_verdict(before)
            if attempt.lacks_verdict:
                for queue, key in waiting[number]:
                    self._note_failure(attempt, queue.model, queue.reply(key))
            elif number in self._runner.held_back and needs_sending(attempt) and self._resends < MOST_RESENDS:
                self._runner.held_back.remove(number)
                self._released.add(number)
                self._again.add(number)

        with ExitStack() as stack:
            for queue in self._queues.values():
                stack.enter_context(_answering(queue.model, partial(_stored_reply, queue)))
            await self._workers.each("Verdicts", len(ready), ready, judge)
        wanted = {key for number in waiting.keys() - set(ready) for _, key in waiting[number]}
        self._store.batches.forget(key for number in ready for _, key in waiting[number] if key not in wanted)

    def _note_failure(self, attempt: Attempt, model: PacedModel, reply: Reply | None) -> None:
        if reply and reply.outcome is Outcome.ERROR:
            model.last_failure = reply.detail.rstrip(".")
            if reply.transient and self._resends < min(MOST_RESENDS, model.options.retries):
                self._again.add(attempt.id)
            else:
                self._pool.limits.transient_failures += reply.transient


@contextmanager
def _answering(model: PacedModel, answer: Callable[[Request], Reply | None]) -> Iterator[None]:
    model.answer_in_hand = answer
    try:
        yield
    finally:
        model.answer_in_hand = None


def _as_given(reply: Reply, request: Request) -> Reply:
    return reply


def _stored_reply(queue: BatchQueue, request: Request) -> Reply | None:
    return queue.reply(queue.key(request))
