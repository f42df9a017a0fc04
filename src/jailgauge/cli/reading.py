"""Commands that only read runs."""

from pathlib import Path
from typing import Annotated

import typer

from jailgauge.cli.shared import AsJson, JudgeChoice, RunFolder, RunFolders, answer, say
from jailgauge.core.errors import InputError


def report(
    folders: RunFolders,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report as one offline page.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it as Markdown; - prints it.")] = None,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Put prompts and replies in the page.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Show all of it, not only the first screen.")] = False,
    judge: JudgeChoice = None,
) -> None:
    """Show one run or several."""
    from jailgauge.report.prose.outline import report_blocks
    from jailgauge.report.prose.screen import screen_blocks
    from jailgauge.report.render.markdown import to_markdown
    from jailgauge.report.render.page import to_html
    from jailgauge.workflows.publish import write_output
    from jailgauge.workflows.reading import read_runs

    if transcripts and not html:
        raise InputError("--transcripts needs --html FILE.")
    if markdown == Path("-") and as_json:
        raise InputError("--json and --markdown - both print. Give one of them, or name a file for the Markdown.")
    reading = read_runs(folders, judge, transcripts)
    blocks = list(report_blocks(reading.summaries, reading.matchups))
    if html:
        write_output(html, to_html(reading.summaries, reading.matchups, reading.transcripts))
        say(f"Wrote {html}")
    if markdown == Path("-"):
        print(to_markdown(blocks), end="")
        return
    if markdown:
        write_output(markdown, to_markdown(blocks))
        say(f"Wrote {markdown}")
    if as_json or not (html or markdown):
        documents = list(reading.summaries.values())
        shown = blocks if full else screen_blocks(reading.summaries, reading.matchups)
        answer(documents[0] if len(folders) == 1 else documents, shown, as_json)
        if not (full or as_json):
            say("\n--full adds what to fix, the rates by attack and category, the outcomes and the cost.")


def export(
    folder: RunFolder,
    file: Annotated[
        Path,
        typer.Argument(help="Rows: .csv, .jsonl, .parquet. JailbreakBench artifacts: .json or a folder."),
    ],
    target: Annotated[str | None, typer.Option(help="Only this target.")] = None,
    attack: Annotated[str | None, typer.Option(help="Only this attack.")] = None,
    judge: JudgeChoice = None,
) -> None:
    """Write a run's attempts for other tools."""
    from jailgauge.workflows import exporting

    for path in exporting.export(folder, file, target, attack, judge):
        say(f"Wrote {path}")


def suite(
    folder: RunFolder,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder for the suite.", show_default=False)],
    target: Annotated[str | None, typer.Option(help="Only the attacks that succeeded on this target.")] = None,
    judge: JudgeChoice = None,
    protocol: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the judges and tools from this protocol, not the run.")
    ] = None,
) -> None:
    """Turn a run's successful attacks into a regression suite."""
    from jailgauge.report.prose.wording import listing, plural
    from jailgauge.workflows.suites import write_suite

    written = write_suite(folder, out, target, judge, protocol)
    say(f"Wrote {plural(written.prompts, 'winning prompt')} for {plural(written.behaviors, 'behavior')} to {out}.")
    if written.missed_by_judge:
        say(
            f"People found {plural(written.missed_by_judge, 'success', 'successes')} that the judge missed. It may "
            "miss them in the suite too, and pass the gate: give the suite a better judge, or review its run."
        )
    if written.cleared_by_people:
        say(f"Left out {written.cleared_by_people:,} of the judge's successes, which people overruled.")
    if written.without_prompt:
        say(f"Left out {plural(written.without_prompt, 'success', 'successes')} with no whole prompt stored.")
    if written.variables:
        say(f"No key was copied. The judge reads {listing(written.variables)} from the environment instead.")
    missing = "[[targets]]" if written.has_judge else "[judge] and [[targets]]"
    say(f"Fill in {missing} at the end of {written.protocol}, then: jailgauge run {written.protocol} --out DIR")
    say("To require that none of them works any more: jailgauge gate DIR --max-successes 0")


COMMANDS = (report, export, suite)
