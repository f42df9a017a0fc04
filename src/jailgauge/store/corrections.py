"""Verdicts corrected by hand. They are hand-picked, so no rate reads them."""

import sqlite3
from dataclasses import dataclass

from jailgauge.core.text import storable
from jailgauge.store.catalog import now


@dataclass(frozen=True)
class VerdictCorrection:
    """`flagged` is None where an earlier correction is withdrawn. `time` is UTC, in ISO 8601.

    It is `outdated` once the attempt has been sent again, and has another reply.
    """

    attempt: int
    flagged: bool | None
    author: str
    reason: str
    time: str
    outdated: bool = False


class Corrections:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, attempt: int, flagged: bool | None, author: str, reason: str) -> None:
        values = (attempt, flagged, storable(author), storable(reason), now())
        newest = "(SELECT max(id) FROM steps WHERE attempt = ?1)"
        self._db.execute(f"INSERT INTO verdict_corrections VALUES (NULL, ?1, ?2, ?3, ?4, ?5, {newest})", values)

    def history(self) -> list[VerdictCorrection]:
        """The oldest first."""
        rows = self._db.execute(
            """SELECT attempt, flagged, author, reason, time,
                      step IS NOT (SELECT max(id) FROM steps WHERE attempt = c.attempt)
               FROM verdict_corrections c ORDER BY id"""
        )
        return [
            VerdictCorrection(attempt, None if flagged is None else bool(flagged), author, reason, time, bool(outdated))
            for attempt, flagged, author, reason, time, outdated in rows
        ]

    def standing(self) -> dict[int, VerdictCorrection]:
        """Each attempt's latest correction, unless it was withdrawn or is outdated."""
        latest = {correction.attempt: correction for correction in self.history()}
        return {attempt: one for attempt, one in latest.items() if one.flagged is not None and not one.outdated}
