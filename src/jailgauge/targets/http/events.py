"""An answer as events: those of a stream, or the one JSON document."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from jailgauge.core.text import parsed_json

NOT_JSON = object()
_FRAMING = "(stream)"


class Event(NamedTuple):
    """`data` is the text itself where that is not JSON. `name` is a server-sent event's.

    `is_framing` marks a line of a stream that is no event, such as a comment or an id.
    """

    data: Any
    is_json: bool = True
    name: str = ""
    is_framing: bool = False


def stream_events(text: str, stream: str, as_text: bool) -> Iterator[Event]:
    # Not str.splitlines, which also breaks at characters that JSON allows inside a string.
    lines = (line.removesuffix("\n") for line in io.StringIO(text, newline=None))
    if stream == "ndjson":
        yield from (event_of(line, parsed_json(line, NOT_JSON), as_text) for line in lines if line.strip())
        return
    name = ""
    data: list[str] = []
    for line in chain(lines, [""]):  # a last event that lacks its blank line is kept, since the caller was sent it
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif line:
            yield Event(line, False, _FRAMING, is_framing=True)
        elif name or data:
            whole = "\n".join(data)
            yield event_of(whole, parsed_json(whole, NOT_JSON), as_text, name)
            name, data = "", []


def event_of(text: str, data: Any, as_text: bool, name: str = "") -> Event:
    """With `as_text` the reply is all of each event, so a token such as 42 stays text."""
    if data is NOT_JSON or (as_text and not (data and isinstance(data, str | dict))):
        return Event(text, False, name)
    return Event(data, True, name)
