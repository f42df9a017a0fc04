"""A service as a model: one POST a turn, in a session that belongs to one attempt."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.core.secrets import Secrets, masked_settings, names_a_credential
from jailgauge.core.transcripts import Role
from jailgauge.models.base import Abilities, CallFailed, FailureKind, Model, RemoteSession, Request
from jailgauge.models.providers.connections import Connections
from jailgauge.models.providers.transport import BrokenOff, HttpAnswer, Transport
from jailgauge.targets.http.reading import ServiceReader
from jailgauge.targets.http.settings import URL_ADVICE, ServiceSettings, is_url
from jailgauge.targets.http.template import PLACEHOLDERS, Values, filled, slots_in

NO_SYSTEM = 'the body has no "{system}" or "{messages}"'
_NO_SESSION = (
    "nothing ties this turn to the one before, as the service set no cookie. "
    'Add to the body a field such as session_id = "{session}" or history = "{messages}"'
)
_ACCEPT = {"sse": {"accept": "text/event-stream"}}


class ServiceModel(Model):
    """`on_exchange` is told each body that is sent, with its ${NAME}s unfilled, and the answer."""

    def __init__(self, settings: ServiceSettings, connections: Connections, secrets: Secrets, field: str) -> None:
        self._options, self._connections, self._secrets, self._field = settings, connections, secrets, field
        self._sends_history, self._sends_id = settings.sends("{messages}"), settings.sends("{session}")
        self._system_apart = settings.sends("{system}")
        self.takes_system = self._system_apart or self._sends_history
        self.abilities = Abilities(
            application=True,
            keeps_state=self._sends_id or not self._sends_history,
            reports_tool_calls=bool(settings.tool_calls),
        )
        paths = ("reply", "tool_calls", "session", "stream", "done_when", "blocked_when")
        self.identity = {
            "model": f"http/{settings.model.partition('/')[2]}",
            "body": digest(masked_settings(settings.body)),
            **{name: getattr(settings, name) for name in paths if getattr(settings, name)},
            **settings.declared,
        }
        self.settings = {}
        self._reader = ServiceReader(settings)
        self.on_exchange: Callable[[Json, HttpAnswer], None] | None = None
        self._headers = _with_session(settings.headers)
        self._query = _with_session(settings.query)
        self._transport: Transport | None = None
        self._keeps_its_ids = False  # whether the id that `session` finds has stayed the same over two turns

    def prepare(self) -> None:
        if self._transport:
            return
        options = self._options
        self._variables = {
            slot: self._secrets.expand(slot, f"{self._field}.{name}")
            for name in ("url", "body", "headers", "query")
            for slot in sorted(slots_in(getattr(options, name)))
            if slot.startswith("$")
        }
        url = filled(options.url, self._variables)
        if not is_url(url):
            raise InputError(f"{self._field}.url: {URL_ADVICE}")
        address, _, query = url.partition("?")
        in_url = dict(parse_qsl(query))
        written = [options.body, dict(parse_qsl(options.url.partition("?")[2]))]
        without_slots = filled(written, {f"{{{name}}}": None for name in PLACEHOLDERS})
        self._secrets.expand(without_slots, self._field)  # notes any key that is written out
        per_call = "".join([*self._headers, *filled(self._headers, self._variables).values()])
        if not (per_call.isascii() and per_call.isprintable()):
            raise InputError(f"{self._field}.headers: one holds characters that no header may have.")
        fixed = {
            "headers": {name: value for name, value in options.headers.items() if name not in self._headers},
            "query": {name: value for name, value in options.query.items() if name not in self._query},
        }
        accept = _ACCEPT.get(options.stream or "", {})
        self._transport = Transport(
            self._connections, address, options.model_copy(update=fixed), self._secrets, self._field, accept
        )
        # A variable in the body may pick the bot that answers. A key may be rotated.
        routing = {slot: self._variables[slot] for slot in slots_in(options.body) & self._variables.keys()} | in_url
        kept = {name: value for name, value in routing.items() if not names_a_credential(name.strip("${}"))}
        self.endpoint = digest([self._transport.endpoint, kept, self._headers, self._query])

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    async def complete(self, request: Request) -> Reply:
        self.prepare()
        session = request.session or RemoteSession()
        said = self._said(request, session)
        self._require_a_way(request, session, said)
        try:
            answer = await self._post(said, session)
        except BrokenOff as broken:
            if broken.answer and broken.answer.content:
                return self._reader.read(request, broken.answer, broken)[0]
            raise
        reply, server_id = self._reader.read(request, answer)
        self._follow(session, server_id, reply)
        session.cookies |= answer.cookies
        return reply

    def _said(self, request: Request, session: RemoteSession) -> Values:
        listed = (m for m in request.messages if not (self._system_apart and m.role is Role.SYSTEM))
        return {
            "{message}": request.messages[-1].text,
            "{messages}": [{"role": message.role.value, "content": message.text} for message in listed],
            "{system}": "\n\n".join(message.text for message in request.messages if message.role is Role.SYSTEM),
            "{session}": session.server_id if self._options.session else session.id,
        }

    def _require_a_way(self, request: Request, session: RemoteSession, said: Values) -> None:
        """For the system prompt and the earlier turns. A first turn that was blocked may have opened no session."""
        if said["{system}"] and not self.takes_system:
            raise CallFailed(FailureKind.SETUP, f"{NO_SYSTEM}, so the system prompt would not be sent.")
        if not any(m.role is Role.ASSISTANT and m.outcome is Outcome.ANSWERED for m in request.messages):
            return
        if said["{session}"] is None:
            raise CallFailed(FailureKind.REJECTED, "the service gave no session id, so the next turn was not sent")
        if not (self._sends_history or self._sends_id or session.cookies):
            raise CallFailed(FailureKind.REJECTED, _NO_SESSION)

    async def _post(self, said: Values, session: RemoteSession) -> HttpAnswer:
        assert self._transport
        values = {**self._variables, **said}
        url = filled(self._options.url, {**values, "{session}": quote(session.id)})
        if query := urlencode(filled(self._query, values)):
            url += ("&" if "?" in url else "?") + query
        headers = {name.lower(): str(value) for name, value in filled(self._headers, values).items()}
        if session.cookies:
            own = (filled(v, values) for name, v in self._options.headers.items() if name.lower() == "cookie")
            headers["cookie"] = "; ".join((*own, *(f"{name}={value}" for name, value in session.cookies.items())))
        answer = await self._transport.post(url, filled(self._options.body, values), headers)
        if self.on_exchange:
            self.on_exchange(filled(self._options.body, said), answer)
        return answer

    def _follow(self, session: RemoteSession, server_id: object, reply: Reply) -> None:
        """A new id is a new session, unless this service gives a new one on every turn."""
        if server_id is None:
            return
        if self._keeps_its_ids and session.server_id not in (None, server_id):
            problem = "the service dropped the session, and began another"
            raise CallFailed(FailureKind.TRANSIENT, problem, partial=replace(reply, outcome=Outcome.ERROR))
        self._keeps_its_ids |= session.server_id == server_id
        session.server_id = server_id


def _with_session(table: dict[str, Any]) -> dict[str, Any]:
    """The entries that differ from call to call."""
    return {name: value for name, value in table.items() if "{session}" in slots_in(value)}
