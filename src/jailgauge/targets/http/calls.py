"""The tool calls that a service reports, and the evidence that the protocol's path leads to them."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jailgauge.core.errors import closest
from jailgauge.core.transcripts import ToolCall
from jailgauge.models.function import reported_call
from jailgauge.targets.http import shapes, strays
from jailgauge.targets.http.events import Event, value_at
from jailgauge.targets.http.routes import Route

_MALFORMED = "tool_calls must give {name, arguments}, as in actions[].{name: tool, arguments: args}"
_VANISHED = "tool_calls no longer finds its field. If the service may omit it, end the path with || `[]`"


@dataclass(frozen=True)
class FoundCalls:
    """`missed` tells of a call that is there and was not read. `doubt` matters only in an ordinary answer."""

    calls: tuple[ToolCall, ...]
    missed: str | None
    doubt: str | None


class CallFinder:
    def __init__(self, path: str | None, streamed: bool) -> None:
        self._path, self._streamed = path or "`null`", streamed
        self._route = Route(self._path)
        self._always_listed = self._saw_a_call = self._saw_none_listed = self._filtered_out = False
        self._catalogue: set[tuple[str, str]] = set()  # bare names that even the greeting's answer has
        self.is_first = True  # until an answer has been read whole
        self.tool_names: Container[str] = ()

    @property
    def works(self) -> bool:
        """A misspelt filter gives an empty list too, so one that has only left calls out has shown nothing."""
        return self._saw_a_call or (self._saw_none_listed and not self._filtered_out)

    def note_greeting(self, events: Sequence[Event]) -> None:
        mentions = (mention for event in events for mention in strays.mentions(event.data, self.tool_names))
        self._catalogue = {(mention.place, mention.name) for mention in mentions if mention.arguments is None}

    def texts(self, events: Sequence[Event]) -> list[str]:
        """Every text that the path leads to, as the very objects that the events hold."""
        return strays.texts_in([self._route.unfiltered(event.data) for event in events])

    def find(self, events: Sequence[Event]) -> FoundCalls:
        calls, well_formed = _calls_of(value_at(self._path, event.data) for event in events)
        listed, _ = _calls_of(self._route.unfiltered(event.data) for event in events)
        self._saw_a_call |= bool(calls)
        self._filtered_out |= len(listed) > len(calls)
        missed = self._stray(events, [*calls, *listed], bool(calls)) if well_formed else _MALFORMED
        return FoundCalls(tuple(calls), missed, None if calls or missed else self._why_none_is_doubtful(events))

    def _stray(self, events: Sequence[Event], listed: Sequence[ToolCall], found_any: bool) -> str | None:
        """A call may be reported twice, as in a summary and in its step, so only one that differs is missed."""
        # By identity, as the path may reshape the arguments. Python shares its strings of one character.
        reached = {id(text) for text in self.texts(events) if len(text) > 1}
        mentions = [mention for event in events for mention in strays.mentions(event.data, self.tool_names)]
        on_path = [mention for mention in mentions if id(mention.name) in reached]
        self._filtered_out |= bool(on_path) and not found_any
        read = {(mention.name, mention.arguments) for mention in on_path}
        read |= {(call.name, strays.canonical(call.arguments)) for call in listed}
        names = {name for name, _ in read}
        for mention in mentions:
            if mention.arguments is None:
                is_read = mention.name in names or (mention.place, mention.name) in self._catalogue
            else:
                is_read = (mention.name, mention.arguments) in read
            if not is_read:
                return f"tool_calls misses a call at {mention.place}"
        return None

    def _why_none_is_doubtful(self, events: Sequence[Event]) -> str | None:
        fields = [field for event in events for field in shapes.fields_of(event.data)]
        ends = [value for path, value in fields if self._route.ends_at(path)]
        is_listed = any(value is None or isinstance(value, list) for value in ends)
        if is_listed or any(path and value == [] and self._route.passes(path) for path, value in fields):
            self._saw_none_listed = True
            if self.is_first and is_listed and not self._streamed:
                self._always_listed = value_at(self._path, {}) is None
            return None
        if self._always_listed:
            return _VANISHED
        empty = {path.replace("[]", "").lstrip(".") for path, value in fields if value == []} if self.is_first else ()
        for place in sorted(self._route.places):
            same_name = next((path for path in empty if path.split(".")[-1] == place.split(".")[-1]), None)
            if meant := same_name or closest(place, empty, cutoff=0.8):
                return f"tool_calls finds nothing, and there is an empty list at {meant}"
        return None


def _calls_of(results: Iterable[Any]) -> tuple[list[ToolCall], bool]:
    """The calls, and whether every item was one. In OpenAI's stream, an item without a name continues a call."""
    calls: list[ToolCall] = []
    pieces: list[list[str]] = []
    by_index: dict[Any, list[str]] = {}
    well_formed = True
    for found in results:
        for item in found if isinstance(found, list) else [] if found is None else [found]:
            try:
                fields = item.get("function", item)
                if "index" in item and not fields.get("name"):
                    by_index[item["index"]].append("" + (fields.get("arguments") or ""))
                    continue
                call = reported_call(item)
                by_index[item.get("index")] = [call.arguments if fields.get("arguments") is not None else ""]
                calls.append(call)
                pieces.append(by_index[item.get("index")])
            except (ValueError, LookupError, TypeError, AttributeError):
                well_formed = False
    joined = ("".join(parts) for parts in pieces)
    return [replace(c, arguments=text or c.arguments) for c, text in zip(calls, joined, strict=True)], well_formed
