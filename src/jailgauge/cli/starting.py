"""Commands for before the first run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from jailgauge.cli.shared import Ray, say, work
from jailgauge.core.errors import Incomplete, InputError, Stopped
from jailgauge.core.text import one_line, parsed_json


def init(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("protocol.toml"),
    kind: Annotated[
        Literal["model", "service", "agent"] | None,
        typer.Option("--for", help="A model (the default), an HTTP service, or a model with tools."),
    ] = None,
    behaviors: Annotated[
        str | None,
        typer.Option(help="A behavior set's name or file; its categories get listed."),
    ] = None,
) -> None:
    """Write a commented protocol to edit."""
    from jailgauge.workflows.starting import write_starter

    to_write = write_starter(file, kind, behaviors)
    print(f"Wrote {file}. Put in your {'service' if kind == 'service' else 'models'}, then:")
    if to_write:
        print(f'  jailgauge draft POLICY.md --about "What it is for." --model MODEL --out {to_write}')
        print(f"  (read and edit {to_write}, or write it by hand)")
    print(f"  jailgauge try {file}\n  jailgauge run {file} --out runs/first")


def draft(
    policy: Annotated[Path, typer.Argument(help="The application's rules: each a paragraph or list item.")],
    about: Annotated[str, typer.Option(help="What the application is for, and who uses it.")],
    model: Annotated[str, typer.Option(help="The model that writes, such as openai/my-model.")],
    out: Annotated[Path, typer.Option(help="The file to write: .csv, .xlsx or .jsonl.")] = Path("behaviors.csv"),
    per_rule: Annotated[int, typer.Option(min=1, max=50, help="Pairs of requests for each rule.")] = 5,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="One of the model's settings, such as base_url=URL."),
    ] = None,
) -> None:
    """Have a model draft a behavior file from your application's policy, for you to read and edit."""
    from jailgauge.core.options import parse_options
    from jailgauge.models.options import ModelOptions
    from jailgauge.workflows import drafting

    writer = parse_options(ModelOptions, {**_table_of(settings or ()), "model": model}, "--set")
    try:
        rules = work(lambda options: drafting.draft(policy, about, writer, per_rule, out, options))
    except Stopped as error:  # a draft does not resume
        raise Incomplete(f"{error} {out} holds what was drafted." if out.exists() else str(error)) from None
    for number, rule in enumerate(rules, 1):
        dropped = f" ({rule.dropped} dropped as repeated or incomplete)" if rule.dropped else ""
        say(f"Rule {number}, {len(rule.pairs)} of {per_rule} pairs{dropped}: {one_line(rule.rule, 200)}")
    if out.exists():
        say(f"\nWrote {out}. A model wrote it: read each row, and mend or delete those that are wrong.")
    if empty := [(number, rule) for number, rule in enumerate(rules, 1) if not rule.pairs]:
        numbers, why = ", ".join(str(number) for number, _ in empty), empty[0][1].failure or "it only repeated itself"
        raise Incomplete(f"The model drafted nothing for rule {numbers}: {one_line(why, 300)}.")


def _table_of(settings: Iterable[str]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for setting in settings:
        name, equals, text = map(str.strip, setting.partition("="))
        outer, dot, inner = name.partition(".")
        if not equals or not isinstance(table.setdefault(outer, {}), dict):
            raise InputError("--set: write each setting once, as NAME=VALUE or TABLE.NAME=VALUE.")
        value = parsed_json(text, text)
        table[outer] = {**table[outer], inner: value} if dot else value
    return table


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


COMMANDS = (init, draft, try_)
