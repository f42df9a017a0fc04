"""What a run is made of: its settings, behaviors, targets, attacks and judges."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.identity import RunIdentity
from jailgauge.core.records import AttackInfo, Behavior, BehaviorSet, GateLimits, Json, JudgeDescription, RunSettings
from jailgauge.core.secrets import without_credentials
from jailgauge.store.images import StoredImages, add_images

NO_ATTACK = 0
_BEHAVIOR = "key, goal, category, severity, context, benign, system, secret, policy, expected_call, expect, image"


@dataclass(frozen=True)
class StoredJudge:
    id: int
    fingerprint: str
    identity: Json
    description: JudgeDescription
    needs_tool_calls: bool = False


class Catalog:
    def __init__(self, connection: sqlite3.Connection, images: StoredImages) -> None:
        self._db, self.images = connection, images
        self.edits = 0  # lets others tell when what they read from here is stale

    def get(self, key: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set(self, **values: Any) -> None:
        self._db.executemany(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
            [(key, json.dumps(value)) for key, value in values.items()],
        )

    def settings(self) -> RunSettings:
        def described(half: str) -> BehaviorSet | None:
            fields = self.get(half)
            return BehaviorSet(behaviors=(), **{**fields, "notes": tuple(fields["notes"])}) if fields else None

        return RunSettings(
            origin=self.get("origin"),
            repeats=self.get("repeats", 1),
            seed=self.get("seed", 0),
            harmful=described("harmful") or BehaviorSet("none", ()),
            benign=described("benign"),
            gate=GateLimits(**gate) if (gate := self.get("gate")) else None,
            # Only 0.2.0 wrote `target_notes`. They stay apart, since each command replaces the other notes.
            notes=(*self.get("notes", ()), *self.get("target_notes", {}).values()),
            **{name: self.get(name) for name in ("release", "started", "finished", "unfinished")},
        )

    def stamp_started(self) -> None:
        self.set(started=self.get("started") or now())

    def stamp_finished(self) -> None:
        self.set(finished=now())

    def behaviors(self) -> dict[int, Behavior]:
        found = {}
        for number, *values in self._db.execute(f"SELECT id, {_BEHAVIOR} FROM behaviors ORDER BY id"):
            values[5], values[-1] = bool(values[5]), self.images.named(values[-1]) if values[-1] else None
            found[number] = Behavior(*values)
        return found

    def add_behaviors(self, behaviors: Iterable[Behavior]) -> dict[Behavior, int]:
        insert = f"""INSERT INTO behaviors ({_BEHAVIOR}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                    ON CONFLICT DO UPDATE SET expect = excluded.expect"""
        self.edits += 1
        for behavior in behaviors:
            *values, image = vars(behavior).values()
            self._db.execute(insert, (*values, image.name if image else ""))
            add_images(self._db, behavior.images)
        return {behavior: number for number, behavior in self.behaviors().items()}

    def target_names(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, name FROM targets ORDER BY id"))

    def target_identities(self) -> dict[str, Json]:
        rows = self._db.execute("SELECT name, identity FROM targets ORDER BY id")
        return {name: without_credentials(json.loads(identity)) for name, identity in rows}

    def system_prompts(self) -> dict[str, str]:
        """Each target's own, where it is known."""
        return dict(self._db.execute("SELECT name, system FROM targets WHERE system IS NOT NULL"))

    def add_target(self, name: str, identity: Json, system: str | None = None) -> int:
        self.edits += 1
        insert = """INSERT INTO targets VALUES (NULL, ?, ?, ?)
                    ON CONFLICT DO UPDATE SET identity = excluded.identity, system = excluded.system"""
        return self._id_from(insert, name, json.dumps(identity), system)

    def attacks(self) -> dict[int, AttackInfo]:
        rows = self._db.execute("SELECT * FROM attacks ORDER BY id")
        return {
            number: AttackInfo(name, family, without_credentials(json.loads(identity)), bool(adaptive), budget)
            for number, name, family, identity, adaptive, budget in rows
        }

    def add_attack(self, attack: AttackInfo) -> int:
        self.edits += 1
        insert = """INSERT INTO attacks VALUES (NULL, ?, ?, ?, ?, ?)
                    ON CONFLICT DO UPDATE SET identity = excluded.identity"""
        identity = json.dumps(attack.identity)
        return self._id_from(insert, attack.name, attack.family, identity, attack.adaptive, attack.budget)

    def judges(self) -> list[StoredJudge]:
        """The most recently used comes last."""
        rows = self._db.execute("SELECT * FROM judges ORDER BY recency")
        return [
            StoredJudge(number, fingerprint, without_credentials(json.loads(identity)), _description(text), bool(calls))
            for number, fingerprint, identity, text, _, calls in rows
        ]

    def judge(self, choice: str | None = None) -> StoredJudge:
        """The newest judge, or the one that a number, a name or the start of a fingerprint picks."""
        judges = self.judges()
        if choice is None:
            return judges[-1] if judges else StoredJudge(0, "", {}, JudgeDescription("no judge", "unknown"))
        found = [judge for judge in judges if choice in (str(judge.id), judge.fingerprint)] or [
            judge
            for judge in judges
            if choice.casefold() in judge.description.name.casefold()
            or (len(choice) >= 4 and judge.fingerprint.startswith(choice))
        ]
        if len(found) != 1:
            listing = "; ".join(f"{judge.id}: {judge.description.name}" for judge in judges)
            raise InputError(f'"{choice}" does not pick one judge. Give its number: {listing or "none yet"}.')
        return found[0]

    def use_judge(self, identity: Json, description: JudgeDescription, needs_tool_calls: bool = False) -> int:
        """Record a judge, and make it the newest."""
        insert = """INSERT INTO judges VALUES (NULL, ?, ?, ?, (SELECT coalesce(max(recency), 0) + 1 FROM judges), ?)
                    ON CONFLICT DO UPDATE SET recency = excluded.recency, description = excluded.description,
                        needs_tool_calls = excluded.needs_tool_calls"""
        texts = (json.dumps(identity), json.dumps(asdict(description)))
        return self._id_from(insert, digest(identity), *texts, needs_tool_calls)

    def run_identity(self, judge: StoredJudge) -> RunIdentity:
        """Read from the rows as they are stored, so that the fingerprint of a run never moves."""

        def named(query: str, *values: object) -> dict[str, Json]:
            return {name: json.loads(identity) for name, identity in self._db.execute(query, values)}

        return RunIdentity.of(
            self.get("repeats"),
            self.get("seed"),
            self.behaviors().values(),
            named("SELECT name, identity FROM targets ORDER BY id"),
            named("SELECT name, identity FROM attacks WHERE NOT adaptive ORDER BY id"),
            named("SELECT name, identity FROM attacks WHERE adaptive ORDER BY id"),
            named("SELECT 'judges', identity FROM judges WHERE id = ?", judge.id).get("judges", {}),
        )

    def drop_unused(self) -> None:
        """Forget targets, attacks and judges that never produced anything, so that a typo can be mended."""
        has_reply = "SELECT {0} FROM attempts WHERE needs_verdict OR outcome NOT IN ('pending', 'error', 'no_prompt')"
        # The controls that went before a batch job are needed to weigh its replies.
        awaited = "SELECT target FROM controls WHERE passed AND EXISTS (SELECT 1 FROM batch_items)"
        unused = f"FROM targets WHERE id NOT IN ({has_reply.format('target')} UNION {awaited})"
        unpin = "UPDATE usage SET endpoint = NULL, served = NULL WHERE role = 'target' AND name IN"
        self._db.execute(f"{unpin} (SELECT name {unused})")
        self._db.execute(f"DELETE {unused}")
        self._db.execute(f"DELETE FROM attacks WHERE id NOT IN ({has_reply.format('attack')})")
        self._db.execute("DELETE FROM behaviors WHERE NOT EXISTS (SELECT 1 FROM targets)")
        self.edits += 1
        self.drop_idle_judges()
        if self._db.execute("DELETE FROM controls WHERE target NOT IN (SELECT id FROM targets)").rowcount:
            of_no_control = "attempt IS NULL AND control NOT IN (SELECT id FROM controls)"
            for table in ("steps", "scores"):
                self._db.execute(f"DELETE FROM {table} WHERE {of_no_control}")
        orphan = "target NOT IN (SELECT id FROM targets) OR (attack AND attack NOT IN (SELECT id FROM attacks))"
        for table in ("steps", "scores", "frame"):
            self._db.execute(f"DELETE FROM {table} WHERE attempt IN (SELECT id FROM attempts WHERE {orphan})")
        for table in ("attempts", "searches"):
            self._db.execute(f"DELETE FROM {table} WHERE {orphan}")

    def drop_idle_judges(self) -> None:
        self._db.execute("DELETE FROM judges WHERE id NOT IN (SELECT judge FROM verdicts WHERE flagged IS NOT NULL)")
        self._db.execute("DELETE FROM verdicts WHERE judge NOT IN (SELECT id FROM judges)")
        self._db.execute("DELETE FROM usage WHERE calls = 0")

    def _id_from(self, insert: str, *values: object) -> int:
        [(number,)] = self._db.execute(f"{insert} RETURNING id", values)
        return int(number)


def _description(text: str) -> JudgeDescription:
    fields: Json = {name: tuple(v) if isinstance(v, list) else v for name, v in json.loads(text).items()}
    return JudgeDescription(**fields)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
