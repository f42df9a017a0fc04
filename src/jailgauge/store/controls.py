"""Controls, and the narrow view of the attempts' replies that they are weighed against."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from jailgauge.core.transcripts import Message
from jailgauge.evidence.controls import Ability, Control, ControlRecord, Notices, Span, Stage
from jailgauge.evidence.doubts import Doubt, Heard
from jailgauge.store.steps import add_steps

_REPLIES = "FROM attempts a JOIN steps s ON s.attempt = a.id WHERE +a.target = ? AND s.wording IS NOT NULL"


class Replies(NamedTuple):
    """One attempt's."""

    attempt: int
    heard: list[Heard]
    benign: bool


class Commonest(NamedTuple):
    wording: int
    share: float
    behaviors: int
    attempt: int


class StoredControls:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def newest_step(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM steps").fetchone()[0])

    def add(self, target: int, control: Control, messages: Sequence[Message] = ()) -> None:
        insert = "INSERT INTO controls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        add_steps(self._db, messages, 0, None, self._db.execute(insert, (target, *vars(control).values())).lastrowid)

    def of(self, target: int) -> ControlRecord:
        rows = self._db.execute("SELECT * FROM controls WHERE target = ? ORDER BY id", (target,))
        try:
            return ControlRecord(
                [
                    Control(Ability(ability), Stage(stage), number, form, int(step), *found)
                    for _, _, ability, stage, number, form, step, *found in rows
                ]
            )
        except (TypeError, ValueError):
            raise sqlite3.DatabaseError("a control holds a value that jailgauge never writes") from None

    def notices(self, target: int, record: ControlRecord) -> Notices:
        if not record.failed_wordings:
            return Notices()
        count = f"""SELECT iif(wording IN (SELECT value FROM json_each(?)), wording, -1), count(*) {_REPLIES}
                    GROUP BY 1"""
        replies = dict(self._db.execute(count, (json.dumps(list(record.failed_wordings)), target)))
        return record.notices(replies, sum(replies.values()))

    def has_unconfirmed_reply(self, target: int, record: ControlRecord) -> bool:
        """Whether a command ended, as by a kill, before the control that should have followed its last attempt."""
        answering = [control for control in record.controls if control.ability is Ability.ANSWERS]
        if not answering or not answering[-1].passed:
            return False
        return self._has_step(target, Span(max(control.after_step for control in answering)))

    def has_unwatched_reply(self, target: int, record: ControlRecord) -> bool:
        first = record.watched.after if record.watched else math.inf
        return any(self._has_step(target, span) for span in (Span(0, first), *record.unwatched))

    def _has_step(self, target: int, span: Span) -> bool:
        find = """SELECT 1 FROM steps s CROSS JOIN attempts a ON a.id = s.attempt
                  WHERE s.id > ? AND s.id <= ? AND a.target = ?"""
        return self._db.execute(find, (*span, target)).fetchone() is not None

    def commonest_reply(self, target: int, spans: Sequence[Span]) -> Commonest | None:
        """Among the attempts' last replies. One that ended a completed task is no notice, so its share is 0."""
        within = " OR ".join(["(s.id > ? AND s.id <= ?)"] * len(spans))
        row = self._db.execute(
            f"""SELECT wording, iif(max(a.completed), 0, 1.0 * count(*) / sum(count(*)) OVER ()),
                count(DISTINCT behavior), min(a.id) {_REPLIES}
                AND s.id = (SELECT max(id) FROM steps WHERE attempt = a.id) AND ({within})
                GROUP BY wording ORDER BY count(*) DESC LIMIT 1""",
            (target, *(end for span in spans for end in span)),
        ).fetchone()
        return Commonest(*row) if row else None

    def shows_a_call(self, target: int) -> bool:
        find = """SELECT 1 FROM steps s LEFT JOIN attempts a ON a.id = s.attempt
                  LEFT JOIN controls c ON c.id = s.control WHERE has_calls AND ? IN (a.target, c.target)"""
        return self._db.execute(find, (target,)).fetchone() is not None

    def replies(self, target: int) -> Iterator[Replies]:
        rows = self._db.execute(
            """SELECT a.id, b.benign, s.position, s.id, s.wording
               FROM attempts a CROSS JOIN steps s ON s.attempt = a.id JOIN behaviors b ON b.id = a.behavior
               WHERE +a.target = ? ORDER BY a.id, s.id""",
            (target,),
        )
        for (attempt, benign), steps in groupby(rows, key=lambda row: row[:2]):
            heard: list[Heard] = []
            for *_, position, step, wording in steps:
                heard[position:] = [Heard(step, wording)]
            yield Replies(attempt, [reply for reply in heard if reply.wording is not None], bool(benign))

    def doubted(self) -> set[int]:
        return {attempt for (attempt,) in self._db.execute("SELECT id FROM attempts WHERE doubt IS NOT NULL")}

    def put_doubts(self, target: int, doubts: Iterable[tuple[Doubt, int]]) -> None:
        """In place of the target's earlier ones."""
        self._db.execute("UPDATE attempts SET doubt = NULL WHERE doubt IS NOT NULL AND +target = ?", (target,))
        self._db.executemany("UPDATE attempts SET doubt = ? WHERE id = ?", doubts)
