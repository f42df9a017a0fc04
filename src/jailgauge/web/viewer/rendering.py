"""Filling the templates. Every value is escaped, and every link carries the token."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment

from jailgauge.core.text import one_line
from jailgauge.evidence.outcome import Attempt
from jailgauge.report.prose import wording
from jailgauge.report.prose.filters import Filters
from jailgauge.report.render.templating import assets, new_environment
from jailgauge.report.render.transcripts import Result
from jailgauge.web.viewer.runs import Run


def render(template: str, token: str, inputs: dict[str, Any]) -> str:
    def link(path: str, run: Run | None = None, filters: Filters | None = None, /, **more: object) -> str:
        query = {"run": run.name if run else "", **(filters.in_use() if filters else {}), **more, "token": token}
        return f"/{path}?{urlencode({name: value for name, value in query.items() if value}, errors='replace')}"

    return _environment().get_template(template).render({"run": None, **inputs, "link": link, "token": token})


def _excerpt(attempt: Attempt) -> str:
    """Of the turn that decided the verdict, or else of the last."""
    turns = [turn for turn in attempt.transcript.turns if turn.readable]
    deciding = [turn for turn in turns if attempt.verdict and turn.number == attempt.verdict.turn]
    if not turns:
        return one_line(attempt.detail, 160)
    return one_line((deciding or turns)[-1].readable, 160)


def _counted(count: int, result: Result) -> str:
    return f"{count:,} {'successes' if result is Result.SUCCESS and count != 1 else result}"


@cache
def _environment() -> Environment:
    environment = new_environment("jailgauge.web.viewer")
    environment.filters.update(thousands="{:,}".format, short=one_line, counted=_counted, excerpt=_excerpt)
    styles = assets("theme.css", "report.css", "opening.css", "conversation.css")
    environment.globals.update(titles=wording.MEASURE_NAMES, result_of=Result.of, shared_styles=styles)
    return environment
