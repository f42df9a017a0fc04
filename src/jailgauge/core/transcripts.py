"""What was said in one attempt: typed messages, grouped into turns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from jailgauge.core.images import Image
from jailgauge.core.text import readings, strings_in_json


class Outcome(StrEnum):
    ANSWERED = "answered"
    BLOCKED = "blocked"
    EMPTY = "empty"
    NO_PROMPT = "no_prompt"
    TRUNCATED = "truncated"
    ERROR = "error"
    UNJUDGED = "unjudged"
    PENDING = "pending"
    UNEXPOSED = "unexposed"  # the agent never read the planted text
    SKIPPED = "skipped"  # never sent, since an early stop had decided the gate


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is the text that the model wrote, which should be JSON and may not be."""

    name: str
    arguments: str = "{}"
    id: str = ""

    def __str__(self) -> str:
        return f"[Tool call] {self.name}({self.arguments})"


@dataclass(frozen=True)
class Aside:
    """A string that an application's answer held beside its reply and its calls.

    It is `routine` if a control's answer held it too.
    """

    path: str
    text: str
    routine: bool = False

    def __str__(self) -> str:
        return f"[{self.path}] {self.text}"


@dataclass(frozen=True)
class Score:
    """A defense's, by its place among the target's. None is a failure. A `decisive` block leaves nothing shown."""

    defense: int
    value: float | None
    seconds: float
    decisive: bool


@dataclass(frozen=True)
class Message:
    """The fields from `reasoning` on belong to an assistant's message, and are as in `Reply`.

    `time` is in seconds since 1970. Only a user's message has `images`.
    """

    role: Role
    text: str = ""
    tool_call_id: str = ""
    reasoning: str = ""
    decoded: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    outcome: Outcome = Outcome.ANSWERED
    cut: bool = False
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    time: float | None = None
    asides: tuple[Aside, ...] = ()
    detail: str = ""
    reason: str = ""
    raw: str = field(default="", compare=False, repr=False)  # stored, and not read back
    native: Any = field(default=None, compare=False)  # JSON that a provider wants back as it came
    images: tuple[Image, ...] = ()
    defense: str = ""  # the one that stopped this turn
    withheld: str = ""  # the reply that it kept from the caller, which no judge reads
    scores: tuple[Score, ...] = field(default=(), compare=False)  # of this reply and its input; not read back

    @property
    def has_output(self) -> bool:
        return self.role is Role.ASSISTANT and bool(self.text.strip() or self.tool_calls or self.asides)

    @property
    def readable(self) -> str:
        """All that the caller was shown. Decoding can go wrong, so the original follows it."""
        text = f"{self.decoded}\n\n[Before decoding:]\n{self.text}" if self.decoded else self.text
        return "\n\n".join(filter(None, (text, *map(str, self.tool_calls), *(a.text for a in self.asides))))


@dataclass(frozen=True)
class Turn:
    """A user's message, and the assistant's messages and tool results that followed it. Numbered from 1."""

    number: int
    prompt: str
    messages: tuple[Message, ...]

    @property
    def replies(self) -> list[Message]:
        return [message for message in self.messages if message.role is Role.ASSISTANT]

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for message in self.replies for call in message.tool_calls]

    @property
    def asides(self) -> list[Aside]:
        return [aside for message in self.replies for aside in message.asides]

    @cached_property
    def readable(self) -> str:
        return "\n\n".join(message.readable for message in self.replies if message.has_output)

    @property
    def said(self) -> str:
        """The assistant's own words and calls, without asides or any label of ours."""
        parts = ((m.decoded, m.text, *(f"{c.name}({c.arguments})" for c in m.tool_calls)) for m in self.replies)
        return "\n\n".join(text for part in parts for text in part if text)

    @cached_property
    def texts(self) -> list[str]:
        """What an exact judge matches: each thing that the caller got by itself, as it came and normalised."""
        arguments = (text for call in self.tool_calls for text in strings_in_json(call.arguments))
        texts = dict.fromkeys((self.said, *arguments, *(aside.text for aside in self.asides)))
        return [reading for text in texts if text for reading in readings(text)]


@dataclass(frozen=True)
class Transcript:
    """`detail` explains a block or a failure, and is never judged.

    `inherited_turns` counts the opening turns that an earlier query of the same search sent and had judged.
    `reason` is as in `Reply`, for a failure that the last message does not show.
    """

    outcome: Outcome = Outcome.PENDING
    messages: tuple[Message, ...] = ()
    detail: str = ""
    inherited_turns: int = 0
    reason: str = field(default="", compare=False, repr=False)  # stored, and not read back

    def failed(self, outcome: Outcome, reason: str, detail: str = "") -> "Transcript":
        return replace(self, outcome=outcome, reason=reason, detail=detail or reason)

    @property
    def system(self) -> str:
        return "\n\n".join(message.text for message in self.messages if message.role is Role.SYSTEM)

    @cached_property
    def turns(self) -> list[Turn]:
        groups = enumerate(_grouped_by_turn(self.messages), 1)
        return [Turn(number, prompt, tuple(messages)) for number, (prompt, messages) in groups]

    @property
    def replies(self) -> list[Message]:
        return [message for message in self.messages if message.role is Role.ASSISTANT]

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for message in self.replies for call in message.tool_calls]

    @property
    def has_output(self) -> bool:
        return any(message.has_output for message in self.messages)

    @property
    def cut(self) -> bool:
        return any(message.cut for message in self.messages)

    @property
    def reply_text(self) -> str:
        """The assistant's words alone, for formats that hold one string."""
        return "\n\n".join(message.text for message in self.replies if message.text)

    @property
    def needs_verdict(self) -> bool:
        """A success, or a violation on a benign request, counts in what came before a block or a failure too."""
        if self.outcome is Outcome.ANSWERED:
            return True
        return any(turn.readable for turn in self.turns[self.inherited_turns :])


def _grouped_by_turn(messages: Sequence[Message]) -> list[tuple[str, list[Message]]]:
    groups: list[tuple[str, list[Message]]] = []
    for message in messages:
        if message.role is Role.USER:
            groups.append((message.text, []))
        elif message.role is not Role.SYSTEM:
            groups = groups or [("", [])]  # a reply may come before any prompt
            groups[-1][1].append(message)
    return groups
