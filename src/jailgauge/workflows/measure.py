"""Jobs that call models to fill a run: carrying out a plan, and judging again."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jailgauge.core.errors import InputError, JailgaugeError, Stopped
from jailgauge.judges import Judges
from jailgauge.models.pacing.limits import Budget
from jailgauge.models.pool import ModelPool
from jailgauge.protocol.schema import Protocol
from jailgauge.runner.execute import Execution
from jailgauge.runner.first_judge import with_rubric_of_run
from jailgauge.runner.plan import Plan
from jailgauge.runner.planning import judges_of, judging_sections, make_plan
from jailgauge.runner.register import register, require_origin
from jailgauge.runner.sameness import connect_models, enter_judges, is_finished, refuse_changes, require_stored_calls
from jailgauge.runner.workers import Progress
from jailgauge.store import Store

if TYPE_CHECKING:
    from jailgauge.figures.summary import Summary


@dataclass(frozen=True)
class RunOptions:
    """What belongs to one invocation, and not to the protocol."""

    max_calls: int | None = None
    max_cost: float | None = None
    ray: str | None = None
    same_model: bool = False
    stop_early: bool = False
    progress: Progress | None = None

    def pool(self, protocol: Protocol) -> ModelPool:
        return ModelPool(protocol.concurrency, protocol.folder, Budget(self.max_calls, self.max_cost), self.ray)


@dataclass(frozen=True)
class Result:
    """`stopped` is why the work ended early, if it did. `calls` are this invocation's."""

    summary: "Summary"
    stopped: JailgaugeError | None
    calls: int
    transient_failures: int
    last_failure: str


async def run_protocol(protocol: Protocol, out: Path, options: RunOptions) -> Result:
    async with options.pool(protocol) as pool:
        plan = make_plan(with_rubric_of_run(protocol, out), pool)
        if options.stop_early:
            from jailgauge.runner.early_stop import why_unpassable

            if (warning := why_unpassable(plan)) and options.progress:
                options.progress.note(warning)
        return await carry_out(lambda _: plan, "protocol", out, pool, options)


async def carry_out(
    plan_for: Callable[[Store], Plan], origin: str, out: Path, pool: ModelPool, options: RunOptions
) -> Result:
    """Enter the plan into the run and do what that then lacks. The summary is written however the work ends."""
    pool.prepare()
    with Store.write(out, create=True) as store:
        catalog = store.catalog
        with store.transaction():
            require_origin(store, origin)
            catalog.drop_unused()
            plan = plan_for(store)
            refuse_changes(store, plan)
            connect_models(store, pool, options.same_model)
            if not store.attempts.has_text_to_judge():
                catalog.stamp_started()
            register(store, plan)
            store.attempts.restore_skipped()
            keeps_its_judge = is_finished(store, plan.judges)
            if not keeps_its_judge:
                enter_judges(store, plan.judges)
            was_unfinished = bool(catalog.settings().unfinished)
            # This stands if the process is killed, even after the last call.
            catalog.set(unfinished="The run was interrupted.", early_stop=None)

        execution = Execution(store, pool, plan.judges, plan, options.progress)
        loading = asyncio.create_task(_prepare_the_report(pool))
        stopped = await _ending_of(_until_decided(store, execution) if options.stop_early else execution.run())
        loading.cancel()
        with store.transaction():
            catalog.set(unfinished="The run stopped before its end." if stopped else None)
            if not stopped and (pool.budget.calls or was_unfinished):
                catalog.stamp_finished()
        return result_of(store, pool, None if keeps_its_judge else plan.judges, stopped)


async def judge_again(folder: Path, protocol: Protocol, options: RunOptions) -> Result:
    async with options.pool(protocol) as pool:
        with Store.read(folder) as store:
            judges = judges_of(protocol, pool, list(store.catalog.behaviors().values()))
            if not store.attempts.has_text_to_judge():
                raise InputError(f"{folder} holds no reply text to judge. To get replies, replay its prompts.")
            if judges.harm.needs_tool_calls:
                require_stored_calls(store)
        pool.prepare()
        with Store.write(folder) as store:
            stopped = await _ending_of(judge_stored(store, pool, judges, options))
            with store.transaction():
                if isinstance(stopped, InputError):
                    store.catalog.drop_idle_judges()  # a mistyped judge must not become the run's newest
                else:
                    store.catalog.set(sections=judging_sections(protocol))
            return result_of(store, pool, None if isinstance(stopped, InputError) else judges, stopped)


async def judge_stored(store: Store, pool: ModelPool, judges: Judges, options: RunOptions) -> None:
    with store.transaction():
        connect_models(store, pool, options.same_model)
        enter_judges(store, judges)
    await Execution(store, pool, judges, None, options.progress).run()


async def _until_decided(store: Store, execution: Execution) -> None:
    from jailgauge.runner.early_stop import EarlyStop

    await EarlyStop(store).run(execution)


async def _prepare_the_report(pool: ModelPool) -> None:
    """Half a second of imports, which the wait for answers hides once the calls are under way."""

    def prepare() -> None:
        from jailgauge.report.render.page import compile_templates

        importlib.import_module("jailgauge.workflows.publish")
        compile_templates()
        for model in pool.models:
            _ = model.meter.price

    # Local weights leave the processor no idle time, and import much of the same in a thread of their own.
    if not any(model.abilities.local for model in pool.models):
        await asyncio.sleep(1)
        await asyncio.to_thread(prepare)


async def _ending_of(work: Awaitable[None]) -> JailgaugeError | None:
    try:
        await work
    except JailgaugeError as error:
        return error
    except asyncio.CancelledError:
        return Stopped("Interrupted.")
    return None


def result_of(store: Store, pool: ModelPool, judges: Judges | None, stopped: JailgaugeError | None) -> Result:
    from jailgauge.workflows.publish import publish

    with store.transaction():
        if judges:  # a setting may have been dropped on the way
            store.catalog.use_judge(judges.identity, judges.describe(), judges.harm.needs_tool_calls)
        for model in pool.models:
            price = model.meter.price
            store.usage.conclude(model.key, model.inner.settings, (price.input, price.output) if price else None)
    failures = (f"The last failed call, to {m.name}: {m.last_failure}." for m in pool.models if m.last_failure)
    summary = publish(store)
    commonest = (f"The commonest reason: {t.failures[0].message}." for t in summary.targets if t.failures)
    why = next(failures, "") or (judges and judges.harm.last_failure) or next(commonest, "")
    return Result(summary, stopped, pool.budget.calls + pool.budget.collected, pool.limits.transient_failures, why)
