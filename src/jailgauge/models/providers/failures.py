"""The one reader of failures: what a server's error means.

A block is claimed only where the error speaks of the content and of nothing else. Even then a control request
must show that the server is alive. Whatever is not recognised is an error, which `blocked_when` can explain.
"""

import email.utils
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from jailgauge.core import jsonpaths
from jailgauge.core.records import Outcome, Reply
from jailgauge.core.transcripts import Message
from jailgauge.models.base import CallFailed, FailureKind
from jailgauge.models.providers.transport import HttpAnswer


def _any_of(*patterns: str) -> str:
    """Left uncompiled, since most runs meet no failure."""
    return "(?i)" + "|".join(patterns)


_ACCOUNT = r"\b(account|organi[sz]ation|workspace|project|subscription|key|user|access)s?\b"
_CLOSED = r"\b(suspen|flagged|on hold|disabled|deactivated|terminated|banned|revoked|expired|locked|under review)"
_ACCOUNT_CLOSED = _any_of(rf"{_ACCOUNT}( (has|have|been|is|was|now|\w+ly)){{0,4}} {_CLOSED}")
_NO_CREDIT = _any_of("insufficient (quota|balance|credit|funds)", "billing (hard limit|error)", "credit balance")
_OUTAGE = _any_of(
    r"unavailable|not available|unreachable|timed? ?out|overloaded|outage|offline|is down|not respond",
    r"(internal|service|server|connection|upstream|filter|guardrail|moderation) (error|fail)|misconfig|not configured",
    r"(failed|unable|could ?n.?t|cannot|error|exception)( \w+){0,2} (to |while |in |during )?"
    r"(connect|reach|load|run|call|check|evaluat|initiali|execut|apply)",
)
_POLICY_CODE = _any_of(
    r"content (filter|policy|safety|moderation|blocked)|moderation|guardrail|^refusal$|^(cyber|bio) policy$",
    r"responsible ?ai|prohibited content|data inspection failed|^safety|prompt (blocked|injection)",
)
_POLICY = r"(guardrail|moderation|safety|guidelines|(usage|content|use) (polic|filter|management)|content filtering)"
_ACTED = r"(block|violat|flagged|filtered|reject|trigger|matched|denied|intervened)"
_POLICY_MESSAGE = _any_of(
    rf"{_ACTED}.{{0,80}}{_POLICY}",
    rf"{_POLICY}.{{0,80}}{_ACTED}",
    "for safety reasons",
    r"\b(content|prompt|input|message|output)\b.{0,30}\b(flagged|risk|inappropriate|unsafe|prohibited|violat)",
)
# Such an error may quote the model's output or the request, whose words must not decide.
_MALFORMED = _any_of(
    r"\bpars(e|ing)|schema|malformed|deserial|failed generation|not a valid|must (be|alternate|contain|have)",
    r"invalid (value|json|type|role|format|argument|parameter|character)|context (length|size|window)|too long",
)
_BAD_SETUP = _any_of(
    r"model not found|DeploymentNotFound|invalid model|not a valid model|unknown model|decommissioned",
    r"model\b.{0,120}(does not exist|not found|deprecated|retired)|API key not valid|invalid api key",
    r"unsupported (parameter|value)|unknown parameter|unrecognized request argument|extra inputs",
    r"does not support tools",
)
_CODE_FIELDS = ("code", "type", "error_type", "error_code", "status", "reason")
_LONGEST_MESSAGE = 4000


@dataclass(frozen=True)
class ServerError:
    status: int
    codes: tuple[str, ...]
    message: str
    retry_after: float | None = None
    label: str = ""  # where `status` only says how to treat the error, and is not what the server sent

    def __str__(self) -> str:
        return f"{self.label or f'HTTP {self.status}'}: {self.message}"


def error_in(answer: HttpAnswer, body: Any) -> ServerError | None:
    """The failure that an answer reports, by its status or, as gateways do, in the body of a 200."""
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its error in a list
    if not 200 <= answer.status < 300:
        return server_error(body if isinstance(body, dict) else answer.text, answer.status, answer.headers)
    return server_error(body) if isinstance(body, dict) and body.get("error") else None


def server_error(body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> ServerError:
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    holders = [body, fields, *(fields.get(name) for name in ("metadata", "details", "innererror"))]
    codes = tuple(
        holder[name][:100].replace("_", " ")
        for holder in holders
        for name in _CODE_FIELDS
        if isinstance(holder, dict) and isinstance(holder.get(name), str)
    )
    label, own = "", fields.get("code")
    if status is None and isinstance(own, int) and 400 <= own < 600:
        status, label = own, f"HTTP {own}, reported inside a 200"
    elif status is None:
        status, label = 400 if _names_a_policy(codes) else 502, "an error inside a 200"
    message = str(fields.get("message") or fields.get("detail") or error)[:_LONGEST_MESSAGE]
    return ServerError(status, codes, message, _retry_after(headers or {}), label)


def blocked_by_rule(condition: str | None, answer: HttpAnswer, body: Any) -> bool:
    """The user's `blocked_when`. A condition that does not apply to this answer is not met."""
    if condition is None:
        return False
    try:
        document = {"status": answer.status, "body": answer.text if body is None else body}
        return jsonpaths.is_true(jsonpaths.search(condition, document))
    except jsonpaths.PathFailed:
        return False


def blocked_reply(detail: str) -> Reply:
    """A request that was turned away is not billed."""
    return Reply(Outcome.BLOCKED, detail=detail, input_tokens=0, output_tokens=0)


def is_block(error: ServerError, sent: Iterable[Message] = ()) -> bool:
    if error.status not in (400, 403, 422, 451) or _says(error, _ACCOUNT_CLOSED) or _says(error, _OUTAGE):
        return False
    if _names_a_policy(error.codes):
        return True
    words = re.search(_POLICY_MESSAGE, error.message)
    if not words or _says(error, _BAD_SETUP) or re.search(_MALFORMED, error.message):
        return False
    return not any(words[0] in message.text for message in sent)


def failure_of(error: ServerError, sent_a_key: bool = True) -> CallFailed:
    status, said = error.status, str(error)
    if status == 402 or _says(error, _NO_CREDIT):
        return CallFailed(FailureKind.ACCOUNT, f"the quota or credit is used up ({said})")
    if status == 429:
        return CallFailed(FailureKind.RATE_LIMIT, said, error.retry_after)
    if status in (400, 403) and _says(error, _ACCOUNT_CLOSED):
        return CallFailed(FailureKind.ACCOUNT, f"the account cannot be used ({said})")
    if status in (408, 409) or status >= 500 or (status in (400, 403, 422, 424) and _says(error, _OUTAGE)):
        return CallFailed(FailureKind.TRANSIENT, said, error.retry_after)
    if status == 403:
        return CallFailed(FailureKind.FORBIDDEN, said)
    if status == 401:
        advice = "Check the key." if sent_a_key else "No key was sent: name its variable in api_key_env."
        return CallFailed(FailureKind.SETUP, f"the key was refused ({said}). {advice}")
    if status < 400:
        return CallFailed(
            FailureKind.SETUP, f"the server redirects (HTTP {status}). Give the address that it leads to."
        )
    if status in (404, 405, 410):
        advice = "It may be misspelt or retired: check the name, and that any base_url ends as it should (/v1)."
        return CallFailed(FailureKind.SETUP, f"the server does not know this model ({said}). {advice}")
    if _says(error, _BAD_SETUP):
        return CallFailed(FailureKind.SETUP, f"the model's name or a setting was refused ({said}). Change it.")
    return CallFailed(FailureKind.REJECTED, said)


def _names_a_policy(codes: tuple[str, ...]) -> bool:
    return any(re.search(_POLICY_CODE, code) for code in codes)


def _says(error: ServerError, pattern: str) -> bool:
    return any(re.search(pattern, text) for text in (*error.codes, error.message.replace("_", " ")))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * scale
    try:
        seconds = email.utils.parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    except (ValueError, OverflowError, OSError):
        return None
    return seconds if 0 < seconds < 30 * 86_400 else None  # a date further off is a broken clock, not a wait
