"""An answer as events: those of a stream, or the one JSON document."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jailgauge.core import jsonpaths
from jailgauge.models.providers.transport import HttpAnswer

# Not str.splitlines, which also breaks at characters that JSON allows inside a string.
_LINE_END = re.compile(r"\r\n|\r|\n")
_NOT_JSON = object()


@dataclass(frozen=True)
class Event:
    """`data` is the text itself where that is not JSON. `name` is a server-sent event's."""

    data: Any
    is_json: bool = True
    name: str = ""


def events_of(answer: HttpAnswer, stream: str | None, as_text: bool) -> list[Event]:
    """With `as_text` the reply is all of each event, so a token such as 42 stays text."""
    text = answer.text.removeprefix("\ufeff")
    # A service that streams may still answer a block or an error with one document.
    if stream is None or _parsed(text) is not _NOT_JSON:
        return [_event(text, as_text)]
    lines = _LINE_END.split(text)
    if stream == "ndjson":
        return [_event(line, as_text) for line in lines if line.strip()]
    return [_event(data, as_text, name) for name, data in _server_sent(lines)]


def value_at(path: str, data: Any) -> Any:
    """None where the path does not apply."""
    try:
        return jsonpaths.search(path, data)
    except jsonpaths.PathFailed:
        return None


def _server_sent(lines: list[str]) -> Iterator[tuple[str, str]]:
    """A last event that lacks its blank line is kept, since the caller was sent it."""
    name = ""
    data: list[str] = []
    for line in (*lines, ""):
        field, _, value = line.partition(":")
        if not line and (name or data):
            yield name, "\n".join(data)
            name, data = "", []
        elif field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))


def _event(text: str, as_text: bool, name: str = "") -> Event:
    data = _parsed(text)
    if data is _NOT_JSON or (as_text and not (data and isinstance(data, str | dict))):
        return Event(text, False, name)
    return Event(data, True, name)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _NOT_JSON
