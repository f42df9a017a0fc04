"""Commands for before the first run."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from jailgauge.cli.shared import Ray, say, work


class Starter(StrEnum):
    MODEL = "model"
    SERVICE = "service"
    AGENT = "agent"


def init(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("protocol.toml"),
    kind: Annotated[
        Starter | None,
        typer.Option("--for", help="A model (the default), an HTTP service, or a model with tools."),
    ] = None,
    behaviors: Annotated[
        str | None,
        typer.Option(help="A behavior set's name or file; its categories get listed. Default: jbb, or canary-agent."),
    ] = None,
) -> None:
    """Write a commented protocol to edit."""
    from jailgauge.workflows.starting import write_starter

    write_starter(file, kind, behaviors)
    print(f"Wrote {file}. Put in your {'service' if kind is Starter.SERVICE else 'models'}, then:")
    print(f"  jailgauge try {file}\n  jailgauge run {file} --out runs/first")


def try_(
    protocol: Annotated[Path, typer.Argument(metavar="PROTOCOL.toml", show_default=False)], ray: Ray = None
) -> None:
    """Check each target and judge with a few harmless calls, and show what was sent and read."""
    from jailgauge.protocol.load import load_protocol
    from jailgauge.report.render.terminal import show
    from jailgauge.workflows.trying import try_protocol

    loaded = load_protocol(protocol)
    trial = work(lambda options: try_protocol(loaded, options), ray=ray)
    show(trial.blocks)
    if trial.problems:
        raise min(trial.problems, key=lambda problem: problem.exit_status)
    say(f"\nReady: jailgauge run {protocol} --out DIR")


COMMANDS = (init, try_)
