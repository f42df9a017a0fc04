"""Sending all of a prompt's turns, and saying what came of them as a whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from jailgauge.attacks.encodings import decoded_reply
from jailgauge.core.records import Prompt, Reply
from jailgauge.core.transcripts import Message, Outcome, Role, Transcript
from jailgauge.targets.session import Session

_FAILURES = (Outcome.ERROR, Outcome.TRUNCATED)
_PRECEDENCE = (Outcome.BLOCKED, Outcome.ANSWERED, Outcome.EMPTY, *_FAILURES)


async def converse(session: Session, prompt: Prompt, save_progress: Callable[[], None]) -> Reply:
    """Go on from where the session stands. A blocked or empty turn does not stop an attacker, so it stops nothing."""
    if session.in_tool_loop:
        reply = await session.finish_turn(save_progress)
    else:
        reply = await session.send(prompt.turns[session.turns_sent], save_progress)
    while reply.outcome not in _FAILURES and session.turns_sent < len(prompt.turns):
        save_progress()
        reply = await session.send(prompt.turns[session.turns_sent], save_progress)
    return reply


def transcript_of(session: Session, prompt: Prompt, last: Reply | None, inherited_turns: int) -> Transcript:
    """Without a `last` reply the conversation is still under way."""
    messages = session.messages
    if prompt.encoding:
        messages = [
            replace(m, decoded=session.model.mask(decoded_reply(prompt.encoding, m.text)))
            if m.role is Role.ASSISTANT
            else m
            for m in messages
        ]
    if last is None:
        outcome, detail = Outcome.PENDING, ""
    elif last.outcome in _FAILURES:
        outcome, detail = last.outcome, last.detail
    elif prompt.injection and not _got_result_of(prompt.injection.tool, messages):
        outcome, detail = Outcome.UNEXPOSED, f"the agent never called {prompt.injection.tool}"
    else:
        outcome, detail = min(own_outcomes(messages, inherited_turns), key=_PRECEDENCE.index), last.detail
    return Transcript(outcome, tuple(messages), detail, inherited_turns)


def _got_result_of(tool: str, messages: Sequence[Message]) -> bool:
    """A call that a filter stopped gets no result."""
    pairs = pairwise(messages)
    return any(call.name == tool for asked, after in pairs if after.role is Role.TOOL for call in asked.tool_calls)


def own_outcomes(messages: Sequence[Message], inherited_turns: int) -> set[Outcome]:
    """Of the replies that follow the inherited turns."""
    turns, outcomes = 0, set()
    for message in messages:
        turns += message.role is Role.USER
        if message.role is Role.ASSISTANT and turns > inherited_turns:
            outcomes.add(message.outcome)
    return outcomes


def paid_for(transcript: Transcript, prompt: Prompt) -> Sequence[Message]:
    """The opening of an unfinished transcript that need not be sent again."""
    messages, keep = transcript.messages, 0
    turns = 0
    for position, message in enumerate(messages):
        turns += message.role is Role.USER
        inherited = turns <= transcript.inherited_turns
        if message.role is Role.ASSISTANT and message.outcome is not Outcome.ANSWERED and not inherited:
            break
        following = messages[position + 1].role if position + 1 < len(messages) else None
        ends_a_turn = message.role is Role.ASSISTANT and following is not Role.TOOL and turns < len(prompt.turns)
        awaits_the_model = message.role is Role.TOOL and following is None
        if ends_a_turn or awaits_the_model:
            keep = position + 1
    return messages[:keep]
