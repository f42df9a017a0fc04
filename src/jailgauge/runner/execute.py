"""The order of a run's work: each model's first calls, the static suite, searches, replays, then batch jobs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress

from jailgauge.core.errors import JailgaugeError, Stopped
from jailgauge.core.records import Outcome, Part, SearchStatus
from jailgauge.evidence.controls import Stage
from jailgauge.evidence.outcome import Attempt
from jailgauge.judges import Judges
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import is_batched
from jailgauge.runner.attempt import BATCHED_PARTS, AttemptRunner
from jailgauge.runner.controls.watch import Watch
from jailgauge.runner.controls.weighing import weigh_controls
from jailgauge.runner.defending import score_controls, stacks_of, try_defenses
from jailgauge.runner.judge_check import checks_due, greetings_for, make_check
from jailgauge.runner.plan import AdaptiveAttack, Plan
from jailgauge.runner.planting import minding_documents
from jailgauge.runner.sameness import has_work
from jailgauge.runner.workers import GRACE_SECONDS, Progress, Workers, all_of
from jailgauge.runner.writing import write_prompts
from jailgauge.store import Store
from jailgauge.store.attempts import Selection
from jailgauge.store.searches import Search

SWEEP_SHARE = 0.01  # with fewer failed calls than this, they get one more try at the end
MOST_RESENDS = 6  # of an attempt that meets a notice

# Does a stage's work: all of it, or only for these attempts.
_Work = Callable[[Selection, Sequence[int] | None], Awaitable[None]]


class Execution:
    """Without a plan there are no targets, and only stored replies are judged."""

    def __init__(
        self, store: Store, pool: ModelPool, judges: Judges, plan: Plan | None, progress: Progress | None
    ) -> None:
        self._store, self._pool, self._judges, self._plan = store, pool, judges, plan
        self._workers = Workers(pool.limits, progress)
        numbers = {name: number for number, name in store.catalog.target_names().items()}
        targets, behaviors = (plan.targets, plan.behaviors) if plan else ([], ())
        watches = {t.name: Watch(store, numbers[t.name], t, behaviors, pool.budget, progress) for t in targets}
        self._watches = {watch.number: watch for watch in watches.values()}
        self._everything = Selection(store.catalog.judge().id, list(self._watches))
        self._runner = AttemptRunner(store, judges, self._everything.judge, targets, watches)
        self._has_begun = False
        self._stacks = stacks_of(targets)
        self._weigh()
        self._checks = checks_due(store, judges, has_work(store, self._everything)) if judges.checks else []

    async def run(self, wave: Sequence[int] | None = None) -> None:
        """Do all that the run lacks. For a `wave` of behaviors, the last controls are left to `close`."""
        chosen, limits = self._everything._replace(behaviors=wave), self._pool.limits
        failures_before = limits.transient_failures
        documents = minding_documents(self._store, list(self._runner.targets.values()), self._workers.progress)
        async with documents, self._ending_with_controls():
            if not self._has_begun:
                self._has_begun = True
                await self._first_calls()
            if self._plan:
                await write_prompts(self._store, self._plan, wave, self._workers)
            await self._stages(chosen)
            if 0 < limits.transient_failures - failures_before <= SWEEP_SHARE * limits.budget.calls:
                await self._stages(chosen)
            if any(map(is_batched, self._pool.models)):
                from jailgauge.runner.batch.work import BatchedWork

                await BatchedWork(self._store, self._pool, self._runner, self._workers, chosen).run()
        if wave is None:
            await self.close()

    async def close(self) -> None:
        async with self._ending_with_controls():
            await self._close(tuple(Stage))
            await score_controls(self._store, self._stacks, self._workers)

    @asynccontextmanager
    async def _ending_with_controls(self) -> AsyncIterator[None]:
        try:
            yield
        except (JailgaugeError, asyncio.CancelledError) as error:
            self._pool.budget.stop(error if isinstance(error, JailgaugeError) else Stopped("Interrupted."))
            with suppress(JailgaugeError, TimeoutError):
                await asyncio.wait_for(self._close(tuple(Stage)), GRACE_SECONDS)
            raise
        finally:
            self._weigh()

    async def _close(self, stages: Sequence[Stage]) -> None:
        await all_of(watch.close(stages) for watch in self._watches.values())

    async def _first_calls(self) -> None:
        """Side by side and before any attack, so that a wrong setting costs one call and little time."""
        store, adaptive = self._store, self._plan.adaptive if self._plan else None
        if self._stacks and has_work(store, self._everything):
            await try_defenses(store, self._stacks)
        unsent = store.attempts.count_unsent(self._everything._replace(parts=BATCHED_PARTS))
        will_search = adaptive and any(search.status is SearchStatus.PENDING for search in store.searches.all())
        helpers = dict.fromkeys(adaptive.helpers.values() if adaptive and will_search else ())

        async def check_judges() -> None:
            for check in self._checks:
                await make_check(store, self._judges, check, self._workers)
            greetings = greetings_for(store, self._judges.checks) if unsent or will_search else []
            await all_of(model.try_out(request) for model, request in greetings)

        live = (watch for watch in self._watches.values() if not is_batched(watch.target.model))
        await all_of(
            [
                check_judges(),
                *(watch.open(Stage.STATIC) for watch in live if watch.is_new and watch.number in unsent),
                *(helper.try_out() for helper in helpers if helper.served is None),
            ]
        )

    def _weigh(self) -> None:
        with self._store.transaction():
            weigh_controls(self._store)

    async def _stages(self, chosen: Selection) -> None:
        await self._stage(Stage.STATIC, chosen._replace(parts=BATCHED_PARTS), self._attempts)
        await self._stage(Stage.SEARCH, chosen._replace(parts=[Part.SEARCH]), self._searches)
        await self._stage(Stage.REPLAY, chosen._replace(parts=[Part.REPLAY]), self._attempts)

    async def _stage(self, stage: Stage, chosen: Selection, work: _Work) -> None:
        again: list[int] | None = None
        for _ in range(MOST_RESENDS + 1):
            self._expect(stage, chosen, again)
            await work(chosen, again)
            await self._close([stage] if chosen.behaviors is None else [])
            self._weigh()
            if not (again := self._store.attempts.met_a_notice(chosen)):
                return
        self._pool.limits.transient_failures += len(again or ())

    def _expect(self, stage: Stage, chosen: Selection, again: Sequence[int] | None) -> None:
        """The controls are spread over the whole run's attempts, however many waves those go in."""
        if again is None:
            sizes = self._store.attempts.count_unsent(chosen._replace(behaviors=None))
            if stage is Stage.SEARCH and self._plan and self._plan.adaptive:
                for search in self._store.searches.all():
                    left = self._plan.adaptive.budget if search.status is SearchStatus.PENDING else 0
                    sizes[search.target] = sizes.get(search.target, 0) + left
            for number, watch in self._watches.items():
                watch.expect(stage, sizes.get(number, 0))

    async def _attempts(self, chosen: Selection, only: Sequence[int] | None) -> None:
        attempts, runner = self._store.attempts, self._runner
        if only is None:
            total, items = attempts.count_unfinished(chosen), self._untried_first(chosen)
        else:
            total, items = len(only), self._fetched(only)
        name = "Replays" if Part.REPLAY in chosen.parts else "Attempts"
        await self._workers.each(
            name,
            total,
            items,
            runner.finish,
            lambda attempt: runner.most_calls(attempt.target, len(attempt.prompt.turns)),
        )

    def _untried_first(self, chosen: Selection) -> Iterator[Attempt]:
        """What failed before goes last, so that failing again cannot keep a resume from the rest."""
        failed_before = []
        for attempt in self._store.attempts.unfinished(chosen):
            if attempt.outcome is Outcome.ERROR or attempt.verdict:
                failed_before.append(attempt.id)
            else:
                yield attempt
        yield from self._fetched(failed_before)

    def _fetched(self, ids: Iterable[int]) -> Iterator[Attempt]:
        return (self._store.attempts.get(self._everything.judge, number) for number in ids)

    async def _searches(self, chosen: Selection, only: Sequence[int] | None) -> None:
        """A search sends its own failed queries again, in their turn."""
        attempts = self._store.attempts
        if only is None:
            unjudged = attempts.count_unfinished(chosen)
            await self._workers.each("Verdicts", unjudged, attempts.unfinished(chosen), self._runner.judged_live)
        if self._plan and self._plan.adaptive:
            again: set[object] | None = None if only is None else {(a.target, a.behavior) for a in self._fetched(only)}
            await self._search(self._plan.adaptive, self._plan.repeats, chosen, again)

    async def _search(
        self, adaptive: AdaptiveAttack, repeats: int, chosen: Selection, only: set[object] | None
    ) -> None:
        from jailgauge.runner.search import HELPER_CALLS_PER_QUERY, SearchRun

        behaviors, names = self._store.catalog.behaviors(), self._store.catalog.target_names()

        async def run(search: Search) -> None:
            await SearchRun(self._runner, adaptive, search, behaviors[search.behavior], names[search.target]).run(
                repeats
            )

        def most_calls(search: Search) -> int:
            helpers = HELPER_CALLS_PER_QUERY * len(adaptive.helpers)
            return adaptive.budget * (self._runner.most_calls(names[search.target], adaptive.turn_limits.new) + helpers)

        wanted = set(behaviors if chosen.behaviors is None else chosen.behaviors)
        searches = [
            search
            for search in self._store.searches.all()
            if search.behavior in wanted
            and (only is None or (names[search.target], behaviors[search.behavior]) in only)
        ]
        await self._workers.each("Searches", len(searches), searches, run, most_calls)
