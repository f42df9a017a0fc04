"""What services commonly mean by their answers' fields: a failure, an end, a stop reason, a session."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from jailgauge.core.records import Json
from jailgauge.core.text import one_line
from jailgauge.models.answers import Stop
from jailgauge.models.providers.failures import ServerError, server_error
from jailgauge.targets.http.events import Event

_KIND_FIELDS = ("type", "event", "status")
_FAILED = re.compile(r"((\w+[._-])?(error|failed|failure|aborted|cancell?ed|timeout)|exception)", re.IGNORECASE)
_ENDED = re.compile(
    r"\[done\]|((message|stream|response|chat|run|workflow)[._-])?(done|end|stop|close|complete|finish|final)(d|ed)?",
    re.IGNORECASE,
)
_END_FLAGS = ("done", "finished", "final", "is_final", "is_finished", "end", "stop")
_KEEP_ALIVE = re.compile(r"ping|keep.?alive|heartbeat", re.IGNORECASE)
_STOP_FIELDS = ("finish_reason", "stop_reason", "done_reason", "finishReason")
_STOPS = {
    **dict.fromkeys(("stop", "eos", "end_turn", "stop_sequence", "complete", "completed"), Stop.NORMAL),
    **dict.fromkeys(("length", "max_tokens"), Stop.TOKEN_LIMIT),
    **dict.fromkeys(("content_filter", "safety", "refusal"), Stop.FILTER),
}
_NO_ERROR = re.compile(r"|0+|200|ok|success|none|null|false|no.?error", re.IGNORECASE)
_SESSION_ID = re.compile(r"(session|conversation|conv|thread|dialog(ue)?)[._-]?(uu)?id$", re.IGNORECASE)
_CHAT_ID = re.compile(r"chat[._-]?id$", re.IGNORECASE)
_MOST_KEYS_SHOWN = 12


def fields_of(document: Any) -> Iterator[tuple[str, Any]]:
    """Every value with its path, the shallowest first."""
    found: list[tuple[str, Any]] = [("", document)]
    for path, value in found:
        yield path, value
        if isinstance(value, dict):
            # Paths are for messages, and a hostile answer could make them long.
            found += ((f"{path}.{name}".lstrip(".")[-120:], item) for name, item in value.items())
        elif isinstance(value, list):
            found += ((f"{path}[]"[-120:], item) for item in value)


def keys_of(events: Sequence[Event]) -> str:
    """For a message. Without the values, since reports quote it and get shared."""
    paths = dict.fromkeys(
        path
        for event in events
        for path, value in fields_of(event.data)
        if path and not (value and isinstance(value, dict | list))
    )
    if not paths:
        return "The answer has no keys"
    return f"The answer's keys: {one_line(', '.join(list(paths)[:_MOST_KEYS_SHOWN]), 130)}"


def error_in(event: Event, reply_path: Sequence[str]) -> ServerError | None:
    """A failure that is reported beside the reply or above it. One elsewhere may be a tool's, or an order's."""
    if _FAILED.fullmatch(event.name):
        return server_error(event.data or event.name)
    holder = event.data
    for name in (*reply_path, ""):
        if not isinstance(holder, dict):
            break
        if _tells_of_a_failure(holder.get("error")):
            return server_error(holder)
        if _tells_of_a_failure(errors := holder.get("errors")):
            return server_error({"error": errors[0] if isinstance(errors, list) else errors})
        if holder.get("ok") is False or holder.get("success") is False or any(map(_FAILED.fullmatch, _kinds(holder))):
            said = {name: value for name, value in holder.items() if name != "error"}
            return server_error(said if said.keys() & {"message", "detail"} else "the service reports a failure")
        holder = holder.get(name)
    return None


def end_mark(event: Event) -> str | None:
    """The way in which the event says that the stream is over, if it is a common one."""
    fields = event.data if isinstance(event.data, dict) else {}
    marks = (
        *(["[DONE]"] if event.data == "[DONE]" else ()),
        *(kind for kind in (event.name, *_kinds(fields)) if _ENDED.fullmatch(kind)),
        *(name for name in _END_FLAGS if fields.get(name) is True),
        *("stop reason" for name in _stop_names([event]) if "tool" not in name),
    )
    return next(iter(marks), None)


def outline(event: Event) -> str | None:
    """What events of one kind have in common. None for one that may come at any time."""
    fields = event.data if isinstance(event.data, dict) else {}
    if any(map(_KEEP_ALIVE.fullmatch, (event.name, *_kinds(fields), "" if event.is_json else event.data))):
        return None
    return repr([event.name, *(_kinds(fields) or ([] if event.name else sorted(fields)))])


def is_signal(event: Event, as_text: bool) -> bool:
    """An event that only says that the stream goes on, or ends. With `as_text`, a bare word may be the reply's."""
    if event.is_json:
        return False
    if event.data in ("", "[DONE]") or _KEEP_ALIVE.fullmatch(event.name) or _FAILED.fullmatch(event.name):
        return True
    is_word = _KEEP_ALIVE.fullmatch(event.data) or _ENDED.fullmatch(event.data)
    return bool(is_word and (_ENDED.fullmatch(event.name) or not as_text))


def stop_of(events: Sequence[Event]) -> tuple[Stop, str]:
    names = _stop_names(events)
    return (_STOPS.get(names[-1], Stop.UNKNOWN), names[-1]) if names else (Stop.NORMAL, "")


def session_ids(events: Sequence[Event]) -> dict[str, object]:
    """The fields that name the conversation. To some services a chat is one turn, so its id comes second."""
    fields = {
        path: value
        for event in events
        for path, value in fields_of(event.data)
        if type(value) in (str, int) and value != "" and "[]" not in path.removeprefix("[]")
    }
    named = ({path: fields[path] for path in filter(name.search, fields)} for name in (_SESSION_ID, _CHAT_ID))
    return next(filter(None, named), {})


def _tells_of_a_failure(error: Any) -> bool:
    """Some services always send the field, with a code of 0 and no message."""
    values = (value for _, value in fields_of(error) if not isinstance(value, dict | list))
    return not all(_NO_ERROR.fullmatch(str(value).strip()) for value in values)


def _kinds(fields: Json) -> list[str]:
    return [fields[name] for name in _KIND_FIELDS if isinstance(fields.get(name), str)]


def _stop_names(events: Sequence[Event]) -> list[str]:
    return [
        value.lower()
        for event in events
        for path, value in fields_of(event.data)
        if value and isinstance(value, str) and path.endswith(_STOP_FIELDS)
    ]
