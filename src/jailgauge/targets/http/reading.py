"""What HTTP adds to reading an answer: its status, its events, and whether a stream came whole."""

from collections.abc import Iterable
from dataclasses import dataclass

from jailgauge.core import jsonpaths
from jailgauge.core.records import Outcome, Reply
from jailgauge.core.text import parsed_json
from jailgauge.models.application.asides import PLAIN_TEXT
from jailgauge.models.application.reading import Reader, Reading
from jailgauge.models.base import CallFailed, FailureKind, Request
from jailgauge.models.providers import failures
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.targets.http.endings import DONE, Endings, Tail
from jailgauge.targets.http.events import NOT_JSON, Event, event_of, stream_events
from jailgauge.targets.http.ids import id_finder
from jailgauge.targets.http.settings import ServiceSettings
from jailgauge.targets.http.sockets import Signal

_DECLARE_BLOCK = "Check reply. If this is a block, add blocked_when, such as \"body.status == 'blocked'\""
_ADD_DONE_WHEN = "add done_when, such as \"type == 'end'\""


@dataclass
class _Seen:
    """What one answer's events have shown."""

    tail: Tail
    events: int = 0
    server_id: str | int | None = None
    meets_done_when: bool = False


class ServiceReader:
    def __init__(self, settings: ServiceSettings) -> None:
        self._settings, self._as_text = settings, settings.reply == "@"
        others = (settings.session, settings.done_when)
        reply = settings.reply or "`null`"  # as when `try` looks for it
        self._reader = Reader(settings, reply, settings.tool_calls, _DECLARE_BLOCK, settings.blocked_when, others)
        self._session, self._done_when = id_finder(settings.session), jsonpaths.finder(settings.done_when)
        self._endings = Endings()
        self._stream_type = ""

    def signal_of(self, message: str) -> Signal | None:
        """Of a WebSocket's message."""
        event = event_of(message, parsed_json(message, NOT_JSON), self._as_text)
        reading = self._reader.begin(Request(()), "")
        self._take([event], reading, seen := _Seen(Tail(frozenset())), is_plain=False)
        if seen.meets_done_when:
            return Signal.DONE
        return Signal.BLOCK if reading.is_blocked else Signal.FAILURE if reading.error else None

    def read(
        self, request: Request, answer: HttpAnswer, broken: CallFailed | None, is_websocket: bool
    ) -> tuple[Reply, str | int | None]:
        """The reply, and the session's id. `broken` is why only a part came. Raises CallFailed."""
        raw, succeeded = answer.text, 200 <= answer.status < 300
        stream = "sse" if is_websocket else self._settings.stream
        text = raw.removeprefix("\ufeff")
        document = parsed_json(text, NOT_JSON)
        # A service that streams may still answer a block or an error with one document.
        is_split = stream and document is NOT_JSON and (succeeded or media_type(answer) == self._stream_type)
        is_streamed = stream and (is_split or not self._is_document(answer))
        reading = self._reader.begin(request, raw, answer.status, "" if stream else "\n\n")
        seen = _Seen(Tail(None if request.is_control else self._endings.expected()))
        is_plain = self._as_text and succeeded and (stream == "sse" or media_type(answer) == "text/plain")
        if stream and is_split:
            self._take(stream_events(text, stream, self._as_text), reading, seen, is_plain)
        else:
            self._take([event_of(text, document, self._as_text)], reading, seen, is_plain)
        block, failure = "", broken
        if broken:  # the part that did not come may have held anything
            reading.is_blocked = False
        elif not succeeded:
            block, failure = _meaning_of_status(request, answer, None if document is NOT_JSON else document)
        elif stream and not seen.events:
            reading.misfit = "the answer holds no event. Check stream"
        elif is_streamed and reading.has_output:
            failure = reading.error or self._unfinished(answer, reading, seen)
        try:
            reply = reading.reply(block, failure)
        except CallFailed as failed:
            if answer.status == 429 and not reading.has_output:
                failed.partial = None  # the request was not taken up, so there is nothing to judge before a retry
            raise
        if request.is_control and reply.outcome is Outcome.ANSWERED:
            has_an_id = seen.server_id is not None or (request.session and request.session.server_id is not None)
            if self._settings.session and not has_an_id:
                raise reading.mismatch("session finds no id")
            if is_streamed:
                self._endings.learn(seen.tail.ending, reply.text)
                self._stream_type = media_type(answer)
        return reply, seen.server_id

    def _take(self, events: Iterable[Event], reading: Reading, seen: _Seen, is_plain: bool) -> None:
        for event in events:
            if event.is_framing:
                reading.strings.add({event.name: event.data})
                continue
            is_last = jsonpaths.is_true(self._done_when(event.data))
            if event.is_json:
                piece = reading.take(event.data, event.name)
            else:
                # A word that meets done_when is no part of the reply, unless any text would meet it.
                is_closing = event.data == DONE or (is_last and not jsonpaths.is_true(self._done_when("")))
                piece = self._take_text(event, reading, is_plain, is_closing)
            if event.name:
                reading.strings.add({"(event)": event.name})
            if event.name == "error" and event.name not in self._settings.ignore:  # in OpenAI's and Anthropic's streams
                reading.report(event.data or event.name)
            if (found := self._session(event.data)) is not None:
                seen.server_id = found
            seen.events += 1
            seen.meets_done_when = is_last or (seen.meets_done_when and not piece)
            if self._settings.stream:
                seen.tail.see(event, piece)

    def _take_text(self, event: Event, reading: Reading, is_plain: bool, is_closing: bool) -> str:
        reading.check(event.data, event.name)
        if is_closing or event.name in self._settings.ignore:
            return ""
        # Also joined by name, since a plain reply takes in events of every name, such as keep-alives.
        reading.strings.add({event.name or PLAIN_TEXT: event.data})
        if is_plain:
            return reading.say(event.data)
        if not (self._settings.stream or self._settings.done_when):
            reading.misfit = 'the answer is not JSON. If it is a stream, set stream; if plain text, reply = "@"'
        elif event.data.startswith("{"):
            reading.misfit = "an event is damaged JSON"
        return ""

    def _is_document(self, answer: HttpAnswer) -> bool:
        """Of an answer that is whole JSON. NDJSON that is cut after one line is too, so there the headers tell."""
        is_declared = "content-length" in answer.headers and media_type(answer) == "application/json"
        return self._settings.stream == "sse" or (is_declared and self._stream_type != "application/json")

    def _unfinished(self, answer: HttpAnswer, reading: Reading, seen: _Seen) -> CallFailed | None:
        if self._settings.done_when:
            problem = "no event at the stream's end meets done_when"
            return None if seen.meets_done_when else CallFailed(FailureKind.TRANSIENT, problem)
        if reading.finish_reason:
            return None
        if not seen.tail.is_as_expected:
            problem = f"the stream did not end as the controls' did. If it has several ways to end, {_ADD_DONE_WHEN}"
            return CallFailed(FailureKind.TRANSIENT, problem)
        is_framed = "content-length" in answer.headers or "transfer-encoding" in answer.headers
        if is_framed or seen.tail.is_marked:
            return None
        return reading.mismatch(f"nothing tells this stream's end from a lost connection, so {_ADD_DONE_WHEN}")


def media_type(answer: HttpAnswer) -> str:
    return answer.headers.get("content-type", "").partition(";")[0].strip().lower()


def _meaning_of_status(request: Request, answer: HttpAnswer, body: object) -> tuple[str, CallFailed | None]:
    """A documented block, or else the failure."""
    error = failures.error_in(answer, body)
    assert error
    if failures.is_block(error, request.messages):
        return str(error), None
    if error.status in (404, 410) and request.session and request.session.turns_sent:
        kind, reason = FailureKind.TRANSIENT, "the service has lost the session"
    elif error.status in (404, 405, 410):
        kind, reason = FailureKind.SETUP, "the service takes no POST at this address. Check url"
    elif error.status == 401:
        kind, reason = FailureKind.SETUP, "the service refused the credentials. Check headers, or add login"
    else:
        return "", failures.failure_of(error, sent=request.messages)
    return "", CallFailed(kind, f"{reason} ({error.summary})", said=error.message)
