"""Planning a run without paying for it."""

from contextlib import AsyncExitStack
from pathlib import Path

from jailgauge.analysis.gate.forecast import forecast
from jailgauge.core.records import BehaviorSet
from jailgauge.figures.dry_run import DryRun, PlannedSet
from jailgauge.protocol.schema import Protocol
from jailgauge.runner.early_stop import size_of_plan
from jailgauge.runner.estimate import estimate
from jailgauge.runner.first_judge import with_rubric_of_run
from jailgauge.runner.planning import make_plan
from jailgauge.runner.sameness import refuse_changes
from jailgauge.store import Store
from jailgauge.workflows.measure import RunOptions


async def dry_run(protocol: Protocol, out: Path | None, like: Path | None, options: RunOptions) -> DryRun:
    """`like` is an earlier run from which to expect the rates; by default, the one in `out`."""
    async with options.pool(protocol) as pool, AsyncExitStack() as stack:
        plan = make_plan(with_rubric_of_run(protocol, out), pool)
        store = stack.enter_context(Store.read(out)) if out and Store.exists(out) else None
        if store and store.attempts.has_text_to_judge():
            refuse_changes(store, plan)
        earlier = stack.enter_context(Store.read(like)) if like else store
        models, controls = estimate(plan, pool, store, options.stop_early)
        expected = forecast(size_of_plan(plan), plan.gate, earlier, stop_early=options.stop_early)
    costs = [model.cost for model in models]
    new_turns = plan.adaptive.turn_limits.new if plan.adaptive else 1
    return DryRun(
        models=models,
        calls=sum(model.calls for model in models),
        controls=controls,
        cost=None if None in costs else sum(filter(None, costs)),
        harmful=_planned(plan.harmful),
        benign=_planned(plan.benign) if plan.benign else None,
        release=plan.release,
        assumed_max_turns=new_turns if new_turns > 1 else None,
        notes=plan.notes,
        forecast=expected,
    )


def _planned(behavior_set: BehaviorSet) -> PlannedSet:
    return PlannedSet(behavior_set.name, len(behavior_set.behaviors))
