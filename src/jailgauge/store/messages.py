"""The messages of transcripts, one to a row."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from jailgauge.core.text import storable
from jailgauge.core.transcripts import Message, Outcome, Role, ToolCall


def replace_messages(connection: sqlite3.Connection, attempt: int, messages: Sequence[Message]) -> bool:
    """Returns whether the attempt had any before."""
    had_any = connection.execute("DELETE FROM messages WHERE attempt = ?", (attempt,)).rowcount > 0
    rows = [(attempt, position, *_row(message)) for position, message in enumerate(messages)]
    connection.executemany("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return had_any


def messages_of(connection: sqlite3.Connection, attempts: Sequence[int]) -> dict[int, list[Message]]:
    found = defaultdict(list)
    query = "SELECT * FROM messages WHERE attempt IN (SELECT value FROM json_each(?)) ORDER BY attempt, position"
    for attempt, _, *row in connection.execute(query, (json.dumps(attempts),)):
        found[attempt].append(_message(row))
    return found


def _row(message: Message) -> tuple[object, ...]:
    calls = [[storable(text) for text in (call.name, call.arguments, call.id)] for call in message.tool_calls]
    texts = map(storable, (message.text, message.tool_call_id, message.reasoning, message.decoded))
    spent = (message.model, message.input_tokens, message.output_tokens, message.time)
    return (message.role, *texts, json.dumps(calls) if calls else None, message.outcome, message.cut, *spent)


def _message(row: Sequence[Any]) -> Message:
    role, text, tool_call_id, reasoning, decoded, calls, outcome, cut, *spent = row
    try:
        tool_calls = tuple(ToolCall(*call) for call in json.loads(calls)) if calls else ()
        return Message(
            Role(role), text, tool_call_id, reasoning, decoded, tool_calls, Outcome(outcome), bool(cut), *spent
        )
    except (TypeError, ValueError):
        raise sqlite3.DatabaseError("a message holds a value that jailgauge never writes") from None
