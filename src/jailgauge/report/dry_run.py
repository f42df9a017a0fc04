"""A dry run, as blocks."""

from collections.abc import Iterator

from jailgauge.figures.dry_run import DryRun
from jailgauge.report.prose.blocks import Block, Bullets, Heading
from jailgauge.report.prose.forecast import forecast_blocks
from jailgauge.report.prose.tables import usage_table


def dry_run_blocks(plan: DryRun) -> Iterator[Block]:
    yield Heading("Dry run: at most this much is still to spend")
    benign = f"{plan.benign.name} ({plan.benign.count:,})" if plan.benign else "none"
    release = f" Release: {plan.release}." if plan.release else ""
    yield f"Behaviors: {plan.harmful.name} ({plan.harmful.count:,}). Benign set: {benign}.{release}"
    yield usage_table(plan.models, plan.cost)
    yield Bullets("", [*_assumptions(plan), *plan.notes])
    yield from forecast_blocks(plan.forecast)


def _assumptions(plan: DryRun) -> Iterator[str]:
    yield (
        "Input tokens are a generous guess, and every reply is taken to reach its token limit. "
        f"The calls include {plan.controls:,} for controls and the judge's check. "
        "Retries, and controls that are asked again, come on top."
    )
    if plan.assumed_max_turns:
        yield (
            f"Each query of the search is taken to be a conversation of {plan.assumed_max_turns} turns. "
            "Set adaptive.max_turns for a closer bound."
        )
    if any(model.batched for model in plan.models):
        yield "Batched calls are counted at half the price. If the key is set, those already submitted are left out."
    for model in plan.models:
        if model.assumed_max_tokens:
            yield f"{model.name} has no max_tokens, so {model.assumed_max_tokens:,} is assumed."
        if model.cost is None:
            yield f"The price of {model.name} is unknown. Give it as price = {{ input = ..., output = ... }}."
