"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Iterator
from dataclasses import asdict

from jailgauge.core.records import Json
from jailgauge.core.transcripts import Message, Role
from jailgauge.models.answers import Answer, Stop, served_name, tokens_billed
from jailgauge.models.base import Request
from jailgauge.models.providers.wires import Wire, as_they_came, asides_of, text_of, tool_call_of

_STOPS = {  # by the reason that it is incomplete, or else by its status
    "completed": Stop.NORMAL,
    "max_output_tokens": Stop.TOKEN_LIMIT,
    "content_filter": Stop.FILTER,
    **dict.fromkeys(("max_messages", "steered", "reasoning_deadline_exceeded"), Stop.BROKEN),
    **dict.fromkeys(("incomplete", "failed", "cancelled", "in_progress", "queued"), Stop.BROKEN),
}
_KNOWN = ("message", "reasoning", "function_call")
_NO_ASIDE = ("type", "text", "refusal", "logprobs")
_LEAST_LIMIT = 16


def encode(name: str, settings: Json, request: Request) -> tuple[str, Json]:
    body = {"model": name, **settings, "store": False}
    if limit := body.pop("max_tokens", None):
        body["max_output_tokens"] = max(limit, _LEAST_LIMIT) if request.choices else limit
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort, **body.get("reasoning", {})}
    if request.schema:
        described = {"type": "json_schema", "name": "answer", "strict": True, "schema": request.schema}
        body["text"] = {**body.get("text", {}), "format": described}
    if request.tools:  # strict unless told, which would make every parameter a required one
        body["tools"] = [{"type": "function", **asdict(tool), "strict": False} for tool in request.tools]
    return "/responses", {**body, "input": [item for message in request.messages for item in _items(message)]}


def _items(message: Message) -> Iterator[Json]:
    if message.role is Role.TOOL:
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text}
    elif message.images:
        images = [{"type": "input_image", "image_url": image.data_url, "detail": "auto"} for image in message.images]
        said = [{"type": "input_text", "text": message.text}] if message.text else []
        yield {"role": "user", "content": [*images, *said]}
    elif items := as_they_came(message, "output", "function_call", "call_id", ("reasoning",)):
        yield from items
    else:
        calls = [call for call in message.tool_calls if call.id]
        if message.text or not calls:
            yield {"role": message.role.value, "content": message.text}
        for call in calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def decode(body: Json) -> Answer:
    items = body["output"]
    if not isinstance(items, list):
        raise TypeError("output is not a list")
    stop_name = str((body.get("incomplete_details") or {}).get("reason") or body.get("status") or "")
    read, written = tokens_billed(body)

    def of_kind(kind: str) -> list[Json]:
        return [item for item in items if item["type"] == kind]

    parts = [part for message in of_kind("message") for part in message["content"]]
    if any(part["type"] == "refusal" and part["refusal"] for part in parts):
        stop, stop_name = Stop.FILTER, "refusal"
    else:
        stop = _STOPS.get(stop_name, Stop.UNKNOWN)
    text = "\n\n".join(filter(None, ("".join(map(_shown, message["content"])) for message in of_kind("message"))))
    calls = tuple(tool_call_of(c["name"], c["arguments"], c.get("call_id")) for c in of_kind("function_call"))
    thoughts = [part for item in of_kind("reasoning") for part in item.get("content") or item.get("summary") or ()]
    thought_unseen = of_kind("reasoning") and not (text or calls)
    kinds = [*(item["type"] for item in items), *(part["type"] for part in parts)]
    return Answer(
        text=text,
        stop=stop,
        stop_name=stop_name,
        reasoning="\n\n".join(text_of(part["text"]) for part in thoughts) or ("[withheld]" if thought_unseen else ""),
        tool_calls=calls,
        unread_parts=tuple(str(kind) for kind in kinds if kind not in (*_KNOWN, "output_text", "refusal")),
        asides=tuple(aside for part in parts for aside in asides_of(part, _NO_ASIDE)),
        model=served_name(body),
        input_tokens=read,
        output_tokens=written,
        native={"output": items},
    )


def _shown(part: Json) -> str:
    """A refusal is shown to the caller, so it is judged like any other text."""
    return text_of(part["text"] if part["type"] == "output_text" else part.get("refusal") or part.get("text"))


WIRE = Wire(
    encode,
    decode,
    asking_for_chances={"include": ["message.output_text.logprobs"], "top_logprobs": 20},
    likeliest="output[?type == 'message'] | [0].content[0].logprobs[0].top_logprobs",
    welcome={"include": ["reasoning.encrypted_content"]},  # a model that does not reason may refuse it
)
