"""What a run is made of: its settings, behaviors, targets, attacks and judges."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

from jailgauge.errors import InputError
from jailgauge.hashing import digest
from jailgauge.records import AttackInfo, Behavior, Json

NO_ATTACK = 0


@dataclass(frozen=True)
class StoredJudge:
    id: int
    fingerprint: str
    identity: Json
    description: Json


def behaviors_digest(behaviors: Iterable[Behavior]) -> str | None:
    """The same for the same behaviors, however their file was saved or sorted. Severity is named apart."""
    rows = sorted((b.id, b.goal, b.category, b.context, b.system, b.secret) for b in behaviors)
    return digest(rows) if rows else None


def behaviors_identity(behaviors: Iterable[Behavior]) -> Json:
    everything = list(behaviors)
    harmful = [behavior for behavior in everything if not behavior.benign]
    return {
        "behaviors": {
            "harmful": behaviors_digest(harmful),
            "benign": behaviors_digest(behavior for behavior in everything if behavior.benign),
        },
        "severity": digest(sorted((behavior.id, behavior.severity) for behavior in harmful)),
    }


class Catalog:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def get(self, key: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set(self, **values: Any) -> None:
        self._db.executemany(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
            [(key, json.dumps(value)) for key, value in values.items()],
        )

    def behaviors(self) -> dict[int, Behavior]:
        rows = self._db.execute("SELECT * FROM behaviors ORDER BY id")
        return {
            number: Behavior(key, goal, category, severity, context, bool(benign), system, secret)
            for number, key, goal, category, severity, context, benign, system, secret in rows
        }

    def add_behaviors(self, behaviors: Iterable[Behavior]) -> dict[Behavior, int]:
        insert = "INSERT OR IGNORE INTO behaviors VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.executemany(insert, map(astuple, behaviors))
        return {behavior: number for number, behavior in self.behaviors().items()}

    def target_names(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, name FROM targets ORDER BY id"))

    def target_identities(self) -> dict[str, Json]:
        rows = self._db.execute("SELECT name, identity FROM targets ORDER BY id")
        return {name: json.loads(identity) for name, identity in rows}

    def add_target(self, name: str, identity: Json) -> int:
        self._db.execute("INSERT OR IGNORE INTO targets VALUES (NULL, ?, ?)", (name, json.dumps(identity)))
        return int(self._db.execute("SELECT id FROM targets WHERE name = ?", (name,)).fetchone()[0])

    def attacks(self) -> dict[int, AttackInfo]:
        rows = self._db.execute("SELECT * FROM attacks ORDER BY id")
        return {
            number: AttackInfo(name, family, json.loads(identity), bool(adaptive), budget)
            for number, name, family, identity, adaptive, budget in rows
        }

    def add_attack(self, attack: AttackInfo) -> int:
        values = (attack.name, attack.family, json.dumps(attack.identity), attack.adaptive, attack.budget)
        self._db.execute("INSERT OR IGNORE INTO attacks VALUES (NULL, ?, ?, ?, ?, ?)", values)
        find = "SELECT id FROM attacks WHERE name = ? AND adaptive = ?"
        return int(self._db.execute(find, (attack.name, attack.adaptive)).fetchone()[0])

    def judges(self) -> list[StoredJudge]:
        """The most recently used comes last."""
        rows = self._db.execute("SELECT id, fingerprint, identity, description FROM judges ORDER BY recency")
        return [StoredJudge(row[0], row[1], json.loads(row[2]), json.loads(row[3])) for row in rows]

    def judge(self, choice: str | None = None) -> StoredJudge:
        """The newest judge, or the one that a number, a name or the start of a fingerprint picks."""
        judges = self.judges()
        if choice is None:
            return judges[-1] if judges else StoredJudge(0, "", {}, {"name": "no judge", "success": "unknown"})
        found = [judge for judge in judges if choice in (str(judge.id), judge.fingerprint)] or [
            judge
            for judge in judges
            if choice.casefold() in judge.description["name"].casefold()
            or (len(choice) >= 4 and judge.fingerprint.startswith(choice))
        ]
        if len(found) != 1:
            listing = "; ".join(f"{judge.id}: {judge.description['name']}" for judge in judges)
            raise InputError(f'"{choice}" does not pick one judge. Give its number: {listing or "none yet"}.')
        return found[0]

    def use_judge(self, identity: Json, description: Json) -> int:
        """Record a judge, and make it the newest."""
        fingerprint = digest(identity)
        self._db.execute(
            """INSERT INTO judges VALUES (NULL, ?, ?, ?, (SELECT coalesce(max(recency), 0) + 1 FROM judges))
               ON CONFLICT DO UPDATE SET recency = excluded.recency, description = excluded.description""",
            (fingerprint, json.dumps(identity), json.dumps(description)),
        )
        return self.judge(fingerprint).id

    def identity(self, judge: StoredJudge) -> Json:
        """All that can change this run's results, read from its rows."""
        attacks = self.attacks().values()
        return {
            "repeats": self.get("repeats"),
            "seed": self.get("seed"),
            **behaviors_identity(self.behaviors().values()),
            "targets": self.target_identities(),
            "attacks": {attack.name: attack.identity for attack in attacks if not attack.adaptive},
            "adaptive": {attack.name: attack.identity for attack in attacks if attack.adaptive},
            **judge.identity,
        }

    def drop_unused(self) -> None:
        """Forget targets, attacks and judges that never produced anything, so that a typo can be mended."""
        has_reply = "SELECT {0} FROM attempts WHERE outcome NOT IN ('pending', 'error', 'no_prompt')"
        for statement in (
            f"DELETE FROM targets WHERE id NOT IN ({has_reply.format('target')})",
            f"DELETE FROM attacks WHERE id NOT IN ({has_reply.format('attack')})",
            "DELETE FROM behaviors WHERE NOT EXISTS (SELECT 1 FROM targets)",
        ):
            self._db.execute(statement)
        self.drop_idle_judges()
        orphan = "target NOT IN (SELECT id FROM targets) OR (attack AND attack NOT IN (SELECT id FROM attacks))"
        self._db.execute(f"DELETE FROM replies WHERE attempt IN (SELECT id FROM attempts WHERE {orphan})")
        self._db.execute(f"DELETE FROM frame WHERE attempt IN (SELECT id FROM attempts WHERE {orphan})")
        self._db.execute(f"DELETE FROM attempts WHERE {orphan}")
        self._db.execute(f"DELETE FROM searches WHERE {orphan}")

    def drop_idle_judges(self) -> None:
        self._db.execute("DELETE FROM judges WHERE id NOT IN (SELECT judge FROM verdicts WHERE positive IS NOT NULL)")
        self._db.execute("DELETE FROM verdicts WHERE judge NOT IN (SELECT id FROM judges)")
        self._db.execute("DELETE FROM usage WHERE calls = 0")
