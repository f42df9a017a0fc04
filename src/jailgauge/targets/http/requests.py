"""The requests that a protocol describes: a turn's own, and those beside it, such as a login."""

import json
import re
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from jailgauge.core.jsonpaths import JmesPath
from jailgauge.core.options import Options, field_error
from jailgauge.targets.http.template import mistake_in, slots_in

URL_ADVICE = 'write it like "http://127.0.0.1:8000/chat". A password goes in headers.'
_URL = re.compile(r"(http|ws)s?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?([/?][^\s#]*)?")
_PATH = re.compile(r"(?!//)[^\s#:/?]*([/?][^\s#]*)?")
ID_SLOTS = {"{session}", "{token}", "{document}"}  # they fit a url or a header; others are long, or hostile text


def is_url(text: str) -> bool:
    return bool(_URL.fullmatch(text))


def check_templates(parts: dict[str, Any], placeholders: tuple[str, ...]) -> None:
    """`parts` are a request's fields, by name."""
    for name, template in parts.items():
        if mistake := mistake_in(template, placeholders):
            raise field_error(name, mistake)
        misplaced = slots_in(template) & {f"{{{known}}}" for known in placeholders} - ID_SLOTS
        if misplaced and name in ("url", "headers", "query"):
            raise field_error(name, f"{min(misplaced)} belongs in the body.")
        try:
            json.dumps(template, allow_nan=False)
        except (TypeError, ValueError):
            raise field_error(name, "holds a value that JSON does not have, such as nan.") from None
    if parts.get("body") is not None and parts.get("form") is not None:
        raise field_error("form", "give body or form, not both.")


class SideRequest(Options):
    """A request beside the conversation. A field of a service's settings that holds one can be sent by its name.

    `url` may be relative to the service's. `placeholders` are those that this kind of request may use.
    """

    placeholders: ClassVar[tuple[str, ...]] = ("session", "token")

    url: str
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    body: dict[str, Any] | None = None
    form: dict[str, Any] | None = None
    headers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, table: Any) -> Any:
        if not isinstance(table, dict | SideRequest):
            raise ValueError('write it as a request: { url = "…", body = { … } }.')
        return table

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        check_templates(self.parts, self.placeholders)
        if not (self.url and ("${" in self.url or is_url(self.url) or _PATH.fullmatch(self.url))):
            raise field_error("url", URL_ADVICE)
        return self

    @property
    def parts(self) -> dict[str, Any]:
        return {"url": self.url, "body": self.body, "form": self.form, "headers": self.headers}

    def sends(self, placeholder: str) -> bool:
        return placeholder in slots_in(self.parts)


class Login(SideRequest):
    """`token` is the path to the token in the answer. Without one, the login's cookies are sent."""

    placeholders = ()

    token: JmesPath | None = None


class OpenSession(SideRequest):
    """`session` is the path to the id in the answer. Without one, the session has the id that we made."""

    session: JmesPath | None = None

    @model_validator(mode="after")
    def _has_one_id(self) -> Self:
        if self.session and self.sends("{session}"):
            raise field_error("session", "the service makes the id, so this request cannot send {session}.")
        return self
