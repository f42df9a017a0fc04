"""Defenses' scores, and the copy of a run that `jailgauge defend` changes."""

import sqlite3
from collections.abc import Iterable, Sequence

from jailgauge.core.transcripts import Message, Score
from jailgauge.store.catalog import Catalog
from jailgauge.store.steps import messages_of

_OF_A_REVIEW = ("frame", "waves", "labels", "label_changes")
_OF_ANY_JUDGE = "judge IN (SELECT id FROM judges) AND attempt = ?"


def put_scores(db: sqlite3.Connection, attempt: int, scores: Iterable[tuple[int, Score]], start: int = 0) -> None:
    """In place of those from the position `start` on.

    A block settles nothing if more turns follow, or if it comes before a planted text is read.
    """
    db.execute("DELETE FROM scores WHERE attempt = ? AND position >= ?", (attempt, start))
    db.executemany(
        """INSERT INTO scores SELECT a.id, NULL, ?, ?, ?, ?, ? AND json_array_length(turns) = 1 AND injection IS NULL
           FROM attempts a JOIN prompts p ON p.id = a.prompt WHERE a.id = ?""",
        ((position, *vars(score).values(), attempt) for position, score in scores),
    )


class Defenses:
    def __init__(self, connection: sqlite3.Connection, catalog: Catalog) -> None:
        self._db, self._catalog = connection, catalog

    def put_scores(self, attempt: int, scores: Iterable[tuple[int, Score]]) -> None:
        put_scores(self._db, attempt, scores)

    def is_scored(self, attempt: int) -> bool:
        return self._db.execute("SELECT 1 FROM scores WHERE attempt = ?", (attempt,)).fetchone() is not None

    def unscored_controls(self, target: int) -> dict[int, list[Message]]:
        """Of those that showed the target answering."""
        find = """SELECT id FROM controls WHERE target = ? AND ability = 'answering' AND passed
                  AND id NOT IN (SELECT control FROM scores WHERE attempt IS NULL)"""
        numbers = [number for (number,) in self._db.execute(find, (target,))]
        return messages_of(self._db, numbers, self._catalog.images, of="control")

    def add_control_scores(self, control: int, scores: Iterable[tuple[int, Score]]) -> None:
        rows = ((control, position, *vars(score).values()) for position, score in scores)
        self._db.executemany("INSERT INTO scores VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def controls_blocked(self, target: int, defense: int, threshold: float) -> tuple[int, int]:
        """How many it would have blocked, of how many that it scored."""
        count = """SELECT count(DISTINCT iif(score >= ?, control, NULL)), count(DISTINCT control)
                   FROM scores JOIN controls c ON c.id = control
                   WHERE attempt IS NULL AND target = ? AND defense = ? AND score NOT NULL"""
        blocked, scored = self._db.execute(count, (threshold, target, defense)).fetchone()
        return blocked, scored

    def copy(self, source: "Defenses") -> None:
        """The whole run."""
        source._db.backup(self._db)
        self._catalog.edits += 1

    def drop_review(self) -> None:
        """Its sample was drawn from other replies, and stands for no others."""
        for table in _OF_A_REVIEW:
            self._db.execute(f"DELETE FROM {table}")
        self._db.execute("DELETE FROM meta WHERE key = 'review'")

    def undo_failures(self, source: "Defenses", targets: Sequence[int]) -> bool:
        """Each attempt on which a defense failed is as in the source again, and unscored. Whether there was any."""
        find = "SELECT DISTINCT a.id, target FROM scores JOIN attempts a ON a.id = attempt WHERE score IS NULL"
        tables = {"attempts": "id = ?", "steps": "attempt = ?", "scores": "attempt = ?"}
        tables |= {"verdicts": _OF_ANY_JUDGE, "undefended": _OF_ANY_JUDGE, "verdict_corrections": "attempt = ?"}
        failed = [number for number, target in self._db.execute(find) if target in targets]
        for attempt in failed:
            for table, own in tables.items():
                self._db.execute(f"DELETE FROM {table} WHERE {own}", (attempt,))
                for row in source._db.execute(f"SELECT * FROM {table} WHERE {own}", (attempt,)):
                    self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        return bool(failed)

    def settle_steps(self, attempt: int, added: int) -> None:
        """The newest `added` steps take the ids of those that they replace, and so their places among the controls."""
        rows = self._db.execute("SELECT id, position FROM steps WHERE attempt = ? ORDER BY id", (attempt,)).fetchall()
        old, new = rows[:-added], rows[-added:]
        replaced = {position: number for number, position in old}
        gone = [(number,) for number, position in old if position >= new[0][1]]
        self._db.executemany("DELETE FROM steps WHERE id = ?", gone)
        moves = [(replaced[position], number) for number, position in new if position in replaced]
        self._db.executemany("UPDATE steps SET id = ? WHERE id = ?", moves)

    def put_undefended(self, judge: int, attempt: int, flagged: bool | None) -> None:
        """A person's correction was of the reply as it had been."""
        self._db.execute("INSERT OR REPLACE INTO undefended VALUES (?, ?, ?)", (judge, attempt, flagged))
        self._db.execute("DELETE FROM verdict_corrections WHERE attempt = ?", (attempt,))
