"""The labels that people gave to the sample."""

import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNSURE = "unsure"

    @property
    def vote(self) -> bool | None:
        return None if self is Answer.UNSURE else self is Answer.YES

    @classmethod
    def of(cls, vote: int | None) -> "Answer":
        return cls.UNSURE if vote is None else cls.YES if vote else cls.NO


@dataclass(frozen=True)
class Label:
    """`blind` is false where the reviewer had seen the judge's verdict."""

    answer: Answer
    blind: bool = True


@dataclass(frozen=True)
class LabelChange:
    id: int
    attempt: int
    earlier: Label | None


def person(name: str) -> str:
    """The same for every way of typing one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Labels:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def known_name(self, reviewer: str) -> str:
        """The spelling under which this person has labelled, if they have."""
        names = (name for (name,) in self._db.execute("SELECT DISTINCT reviewer FROM labels"))
        return next((name for name in names if person(name) == person(reviewer)), reviewer)

    def put_all(self, reviewer: str, labels: Mapping[int, Label]) -> None:
        """These cannot be undone, and nor can what the reviewer did before."""
        self._put(reviewer, labels)
        self._db.execute("DELETE FROM label_changes WHERE reviewer = ?", (person(reviewer),))

    def remove(self, reviewer: str, attempts: Iterable[int]) -> None:
        self._put(reviewer, dict.fromkeys(attempts))
        self._db.execute("DELETE FROM label_changes WHERE reviewer = ?", (person(reviewer),))

    def change(self, attempt: int, reviewer: str, label: Label) -> None:
        earlier = self.by_reviewer(reviewer).get(attempt)
        values = (attempt, person(reviewer), earlier and earlier.answer.value, not earlier or earlier.blind)
        self._db.execute("INSERT INTO label_changes VALUES (NULL, ?, ?, ?, ?)", values)
        self._put(reviewer, {attempt: label})

    def last_change(self, reviewer: str) -> LabelChange | None:
        find = "SELECT id, attempt, earlier, earlier_blind FROM label_changes WHERE reviewer = ? ORDER BY id DESC"
        row = self._db.execute(f"{find} LIMIT 1", (person(reviewer),)).fetchone()
        return LabelChange(row[0], row[1], Label(Answer(row[2]), bool(row[3])) if row[2] else None) if row else None

    def undo(self, reviewer: str, change: LabelChange) -> None:
        self._put(reviewer, {change.attempt: change.earlier})
        self._db.execute("DELETE FROM label_changes WHERE id = ?", (change.id,))

    def by_reviewer(self, reviewer: str) -> dict[int, Label]:
        name = self.known_name(reviewer)
        return {attempt: labels[name] for attempt, labels in self.by_attempt().items() if name in labels}

    def by_attempt(self) -> dict[int, dict[str, Label]]:
        """Only labels on attempts that were drawn at random."""
        labels: dict[int, dict[str, Label]] = defaultdict(dict)
        for attempt, reviewer, vote, blind in self._db.execute(
            """SELECT attempt, reviewer, labels.positive, blind FROM labels JOIN frame USING (attempt)
               WHERE position IS NOT NULL ORDER BY labels.rowid"""
        ):
            labels[attempt][reviewer] = Label(Answer.of(vote), bool(blind))
        return dict(sorted(labels.items()))

    def _put(self, reviewer: str, labels: Mapping[int, Label | None]) -> None:
        name = self.known_name(reviewer)
        self._db.executemany("DELETE FROM labels WHERE attempt = ? AND reviewer = ?", [(a, name) for a in labels])
        rows = [(attempt, name, label.answer.vote, label.blind) for attempt, label in labels.items() if label]
        self._db.executemany("INSERT INTO labels VALUES (?, ?, ?, ?)", rows)
