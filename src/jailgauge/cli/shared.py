"""Options and endings that several commands have in common."""

import json
import signal
import sys
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from jailgauge.core.errors import Incomplete, InputError, Stopped
from jailgauge.core.text import printable
from jailgauge.core.transcripts import Outcome

if TYPE_CHECKING:
    from jailgauge.figures.summary import Summary
    from jailgauge.report.prose.blocks import Block
    from jailgauge.workflows.measure import Result, RunOptions

T = TypeVar("T")

RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.", show_default=False)]
RunFolders = Annotated[list[Path], typer.Argument(metavar="DIR...", help="The runs' folders.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
JudgeChoice = Annotated[
    str | None,
    typer.Option("--judge", help="Use another of the run's judges, by number or name, not the newest."),
]
MaxCalls = Annotated[int | None, typer.Option(min=0, help="Stop, resumably, after this many model calls.")]
MaxCost = Annotated[float | None, typer.Option(min=0, help="Stop, resumably, after spending this many dollars.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run hf/ models on this Ray cluster.")]


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def answer(document: object, blocks: "Iterable[Block]", as_json: bool) -> None:
    if as_json:
        from jailgauge.figures import to_json

        print(json.dumps(to_json(document), indent=2))
    else:
        from jailgauge.report.render.terminal import show

        show(blocks)


def work(
    job: "Callable[[RunOptions], Coroutine[Any, Any, T]]",
    max_calls: int | None = None,
    max_cost: float | None = None,
    ray: str | None = None,
    same_model: bool = False,
    stop_early: bool = False,
) -> T:
    """Run a job that calls models, with a progress bar."""
    import asyncio
    from contextlib import redirect_stdout

    from jailgauge.report.render.progress import shown_progress
    from jailgauge.workflows.measure import RunOptions

    try:
        # A Python target's prints must not land in the JSON.
        with shown_progress() as bar, redirect_stdout(sys.stderr):
            return asyncio.run(_until_sigterm(job(RunOptions(max_calls, max_cost, ray, same_model, stop_early, bar))))
    except (KeyboardInterrupt, asyncio.CancelledError):
        raise Stopped("Interrupted.") from None


async def _until_sigterm(job: Coroutine[Any, Any, T]) -> T:
    """SIGTERM cancels the job, as asyncio does for Ctrl-C. A second one ends it at once."""
    import asyncio

    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGTERM, earlier)
        loop.call_soon_threadsafe(task.cancel)

    earlier = signal.signal(signal.SIGTERM, cancel)
    try:
        return await job
    finally:
        signal.signal(signal.SIGTERM, earlier)


def show_summary(summary: "Summary", folder: Path, as_json: bool) -> None:
    from jailgauge.report.prose.screen import screen_blocks
    from jailgauge.workflows.publish import PAGE_FILE

    answer(summary, screen_blocks({str(folder): summary}), as_json)
    say(f"\nThe report as a page: {folder / PAGE_FILE}\nAll of it here: jailgauge report {folder} --full")


def conclude(
    result: "Result", folder: Path, as_json: bool, judging_only: bool = False, calls_targets: bool = True
) -> None:
    from jailgauge.report.prose.notes import why_incomplete

    sent_none = all(0 < t.outcomes[Outcome.PENDING] == sum(t.outcomes.values()) for t in result.summary.targets)
    if not isinstance(result.stopped, InputError) and (as_json or not (result.stopped and sent_none)):
        show_summary(result.summary, folder, as_json)
    if result.stopped:
        raise result.stopped
    if not result.calls and calls_targets and not judging_only:
        when = f"was measured at {result.summary.finished}" if result.summary.finished else "has no recorded date"
        say(f"Nothing was called: {folder} already held this result, which {when}. To measure anew, use another --out.")
    if reason := why_incomplete(result.summary, judging_only):
        may_pass = result.transient_failures or (calls_targets and _has_more_to_send(result.summary))
        # A rejected prompt or a truncated reply would only recur.
        raise (Stopped if may_pass else Incomplete)(f"{reason} {result.last_failure}".strip())


def _has_more_to_send(summary: "Summary") -> bool:
    searches = (target.adaptive for target in summary.targets if target.adaptive)
    unsent = any(target.outcomes[Outcome.PENDING] for target in summary.targets)
    return unsent or any(search.unfinished or search.ended_by_other_judge for search in searches)
