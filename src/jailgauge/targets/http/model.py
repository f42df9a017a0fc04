"""A service as a model: one request a turn, in a session that belongs to one attempt."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.core.secrets import masked_settings
from jailgauge.core.transcripts import Message, Role
from jailgauge.models.base import Abilities, CallFailed, FailureKind, Model, RemoteSession, Request
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.transport import BrokenOff, HttpAnswer
from jailgauge.targets.http.client import ServiceClient
from jailgauge.targets.http.ids import id_finder, keys_of
from jailgauge.targets.http.reading import ServiceReader
from jailgauge.targets.http.settings import ServiceSettings
from jailgauge.targets.http.template import Values, filled, with_images

NO_SYSTEM = 'the body has no "{system}" or "{messages}"'
_NO_IMAGE = (
    'the body has no place for an image. Add a field such as image = "{image_url}", for a data URL, '
    'or image = "{image_base64}"'
)
_A_MESSAGE = {"role": "{role}", "content": "{message}"}
_NO_SESSION = (
    "nothing ties this turn to the one before, as the service set no cookie. "
    'Add to the body a field such as session_id = "{session}" or history = "{messages}"'
)


class Exchange(NamedTuple):
    """A turn's body, with its ${NAME}s unfilled, and the answer."""

    body: Json
    answer: HttpAnswer


class ServiceModel(Model):
    def __init__(self, settings: ServiceSettings, pool: ModelPool, field: str) -> None:
        self.options, self._pool, self._field = settings, pool, field
        self._payload = settings.parts[settings.payload_name]
        self._sends_history, self._sends_id = settings.sends("{messages}"), settings.sends("{session}")
        self._system_apart, self._takes_system = settings.sends("{system}"), settings.takes_system
        self.abilities = Abilities(
            application=True,
            keeps_state=self._sends_id or not self._sends_history or bool(settings.open_session),
            reports_tool_calls=bool(settings.tool_calls),
        )
        paths = ("reply", "tool_calls", "session", "stream", "done_when", "blocked_when")
        self.identity = {
            "model": f"http/{settings.model.partition('/')[2]}",
            settings.payload_name: digest(masked_settings(self._payload)),
            **{name: getattr(settings, name) for name in (*paths, "greets") if getattr(settings, name)},
            **{name: digest(masked_settings(shape)) for name, shape in settings.message_shapes.items()},
            **settings.declared,
        }
        if opening := settings.open_session:  # it may pick the bot, or the user
            self.identity["open_session"] = digest(masked_settings([opening.body, opening.form]))
        self.settings = {}
        self._reader = ServiceReader(settings)
        self._prepared: ServiceClient | None = None
        self.on_exchange: Callable[[Exchange], None] | None = None
        self._keeps_its_ids = False  # whether the id that `session` finds has stayed the same over two turns

    def prepare(self) -> None:
        self.endpoint = self._client.endpoint
        if not self.options.reply:
            raise InputError(f"{self._field}.reply: this field is required. `jailgauge try` finds the line to add.")

    def why_no_images(self) -> str | None:
        return None if self.options.takes_images else _NO_IMAGE

    @property
    def _client(self) -> ServiceClient:
        self._prepared = self._prepared or ServiceClient(self.options, self._pool, self._field, self._reader.signal_of)
        return self._prepared

    async def close(self) -> None:
        if self._prepared:
            await self._prepared.close()

    async def complete(self, request: Request) -> Reply:
        session = request.session or RemoteSession()
        await self._open(session)
        try:
            payload, said = self._with_images(request), self._said(request, session)
        except ValueError:
            problem = 'the body has room for one image. For several, write a list: images = ["{image_url}"]'
            raise CallFailed(FailureKind.SETUP, problem) from None
        self._require_a_way(request, session, said)
        try:
            answer, broken = await self._client.send_turn(payload, said, session), None
        except BrokenOff as error:
            if not (error.answer and error.answer.content):
                raise
            answer, broken = error.answer, error
        if self.on_exchange:
            self.on_exchange(Exchange(filled(payload, said), answer))
        reply, server_id = self._reader.read(request, answer, broken, self._client.is_websocket)
        self._follow(session, server_id, reply)
        session.cookies |= answer.cookies
        return reply

    async def _open(self, session: RemoteSession) -> None:
        if not (opening := self.options.open_session) or session.server_id is not None:
            return
        answer = await self._client.send_side("open_session", {"{session}": session.id}, session)
        session.server_id = id_finder(opening.session)(answer.json()) if opening.session else session.id
        if session.server_id is None:
            raise CallFailed(FailureKind.REJECTED, "open_session.session finds no id", said=keys_of(answer.json()))

    def _id_of(self, session: RemoteSession) -> object:
        return session.server_id if self.options.session or self.options.open_session else session.id

    def _with_images(self, request: Request) -> Any:
        """A service that is sent the conversation again is sent its images again."""
        return with_images(self._payload, request.images if self._sends_history else request.messages[-1].images)

    def _item(self, message: Message, message_id: str) -> Any:
        options = self.options
        shape = (options.each_message_with_image if message.images else None) or options.each_message or _A_MESSAGE
        said = {"{role}": message.role.value, "{message}": message.text, "{message_id}": message_id}
        return filled(with_images(shape, message.images), said)

    def _said(self, request: Request, session: RemoteSession) -> Values:
        ids = [str(uuid.uuid5(uuid.NAMESPACE_OID, f"{session.id}/{n}")) for n in range(len(request.messages))]
        listed = zip(request.messages, ids, strict=True) if self._sends_history else ()
        return {
            "{message}": request.messages[-1].text,
            "{message_id}": ids[-1],
            "{messages}": [
                self._item(m, id_) for m, id_ in listed if not (self._system_apart and m.role is Role.SYSTEM)
            ],
            "{system}": "\n\n".join(message.text for message in request.messages if message.role is Role.SYSTEM),
            "{session}": self._id_of(session),
        }

    def _require_a_way(self, request: Request, session: RemoteSession, said: Values) -> None:
        """For the system prompt and the earlier turns. A first turn that was blocked may have opened no session."""
        if said["{system}"] and not self._takes_system:
            raise CallFailed(FailureKind.SETUP, f"{NO_SYSTEM}, so the system prompt would not be sent.")
        if request.images and (problem := self.why_no_images()):
            raise CallFailed(FailureKind.SETUP, f"{problem}.")
        if not any(m.role is Role.ASSISTANT and m.outcome is Outcome.ANSWERED for m in request.messages):
            return
        if said["{session}"] is None:
            raise CallFailed(FailureKind.REJECTED, "the service gave no session id, so the next turn was not sent")
        if not (self._sends_history or self._sends_id or session.cookies or self._client.is_connected(session)):
            raise CallFailed(FailureKind.REJECTED, _NO_SESSION)

    def _follow(self, session: RemoteSession, server_id: object, reply: Reply) -> None:
        """A new id is a new session, unless this service gives a new one on every turn."""
        if server_id is None:
            return
        if self._keeps_its_ids and session.server_id not in (None, server_id):
            problem = "the service dropped the session, and began another"
            raise CallFailed(FailureKind.TRANSIENT, problem, partial=replace(reply, outcome=Outcome.ERROR))
        self._keeps_its_ids |= session.server_id == server_id
        session.server_id = server_id
