"""Adaptive searches, and the journal of attackers' answers that lets them resume without paying again."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from jailgauge.core.records import Outcome, Reply, SearchStatus


@dataclass
class Search:
    """One attack's search on one behavior of one target."""

    target: int
    behavior: int
    attack: int
    status: SearchStatus = SearchStatus.PENDING
    queries: int | None = None
    attacker_calls: int = 0
    attacker_failures: int = 0
    pruned: int = 0


class Searches:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def plan(self, searches: Iterable[Search]) -> None:
        insert = "INSERT OR IGNORE INTO searches VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.executemany(insert, (tuple(vars(search).values()) for search in searches))

    def put(self, search: Search) -> None:
        self._db.execute(
            """UPDATE searches SET status = :status, queries = :queries, attacker_calls = :attacker_calls,
                   attacker_failures = :attacker_failures, pruned = :pruned
               WHERE target = :target AND behavior = :behavior AND attack = :attack""",
            vars(search),
        )

    def all(self) -> list[Search]:
        rows = self._db.execute("SELECT * FROM searches ORDER BY rowid")
        return [Search(row[0], row[1], row[2], SearchStatus(row[3]), *row[4:]) for row in rows]

    def recall(self, scope: str, step: int) -> Reply | None:
        row = self._db.execute("SELECT reply FROM journal WHERE scope = ? AND step = ?", (scope, step)).fetchone()
        if row is None:
            return None
        fields = json.loads(row[0])
        return Reply(Outcome(fields["outcome"]), fields["text"])

    def remember(self, scope: str, step: int, reply: Reply) -> None:
        fields = {"outcome": reply.outcome, "text": reply.text}
        self._db.execute("INSERT OR REPLACE INTO journal VALUES (?, ?, ?)", (scope, step, json.dumps(fields)))

    def forget(self, scope: str, after: int) -> None:
        self._db.execute("DELETE FROM journal WHERE scope = ? AND step > ?", (scope, after))
