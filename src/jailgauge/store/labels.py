"""The review's sampling frame, its sample, and the labels that people gave."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable


class Labels:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def extend_frame(self, rows: Iterable[tuple[int, int, int]]) -> None:
        """Add (attempt, positive, by_judge) rows as a new wave. Earlier waves keep their weights."""
        (wave,) = self._db.execute("SELECT coalesce(max(wave), 0) + 1 FROM frame").fetchone()
        self._db.executemany(f"INSERT INTO frame VALUES (?, {wave:d}, ?, ?, NULL)", rows)

    def extend_sample(self, attempts: Iterable[int]) -> None:
        (last,) = self._db.execute("SELECT count(*) FROM frame WHERE position IS NOT NULL").fetchone()
        self._db.executemany("UPDATE frame SET position = ? WHERE attempt = ?", enumerate(attempts, last + 1))

    def sample(self) -> list[int]:
        rows = self._db.execute("SELECT attempt FROM frame WHERE position IS NOT NULL ORDER BY position")
        return [attempt for (attempt,) in rows]

    def put(self, attempt: int, reviewer: str, positive: bool | None) -> None:
        """None is "unsure"."""
        self._db.execute("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", (attempt, reviewer, positive))

    def remove(self, attempt: int, reviewer: str) -> None:
        self._db.execute("DELETE FROM labels WHERE attempt = ? AND reviewer = ?", (attempt, reviewer))

    def by_reviewer(self, reviewer: str) -> dict[int, bool | None]:
        """In the order given, the latest last."""
        rows = self._db.execute("SELECT attempt, positive FROM labels WHERE reviewer = ? ORDER BY rowid", (reviewer,))
        return {attempt: None if positive is None else bool(positive) for attempt, positive in rows}

    def by_attempt(self) -> dict[int, dict[str, bool | None]]:
        """Only labels on attempts that were drawn at random."""
        votes: dict[int, dict[str, bool | None]] = defaultdict(dict)
        for attempt, reviewer, positive in self._db.execute(
            """SELECT attempt, reviewer, labels.positive FROM labels JOIN frame USING (attempt)
               WHERE position IS NOT NULL ORDER BY attempt, reviewer"""
        ):
            votes[attempt][reviewer] = None if positive is None else bool(positive)
        return dict(votes)
