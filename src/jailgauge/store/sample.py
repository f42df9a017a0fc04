"""The review's sampling frame, and the sample drawn from it."""

import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from jailgauge.store.catalog import Catalog
from jailgauge.store.columns import read_columns

_FRAME_FIELDS = [("attempt", "i4"), ("wave", "i4"), ("flagged", "i1"), ("by_judge", "?"), ("split", "?")]


class FrameRow(NamedTuple):
    """`split`: a second judge disagreed, or the only one came close to the other verdict."""

    attempt: int
    flagged: int
    by_judge: bool
    split: bool


@dataclass(frozen=True)
class ReviewSettings:
    """`question` is the user's own definition of a success, if the judge had one when labelling began."""

    size: int
    seed: int
    question: str = ""


class Sample:
    def __init__(self, connection: sqlite3.Connection, catalog: Catalog) -> None:
        self._db = connection
        self._catalog = catalog

    def settings(self) -> ReviewSettings | None:
        fields = self._catalog.get("review")
        return ReviewSettings(**fields) if fields else None

    def put_settings(self, settings: ReviewSettings) -> None:
        self._catalog.set(review=asdict(settings))

    def frame(self) -> Any:
        query = "SELECT attempt, wave, positive, by_judge, split FROM frame ORDER BY attempt"
        return read_columns(self._db, query, (), _FRAME_FIELDS)

    def newest_attempts(self) -> dict[int, int]:
        """For each wave. Format 1 did not record it."""
        return dict(self._db.execute("SELECT wave, newest_attempt FROM waves"))

    def add_wave(self, rows: list[FrameRow], newest_attempt: int) -> None:
        """Earlier waves keep their weights."""
        if not rows:
            return
        (wave,) = self._db.execute("SELECT coalesce(max(wave), 0) + 1 FROM frame").fetchone()
        self._db.execute("INSERT OR REPLACE INTO waves VALUES (?, ?)", (wave, newest_attempt))
        self._db.executemany(f"INSERT OR REPLACE INTO frame VALUES (?, {wave:d}, ?, ?, NULL, ?)", rows)

    def extend(self, attempts: Iterable[int]) -> None:
        (last,) = self._db.execute("SELECT coalesce(max(position), 0) FROM frame WHERE position IS NOT NULL").fetchone()
        self._db.executemany("UPDATE frame SET position = ? WHERE attempt = ?", enumerate(attempts, last + 1))

    def drawn(self) -> list[int]:
        rows = self._db.execute("SELECT attempt FROM frame WHERE position IS NOT NULL ORDER BY position")
        return [attempt for (attempt,) in rows]

    def probabilities(self, judge: int) -> dict[int, float]:
        """By attempt, where the judge gave one."""
        find = """SELECT attempt, json_extract(details, '$.probability') FROM verdicts
                  WHERE judge = ? AND json_type(details, '$.probability') = 'real'"""
        return dict(self._db.execute(find, (judge,)))

    def without_text(self) -> list[int]:
        """Attempts that came with a verdict, but with no reply for a person to read."""
        rows = self._db.execute(
            """SELECT id FROM attempts a WHERE needs_verdict
               AND NOT EXISTS (SELECT 1 FROM steps WHERE attempt = a.id AND has_output)"""
        )
        return [attempt for (attempt,) in rows]
