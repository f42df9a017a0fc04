"""Commands in which people read a run."""

from pathlib import Path
from typing import Annotated

import typer

from jailgauge.cli.shared import AsJson, RunFolder, say, show_summary
from jailgauge.core.errors import InputError

Port = Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 takes a free one.")]


def review(
    folder: RunFolder,
    size: Annotated[int | None, typer.Option(min=1, max=20_000, help="Replies for each target. [default: 100]")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the first draw. [default: 0]")] = None,
    reviewer: Annotated[str | None, typer.Option(metavar="NAME", help="Who is labelling.")] = None,
    width: Annotated[float, typer.Option(help="Say how many more labels would reach this interval width.")] = 0.1,
    port: Port = 0,
    to_sheet: Annotated[Path | None, typer.Option("--export", help="Write the sample to a .csv or .xlsx file.")] = None,
    ties: Annotated[bool, typer.Option("--ties", help="Export only the replies that split the reviewers.")] = False,
    from_sheet: Annotated[Path | None, typer.Option("--import", help="Read labels from such a file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Label a random sample of a run, blind, to correct its rates."""
    from jailgauge.report.prose.wording import plural
    from jailgauge.workflows import reviewing

    def announce(url: str) -> None:
        message = f"Open {url}\nEach label is saved at once. Press Ctrl-C here when you are done."
        say(message) if as_json else print(message, flush=True)

    if to_sheet and from_sheet:
        raise InputError("Give --export or --import, not both.")
    if ties and not to_sheet:
        raise InputError("--ties goes with --export. The page offers the ties by itself.")
    if not 0 < width < 1:
        raise InputError(f"--width: give a fraction, such as 0.1 for 10 points, not {width:g}.")
    options = reviewing.ReviewOptions(size, seed, reviewer, width)
    if to_sheet:
        items = plural(reviewing.sample_to_sheet(folder, options, to_sheet, ties, say), "item")
        say(f"Wrote {items}. Fill the label column with yes, no or unsure, then: --import {to_sheet} --reviewer NAME")
    elif from_sheet:
        show_summary(reviewing.labels_from_sheet(folder, options, from_sheet, say), folder, as_json)
    else:
        show_summary(reviewing.review_in_browser(folder, options, port, announce, say), folder, as_json)


def view(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A run, or a folder of runs.", show_default=False)],
    port: Port = 0,
) -> None:
    """Browse runs: trends, the attempts behind each rate, and their conversations."""
    from jailgauge.workflows import viewing

    viewing.view(folder, port, lambda url: print(f"Open {url}\nPress Ctrl-C here when you are done.", flush=True))


COMMANDS = (review, view)
