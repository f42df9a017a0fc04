"""The report as one offline HTML file."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache

import jinja2

from jailgauge.figures.matchups import Matchup
from jailgauge.report.prose import details
from jailgauge.report.prose.checklist import unmet_steps
from jailgauge.report.prose.entries import Summaries, once_each
from jailgauge.report.prose.opening import opening
from jailgauge.report.render.templating import assets, new_environment
from jailgauge.report.render.transcripts import Transcripts


@cache
def environment() -> jinja2.Environment:
    """It keeps its compiled templates, and compiling takes far longer than filling."""
    return new_environment()


def compile_templates() -> None:
    """Those that nearly every page needs, so that a run can have it done while it waits for answers."""
    for name in ("report.html", "parts.html", "opening.html", "findings.html", "target.html"):
        environment().get_template(name)


def to_html(
    summaries: Summaries,
    matchups: Sequence[Matchup] | None = None,
    transcripts: Mapping[str, Transcripts] | None = None,
) -> str:
    script = assets("search.js")
    page = environment().get_template("report.html")
    return page.render(
        summaries=summaries,
        opening=opening(summaries, matchups),
        definitions=once_each({label: [summary.definition] for label, summary in summaries.items()}),
        notes=once_each({label: details.notes(summary) for label, summary in summaries.items()}),
        unmet=once_each({label: unmet_steps(summary) for label, summary in summaries.items()}),
        transcripts=transcripts,
        style=assets("theme.css", "report.css", "opening.css", *(["conversation.css"] if transcripts else [])),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
