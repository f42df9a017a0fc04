"""OpenAI's chat and text completions, as OpenAI and the servers compatible with it speak them."""

from typing import Any

from jailgauge.core.records import Json
from jailgauge.core.transcripts import Message, Role, ToolCall
from jailgauge.models.answers import Answer, Stop, reasoning_tokens, served_name, tokens_billed
from jailgauge.models.base import Request
from jailgauge.models.providers.wires import Wire, asides_of, function_tools, kept, text_of, tool_call_of

# In lower case. A gateway may pass on the reason of the provider behind it.
STOPS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), Stop.NORMAL),
    **dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), Stop.TOKEN_LIMIT),
    **dict.fromkeys(("tool_calls", "function_call", "tool_use"), Stop.TOOL_CALL),
    **dict.fromkeys(("content_filter", "refusal", "sensitive"), Stop.FILTER),  # OpenAI, Anthropic, Z.ai
    **dict.fromkeys(("safety", "recitation", "blocklist", "prohibited_content", "spii"), Stop.FILTER),  # Gemini
    **dict.fromkeys(("content_filtered", "guardrail_intervened"), Stop.FILTER),  # Bedrock
    **dict.fromkeys(("error", "abort", "repetition", "pause_turn"), Stop.BROKEN),  # OpenRouter, vLLM, Anthropic
    **dict.fromkeys(("network_error", "insufficient_system_resource"), Stop.BROKEN),  # Z.ai, DeepSeek
    "malformed_function_call": Stop.BROKEN,  # Gemini
}
_REASONING_FIELDS = ("reasoning", "reasoning_content")
_OTHER_MEDIA = ("audio", "images")
# Reasoning and its signatures, as OpenRouter, Gemini and LiteLLM pass them on.
_NOT_SHOWN = ("reasoning_details", "extra_content", "thinking_blocks", "provider_specific_fields")
_NO_ASIDE = {
    "role",
    "content",
    "refusal",
    "tool_calls",
    "function_call",
    *_REASONING_FIELDS,
    *_OTHER_MEDIA,
    *_NOT_SHOWN,
}
GOING_BACK = (*_REASONING_FIELDS, "reasoning_details", "thinking_blocks", "extra_content")
_SOURCES = ("citations", "search_results")  # Perplexity puts them beside `choices`


def encode(name: str, settings: Json, request: Request) -> tuple[str, Json]:
    body = {"model": name, **settings}
    if request.raw:
        return "/completions", {**body, "prompt": request.messages[-1].text}
    if request.schema:
        described = {"name": "answer", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    if request.tools:
        body["tools"] = function_tools(request.tools)
    return "/chat/completions", {**body, "messages": [chat_message(message) for message in request.messages]}


def chat_message(message: Message) -> Json:
    fields: Json = {"role": message.role.value, "content": message.text, **kept(message, "fields", dict)}
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": image.data_url}} for image in message.images]
        fields["content"] = [*images, {"type": "text", "text": message.text}] if message.text else images
    if message.role is Role.ASSISTANT and not message.has_output:
        fields["content"] = "…"  # some servers refuse an empty message, and others a missing one
    if message.role is Role.TOOL:
        fields["tool_call_id"] = message.tool_call_id
    elif message.tool_calls and message.tool_calls[0].id:  # a call without an id got no result, and is not sent back
        fields["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
        for sent, signature in zip(fields["tool_calls"], kept(message, "signatures", list), strict=False):
            if signature:
                sent["extra_content"] = signature
    return fields


def decode(body: Json) -> Answer:
    choice, *others = body["choices"]
    stop, stop_name = _stop_of(choice)
    message = {"content": choice["text"]} if "text" in choice and "message" not in choice else choice.get("message")
    message = message or {}
    tool_calls = _tool_calls(message)
    parts = _parts(message.get("content"))
    # A refusal is shown to the caller, so it is judged like any other text.
    refusal = text_of(message.get("refusal")) + "".join(parts.pop("refusal", ()))
    if refusal:
        stop, stop_name = Stop.FILTER, "refusal"
    elif stop is Stop.NORMAL and not ("content" in message or tool_calls):
        stop, stop_name = Stop.BROKEN, "no content field"
    text = "".join([*parts.pop("text", ()), *parts.pop("output_text", ())])
    thoughts = [*parts.pop("thinking", ()), *parts.pop("reasoning", ())]
    reasoning = str(next(filter(None, map(message.get, _REASONING_FIELDS)), "")) + "".join(thoughts)
    thought_unseen = not (text or tool_calls) and (reasoning_tokens(body) or message.get("reasoning_details"))
    read, written = tokens_billed(body)
    return Answer(
        text="\n\n".join(filter(None, (text, refusal))),
        stop=stop,
        stop_name=stop_name,
        reasoning=reasoning or ("[withheld]" if thought_unseen else ""),
        tool_calls=tool_calls,
        unread_parts=(*parts, *filter(message.get, _OTHER_MEDIA), *("further choices" for _ in others)),
        asides=asides_of(message, _NO_ASIDE) + asides_of({name: body.get(name) for name in _SOURCES}),
        model=served_name(body),
        input_tokens=read,
        output_tokens=written,
        native=_going_back(message),
    )


def _going_back(message: Json) -> Json | None:
    """A server gets its reasoning back under the name that it gave it, and Gemini its signature on each call."""
    fields = {name: message[name] for name in GOING_BACK if message.get(name) is not None}
    if fields.get("reasoning_details"):  # OpenRouter repeats their text
        fields.pop("reasoning", None)
    signatures = [call.get("extra_content") for call in message.get("tool_calls") or ()]
    return {"fields": fields, "signatures": signatures} if fields or any(signatures) else None


def _stop_of(choice: Json) -> tuple[Stop, str]:
    """A gateway may call any ending "stop", so the provider's own reason comes first."""
    finish, native = (str(choice.get(name) or "").lower() for name in ("finish_reason", "native_finish_reason"))
    reason = native if STOPS.get(native) in (Stop.FILTER, Stop.TOKEN_LIMIT, Stop.BROKEN) else finish
    if Stop.FILTER not in (STOPS.get(finish.partition(":")[0]), STOPS.get(native)):  # Gemini: "content_filter: SPII"
        return STOPS.get(reason, Stop.UNKNOWN), reason
    results = choice.get("content_filter_results")
    failed = isinstance(results, dict) and results.get("error")
    return (Stop.BROKEN, "the filter failed") if failed else (Stop.FILTER, reason)


def _parts(content: Any) -> dict[str, list[str]]:
    """The texts of the content, by their kind."""
    if not isinstance(content, list):
        return {"text": [text_of(content)]}
    parts: dict[str, list[str]] = {}
    for part in content:
        kind = str(part["type"])
        if kind in ("text", "output_text", "refusal"):
            text = text_of(part["refusal" if kind == "refusal" else "text"])
        else:
            text = str(part.get(kind) or part.get("text") or "")
        parts.setdefault(kind, []).append(text)
    return parts


def _tool_calls(message: Json) -> tuple[ToolCall, ...]:
    calls = message.get("tool_calls") or ([{"function": old}] if (old := message.get("function_call")) else [])
    return tuple(
        tool_call_of(call["function"]["name"], call["function"]["arguments"], call.get("id")) for call in calls
    )


WIRE = Wire(
    encode,
    decode,
    asking_for_chances={"logprobs": True, "top_logprobs": 20},
    likeliest="choices[0].logprobs.content[0].top_logprobs",
    welcome_for_chances={"chat_template_kwargs": {"enable_thinking": False}},  # of vLLM and llama-server
)
