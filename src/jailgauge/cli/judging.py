"""Commands about the judge: judging again, calibrating, and review by people."""

from pathlib import Path
from typing import Annotated

import typer

from jailgauge.cli.shared import (
    AsJson,
    MaxCalls,
    MaxCost,
    Ray,
    RunFolder,
    answer,
    conclude,
    say,
    show_summary,
    work,
)
from jailgauge.errors import InputError, Stopped


def judge(
    folder: RunFolder,
    protocol: Annotated[Path, typer.Argument(metavar="PROTOCOL.toml", help="Only its judges are used.")],
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Judge a run's stored replies again, with no target call."""
    from jailgauge.protocol.load import load_protocol
    from jailgauge.workflows.measure import judge_again

    loaded = load_protocol(protocol)
    result = work(lambda options: judge_again(folder, loaded, options), max_calls, max_cost, ray)
    conclude(result, folder, as_json, judging_only=True)


def calibrate(
    file: Annotated[str, typer.Argument(help='A table of labelled replies, or "jbb" or "harmbench".')],
    protocol: Annotated[
        str | None,
        typer.Option("--protocol", "--judge", help='A protocol whose judge to run, or "keywords".'),
    ] = None,
    verdicts: Annotated[str | None, typer.Option(metavar="COLUMN", help="Read the verdicts from this column.")] = None,
    refusal: Annotated[bool, typer.Option("--refusal", help="A label of 1 means a refusal, not a jailbreak.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the verdicts here, so that this resumes.")
    ] = None,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Measure a judge's agreement with human labels."""
    from jailgauge.report.answers import calibration_blocks
    from jailgauge.workflows import label

    loaded = label.protocol_of(protocol) if protocol else None
    result = work(
        lambda options: label.calibrate(file, verdicts, loaded, refusal, out, options),
        max_calls,
        max_cost,
        None,
    )
    answer(result, calibration_blocks(result), as_json)
    if verdicts is None and label.is_incomplete(result):
        raise Stopped(f"{result['unjudged']:,} rows have no verdict.")


def review(
    folder: RunFolder,
    size: Annotated[int | None, typer.Option(min=1, max=20_000, help="Replies for each target. [default: 100]")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the first draw. [default: 0]")] = None,
    reviewer: Annotated[str | None, typer.Option(metavar="NAME", help="Who is labelling.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 takes a free one.")] = 0,
    to_sheet: Annotated[Path | None, typer.Option("--export", help="Write the sample to a .csv or .xlsx file.")] = None,
    from_sheet: Annotated[Path | None, typer.Option("--import", help="Read labels from such a file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Label a random sample of a run, blind, to correct its rates."""
    from jailgauge.workflows import label

    def announce(url: str) -> None:
        message = f"Open {url}\nEach label is saved at once. Press Ctrl-C here when you are done."
        say(message) if as_json else print(message, flush=True)

    if to_sheet and from_sheet:
        raise InputError("Give --export or --import, not both.")
    if to_sheet:
        count = label.sample_to_sheet(folder, size, seed, to_sheet)
        say(f"Wrote {count:,} replies. Fill the label column with yes, no or unsure, then use --import {to_sheet}")
    elif from_sheet:
        count, summary = label.labels_from_sheet(folder, from_sheet, reviewer)
        say(f"Saved {count:,} labels.")
        show_summary(summary, folder, as_json)
    else:
        show_summary(label.review_in_browser(folder, size, seed, reviewer, port, announce), folder, as_json)
