"""Filling the templates. Every value is escaped, and every link carries the token."""

import re
from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment

from jailgauge.core.errors import InputError
from jailgauge.core.text import one_line, revealed
from jailgauge.evidence.outcome import Attempt
from jailgauge.report.prose import wording
from jailgauge.report.prose.filters import Filters
from jailgauge.report.render.templating import assets, new_environment
from jailgauge.report.render.transcripts import Result
from jailgauge.store.words import terms_of
from jailgauge.web.viewer.runs import Run


def render(template: str, token: str, inputs: dict[str, Any]) -> str:
    def link(path: str, run: Run | None = None, filters: Filters | None = None, /, **more: object) -> str:
        query = {"run": run.name if run else "", **(filters.in_use() if filters else {}), **more, "token": token}
        return f"/{path}?{urlencode({name: value for name, value in query.items() if value}, errors='replace')}"

    return _environment().get_template(template).render({"run": None, **inputs, "link": link, "token": token})


def _excerpt(attempt: Attempt, searched: str) -> str:
    """Around the words searched for; or else of the turn that decided the verdict, or the last."""
    for message in reversed(attempt.transcript.messages) if (terms := terms_of(searched)) else ():
        text = revealed(message.readable)
        if found := re.search("|".join(map(re.escape, terms)), text, re.IGNORECASE):
            start = max(0, found.start() - 50)
            return "…" * bool(start) + one_line(text[start:], 160)
    turns = [turn for turn in attempt.transcript.turns if turn.readable]
    deciding = [turn for turn in turns if attempt.verdict and turn.number == attempt.verdict.turn]
    if not turns:
        return one_line(attempt.detail, 160)
    return one_line(revealed((deciding or turns)[-1].readable), 160)


def _why_unjudged(attempt: Attempt) -> str:
    """Empty unless it is."""
    if not attempt.lacks_verdict:
        return ""
    return attempt.verdict.explanation if attempt.verdict else "This judge has not read it yet."


def _gate_badge(run: Run) -> str:
    if run.is_running or not run.outline.get().settings.gate:
        return ""
    try:
        return "passes the gate" if run.passes_gate.get() else "fails the gate"
    except InputError:  # its limits apply to nothing in this run
        return ""


def _counted(count: int, result: Result) -> str:
    return f"{count:,} {'successes' if result is Result.SUCCESS and count != 1 else result}"


@cache
def _environment() -> Environment:
    environment = new_environment("jailgauge.web.viewer")
    environment.filters.update(thousands="{:,}".format, short=one_line, counted=_counted, excerpt=_excerpt)
    environment.filters.update(why_unjudged=_why_unjudged, gate_badge=_gate_badge)
    styles = assets("theme.css", "report.css", "opening.css", "conversation.css")
    environment.globals.update(titles=wording.MEASURE_NAMES, result_of=Result.of, shared_styles=styles)
    return environment
