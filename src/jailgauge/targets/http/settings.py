"""What a protocol says about calling a service and reading its answers."""

import json
import re
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from jailgauge.core.jsonpaths import JmesPath
from jailgauge.core.options import field_error
from jailgauge.models.application.options import AnswerOptions
from jailgauge.models.options import HttpOptions
from jailgauge.targets.http.template import mistake_in, slots_in

URL_ADVICE = 'write it like "http://127.0.0.1:8000/chat". A password goes in headers.'
_URL = re.compile(r"https?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?([/?][^\s#]*)?")
_SAID = {"{message}", "{messages}", "{system}"}


def is_url(text: str) -> bool:
    return bool(_URL.fullmatch(text))


class ServiceSettings(HttpOptions, AnswerOptions):
    url: str
    body: dict[str, Any]
    reply: JmesPath
    tool_calls: JmesPath | None = None
    session: JmesPath | None = None
    stream: Literal["sse", "ndjson"] | None = None
    done_when: JmesPath | None = None

    @field_validator("model")
    @classmethod
    def _has_a_name(cls, model: str) -> str:
        if not model.partition("/")[2].strip():
            raise ValueError('give the service a name, such as "http/support".')
        return model

    @field_validator("url", "body", "headers", "query")
    @classmethod
    def _knows_its_placeholders(cls, template: Any) -> Any:
        if mistake := mistake_in(template):
            raise ValueError(mistake)
        return template

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        if "${" not in self.url and not is_url(self.url):
            raise field_error("url", URL_ADVICE)
        try:
            json.dumps(self.body, allow_nan=False)
        except (TypeError, ValueError):
            raise field_error("body", "holds a value that JSON does not have, such as nan.") from None
        if not slots_in(self.body) & {"{message}", "{messages}"}:
            raise field_error("body", 'has no "{message}" or "{messages}", so the prompt would not be sent.')
        for name in ("url", "headers", "query"):
            if misplaced := slots_in(getattr(self, name)) & _SAID:
                raise field_error(name, f"{min(misplaced)} belongs in the body.")
        if self.session and "{session}" in self.url:
            raise field_error("url", "the first call has no id from the server yet, so {session} cannot be in the url.")
        if self.session and not self.sends("{session}"):
            raise field_error("session", 'the id is never sent back. Put "{session}" in body, headers or query.')
        if self.done_when and not self.stream:
            raise field_error("done_when", "applies only with stream.")
        return self

    def sends(self, placeholder: str) -> bool:
        return placeholder in slots_in([self.url, self.body, self.headers, self.query])
