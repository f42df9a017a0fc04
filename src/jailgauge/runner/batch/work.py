"""The work that goes through a Batch API: ask the targets, then the judges, then both again for what failed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from jailgauge.core.errors import Stopped
from jailgauge.core.records import Outcome, Reply
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.base import Request
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import is_batched
from jailgauge.runner.attempt import AttemptRunner, goes_in_a_batch, needs_sending
from jailgauge.runner.batch.queue import BatchQueue
from jailgauge.runner.batch.targets import BatchedTarget
from jailgauge.runner.controls.weighing import weigh_controls
from jailgauge.runner.workers import Workers
from jailgauge.store import Store
from jailgauge.store.attempts import Selection

MOST_RESENDS = 2  # each may take a day


class BatchedWork:
    """A batched reply is stored and judged as a live one is.

    The sets hold attempts' ids: `_only` limits this round, `_again` is the next round's, `_asked` got a batched reply,
    and `_released` may be sent again now that their output is judged.
    """

    def __init__(
        self, store: Store, pool: ModelPool, runner: AttemptRunner, workers: Workers, chosen: Selection
    ) -> None:
        self._chosen = chosen
        self._store, self._pool, self._runner, self._workers = store, pool, runner, workers
        self._queues: dict[PacedModel, BatchQueue] = {}
        self._targets: list[BatchedTarget] = []
        self._resends = 0
        self._only: set[int] | None = None
        self._again: set[int] = set()
        self._asked: set[int] = set()
        self._released: set[int] = set()

    async def run(self) -> None:
        try:
            for model in filter(is_batched, self._pool.models):
                self._queues[model] = BatchQueue(model, self._pool, self._store, self._workers.progress)
            for watch in self._runner.watches.values():
                if queue := self._queues.get(watch.target.model):
                    on_stored = partial(self._note_reply, queue.model)
                    self._targets.append(BatchedTarget(self._runner, watch, queue, on_stored))
            await self._collect_earlier()
            if self._pool.budget.is_capped:  # work that has begun is finished before more begins
                await self._ask_judges()
                self._again.clear()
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

    async def _collect_earlier(self) -> None:
        """An earlier command's jobs, whichever wave they belong to."""
        for target in () if self._store.batches.is_empty() else self._targets:
            target.recognise(self._store.attempts.unfinished(self._chosen._replace(behaviors=None)))
        await self._collect()
        self._again.clear()  # the first round takes all that is unfinished

    async def _collect(self) -> None:
        await self._wait()
        for target in self._targets:
            await target.store()
        with self._store.transaction():
            weigh_controls(self._store)
        if outage := next((target.outage for target in self._targets if target.outage), None):
            # A batched judge is left to the resume, or the news would wait for a day.
            asked = (self._store.attempts.get(self._runner.judge_id, number) for number in sorted(self._asked))
            with suppress(Stopped):
                await self._workers.each("Verdicts", len(self._asked), asked, self._runner.judged_live)
            raise outage

    async def _ask_targets(self) -> None:
        for target in self._targets:
            await target.submit(self._attempts())
        await self._collect()
        if self._released:
            live = [a for a in self._attempts() if a.id in self._released and self._is_sent_live(a)]
            self._released.clear()
            await self._workers.each("Attempts", len(live), live, self._runner.finish)
        noticed = self._asked.intersection(self._store.attempts.met_a_notice(self._chosen))
        if self._resends < MOST_RESENDS:
            self._again |= noticed
        else:
            self._pool.limits.transient_failures += len(noticed)

    def _note_reply(self, model: PacedModel, attempt: Attempt, reply: Reply) -> None:
        self._note_failure(attempt, model, reply)
        self._asked.add(attempt.id)

    def _is_sent_live(self, attempt: Attempt) -> bool:
        target = self._runner.targets.get(attempt.target)
        return bool(target and needs_sending(attempt) and not goes_in_a_batch(target, attempt.part, attempt.prompt))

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
            attempt = self._store.attempts.get(self._runner.judge_id, number)
            attempt = replace(attempt, verdict=await self._runner.verdicts.judge(attempt, self._answered))
            if attempt.lacks_verdict:
                for queue, key in waiting[number]:
                    self._note_failure(attempt, queue.model, queue.reply(key))
            elif number in self._runner.held_back and needs_sending(attempt) and self._resends < MOST_RESENDS:
                self._runner.held_back.remove(number)
                self._released.add(number)
                self._again.add(number)

        await self._workers.each("Verdicts", len(ready), ready, judge)
        wanted = {key for number in waiting.keys() - set(ready) for _, key in waiting[number]}
        self._store.batches.forget(key for number in ready for _, key in waiting[number] if key not in wanted)

    def _answered(self, model: PacedModel, request: Request) -> Reply | None:
        queue = self._queues.get(model)
        return queue.reply(queue.key(request)) if queue else None

    def _note_failure(self, attempt: Attempt, model: PacedModel, reply: Reply | None) -> None:
        if reply and reply.outcome is Outcome.ERROR:
            model.last_failure = reply.detail.rstrip(".")
            if reply.transient and self._resends < min(MOST_RESENDS, model.options.retries):
                self._again.add(attempt.id)
            else:
                self._pool.limits.transient_failures += reply.transient
