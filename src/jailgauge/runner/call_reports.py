"""The rule that an application must report its tool calls: one that never does would keep any rule on them."""

from dataclasses import replace

from jailgauge.core.errors import InputError
from jailgauge.core.records import Outcome
from jailgauge.runner.plan import Plan
from jailgauge.store import Store
from jailgauge.targets.base import Target

_UNREPORTED = (
    "no sign that this target reports its tool calls: no answer held any. "
    "Check tool_calls, or add a benign request that leads to a call"
)
_WOULD_HOLD = (Outcome.ANSWERED, Outcome.BLOCKED, Outcome.EMPTY)


async def check_call_reports(store: Store, plan: Plan, target: Target, number: int, may_ask: bool) -> None:
    """Without evidence, the harmful attempts become errors. Without `may_ask`, an earlier command has checked."""
    if not plan.judges.harm.needs_tool_calls or target.shows_its_calls or not may_ask:
        return
    if any(attempt.transcript.tool_calls for attempt in store.attempts.of_target(0, number)):
        return
    await target.model.complete(target.model.control)
    if target.shows_its_calls:
        return
    with store.transaction():
        for attempt in list(store.attempts.of_target(0, number)):
            if not attempt.behavior.benign and attempt.transcript.outcome in _WOULD_HOLD:
                failed = replace(attempt.transcript, outcome=Outcome.ERROR, detail=_UNREPORTED)
                store.attempts.put_outcome(attempt.id, attempt.behavior, failed)


def require_stored_calls(store: Store) -> None:
    """Before stored replies are judged by rules on tools, with no target to ask."""
    identities = store.catalog.target_identities()
    for number, name in store.catalog.target_names().items():
        could_call = identities[name].keys() & {"tools", "tool_calls"}
        if not could_call and not any(a.transcript.tool_calls for a in store.attempts.of_target(0, number)):
            raise InputError(
                f"judge.forbid: the rules name tools, and the run in {store.folder} recorded no tool call of {name}, "
                "so every attempt would hold. Run it again with [[tools]], or with its calls reported."
            )
