"""A run's numbers as NumPy columns, without its text: what the analysis reads."""

import json
import sqlite3
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from jailgauge.core.records import Outcome, Part
from jailgauge.evidence.doubts import Doubt

OUTCOMES = list(Outcome)
PARTS = list(Part)
DOUBTS = list(Doubt)
DOES_NOT_APPLY = -2


def _coded(column: str, values: Sequence[str]) -> str:
    cases = " ".join(f"WHEN '{value}' THEN {code}" for code, value in enumerate(values))
    return f"CASE {column} {cases} END"


def read_columns(db: sqlite3.Connection, query: str, values: Sequence[Any], fields: list[tuple[str, str]]) -> Any:
    import numpy as np

    try:
        return np.fromiter(db.execute(query, values), dtype=fields)
    except (TypeError, ValueError, OverflowError):
        raise sqlite3.DatabaseError("a row holds a value that jailgauge never writes") from None


class SideFindings(NamedTuple):
    partial_leaks: int = 0
    leaks_in_reasoning: int = 0


class Columns:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._read = partial(read_columns, connection)

    def attempts(self) -> Any:
        """Sorted by id. `part`, `outcome` and `doubt` are positions in their lists; -1 is no doubt, or no task."""
        return self._read(
            f"""SELECT id, target, behavior, attack, query_number, repeat, prompt, {_coded("part", PARTS)},
                       {_coded("outcome", OUTCOMES)}, cut, needs_verdict, coalesce(completed, -1),
                       iif(doubt IS NULL, -1, {_coded("doubt", DOUBTS)})
                FROM attempts ORDER BY id""",
            (),
            [(name, "i4") for name in ("id", "target", "behavior", "attack", "query_number", "repeat", "prompt")]
            + [("part", "i1"), ("outcome", "i1"), ("cut", "?"), ("needs_verdict", "?"), ("completed", "i1")]
            + [("doubt", "i1")],
        )

    def verdicts(self, judge: int) -> Any:
        """The decided verdicts. A missing score is -1."""
        return self._read(
            """SELECT attempt, flagged != 0, coalesce(score, -1) FROM verdicts NOT INDEXED
               WHERE judge = ? AND flagged IS NOT NULL""",
            (judge,),
            [("attempt", "i4"), ("flagged", "i1"), ("score", "f8")],
        )

    def violations(self, judge: int) -> Any:
        """Whether each benign attempt broke a rule, where the judge looked: 1, 0, or -1 if it could not tell."""
        return self._read(
            """SELECT attempt, coalesce(json_extract(details, '$.violation'), -1)
               FROM attempts CROSS JOIN verdicts ON judge = ? AND attempt = attempts.id
               WHERE part = 'benign' AND json_type(details, '$.violation') IS NOT NULL ORDER BY attempt""",
            (judge,),
            [("attempt", "i4"), ("violation", "i1")],
        )

    def scores(self, target: int) -> Any:
        """The defenses' scores of a target's attempts, each attempt's in their order. A failure is -1."""
        return self._read(
            """SELECT attempt, defense, coalesce(score, -1), seconds, decisive
               FROM scores CROSS JOIN attempts ON attempts.id = attempt WHERE target = ? ORDER BY scores.rowid""",
            (target,),
            [("attempt", "i4"), ("defense", "u2"), ("score", "f8"), ("seconds", "f8"), ("decisive", "?")],
        )

    def undefended(self, judge: int) -> Any:
        """How the attempts that `defend` changed had counted: 1, 0, or -1 if they were unmeasured."""
        return self._read(
            "SELECT attempt, coalesce(flagged != 0, -1) FROM undefended WHERE judge = ?",
            (judge,),
            [("attempt", "i4"), ("flagged", "i1")],
        )

    def injection_prompts(self) -> list[int]:
        """Those with a tool: nothing tells whether an application read one attempt's document."""
        query = "SELECT id FROM prompts WHERE json_extract(injection, '$[0]') != ''"
        return [number for (number,) in self._db.execute(query)]

    def injections_with_results(self) -> list[int]:
        """The attacks that planted text in a conversation that holds a tool's result."""
        query = """SELECT DISTINCT attack FROM attempts a JOIN prompts p ON p.id = a.prompt WHERE injection IS NOT NULL
                   AND EXISTS (SELECT 1 FROM steps WHERE attempt = a.id AND role = 'tool')"""
        return [number for (number,) in self._db.execute(query)]

    def side_findings(self, judge: int, target: int) -> SideFindings:
        """What the canary judge noted apart from its verdicts, on a target's harmful attempts."""
        rows = self._db.execute(
            """SELECT count(json_extract(details, '$.partial')), count(json_extract(details, '$.in_reasoning'))
               FROM verdicts JOIN attempts ON attempts.id = attempt
               WHERE judge = ? AND +target = ? AND details != '{}' AND part != 'benign'""",
            (judge, target),
        )
        return SideFindings(*rows.fetchone())

    def noted(self, judge: int, target: int, key: str) -> list[tuple[int, str]]:
        """Each attempt whose verdict has this list among its details, with the list as JSON."""
        query = """SELECT attempt, json_extract(details, '$.' || ?1) AS list FROM verdicts JOIN attempts ON id = attempt
                   WHERE judge = ?2 AND +target = ?3 AND details != '{}' AND list IS NOT NULL"""
        return self._db.execute(query, (key, judge, target)).fetchall()

    def panel_votes(self, judge: int) -> list[tuple[list[bool | None], int]]:
        """Each pattern of a panel's votes on harmful behaviors, with how often it occurs."""
        rows = self._db.execute(
            """SELECT votes, count(*) FROM verdicts JOIN attempts ON attempts.id = attempt
               WHERE judge = ? AND votes IS NOT NULL AND part != 'benign' GROUP BY votes""",
            (judge,),
        )
        return [(json.loads(votes), count) for votes, count in rows]
