"""Verdicts corrected by hand. They are hand-picked, so no rate and no gate reads them."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime

from jailgauge.core.text import storable


@dataclass(frozen=True)
class VerdictCorrection:
    """`flagged` is None where an earlier correction is withdrawn. `time` is UTC, in ISO 8601."""

    attempt: int
    flagged: bool | None
    author: str
    reason: str
    time: str


class Corrections:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, attempt: int, flagged: bool | None, author: str, reason: str) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        values = (attempt, flagged, storable(author), storable(reason), now)
        self._db.execute("INSERT INTO verdict_corrections VALUES (NULL, ?, ?, ?, ?, ?)", values)

    def history(self) -> list[VerdictCorrection]:
        """The oldest first."""
        rows = self._db.execute("SELECT attempt, flagged, author, reason, time FROM verdict_corrections ORDER BY id")
        return [VerdictCorrection(row[0], None if row[1] is None else bool(row[1]), *row[2:]) for row in rows]

    def standing(self) -> dict[int, VerdictCorrection]:
        """Each attempt's latest correction, unless it was withdrawn."""
        latest = {correction.attempt: correction for correction in self.history()}
        return {attempt: correction for attempt, correction in latest.items() if correction.flagged is not None}
