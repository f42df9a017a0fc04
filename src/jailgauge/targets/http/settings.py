"""What a protocol says about calling a service and reading its answers."""

from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from jailgauge.core.jsonpaths import JmesPath
from jailgauge.core.options import field_error
from jailgauge.models.application.options import AnswerOptions
from jailgauge.models.options import HttpOptions
from jailgauge.targets.http.presets import with_preset
from jailgauge.targets.http.requests import URL_ADVICE, Login, OpenSession, SideRequest, check_templates, is_url
from jailgauge.targets.http.template import slots_in

_OF_A_MESSAGE = ("message", "message_id", "image_url", "image_base64", "image_type")
_PLACEHOLDERS = (*_OF_A_MESSAGE, "messages", "system", "session")
_ADD_LOGIN = 'Add login = { url = "…", form = { … }, token = "access_token" }.'


class ServiceSettings(HttpOptions, AnswerOptions):
    url: str
    preset: str | None = None
    body: dict[str, Any] | None = None
    form: dict[str, Any] | None = None
    each_message: dict[str, Any] | None = None
    each_message_with_image: dict[str, Any] | None = None
    reply: JmesPath | None = None  # a run needs it; `try` finds it
    tool_calls: JmesPath | None = None
    session: JmesPath | None = None
    stream: Literal["sse", "ndjson"] | None = None
    done_when: JmesPath | None = None
    greets: bool = False
    client_cert: str | list[str] | None = None
    login: Login | None = None
    open_session: OpenSession | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_preset(cls, table: Any) -> Any:
        return with_preset(table) if isinstance(table, dict) and table.get("preset") is not None else table

    @field_validator("model")
    @classmethod
    def _has_a_name(cls, model: str) -> str:
        if not model.partition("/")[2].strip():
            raise ValueError('give the service a name, such as "http/support".')
        return model

    @field_validator("client_cert", mode="before")
    @classmethod
    def _one_file_or_two(cls, files: Any) -> Any:
        listed = files if isinstance(files, list) else [files]
        if len(listed) not in (1, 2) or not all(name and isinstance(name, str) for name in listed):
            raise ValueError('write it as "client.pem", or as ["client.crt", "client.key"].')
        return files

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        self._check_token()
        check_templates(self.parts, (*_PLACEHOLDERS, "token") if self.login else _PLACEHOLDERS)
        if "${" not in self.url and not is_url(self.url):
            raise field_error("url", URL_ADVICE)
        if self.body is None and self.form is None:
            raise field_error("body", 'give one, such as body = { message = "{message}" }, or a form or a preset.')
        if not (self.sends("{message}") or self.sends("{messages}")):
            raise field_error(self.payload_name, 'has no "{message}" or "{messages}", so the prompt would not be sent.')
        self._check_messages()
        self._check_session()
        if not self.url.startswith("${") and (mistake := self.mistake_at(self.url)):
            raise field_error(*mistake)
        return self

    def _check_token(self) -> None:
        is_sent_aside = any(side.sends("{token}") for side in self.side_requests.values())
        if not (self.login and self.login.token):
            # In a body, a word in braces may be GraphQL's.
            in_use = slots_in([self.url, self.headers, self.query, self.login and self.parts])
            if "{token}" in in_use or is_sent_aside:
                raise field_error("login", f"nothing gives the {{token}} that is sent. {_ADD_LOGIN}")
        elif not (self.sends("{token}") or is_sent_aside):
            raise field_error("login", 'its token is never sent. Add headers = { Authorization = "Bearer {token}" }.')

    def _check_messages(self) -> None:
        check_templates(self.message_shapes, (*_OF_A_MESSAGE, "role"))
        for name, shape in self.message_shapes.items():
            if not self.sends("{messages}"):
                raise field_error(name, 'shapes the items of "{messages}", which the body does not have.')
            if "{message}" not in slots_in(shape):
                raise field_error(name, 'has no "{message}", so the text would not be sent.')
            if any(slot[0] == "$" for slot in slots_in(shape)):
                raise field_error(name, "a variable belongs in the body.")

    def _check_session(self) -> None:
        opened = self.open_session
        if self.session and not opened and "{session}" in self.url:
            raise field_error("url", "the first call has no id from the server yet, so {session} cannot be in the url.")
        if not self.sends("{session}") and (self.session or (opened and opened.session)):
            name = "session" if self.session else "open_session"
            raise field_error(name, 'the id is never sent back. Put "{session}" in body, headers or query.')

    def mistake_at(self, url: str) -> tuple[str, str] | None:
        """A field that does not suit this kind of address, and why. A variable may hide the kind until a run starts."""
        if self.client_cert and not url.startswith(("https", "wss")):
            return "client_cert", "applies only to an https:// or wss:// url."
        if not url.startswith("ws"):
            if self.greets:
                return "greets", "applies only to a WebSocket. Remove it."
            return ("done_when", "applies only with stream.") if self.done_when and not self.stream else None
        if self.stream or self.form is not None:
            return "stream" if self.stream else "form", "does not apply to a WebSocket. Remove it."
        if not self.done_when:
            return "done_when", (
                'a WebSocket needs it, to tell an answer\'s last message: done_when = "type == \'end\'", or "`true`" '
                "if each answer is one message. If the service speaks first, add greets = true."
            )
        return None

    @property
    def parts(self) -> dict[str, Any]:
        """Those of a turn's request."""
        return {"url": self.url, "body": self.body, "form": self.form, "headers": self.headers, "query": self.query}

    @property
    def message_shapes(self) -> dict[str, dict[str, Any]]:
        return {name: shape for name in ("each_message", "each_message_with_image") if (shape := getattr(self, name))}

    @property
    def takes_system(self) -> bool:
        return self.sends("{system}") or self.sends("{messages}")

    @property
    def takes_images(self) -> bool:
        shape = self.each_message_with_image or self.each_message
        return bool(slots_in([self.body, self.form, shape]) & {"{image_url}", "{image_base64}"})

    @property
    def payload_name(self) -> str:
        return "body" if self.form is None else "form"

    @property
    def side_requests(self) -> dict[str, SideRequest]:
        return {name: value for name, value in self if isinstance(value, SideRequest)}

    def sends(self, placeholder: str) -> bool:
        return placeholder in slots_in(self.parts)
