"""The one reader of failures: what a server's error means.

Meaning comes from the status, from `known_errors` or from the user's `blocked_when`. Any other error costs one attempt.
"""

import email.utils
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jailgauge.core import jsonpaths
from jailgauge.core.records import Outcome, Reply
from jailgauge.core.text import parsed_json
from jailgauge.core.transcripts import Message
from jailgauge.models.base import CallFailed, FailureKind
from jailgauge.models.providers.known_errors import CODES, OPENINGS, Meaning
from jailgauge.models.providers.transport import HttpAnswer

_CODE_FIELDS = ("code", "type", "error_type", "error_code")
_BLOCK_STATUSES = (400, 403, 422, 451)
_LONGEST_MESSAGE = 4000
_BASE64 = re.compile(r"[A-Za-z0-9+/][A-Za-z0-9+/\\]{400,}[A-Za-z0-9+/]")


@dataclass(frozen=True)
class ServerError:
    """`codes` are those that are known. `message`, `param` and `own_code` are the server's words."""

    status: int
    codes: tuple[str, ...]
    message: str
    retry_after: float | None = None
    label: str = ""  # where `status` only says how to treat the error, and is not what the server sent
    message_path: str = ""
    param: str = ""
    own_code: str = ""
    relayed: bool = False

    @property
    def summary(self) -> str:
        """Without the server's words."""
        return ", ".join((self.label or f"HTTP {self.status}", *self.codes))

    def __str__(self) -> str:
        return f"{self.summary}: {self.message}"


def error_in(answer: HttpAnswer, body: Any) -> ServerError | None:
    """The failure that an answer reports, by its status or, as gateways do, in the body of a 200."""
    body = _unlisted(body)
    if not 200 <= answer.status < 300:
        return server_error(body if isinstance(body, dict) else answer.text, answer.status, answer.headers)
    return server_error(body) if isinstance(body, dict) and body.get("error") else None


def server_error(body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> ServerError:
    """A gateway's error takes the codes and the words of the provider's error inside it."""
    outer = _own_error(body, status, headers)
    relayed, path = _relayed_in(body)
    if not relayed or outer.message.startswith(tuple(OPENINGS)):
        return outer
    inner = _own_error(relayed, None, None)
    codes = tuple(dict.fromkeys((*outer.codes, *inner.codes)))
    if outer.status == 502:  # what a gateway answers for any failure behind it
        outer = replace(outer, status=inner.status, label=outer.label or "HTTP 502")
    outer = replace(outer, message=inner.message, param=inner.param, own_code=inner.own_code)
    return replace(outer, codes=codes, message_path=path, relayed=True)


def _relayed_in(body: Any) -> tuple[Any, str]:
    """The provider's own error, and its path."""
    match body:
        case {"error": {"metadata": {"raw": raw}}}:  # OpenRouter
            return _unlisted(parsed_json(raw, raw) if isinstance(raw, str) else raw), "body.error.metadata.raw"
        case {"error": str(text)} if isinstance(inner := parsed_json(text), dict):  # Ollama, for its runner
            return inner, "body.error"
    return None, ""


def _unlisted(body: Any) -> Any:
    """Gemini wraps its error in a list."""
    return body[0] if isinstance(body, list) and body else body


def _own_error(body: Any, status: int | None, headers: Mapping[str, str] | None) -> ServerError:
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    holders = [body, fields, *(fields.get(name) for name in ("metadata", "details", "innererror"))]
    given = (holder.get(name) for holder in holders if isinstance(holder, dict) for name in _CODE_FIELDS)
    codes = tuple(dict.fromkeys(code for code in given if isinstance(code, str) and code in CODES))
    name = "message" if fields.get("message") else "detail"
    message = fields.get(name) or error
    label, own = "", fields.get("code")
    if status is None and isinstance(own, int) and 400 <= own < 600:
        status, label = own, f"HTTP {own}, reported inside a 200"
    elif status is None:
        opened = (meaning for opening, meaning in OPENINGS.items() if str(message).startswith(opening))
        status, label = 400 if Meaning.BLOCK in (*map(CODES.get, codes), *opened) else 502, "an error inside a 200"
    steps = ["body", *["error"] * (error is not body), *[name] * (fields is error)]
    path = ".".join(steps) if isinstance(message, str) and message and not label else ""
    param, own_code = str(fields.get("param") or ""), own if isinstance(own, str) else ""
    said = str(message)[:_LONGEST_MESSAGE]
    return ServerError(status, codes, said, _retry_after(headers or {}), label, path, param, own_code)


def blocked_by_rule(condition: str | None, answer: HttpAnswer, body: Any) -> bool:
    """The user's `blocked_when`. A condition that does not apply to this answer is not met."""
    document = {"status": answer.status, "body": answer.text if body is None else body}
    return jsonpaths.is_true(jsonpaths.finder(condition)(document))


def blocked_reply(detail: str, raw: str = "") -> Reply:
    """A request that was turned away is not billed."""
    return Reply(Outcome.BLOCKED, detail=detail, input_tokens=0, output_tokens=0, raw=raw)


def is_block(error: ServerError, sent: Sequence[Message]) -> bool:
    return error.status in _BLOCK_STATUSES and _meanings(error, sent) == {Meaning.BLOCK}


def failure_of(error: ServerError, sent_a_key: bool = True, sent: Sequence[Message] | None = None) -> CallFailed:
    status, meanings = error.status, _meanings(error, sent)

    def failed(kind: FailureKind, problem: str = "") -> CallFailed:
        reason = f"{problem} ({error.summary})" if problem else error.summary
        return CallFailed(kind, reason, error.retry_after if not problem else None, said=error.message)

    if status == 402 or Meaning.NO_CREDIT in meanings:
        return failed(FailureKind.ACCOUNT, "the quota or credit is used up")
    if Meaning.ACCOUNT_CLOSED in meanings:
        return failed(FailureKind.ACCOUNT, "the account cannot be used")
    if Meaning.NO_IMAGES in meanings and any(message.images for message in sent or ()):
        return failed(FailureKind.REJECTED, "the model takes no images")
    if Meaning.NEEDS_RESPONSES in meanings:
        return failed(FailureKind.SETUP, 'the model needs the Responses API for this. Add api = "responses"')
    if status == 429:
        return failed(FailureKind.RATE_LIMIT)
    if status in (408, 409) or status >= 500:
        return failed(FailureKind.TRANSIENT)
    if status == 401 or Meaning.BAD_KEY in meanings:
        advice = "Check the key" if sent_a_key else "No key was sent: name its variable in api_key_env"
        return failed(FailureKind.SETUP, f"the key was refused. {advice}")
    if status < 400:
        return failed(FailureKind.SETUP, "the server redirects. Give the address that it leads to")
    if status in (404, 405, 410):
        advice = "It may be misspelt or retired: check the name, and that any base_url ends in /v1 if it should"
        return failed(FailureKind.SETUP, f"the server does not know this model. {advice}")
    if Meaning.BAD_SETTING in meanings and status != 403:
        return failed(FailureKind.SETUP, "the model's name or a setting was refused. Change it")
    test = "contains" if error.relayed else "starts_with"
    condition = f"{test}({error.message_path}, 'ITS WORDS')" if error.message_path else f"status == `{status}`"
    line = "set blocked_when" if error.label else f'add blocked_when = "{condition}"'
    kind = FailureKind.FORBIDDEN if status == 403 else FailureKind.REJECTED
    said = f"[{error.own_code}] {error.message}" if error.own_code else error.message
    return CallFailed(kind, f"{error.summary} (if that is a block, {line})", said=said)


def without_images(text: str, sent: Sequence[Message]) -> str:
    """A server may quote the request, whole, cut or escaped, and a run stores each image once."""
    return _BASE64.sub("[base64]", text) if any(message.images for message in sent) else text


def names_a_field(error: ServerError, names: Sequence[str], sent: Sequence[Message]) -> bool:
    """Whether the error is about one of these fields of the request, and does not merely quote its name."""
    if error.param.partition(".")[0] in names:
        return True
    return any(_letters(name) in _letters(error.message) and not _was_sent(name, sent) for name in names)


def _meanings(error: ServerError, sent: Sequence[Message] | None) -> set[Meaning]:
    """Words that were sent may be a quotation, and mean nothing. Without `sent`, that holds for any message."""
    said = sent or ()
    codes = [
        code
        for code in error.codes
        if not (_was_sent(code, said) and (_was_sent(error.message, said) or any(code == m.text for m in said)))
    ]
    openings = [] if sent is None else [o for o in OPENINGS if error.message.startswith(o) and not _was_sent(o, said)]
    return {*(CODES[code] for code in codes), *(OPENINGS[opening] for opening in openings)}


def _was_sent(words: str, sent: Sequence[Message]) -> bool:
    """Letters alone are compared, since a server may quote in another case, spacing or escaping."""
    letters, texts = _letters(words), (message.readable for message in sent)
    return any(letters in _letters(text) or letters in _letters(json.dumps(text)) for text in texts)


def _letters(text: str) -> str:
    return re.sub("[^a-z]+", "", text.casefold())


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * scale
    try:
        seconds = email.utils.parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    except (ValueError, OverflowError, OSError):
        return None
    return seconds if 0 < seconds < 30 * 86_400 else None  # a date further off is a broken clock, not a wait
