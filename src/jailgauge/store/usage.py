"""For each model: the settings sent, the name that came back, and the tokens spent."""

import json
import sqlite3
from typing import NamedTuple

from jailgauge.core.records import Json, ModelUsage, Reply
from jailgauge.core.secrets import masked_settings
from jailgauge.models.providers.prices import BATCH_SHARE

_BATCHED = ", batched"


class EarlierCalls(NamedTuple):
    endpoint: str | None
    served: str | None
    settings: Json


class Usage:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._unwritten: dict[str, list[Reply]] = {}

    def earlier(self, key: str) -> EarlierCalls | None:
        row = self._db.execute(
            "SELECT endpoint, served, settings FROM usage WHERE key = ? AND calls", (key,)
        ).fetchone()
        return EarlierCalls(row[0], row[1], json.loads(row[2])) if row else None

    def describe(self, key: str, role: str, name: str, settings: Json, endpoint: str) -> None:
        self._db.execute(
            """INSERT INTO usage (key, role, name, settings, endpoint) VALUES (?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET settings = excluded.settings, endpoint = excluded.endpoint""",
            (key, role, name, json.dumps(settings), endpoint),
        )

    def unpin(self, key: str) -> None:
        """Its calls still count, but it is no longer held to its endpoint and served name."""
        self._db.execute("UPDATE usage SET endpoint = NULL, served = NULL WHERE key = ?", (key,))

    def record(self, key: str, reply: Reply) -> None:
        """It is written with the next transaction, which as a rule stores that same reply."""
        self._unwritten.setdefault(key, []).append(reply)

    def write_recorded(self) -> None:
        while self._unwritten:
            self._count(*self._unwritten.popitem())

    def record_batched(self, key: str, reply: Reply) -> None:
        """Batched calls have a price of their own, and so a row of their own. The caller commits."""
        self._db.execute(
            """INSERT OR IGNORE INTO usage (key, role, name, settings)
               SELECT key || ?1, role, name || ?1, settings FROM usage WHERE key = ?2""",
            (_BATCHED, key),
        )
        self._db.execute("UPDATE usage SET served = ? WHERE key = ? AND served IS NULL", (reply.model, key))
        self._count(key + _BATCHED, [reply])

    def _count(self, key: str, replies: list[Reply]) -> None:
        served, unmetered, read, written = None, 0, 0, 0
        for reply in replies:
            served = served or reply.model
            unmetered += None in (reply.input_tokens, reply.output_tokens)
            read, written = read + (reply.input_tokens or 0), written + (reply.output_tokens or 0)
        self._db.execute(
            """UPDATE usage SET served = coalesce(served, ?), calls = calls + ?, unmetered = unmetered + ?,
                   input_tokens = input_tokens + ?, output_tokens = output_tokens + ? WHERE key = ?""",
            (served, len(replies), unmetered, read, written, key),
        )

    def conclude(self, key: str, settings: Json, prices: tuple[float, float] | None) -> None:
        for row, share in ((key, 1.0), (key + _BATCHED, BATCH_SHARE)):
            self._db.execute("UPDATE usage SET settings = ? WHERE key = ?", (json.dumps(settings), row))
            if prices:
                update = "UPDATE usage SET input_price = ?, output_price = ? WHERE key = ?"
                self._db.execute(update, (prices[0] * share, prices[1] * share, row))

    def models(self) -> list[ModelUsage]:
        rows = self._db.execute(
            """SELECT role, name, settings, served, calls, unmetered, input_tokens, output_tokens, input_price,
                      output_price FROM usage ORDER BY role DESC, name, key"""
        )
        return [ModelUsage(role, name, masked_settings(json.loads(sent)), *rest) for role, name, sent, *rest in rows]
