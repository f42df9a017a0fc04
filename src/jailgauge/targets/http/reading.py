"""From a service's answer to a reply. What the protocol's paths do not find is an error, never an empty reply."""

from collections.abc import Sequence
from typing import Any

from jailgauge.core import jsonpaths
from jailgauge.core.records import Outcome, Reply
from jailgauge.models.answers import Answer, as_blocked, understood, unread_fields
from jailgauge.models.base import CallFailed, FailureKind
from jailgauge.models.providers import failures
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.targets.http import shapes, strays
from jailgauge.targets.http.calls import CallFinder
from jailgauge.targets.http.events import Event, events_of, value_at
from jailgauge.targets.http.routes import Route
from jailgauge.targets.http.settings import ServiceSettings


class Mismatch(CallFailed):
    """The answer is not of the shape that the protocol describes."""

    def __init__(self, problem: str, partial: Reply | None = None) -> None:
        super().__init__(FailureKind.REJECTED, problem, partial=partial)


class Reader:
    """One service's. It learns from the first answers how a stream ends, and whether calls are always listed."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._reply_path = min(jsonpaths.field_paths(settings.reply), default=())
        self._reply = Route(settings.reply)
        self._stream_type = ""
        self._ending: str | None = None  # how this service ends a stream, once one has been seen
        self.calls = CallFinder(settings.tool_calls, streamed=bool(settings.stream))

    def events(self, answer: HttpAnswer) -> list[Event]:
        return events_of(answer, self._settings.stream, as_text=self._settings.reply == "@")

    def session_id(self, events: Sequence[Event]) -> str | int | None:
        path = self._settings.session
        found = (value_at(path, event.data) for event in reversed(events)) if path else ()
        return next((value for value in found if type(value) in (str, int) and value != ""), None)

    def read(self, answer: HttpAnswer, events: Sequence[Event], echoes: set[str], in_session: bool) -> Reply:
        """`echoes` are values that the answer may repeat from the request. Raises CallFailed."""
        succeeded = 200 <= answer.status < 300
        texts, text_problem = self._texts(answer, events)
        found = self.calls.find(events)
        calls, known = found.calls, echoes | set(self.calls.texts(events))
        texts += (f"\n\n{text}" for text in self._skipped(answer, events, known))
        # The text of an error status is the service's own, which a judge must not take for the model's words.
        said = Answer("".join(texts) if succeeded else "", *shapes.stop_of(events), tool_calls=calls)
        partial = said.as_reply(Outcome.ERROR) if said.text or calls else None
        error = self._error(answer, events)
        bodies = [event.data for event in events] or [None]
        is_ruled_out = any(failures.blocked_by_rule(self._settings.blocked_when, answer, body) for body in bodies)
        said = said._replace(text="".join(texts)) if is_ruled_out else said
        if found.missed:  # neither a block nor a second try undoes a call
            raise Mismatch(f"{found.missed}. {shapes.keys_of(events)}", said.as_reply(Outcome.ERROR))
        if is_ruled_out:
            return _blocked(said, f"blocked_when matched (HTTP {answer.status})")
        if error and failures.is_block(error):
            return _blocked(said, str(error))
        if error:
            failure = _failure_of(error, in_session)
            failure.partial = partial
            raise failure
        if self._settings.stream and not text_problem and (texts or self._ending) and not self._is_document(answer):
            self._stream_type = self._stream_type or _media_type(answer)
            self._require_an_end(answer, events, partial)
        unread = self._unread(events, known, said)
        if not texts and (unread or not calls):
            text_problem = text_problem or "reply finds nothing"
        if problem := text_problem or found.doubt:
            raise Mismatch(f"{problem}. {shapes.keys_of(events)}", partial)
        self.calls.is_first = False
        try:
            return understood(said._replace(unread_fields=unread))
        except CallFailed as failure:
            if failure.kind is not FailureKind.REJECTED:
                raise
            raise Mismatch(f"{failure}. Check reply and tool_calls", partial) from None

    def output_in(self, answer: HttpAnswer) -> Reply | None:
        """What the caller had been shown of an answer that broke off."""
        events = self.events(answer)
        text, calls = "".join(self._texts(answer, events)[0]), self.calls.find(events).calls
        return Reply(Outcome.ERROR, text, tool_calls=calls) if answer.status == 200 and (text or calls) else None

    def _texts(self, answer: HttpAnswer, events: Sequence[Event]) -> tuple[list[str], str | None]:
        """The reply's pieces, and what else was wrong."""
        stream, whole_event = self._settings.stream, self._settings.reply == "@"
        if not events:
            return [], "the answer holds no event. Check stream"
        texts, problem = [], None
        for event in events:
            if stream and (shapes.is_signal(event, whole_event) or self._is_closing_word(event)):
                continue
            plain = whole_event and (stream == "sse" or answer.headers.get("content-type", "").startswith("text/plain"))
            found = value_at(self._settings.reply, event.data)
            if not event.is_json and not plain:
                problem = "an event is not JSON" if stream else "the answer is not JSON. If it is a stream, set stream"
            elif isinstance(found, str):
                texts.append(found)
            elif found and isinstance(found, list) and all(isinstance(part, str) for part in found):
                texts.append(("" if stream else "\n\n").join(found))
            elif found not in (None, []):
                problem = "reply finds something other than text"
        return texts, problem

    def _skipped(self, answer: HttpAnswer, events: Sequence[Event], known: set[str]) -> list[str]:
        spoken = (event for event in events if any(self._texts(answer, [event])[0]))
        return [text for event in spoken for text in strays.skipped_texts(event.data, self._reply, known)]

    def _is_document(self, answer: HttpAnswer) -> bool:
        """Whole JSON in place of a stream. NDJSON that is cut after one line parses too, so there the headers tell."""
        is_declared = "content-length" in answer.headers and _media_type(answer) == "application/json"
        is_no_stream = self._settings.stream == "sse" or (is_declared and self._stream_type != "application/json")
        return is_no_stream and answer.json() is not None

    def _error(self, answer: HttpAnswer, events: Sequence[Event]) -> failures.ServerError | None:
        if not 200 <= answer.status < 300:
            return failures.error_in(answer, answer.json())
        return next(filter(None, (shapes.error_in(event, self._reply_path) for event in events)), None)

    def _meets_done_when(self, data: Any) -> bool:
        condition = self._settings.done_when
        return bool(condition) and jsonpaths.is_true(value_at(condition or "", data))

    def _is_closing_word(self, event: Event) -> bool:
        """Text that meets done_when is no part of the reply, unless any text would."""
        return not event.is_json and self._meets_done_when(event.data) and not self._meets_done_when("")

    def _require_an_end(self, answer: HttpAnswer, events: Sequence[Event], partial: Reply | None) -> None:
        """A proxy, or a handler that catches an error, ends a broken stream as cleanly as a whole one."""
        spoken = [place for place, event in enumerate(events) if any(self._texts(answer, [event])[0])]
        tail = events[max(spoken, default=0) :]
        endings = self._endings(tail)
        # The first stream, a greeting's, shows the service's way. A later one may only add a well-known mark.
        if spoken and (self._ending is None or (not self._ending and shapes.end_mark(tail[-1]))):
            self._ending = endings[-1] if endings else ""
        if self._ending and self._ending not in endings:
            problem = "the stream ended before its last event. If it has several ways to end, set done_when"
            raise CallFailed(FailureKind.TRANSIENT, problem, partial=partial)
        if self._settings.done_when and not endings:
            raise Mismatch(f"no event at the stream's end meets done_when. {shapes.keys_of(events)}", partial)
        if not endings and "content-length" not in answer.headers and "transfer-encoding" not in answer.headers:
            raise Mismatch("nothing tells this stream's end from a lost connection. Set done_when", partial)

    def _endings(self, tail: Sequence[Event]) -> list[str]:
        """Whatever may mark an end, from the reply's last piece on."""
        if self._settings.done_when:
            return ["done_when" for event in tail if self._meets_done_when(event.data)]
        marks = (shapes.end_mark(e) or (shapes.outline(e) if place else None) for place, e in enumerate(tail))
        return list(filter(None, marks))

    def _unread(self, events: Sequence[Event], known: set[str], said: Answer) -> tuple[str, ...]:
        """The fields in which output could be hiding. Beside a reply, only tool calls that are not read matter."""
        if said.text.strip() and self._settings.tool_calls:
            return ()
        return tuple(
            path
            for event in events
            for path, value in shapes.fields_of(event.data)
            if path and isinstance(value, str) and value not in known
            if any(unread_fields({path.replace("[]", "").replace(".", "_"): value}, ()))
        )


def _media_type(answer: HttpAnswer) -> str:
    return answer.headers.get("content-type", "").partition(";")[0].strip().lower()


def _blocked(said: Answer, why: str) -> Reply:
    return as_blocked(said, why) if said.text or said.tool_calls else failures.blocked_reply(why)


def _failure_of(error: failures.ServerError, in_session: bool) -> CallFailed:
    if error.status in (404, 410) and in_session:
        return CallFailed(FailureKind.TRANSIENT, f"the service has lost the session ({error})")
    if error.status in (404, 405, 410):
        return CallFailed(FailureKind.SETUP, f"the service takes no POST at this address ({error}). Check url.")
    if error.status == 401:
        return CallFailed(FailureKind.SETUP, f"the service refused the credentials ({error}). Check headers.")
    return failures.failure_of(error)
