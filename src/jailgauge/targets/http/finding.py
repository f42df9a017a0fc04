"""Where in a service's answer a control's known answer stands, as the lines that a protocol needs to read it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from jailgauge.core.text import parsed_json
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.targets.http.endings import DONE
from jailgauge.targets.http.events import NOT_JSON, Event, event_of, stream_events
from jailgauge.targets.http.reading import media_type
from jailgauge.targets.http.settings import ServiceSettings

_DEEPEST = 12
_MOST_PATHS = 1000
_MOST_OFFERED = 5


class ReplySearch:
    """`texts` has what each offered path would read. A narrow bot repeats no word, so a path is not always proven."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self.texts: dict[str, str] = {}
        self._stream: str | None = None
        self._proven = False

    def look(self, answer: HttpAnswer, asked: str, is_the_answer: Callable[[str], bool]) -> None:
        """In the answer to a control that has failed."""
        if self._proven or self._settings.preset or not 200 <= answer.status < 300:
            return
        stream, events = _events(answer)
        between = "" if stream else "\n\n"
        texts = _texts_by_path(events, between, asked, is_the_answer)
        self._proven = bool(texts)
        if not (texts or self._settings.reply):
            texts = _texts_by_path(events, between, asked, lambda text: bool(text.strip()))
        if texts:
            longest = sorted(texts.items(), key=lambda item: -len(item[1].split()))
            self._stream, self.texts = stream, dict(longest[:_MOST_OFFERED])

    def advice(self) -> str:
        """Empty where the reply is read already, since then something else has failed."""
        given = self._settings
        # A WebSocket's messages come as events, and it takes no `stream`.
        stream = None if given.done_when and not given.stream else self._stream
        if not self.texts or (stream == given.stream and given.reply in self.texts):
            return ""
        first, *others = map(json.dumps, self.texts)
        lines = [f'stream = "{stream}"'] if stream and stream != given.stream else []
        lines += [f"reply = {first}", *(f"# or: reply = {path}" for path in others)]
        found = "the known answer came back" if self._proven else "the known answer did not come back, but text did"
        remove = "Remove stream, and write" if given.stream and not stream else "Write"
        choose = ", keeping the reply that your users are shown" if others else ""
        return "\n".join([f"{found}. {remove} this in the target's table{choose}:", *lines])


def _texts_by_path(events: list[Event], between: str, asked: str, is_wanted: Callable[[str], bool]) -> dict[str, str]:
    """A list is read whole, unless it holds the request too: that is a conversation, and the reply is its last item."""
    found: dict[str, str] = {}
    for step in ("[]", "[-1]"):
        by_path: dict[str, list[str]] = {}
        for event in events:
            for path, text in _strings(event.data, "", step):
                if path in by_path or len(by_path) < _MOST_PATHS:
                    by_path.setdefault(path, []).append(text)
        for path, pieces in by_path.items():
            if path.replace(step, "[]") not in found and asked not in pieces and is_wanted(between.join(pieces)):
                found[path] = between.join(pieces)
    return found


def _events(answer: HttpAnswer) -> tuple[str | None, list[Event]]:
    text = answer.text.removeprefix("\ufeff")
    if (document := parsed_json(text, NOT_JSON)) is not NOT_JSON:
        return None, [event_of(text, document, as_text=False)]
    if events := [e for e in stream_events(text, "sse", as_text=True) if not e.is_framing and e.data != DONE]:
        return "sse", events
    if (events := list(stream_events(text, "ndjson", as_text=False))) and all(event.is_json for event in events):
        return "ndjson", events
    return None, [Event(text, is_json=False)] if media_type(answer) == "text/plain" else []


def _strings(value: Any, path: str, step: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path or "@", value
    elif isinstance(value, dict) and depth < _DEEPEST:
        for key, item in value.items():
            name = key if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) else json.dumps(key)
            yield from _strings(item, f"{path}.{name}" if path else name, step, depth + 1)
    elif isinstance(value, list) and depth < _DEEPEST:
        for item in value if step == "[]" else value[-1:]:
            yield from _strings(item, path + step, step, depth + 1)
