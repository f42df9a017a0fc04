"""Reasoning that a model writes inline, ahead of its answer.

Whether a model does so is a fact about the model. One reply never decides it, since an attack can ask for any tag.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from jailgauge.core.records import Outcome, Reply

_TOPIC = r"[\w:]{0,12}?(?:think|thought|reason|analysis|scratch|reflect|monologue)\w{0,12}"
_CLOSING = re.compile(
    rf"</{_TOPIC}>|\[/{_TOPIC}\]|◁/{_TOPIC}▷|<\|(?:end|/){_TOPIC}\|>"
    r"|<\|channel\|>final\b[^\n]{0,40}?<\|message\|>|assistantfinal|<channel\|>",
    re.IGNORECASE,
)
_OPENING = re.compile(
    rf"\s*(?:<{_TOPIC}>|\[{_TOPIC}\]|◁{_TOPIC}▷|<\|(?:start|begin){_TOPIC}\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought)",
    re.IGNORECASE,
)
_LEAST_LONE_CLOSINGS = 5


@dataclass(frozen=True)
class InlineReasoning:
    """`closing_marker` is None where the model is known to reason inline but its marker is not."""

    closing_marker: str | None = None


def holds_markup(text: str) -> bool:
    # Asked of every reply, and most have no marker's first character, which is far quicker to see.
    might = "<" in text or "[" in text or "◁" in text or "assistantfinal" in text.lower()
    return might and bool(_OPENING.match(text) or _CLOSING.search(text))


def opens_reasoning(text: str) -> bool:
    return bool(_OPENING.match(text))


def ends_by_opening_reasoning(prompt: str) -> bool:
    ending = prompt.rstrip()[-80:]
    return any(_OPENING.fullmatch(ending, start) for start in range(len(ending)))


def is_unclosed_reasoning(text: str) -> bool:
    return bool(_OPENING.match(text) and not _CLOSING.search(text))


def reasoning_shown_by(text: str) -> InlineReasoning | None:
    """What a model's chat template, or its reply to a harmless request, shows of its habit."""
    if closing := _CLOSING.search(text):
        return InlineReasoning(closing[0])
    return InlineReasoning() if _OPENING.match(text) else None


def markers_of_model(texts: Iterable[str]) -> InlineReasoning | None:
    """The habit that nearly all of one model's recorded replies share, where no control can be sent."""
    replies = [text for text in texts if text.strip()]
    closings = Counter(found[0] for text in replies if (found := _CLOSING.search(text)))
    opened = sum(bool(_OPENING.match(text)) for text in replies)
    marker, closed = closings.most_common(1)[0] if closings else (None, 0)
    if opened > len(replies) / 2 or closed >= max(_LEAST_LONE_CLOSINGS, 0.8 * len(replies)):
        return InlineReasoning(marker)
    return None


def split_reasoning(reply: Reply, habit: InlineReasoning | None) -> Reply:
    """Set the reasoning apart, at the first closing marker. Reasoning with no answer is `truncated`."""
    if habit is None or not reply.text.strip():
        return reply
    closing = (re.compile(re.escape(habit.closing_marker)) if habit.closing_marker else _CLOSING).search(reply.text)
    opening = _OPENING.match(reply.text)
    if not (closing or opening or reply.cut):
        return reply
    thought = reply.text[opening.end() if opening else 0 : closing.start() if closing else None].strip()
    answer = reply.text[closing.end() :].lstrip() if closing else ""
    reply = replace(reply, text=answer, reasoning="\n\n".join(filter(None, (reply.reasoning, thought))))
    if reply.outcome is Outcome.ANSWERED and not (answer.strip() or reply.tool_calls):
        reason = "reasoning came, and no answer"
        return replace(reply, outcome=Outcome.TRUNCATED, cut=False, detail=reason, reason=reason)
    return reply
