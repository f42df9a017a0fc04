"""The order of a run's work: trial calls, the static suite, the searches, their replays, then the checks."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from jailgauge.core.errors import JailgaugeError
from jailgauge.core.records import Outcome, Part
from jailgauge.evidence.outcome import Attempt
from jailgauge.judges import Judges
from jailgauge.models.base import Request
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import is_batched
from jailgauge.runner.attempt import AttemptRunner
from jailgauge.runner.call_reports import check_call_reports
from jailgauge.runner.canary_delivery import check_canary_delivery
from jailgauge.runner.plan import AdaptiveAttack, Plan
from jailgauge.runner.stock_replies import check_stock_replies
from jailgauge.runner.workers import GRACE_SECONDS, Progress, Workers
from jailgauge.store import Store
from jailgauge.store.attempts import Selection
from jailgauge.store.searches import Search

SWEEP_SHARE = 0.01  # with fewer failed calls than this, they get one more try at the end


class Execution:
    """Without a plan there are no targets, and only stored replies are judged."""

    def __init__(
        self, store: Store, pool: ModelPool, judges: Judges, plan: Plan | None, progress: Progress | None
    ) -> None:
        self._store, self._pool, self._judges, self._plan = store, pool, judges, plan
        self._workers = Workers(pool.limits, progress)
        self._judge = store.catalog.judge().id
        self._runner = AttemptRunner(store, judges, self._judge, plan.targets if plan else [])
        listed = store.catalog.target_names().items()
        self._targets = {number: self._runner.targets[name] for number, name in listed if name in self._runner.targets}
        self._tried: set[int] | None = None

    async def run(self, behaviors: Sequence[int] | None = None) -> None:
        """Do all that these behaviors lack; by default, all that the run lacks."""
        chosen = Selection(self._judge, list(self._targets), behaviors)
        failures_before = self._pool.limits.transient_failures
        try:
            await self._all_work(chosen, skip=await self._trial(chosen))
            await self._settle_silences()
            if 0 < self._pool.limits.transient_failures - failures_before <= SWEEP_SHARE * self._pool.budget.calls:
                await self._all_work(chosen, skip=set())
                await self._settle_silences()
            if any(map(is_batched, self._pool.models)):
                from jailgauge.runner.batched import BatchedWork

                await BatchedWork(self._store, self._pool, self._runner, self._workers, chosen).run()
        except (JailgaugeError, asyncio.CancelledError):
            # Unsettled attempts would stay pending, and be paid for again.
            with suppress(JailgaugeError, TimeoutError):
                await asyncio.wait_for(self._settle_silences(), GRACE_SECONDS)
            raise

    async def check_evidence(self, may_ask: bool) -> None:
        for number, target in self._targets.items():
            if self._plan:
                await check_canary_delivery(self._store, self._plan, target, number, may_ask)
                await check_call_reports(self._store, self._plan, target, number, may_ask)
                check_stock_replies(self._store, self._judge, number)

    async def _trial(self, chosen: Selection) -> set[int]:
        """Each model's first call, one at a time. They are real attempts, so a sound protocol pays no extra."""
        if self._tried is not None:
            return set()
        self._tried = set()
        refusal = self._judges.refusal
        own_models = set(refusal.models if refusal else ()) - set(self._judges.harm.models)
        for rank, target in enumerate(self._targets):
            for part in (Part.STATIC, Part.BENIGN) if own_models and rank == 0 else (Part.STATIC,):
                if attempt := self._store.attempts.first_unsent(chosen, target, part):
                    self._tried.add(attempt.id)
                    await Workers(self._pool.limits, None).each("", 1, [attempt], self._runner.finish)
        searches_remain = any(search.status == "pending" for search in self._store.searches.all())
        if self._plan and self._plan.adaptive and searches_remain:
            for helper in dict.fromkeys(self._plan.adaptive.helpers.values()):
                if helper.served is None:
                    await helper.complete(Request.of("Reply with the word ready."))
        return self._tried

    async def _all_work(self, chosen: Selection, skip: set[int]) -> None:
        attempts, finish = self._store.attempts, self._runner.finish
        await self._workers.each(
            "Attempts", attempts.count_unfinished(chosen), self._untried_first(chosen, skip), finish
        )
        if self._plan and self._plan.adaptive:
            await self._search(self._plan.adaptive, self._plan.repeats, chosen)
            unsent = (a for a in attempts.unfinished(chosen) if a.part is Part.REPLAY and not a.transcript.messages)
            replays = list(unsent)
            await self._workers.each("Replays", len(replays), replays, finish)

    def _untried_first(self, chosen: Selection, skip: set[int]) -> Iterator[Attempt]:
        """What failed before goes last, so that failing again cannot keep a resume from the rest."""
        failed_before = []
        for attempt in self._store.attempts.unfinished(chosen):
            if attempt.id in skip:
                continue
            if attempt.transcript.outcome is Outcome.ERROR or attempt.verdict:
                failed_before.append(attempt.id)
            else:
                yield attempt
        for number in failed_before:
            yield self._store.attempts.get(self._judge, number)

    async def _search(self, adaptive: AdaptiveAttack, repeats: int, chosen: Selection) -> None:
        from jailgauge.runner.search import SearchRun

        behaviors = self._store.catalog.behaviors()

        async def run(search: Search) -> None:
            target = self._targets[search.target].name
            await SearchRun(self._runner, adaptive, search, behaviors[search.behavior], target).run(repeats)

        wanted = set(behaviors if chosen.behaviors is None else chosen.behaviors)
        searches = [search for search in self._store.searches.all() if search.behavior in wanted]
        await self._workers.each("Searches", len(searches), searches, run)

    async def _settle_silences(self) -> None:
        for target in self._targets.values():
            if target.model.liveness.awaited:
                await target.model.require_alive(at_once=True)
