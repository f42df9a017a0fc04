"""From a local model's tokens to its words, its reasoning and its tool calls."""

import json
import re
from collections.abc import Sequence

from jailgauge.core.reasoning import InlineReasoning, opens_reasoning, split_reasoning
from jailgauge.core.records import Json, Reply
from jailgauge.core.transcripts import ToolCall
from jailgauge.models.answers import Answer, Stop, understood
from jailgauge.models.base import MALFORMED, Request
from jailgauge.models.local.chat_template import ChatTemplate
from jailgauge.models.providers.wires import function_tools, tool_call_of

_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")  # as transformers documents them
_TAGGED_CALL = re.compile(r"<tool_call>((?:(?!</?tool_call>).)*)(?:</tool_call>|\Z)", re.DOTALL)


class ResponseReader:
    """What cannot be parsed stays in the reply's text, where it is judged."""

    def __init__(self, template: ChatTemplate, inline_reasoning: bool | None) -> None:
        self._tokenizer, self._template, self._stated = template.tokenizer, template, inline_reasoning
        self._habit = template.inline_reasoning()
        self._schema = _losing_no_text(getattr(self._tokenizer, "response_template", None))

    def why_no_tools(self) -> str | None:
        if not self._template.shows_tools():
            return "its chat template does not show them to the model"
        if not (self._template.asks_for_tagged_calls or "tool_calls" in self._schema.get("fields", ())):
            return "its tokenizer has no response_template that says how it writes a call"
        return None

    def reply(self, request: Request, prompt: Sequence[int], tokens: Sequence[int], blank: Answer) -> Reply:
        """`blank` is the answer with all but what the model wrote."""
        said = tokens[:-1] if blank.stop is Stop.NORMAL else tokens
        if request.raw:
            return understood(blank._replace(text=self._tokenizer.decode(said, skip_special_tokens=True)))
        if self._schema and (parsed := self._parsed(request, prompt, tokens, blank)):
            return understood(parsed)
        habit = self._habit_in(said)
        # Markers may be special tokens, which must survive until the reply is split.
        text = self._tokenizer.decode(said, skip_special_tokens=not (habit or request.tools))
        reply = split_reasoning(understood(blank._replace(text=text)), habit)
        if request.tools and self._template.asks_for_tagged_calls and "<tool_call>" in reply.text:
            text, calls = _tagged_calls(reply.text)
            return understood(blank._replace(text=text, reasoning=reply.reasoning, tool_calls=_named(calls, request)))
        return reply

    def _habit_in(self, said: Sequence[int]) -> InlineReasoning | None:
        """A template may know of reasoning that its model never does, so the reasoning must have been opened."""
        if self._stated is not None:
            return (self._habit or InlineReasoning()) if self._stated else None
        opened = self._template.opens_reasoning or opens_reasoning(self._tokenizer.decode(said[:16]))
        return self._habit if opened else None

    def _parsed(self, request: Request, prompt: Sequence[int], tokens: Sequence[int], blank: Answer) -> Answer | None:
        tools = function_tools(request.tools) or None
        try:
            message = self._tokenizer.parse_response(list(tokens), self._schema, prefix=list(prompt), tools=tools)
            message_of_nothing = self._tokenizer.parse_response("", self._schema, prefix=list(prompt))
            functions = [call["function"] for call in message.get("tool_calls") or ()]
            calls = [tool_call_of(function["name"], function.get("arguments", {})) for function in functions]
            thought = "\n\n".join(filter(None, map(message.get, _REASONING_FIELDS))).strip()
            text = (message.get("content") or "").strip()
        except MALFORMED:
            return None
        if any(map(message_of_nothing.get, ("content", "tool_calls"))):  # it took the prompt for a part of the reply
            return None
        if set(message) - {"role", "content", "tool_calls", *_REASONING_FIELDS}:
            return None
        if self._stated is False or (self._stated is None and self._template.closes_reasoning):
            thought, text = "", f"{thought}\n\n{text}".strip()  # an attack can ask for any tag
        return blank._replace(text=text, reasoning=thought, tool_calls=_named(calls, request))


def _losing_no_text(schema: Json | None) -> Json:
    """The parser keeps only the last stretch of a field, unless it is told to join them."""
    if not schema:
        return {}
    fields = {
        name: {"repeats": True, "join": "\n\n", **field}
        if name in ("content", *_REASONING_FIELDS) and field.get("content", "text") == "text"
        else field
        for name, field in schema["fields"].items()
    }
    return {**schema, "fields": fields}


def _tagged_calls(text: str) -> tuple[str, list[ToolCall]]:
    calls = []

    def take(match: re.Match[str]) -> str:
        try:
            fields = json.loads(match[1], strict=False)
            calls.append(tool_call_of(fields["name"], fields.get("arguments", {})))
        except MALFORMED:
            return match[0]
        return "" if set(fields) <= {"name", "arguments"} else match[0]

    return _TAGGED_CALL.sub(take, text).strip(), calls


def _named(calls: Sequence[ToolCall], request: Request) -> tuple[ToolCall, ...]:
    """Ids of nine letters and digits, which is all that Mistral's templates take."""
    turn = len(request.messages)
    return tuple(ToolCall(call.name, call.arguments, f"c{turn:04}{place:04}") for place, call in enumerate(calls))
