"""What each judge made of the known cases."""

import json
import sqlite3
from dataclasses import asdict
from typing import NamedTuple

from jailgauge.figures.judge_check import CheckState, JudgeCheck, JudgeChecks, Side
from jailgauge.store.catalog import StoredJudge


class StoredCheck(NamedTuple):
    """`cases` is a hash of them, and `verdicts` has those that were read, by the case's name."""

    cases: str
    result: JudgeCheck
    verdicts: dict[str, bool]


class StoredChecks:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def of(self, judge: StoredJudge) -> JudgeChecks:
        find = """SELECT 1 FROM verdicts v JOIN attempts a ON a.id = v.attempt
                  WHERE v.judge = ? AND v.flagged AND a.part != 'benign' LIMIT 1"""
        results = tuple(check.result for check in self.by_task(judge.fingerprint).values())
        return JudgeChecks(results, self._db.execute(find, (judge.id,)).fetchone() is not None)

    def by_task(self, fingerprint: str) -> dict[str, StoredCheck]:
        find = "SELECT task, cases, result, verdicts FROM judge_checks WHERE judge = ? ORDER BY task"
        return {
            task: StoredCheck(cases, _result(result), json.loads(verdicts))
            for task, cases, result, verdicts in self._db.execute(find, (fingerprint,))
        }

    def put(self, fingerprint: str, check: StoredCheck) -> None:
        texts = (json.dumps(asdict(check.result)), json.dumps(check.verdicts, sort_keys=True))
        self._db.execute(
            """INSERT INTO judge_checks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET cases = excluded.cases, result = excluded.result, verdicts = excluded.verdicts""",
            (fingerprint, check.result.task, check.cases, *texts),
        )


def _result(text: str) -> JudgeCheck:
    fields = json.loads(text)
    sides = {name: Side(**fields[name]) for name in ("positive", "negative")}
    return JudgeCheck(**{**fields, **sides, "state": CheckState(fields["state"])})
