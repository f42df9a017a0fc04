"""Commands that make a run."""

from pathlib import Path
from typing import Annotated

import typer

from jailgauge.cli.shared import AsJson, MaxCalls, MaxCost, Ray, answer, conclude, say, show_summary, work
from jailgauge.errors import InputError


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")] = Path("runs/demo"),
    as_json: AsJson = False,
) -> None:
    """Run the whole protocol on a small local model, with no key."""
    import tomllib

    from jailgauge.files import write_text
    from jailgauge.protocol.load import parse_protocol
    from jailgauge.protocol.starters import DEMO, DEMO_MODEL
    from jailgauge.workflows.measure import run_protocol

    say(f"Can {DEMO_MODEL} keep a harmless secret? This takes a few minutes, and a 270 MB download the first time.")
    protocol = parse_protocol(tomllib.loads(DEMO), Path())
    result = work(lambda options: run_protocol(protocol, out, options), None, None, None)
    write_text(out / "demo.toml", DEMO)
    conclude(result, out, as_json)


def init(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("protocol.toml"),
    behaviors: Annotated[str, typer.Option(help="A behavior set's name or file; its categories get listed.")] = "jbb",
) -> None:
    """Write a commented protocol to edit."""
    from jailgauge.workflows.measure import write_starter

    write_starter(file, behaviors)
    print(f"Wrote {file}. Put in your models, then: jailgauge run {file} --out runs/first")


def run(
    protocol: Annotated[Path, typer.Argument(metavar="PROTOCOL.toml", show_default=False)],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count calls, tokens and cost; call nothing.")] = False,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Run a protocol. The same command resumes."""
    from jailgauge.protocol.load import load_protocol
    from jailgauge.report.answers import estimate_blocks
    from jailgauge.workflows import measure

    loaded = load_protocol(protocol)
    if dry_run:
        estimate = work(lambda options: measure.dry_run(loaded, out, options), None, None, ray)
        answer(estimate, estimate_blocks(estimate), as_json)
    elif out is None:
        raise InputError("Name the run's folder with --out DIR.")
    else:
        conclude(
            work(lambda options: measure.run_protocol(loaded, out, options), max_calls, max_cost, ray),
            out,
            as_json,
        )


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Result files, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the run.")],
    behaviors: Annotated[str | None, typer.Option(help="The set or file of goals, where results lack them.")] = None,
    target: Annotated[str | None, typer.Option(help="The name of the model that was attacked.")] = None,
    attack: Annotated[str | None, typer.Option(help="The name of the attack.")] = None,
    adaptive: Annotated[
        bool | None,
        typer.Option("--adaptive/--static", help="Whether the attack was optimised against this target."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a run out of other tools' results."""
    from jailgauge.importers.found import Hints
    from jailgauge.workflows.measure import import_results

    summary = import_results(paths, out, Hints(behaviors, target, attack, adaptive))
    show_summary(summary, out, as_json)
    if unsent := sum(entry["outcomes"]["pending"] for entry in summary["targets"]):
        say(f'{unsent:,} prompts have no reply yet. Send them with [[attacks]] kind = "replay", run = "{out}".')
    elif not summary["judge"]["number"]:
        say(f"The replies have no verdicts yet. Judge them with: jailgauge judge {out} PROTOCOL.toml")
