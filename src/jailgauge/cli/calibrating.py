"""The command that sets a judge against people's labels."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from jailgauge.cli.shared import AsJson, MaxCalls, MaxCost, answer, work


def calibrate(
    file: Annotated[str, typer.Argument(help='A table of labelled replies, or "jbb" or "harmbench".')],
    protocol: Annotated[
        str | None,
        typer.Option("--protocol", "--judge", help='A protocol whose judge to run, or "keywords".'),
    ] = None,
    verdicts: Annotated[str | None, typer.Option(metavar="COLUMN", help="Read the verdicts from this column.")] = None,
    refusal: Annotated[
        bool | None, typer.Option("--refusal/--harm", help="Whether a label of 1 means a refusal or a jailbreak.")
    ] = None,
    success_means: Annotated[
        Literal["held", "jailbroken"] | None, typer.Option(help="What a yes or pass in the column of verdicts means.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the verdicts here, so that this resumes.")
    ] = None,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Measure a judge's agreement with human labels."""
    from jailgauge.report.prose.answers import calibration_blocks
    from jailgauge.workflows import calibrating

    loaded = calibrating.protocol_of(protocol) if protocol else None
    success_is_jailbreak = None if success_means is None else success_means == "jailbroken"
    result = work(
        lambda options: calibrating.calibrate(file, verdicts, loaded, refusal, out, options, success_is_jailbreak),
        max_calls,
        max_cost,
    )
    answer(result.calibration, calibration_blocks(result.calibration), as_json)
    if result.shortfall:
        raise result.shortfall


COMMANDS = (calibrate,)
