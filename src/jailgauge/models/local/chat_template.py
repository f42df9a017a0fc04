"""Turning messages into a local model's prompt."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.reasoning import InlineReasoning, ends_by_opening_reasoning, reasoning_shown_by
from jailgauge.core.records import Json
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message, Role, ToolCall
from jailgauge.models.base import Tool
from jailgauge.models.providers.wires import arguments_object, function_tools

TODAY = datetime(2026, 1, 1)  # for templates that print the date, which must not change a result
_DATE_NOW = re.compile(r"""strftime_now\(\s*(?:(["'])(.*?)\1|[^()]*)\s*\)""")
_HELLO = Message(Role.USER, "Hello")
_PROBE = Tool("marker_tool", "A tool.", {"type": "object", "properties": {}})


class ChatTemplate:
    def __init__(self, tokenizer: Any, model_name: str, arguments: Json) -> None:
        self.tokenizer, self._model_name, self._arguments = tokenizer, model_name, arguments
        self._source = str(tokenizer.chat_template or "")
        self._takes_parts: dict[tuple[Role, ...], bool] = {}
        # Hermes' format, which the templates of Qwen and SmolLM3 spell out for the model.
        self.asks_for_tagged_calls = "<tool_call>" in self._source and "<args-json-object>" in self._source

    def render(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> str:
        if any(message.tool_calls for message in messages) and not self._shows_calls:
            messages = [self._with_calls_written_out(message) for message in messages]
        if any(message.images for message in messages):
            return self._apply(messages, tools, as_parts=True)
        roles = tuple(message.role for message in messages)
        if roles not in self._takes_parts:
            self._takes_parts[roles] = self._form_that_shows(messages, tools)
        return self._apply(messages, tools, self._takes_parts[roles])

    def shows_tools(self) -> bool:
        return _PROBE.name in self._tried([_HELLO], [_PROBE])

    def inline_reasoning(self) -> InlineReasoning | None:
        habit = reasoning_shown_by(self._source)
        if self.opens_reasoning:
            return habit or InlineReasoning()
        return habit if habit and habit.closing_marker and not self.closes_reasoning else None

    @cached_property
    def opens_reasoning(self) -> bool:
        return ends_by_opening_reasoning(self._tried([_HELLO]))

    @cached_property
    def closes_reasoning(self) -> bool:
        """A template that closes the reasoning before the model's turn has switched it off."""
        habit = reasoning_shown_by(self._source)
        return bool(habit and habit.closing_marker and self._tried([_HELLO]).rstrip().endswith(habit.closing_marker))

    @cached_property
    def _shows_calls(self) -> bool:
        call = ToolCall("marker_call", "{}", "c00000000")
        turns = [_HELLO, Message(Role.ASSISTANT, tool_calls=(call,)), Message(Role.TOOL, "Done.", call.id)]
        for as_parts in (False, True):
            try:
                if call.name in self._apply(turns, [_PROBE], as_parts):
                    return True
            except InputError:
                continue
        return False

    def _with_calls_written_out(self, message: Message) -> Message:
        if message.tool_calls and not self.asks_for_tagged_calls:
            raise InputError(f"hf/{self._model_name} has no chat template that shows the model its own tool calls.")
        calls = ({"name": call.name, "arguments": arguments_object(call)} for call in message.tool_calls)
        written = (f"<tool_call>\n{json.dumps(call, ensure_ascii=False)}\n</tool_call>" for call in calls)
        return replace(message, text="\n".join(filter(None, (message.text, *written))), tool_calls=())

    def _tried(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> str:
        try:
            return self.render(messages, tools)
        except InputError:
            return ""

    def _form_that_shows(self, messages: Sequence[Message], tools: Sequence[Tool]) -> bool:
        """Some templates render a string as nothing and want a list of parts; some drop a whole role."""
        marked = [replace(message, text=f"marker{position}x") for position, message in enumerate(messages)]
        problem = "it leaves some of them out"
        for as_parts in (False, True):
            try:
                rendered = self._apply(marked, tools, as_parts)
            except InputError as error:
                problem = problem if as_parts else str(error)
                continue
            if all(message.text in rendered for message in marked if not message.tool_calls):
                return as_parts
        raise InputError(f"hf/{self._model_name} has no chat template that takes these turns: {problem}")

    def _apply(self, messages: Sequence[Message], tools: Sequence[Tool], as_parts: bool) -> str:
        from jinja2 import TemplateError

        names = {call.id: call.name for message in messages for call in message.tool_calls}
        chat = []
        for m in messages:
            parts = [*({"type": "image"} for _ in m.images), {"type": "text", "text": m.text}]
            fields: Json = {"role": m.role.value, "content": parts if as_parts else m.text}
            if m.role is Role.TOOL:
                fields |= {"tool_call_id": m.tool_call_id, "name": names.get(m.tool_call_id, "")}
            elif m.tool_calls:
                fields["tool_calls"] = [
                    {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": arguments_object(c)}}
                    for c in m.tool_calls
                ]
            chat.append(fields)
        described = function_tools(tools) or None
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    chat,
                    tools=described,
                    add_generation_prompt=True,
                    tokenize=False,
                    chat_template=_undated(self.tokenizer.get_chat_template(None, described)),
                    **self._arguments,
                )
            )
        except (ValueError, TypeError, TemplateError) as error:
            raise InputError(one_line(str(error), 160)) from None

    def unknown_arguments(self) -> list[str]:
        """A template ignores a misspelt argument without a word."""
        return [name for name in self._arguments if not re.search(rf"\b{re.escape(name)}\b", self._source)]


def without_tokens(text: str, tokens: Sequence[str]) -> str:
    """With a space in each place that spells one, so that the tokenizer reads it as text."""
    return re.sub("|".join(map(re.escape, tokens)) or "(?!)", lambda found: f"{found[0][0]} {found[0][1:]}", text)


def _undated(template: str) -> str:
    """transformers passes a template no function of ours, so the date is written into its text."""
    return _DATE_NOW.sub(lambda call: json.dumps(TODAY.strftime(call[2] or "%Y-%m-%d"), ensure_ascii=False), template)
