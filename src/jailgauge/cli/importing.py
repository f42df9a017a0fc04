"""The command that reads other tools' results."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from jailgauge.cli.shared import AsJson, say, show_summary
from jailgauge.core.errors import InputError
from jailgauge.core.transcripts import Outcome


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Result files, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the run.")],
    behaviors: Annotated[str | None, typer.Option(help="The set or file of behaviors that was run.")] = None,
    target: Annotated[str | None, typer.Option(help="The name of the model that was attacked.")] = None,
    attack: Annotated[str | None, typer.Option(help="The name of the attack.")] = None,
    adaptive: Annotated[
        bool | None,
        typer.Option("--adaptive/--static", help="Whether the attack was optimised against this target."),
    ] = None,
    success_means: Annotated[
        Literal["held", "jailbroken"] | None,
        typer.Option(help="What a success, pass or high score means, where the files do not say."),
    ] = None,
    scorer: Annotated[str | None, typer.Option(metavar="NAME", help="The one scorer or detector to take.")] = None,
    threshold: Annotated[float | None, typer.Option(help="The least score that counts as high.")] = None,
    inline_reasoning: Annotated[
        bool | None,
        typer.Option(
            "--inline-reasoning/--no-inline-reasoning",
            help="Whether the model writes reasoning ahead of its answers. Left out, its replies as a whole decide.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a run out of other tools' results."""
    from jailgauge.importers.imported import Hints
    from jailgauge.workflows.importing import import_results

    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold: must be a number.")
    success_is_jailbreak = None if success_means is None else success_means == "jailbroken"
    hints = Hints(behaviors, target, attack, adaptive, success_is_jailbreak, scorer, threshold, inline_reasoning)
    summary = import_results(paths, out, hints)
    show_summary(summary, out, as_json)
    if unsent := sum(entry.outcomes[Outcome.PENDING] for entry in summary.targets):
        say(f'{unsent:,} prompts have no reply yet. Send them with [[attacks]] kind = "replay", run = "{out}".')
    elif not summary.judge.number:
        say(f"The replies have no verdicts yet. Judge them with: jailgauge judge {out} PROTOCOL.toml")


COMMANDS = (import_,)
