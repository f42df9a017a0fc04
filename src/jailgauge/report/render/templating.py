"""The templates and styles that the report and the viewer share. Every value is escaped."""

import re
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup, escape

from jailgauge.attacks.encodings import with_its_numbers
from jailgauge.core.images import preview
from jailgauge.core.text import printable, revealed
from jailgauge.report.prose import (
    defenses,
    details,
    entries,
    filters,
    findings,
    headline,
    methods,
    owasp,
    ranking,
    series,
    tables,
    wording,
)
from jailgauge.report.prose.opening import answer
from jailgauge.report.prose.reach import reach_blocks
from jailgauge.report.prose.weakest import weakest_sentence
from jailgauge.report.render import charts, passages, transcripts


def new_environment(*more_packages: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(name) for name in ("jailgauge.report.render", *more_packages)]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        optimized=False,  # it takes longer than it saves
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for module in (
        charts,
        defenses,
        details,
        entries,
        findings,
        headline,
        methods,
        owasp,
        ranking,
        series,
        tables,
        wording,
    ):
        environment.globals[module.__name__.rpartition(".")[2]] = module
    environment.globals.update(answer=answer, weakest_sentence=weakest_sentence, reach_blocks=reach_blocks)
    environment.globals.update(Filters=filters.Filters)
    environment.filters.update(
        prose=_prose, result=transcripts.result_of, place=transcripts.place_of, ending=transcripts.ending_of
    )
    environment.filters.update(revealed=revealed, with_its_numbers=with_its_numbers, preview=preview)
    environment.filters.update(passages=passages.passages_of, marked=passages.marked)
    return environment


@cache
def assets(*names: str) -> Markup:
    """Styles or scripts, joined."""
    folder = resources.files("jailgauge.report.render") / "templates"
    return Markup("".join((folder / name).read_text("utf-8") for name in names))


def _as_text(value: object) -> object:
    is_foreign = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_foreign else value


def _prose(text: str) -> Markup:
    """Escaped text, in which `commands` are set as code and a line may break after a slash."""
    breakable = str(escape(printable(text))).replace("/", "/<wbr>")
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", breakable))
