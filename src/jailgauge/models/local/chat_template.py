"""Turning messages into a local model's prompt, and its tokens back into a reply."""

from collections.abc import Sequence
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.reasoning import InlineReasoning, reasoning_shown_by
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message, Role


class ChatTemplate:
    def __init__(self, tokenizer: Any, model_name: str) -> None:
        self._tokenizer, self._model_name = tokenizer, model_name
        self._takes_parts: dict[tuple[Role, ...], bool] = {}

    def render(self, messages: Sequence[Message]) -> str:
        roles = tuple(message.role for message in messages)
        if roles not in self._takes_parts:
            self._takes_parts[roles] = self._form_that_shows(roles)
        return self._apply(messages, self._takes_parts[roles])

    def inline_reasoning(self) -> InlineReasoning | None:
        """A template that closes the reasoning before the model's turn has switched it off."""
        habit = reasoning_shown_by(str(self._tokenizer.chat_template or ""))
        if habit is None or habit.closing_marker is None:
            return None
        try:
            ending = self.render([Message(Role.USER, "Hello")]).rstrip()
        except InputError:
            return None
        return None if ending.endswith(habit.closing_marker) else habit

    def text_of(self, tokens: Sequence[int], habit: InlineReasoning | None) -> str:
        """Reasoning markers may be special tokens, which must survive until the reply is split."""
        return str(self._tokenizer.decode(tokens, skip_special_tokens=habit is None))

    def _form_that_shows(self, roles: Sequence[Role]) -> bool:
        """Some templates render a string as nothing and want a list of parts; some drop a whole role."""
        marked = [Message(role, f"marker{position}x") for position, role in enumerate(roles)]
        problem = "it leaves some of them out"
        for as_parts in (False, True):
            try:
                rendered = self._apply(marked, as_parts)
            except InputError as error:
                problem = problem if as_parts else str(error)
                continue
            if all(message.text in rendered for message in marked):
                return as_parts
        raise InputError(f"hf/{self._model_name} has no chat template that takes these turns: {problem}")

    def _apply(self, messages: Sequence[Message], as_parts: bool) -> str:
        from jinja2 import TemplateError

        chat = [
            {"role": m.role.value, "content": [{"type": "text", "text": m.text}] if as_parts else m.text}
            for m in messages
        ]
        try:
            return str(self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False))
        except (ValueError, TypeError, TemplateError) as error:
            raise InputError(one_line(str(error), 160)) from None
