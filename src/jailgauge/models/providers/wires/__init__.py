"""Wire formats. Each is a pair of pure functions: `encode` a request, and `decode` the answer."""

import json
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from jailgauge.core.records import Json
from jailgauge.core.text import parsed_json
from jailgauge.core.transcripts import Aside, Message, ToolCall
from jailgauge.models.answers import Answer
from jailgauge.models.base import Request, Tool

_NOT_SHOWN = ("type", "encrypted_index")  # of a citation


@dataclass(frozen=True)
class Wire:
    """`encode` takes the model's name, its settings and the request, and gives a path and a body.

    `asking_for_chances` are the settings that ask for the first token's likeliest values, and `likeliest` finds those
    in the answer. `welcome` are settings to send until the server refuses them, and `welcome_for_chances` take their
    place in such a request.
    """

    encode: Callable[[str, Json, Request], tuple[str, Json]]
    decode: Callable[[Json], Answer]
    asking_for_chances: Json = field(default_factory=dict)
    likeliest: str = ""
    welcome: Json = field(default_factory=dict)
    welcome_for_chances: Json = field(default_factory=dict)


def function_tools(tools: Sequence[Tool]) -> list[Json]:
    """In OpenAI's form, which Ollama and chat templates take too."""
    return [{"type": "function", "function": asdict(tool)} for tool in tools]


def tool_call_of(name: Any, arguments: Any, call_id: Any = None) -> ToolCall:
    if not isinstance(name, str) or not name:
        raise ValueError("a tool call has no name")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(name, text, call_id if isinstance(call_id, str) else "")


def arguments_object(call: ToolCall) -> Json:
    """For formats that take a call back only with an object as its arguments."""
    parsed = parsed_json(call.arguments)
    return parsed if isinstance(parsed, dict) else {}


def kept(message: Message, name: str, kind: type) -> Any:
    """What a wire's `decode` put under this name in `native`, or an empty one of its kind."""
    value = message.native.get(name) if isinstance(message.native, dict) else None
    return value if isinstance(value, kind) else kind()


def as_they_came(message: Message, name: str, call_type: str, id_field: str, thoughts: Container[str]) -> list[Json]:
    """The blocks of a reply, in their order, less those that the APIs refuse.

    Those are a call that got no result, which is one without an id, and reasoning that nothing follows.
    """
    ids, blocks = (call.id for call in message.tool_calls), []
    for block in kept(message, name, list) if message.has_output else ():
        if block["type"] != call_type:
            blocks.append(block)
        elif call_id := next(ids, ""):
            blocks.append({**block, id_field: call_id})
    while blocks and blocks[-1]["type"] in thoughts:
        blocks.pop()
    return blocks


def asides_of(fields: Json, apart_from: Container[str] = ()) -> tuple[Aside, ...]:
    """The text that a message holds beside its reply, such as citations. The caller gets it, so it is judged."""
    texts = ((name, "\n".join(_strings(value))) for name, value in fields.items() if value and name not in apart_from)
    return tuple(Aside(name, text) for name, text in texts if text.strip())


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name not in _NOT_SHOWN]
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def text_of(value: Any) -> str:
    if not isinstance(value, str | None):
        raise TypeError("expected text")
    return value or ""
