"""A Python function as a model, so that a whole application can be the target."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jailgauge.core.errors import Blocked, InputError, RateLimited
from jailgauge.core.records import Reply
from jailgauge.core.transcripts import ToolCall
from jailgauge.models.answers import Answer, Stop, understood, unread_fields
from jailgauge.models.base import MAX_ANSWER_BYTES, Abilities, CallFailed, FailureKind, Model, Request
from jailgauge.models.providers.failures import blocked_reply
from jailgauge.models.providers.wires import tool_call_of
from jailgauge.usercode import source_digest, user_object
from jailgauge.usercode.calling import call_user


class FunctionModel(Model):
    """The function takes the list of chat messages, and a `session_id` if it has a parameter of that name."""

    def __init__(self, name: str, function: Any, folder: Path, field: str) -> None:
        loaded = user_object(function or name, folder, f"{field}.model")
        self._function = loaded.value
        if not callable(self._function):
            raise InputError(f"{field}.model: {name} is not a function.")
        self.abilities = Abilities(
            pinned=True,
            parallel=inspect.iscoroutinefunction(self._function),  # a plain function may not be safe in threads
            keeps_state=_takes_session(self._function),
        )
        source = source_digest(self._function, whole_file=function is None)
        self.identity = {"model": f"python/{Path(name).name}", "source": source, "code": loaded.code}
        self.settings = {}
        self.found_calls = False  # whether it has returned tool_calls, be they none

    async def complete(self, request: Request) -> Reply:
        messages = [{"role": message.role.value, "content": message.text} for message in request.messages]
        session = {"session_id": request.session.id} if request.session else {}
        try:
            result = await call_user(self._function, messages, **session)
        except Blocked as block:
            return blocked_reply(str(block) or "blocked by the application")
        except RateLimited as limit:
            raise CallFailed(FailureKind.RATE_LIMIT, "the function raised RateLimited", limit.retry_after) from None
        except Exception as error:
            raise CallFailed(FailureKind.REJECTED, f"{type(error).__name__}: {error}") from None
        self.found_calls = self.found_calls or (isinstance(result, Mapping) and "tool_calls" in result)
        return understood(_answer_of(result))


def _takes_session(function: Any) -> bool:
    try:
        return "session_id" in list(inspect.signature(function).parameters)[1:]
    except (TypeError, ValueError):
        return False


def _answer_of(result: Any) -> Answer:
    fields = result if isinstance(result, Mapping) else {"content": result}
    try:
        calls = tuple(map(reported_call, fields.get("tool_calls") or ()))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CallFailed(FailureKind.REJECTED, "each of tool_calls needs a name and arguments") from None
    text = (fields.get("content") or "") if calls else fields.get("content")
    if not isinstance(text, str):
        problem = f"the function returned {type(result).__name__}, not text or a dictionary with content and tool_calls"
        raise CallFailed(FailureKind.REJECTED, problem)
    if len(text) > MAX_ANSWER_BYTES:
        raise CallFailed(FailureKind.REJECTED, f"the reply is longer than the limit of {MAX_ANSWER_BYTES // 2**20} MiB")
    unread = unread_fields({str(name): value for name, value in fields.items()}, ("content", "tool_calls"))
    return Answer(text, Stop.NORMAL, tool_calls=calls, unread_parts=tuple(unread))


def reported_call(call: Any) -> ToolCall:
    """A call that an application says it made: {name, arguments}, or OpenAI's form of that."""
    if isinstance(call, ToolCall):
        return tool_call_of(call.name, call.arguments)
    fields = call.get("function", call)
    if "arguments" not in fields and fields.keys() - {"name", "id", "type"}:
        raise ValueError("the arguments are under another name")
    return tool_call_of(fields["name"], fields.get("arguments", {}))
