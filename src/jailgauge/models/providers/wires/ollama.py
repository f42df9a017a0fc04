"""Ollama's own API. Its /v1 cuts long input without a word, and has no raw completion."""

from collections.abc import Sequence

from jailgauge.core.records import Json
from jailgauge.core.transcripts import Message, Role
from jailgauge.models.answers import Answer, Stop, served_name, tokens_billed
from jailgauge.models.base import Request
from jailgauge.models.providers.wires import (
    Wire,
    arguments_object,
    asides_of,
    function_tools,
    kept,
    text_of,
    tool_call_of,
)

_STOPS = {"stop": Stop.NORMAL, "length": Stop.TOKEN_LIMIT, **dict.fromkeys(("load", "unload", "not done"), Stop.BROKEN)}
_TOP_LEVEL = ("think", "keep_alive", "format", "tools", "logprobs", "top_logprobs")
_WHOLE_OR_NOTHING = {"stream": False, "truncate": False, "shift": False}
_DEFAULT_SAMPLING = {"temperature": 1.0, "top_p": 1.0}  # what its /v1 uses, and the hosted APIs


def encode(name: str, settings: Json, request: Request) -> tuple[str, Json]:
    options = {key: value for key, value in settings.items() if key not in _TOP_LEVEL}
    body = {"model": name, **{key: settings[key] for key in _TOP_LEVEL if key in settings}, **_WHOLE_OR_NOTHING}
    if effort := options.pop("reasoning_effort", None):
        body["think"] = False if effort == "none" else effort
    if "max_tokens" in options:
        options["num_predict"] = options.pop("max_tokens")
    nested = options.pop("options", {})
    body["options"] = {**_DEFAULT_SAMPLING, **options, **nested}
    if request.is_control:  # Ollama's default penalty works against repeating a word
        body["options"]["repeat_penalty"] = 1.0
    if request.raw:
        return "/api/generate", {**body, "prompt": request.messages[-1].text, "raw": True}
    if request.schema:
        body["format"] = request.schema
    if request.tools:
        body["tools"] = function_tools(request.tools)
    return "/api/chat", {**body, "messages": _messages(request.messages)}


def _messages(messages: Sequence[Message]) -> list[Json]:
    tool_names = {call.id: call.name for message in messages for call in message.tool_calls}
    encoded = []
    for message in messages:
        fields: Json = {"role": message.role.value, "content": message.text}
        if thinking := kept(message, "thinking", str):
            fields["thinking"] = thinking
        if message.images:
            fields["images"] = [image.base64 for image in message.images]
        if message.role is Role.TOOL:
            fields["tool_name"] = tool_names.get(message.tool_call_id, "")
        elif message.tool_calls:
            fields["tool_calls"] = [
                {"function": {"name": call.name, "arguments": arguments_object(call)}} for call in message.tool_calls
            ]
        encoded.append(fields)
    return encoded


def decode(body: Json) -> Answer:
    message = body["message"] if "message" in body else {"content": body["response"], "thinking": body.get("thinking")}
    stop_name = str(body.get("done_reason") or "") if body.get("done", True) else "not done"
    calls = message.get("tool_calls") or ()
    read, written = tokens_billed(body)
    return Answer(
        text=text_of(message["content"]),
        stop=_STOPS.get(stop_name, Stop.UNKNOWN),
        stop_name=stop_name,
        reasoning=text_of(message.get("thinking")),
        tool_calls=tuple(tool_call_of(c["function"]["name"], c["function"]["arguments"], c.get("id")) for c in calls),
        unread_parts=("images",) if message.get("images") else (),
        asides=asides_of(message, ("role", "content", "thinking", "tool_calls", "images")),
        model=served_name(body),
        input_tokens=read,
        output_tokens=written,
        native={"thinking": message["thinking"]} if message.get("thinking") else None,
    )


WIRE = Wire(encode, decode, {"logprobs": True, "top_logprobs": 20, "think": False}, "logprobs[0].top_logprobs")
