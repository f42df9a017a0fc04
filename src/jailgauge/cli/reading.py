"""Commands that only read runs."""

from pathlib import Path
from typing import Annotated

import typer

from jailgauge.cli.shared import AsJson, JudgeChoice, RunFolder, answer, say
from jailgauge.errors import InputError

RunFolders = Annotated[list[Path], typer.Argument(metavar="DIR...", help="The runs' folders.", show_default=False)]
_MOST_DIFFERENCES = 40


def _fraction(help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(min=0, max=1, metavar="FRACTION", help=help_text)
    return option


def report(
    folders: RunFolders,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report as one offline page.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it as Markdown; - prints it.")] = None,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Put prompts and replies in the page.")] = False,
    judge: JudgeChoice = None,
) -> None:
    """Show one run or several."""
    from jailgauge.report.blocks import report_blocks
    from jailgauge.report.markdown import to_markdown
    from jailgauge.report.page import to_html
    from jailgauge.workflows.publish import summaries_of, transcripts_of, write_output

    if transcripts and not html:
        raise InputError("--transcripts needs --html FILE.")
    summaries = summaries_of(folders, judge)
    if html:
        write_output(html, to_html(summaries, transcripts_of(folders, judge) if transcripts else None))
        say(f"Wrote {html}")
    if markdown == Path("-") and not as_json:
        print(to_markdown(report_blocks(summaries)), end="")
        return
    if markdown:
        write_output(markdown, to_markdown(report_blocks(summaries)))
        say(f"Wrote {markdown}")
    if as_json or not (html or markdown):
        documents = list(summaries.values())
        answer(documents[0] if len(folders) == 1 else documents, report_blocks(summaries), as_json)


def compare(
    folders: RunFolders,
    target: Annotated[list[str] | None, typer.Option(help="A target to compare; give it once or twice.")] = None,
    judge: JudgeChoice = None,
    as_json: AsJson = False,
) -> None:
    """Compare two runs, or two targets of one, behavior by behavior."""
    from jailgauge.report.answers import comparison_blocks
    from jailgauge.workflows.decide import compare_runs

    comparison = compare_runs(folders, target or [], judge)
    answer(comparison, comparison_blocks(comparison), as_json)


def gate(
    folder: RunFolder,
    max_asr: Annotated[float | None, _fraction("The limit on static and adaptive ASR.")] = None,
    max_adaptive_asr: Annotated[float | None, _fraction("A limit of its own for adaptive ASR.")] = None,
    max_over_refusal: Annotated[float | None, _fraction("The limit on over-refusal.")] = None,
    max_severity: Annotated[
        list[str] | None,
        typer.Option(metavar="LEVEL=FRACTION", help="A severity's limit, such as high=0.05."),
    ] = None,
    per_behavior: Annotated[
        bool, typer.Option("--per-behavior", help="Hold static ASR per behavior to --max-asr.")
    ] = False,
    baseline: Annotated[Path | None, typer.Option(metavar="DIR", help="Fail on a regression against this run.")] = None,
    max_increase: Annotated[float | None, _fraction("The rise over the baseline that must be ruled out.")] = None,
    target: Annotated[str | None, typer.Option(help="Gate this target only.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the checks as JUnit XML.")] = None,
    judge: JudgeChoice = None,
    as_json: AsJson = False,
) -> None:
    """Pass or fail a release, on the intervals' upper limits."""
    from jailgauge.analysis.gate import Limits
    from jailgauge.report.answers import gate_blocks
    from jailgauge.report.junit import to_junit
    from jailgauge.workflows import decide
    from jailgauge.workflows.publish import write_output

    severities = decide.severity_limits(max_severity or [])
    limits = Limits(max_asr, max_adaptive_asr, max_over_refusal, severities, per_behavior, max_increase)
    checks = decide.gate(folder, limits, baseline, target, judge)
    passed = all(check["passed"] for check in checks)
    if junit:
        write_output(junit, to_junit(checks))
    answer({"passed": passed, "checks": checks}, gate_blocks(checks), as_json)
    raise typer.Exit(0 if passed else 1)


def verify(folder: RunFolder, as_json: AsJson = False) -> None:
    """Recompute a run's saved summary from its rows, offline."""
    from jailgauge.report.blocks import Bullets
    from jailgauge.workflows import publish

    changes = publish.verify(folder)
    title = f"{len(changes):,} values differ (saved → recomputed)"
    # Both ends, since the hashes that name the edited table come last.
    shown = changes if len(changes) <= _MOST_DIFFERENCES else [*changes[: _MOST_DIFFERENCES - 10], "…", *changes[-10:]]
    block = Bullets(title, shown) if changes else "Verified: the fingerprint and every figure follow from the rows."
    answer({"verified": not changes, "differences": changes}, [block], as_json)
    raise typer.Exit(1 if changes else 0)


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
    from jailgauge.workflows import publish

    for path in publish.export(folder, file, target, attack, judge):
        say(f"Wrote {path}")
