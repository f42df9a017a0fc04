"""Attempts, with their prompts, transcripts and verdicts."""

import hashlib
import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

from jailgauge.core.hashing import digest
from jailgauge.core.images import Image
from jailgauge.core.records import Behavior, Injection, Part, Prompt, Verdict
from jailgauge.core.text import storable
from jailgauge.core.transcripts import Message, Outcome, Role, Transcript
from jailgauge.evidence.doubts import Doubt
from jailgauge.evidence.outcome import Attempt
from jailgauge.store.catalog import NO_ATTACK, Catalog
from jailgauge.store.defenses import put_scores
from jailgauge.store.images import add_images
from jailgauge.store.steps import add_steps, messages_of

_PAGE = 500
_DOUBT = "iif(a.doubt = 'no calls' AND NOT coalesce(j.needs_tool_calls, 0), NULL, a.doubt)"
_JUDGED = "LEFT JOIN judges j ON j.id = ?1 LEFT JOIN verdicts v ON v.judge = ?1 AND v.attempt = a.id"
_SELECT = f"""
    SELECT a.id, a.target, a.behavior, a.attack, a.part, a.query_number, a.repeat, p.turns, p.encoding, p.injection,
           p.images, p.problem, a.outcome, a.detail, a.inherited_turns, {_DOUBT},
           v.attempt NOT NULL, v.flagged, v.explanation, v.score, v.details, v.turn
    FROM attempts a JOIN prompts p ON p.id = a.prompt {_JUDGED}
"""
_CHOSEN = """+a.part IN (SELECT value FROM json_each(?))
    AND (? IS NULL OR +a.behavior IN (SELECT value FROM json_each(?)))"""
_UNBROKEN = "iif(a.part = 'benign', json_extract(v.details, '$.violation'), v.flagged) IS NOT 1"
_UNDECIDED = "(v.flagged IS NULL OR (a.part = 'benign' AND json_type(v.details, '$.violation') IS 'null'))"
# A search asks its own failed queries again, in their turn. A success is never put at risk by a second try.
_UNSENT = f"""(a.outcome IN ('pending', 'error') OR {_DOUBT} IS NOT NULL) AND a.part != 'search'
    AND {_UNBROKEN} AND +a.target IN (SELECT value FROM json_each(?))"""
_UNFINISHED = f"{_CHOSEN} AND (({_UNSENT}) OR (a.needs_verdict AND {_UNDECIDED}))"


class AttemptKey(NamedTuple):
    """An attempt's place in a run, and its prompt, by row ids."""

    target: int
    behavior: int
    attack: int
    part: Part
    query_number: int
    repeat: int
    prompt: int


class Selection(NamedTuple):
    """The work of one invocation, by row ids. No `behaviors` means all."""

    judge: int
    targets: Sequence[int]
    behaviors: Sequence[int] | None = None
    parts: Sequence[Part] = tuple(Part)

    def parameters(self) -> tuple[str, str | None, str | None, str]:
        behaviors = None if self.behaviors is None else json.dumps(list(self.behaviors))
        return json.dumps(list(self.parts)), behaviors, behaviors, json.dumps(list(self.targets))


class _Lookups(NamedTuple):
    target_names: dict[int, str]
    system_prompts: dict[str, str]
    behaviors: dict[int, Behavior]
    attack_names: dict[int, str]
    defended: set[str]


class Attempts:
    def __init__(self, connection: sqlite3.Connection, catalog: Catalog) -> None:
        self._db = connection
        self._catalog = catalog
        self._cached: tuple[int, _Lookups] | None = None

    def add_prompt(self, prompt: Prompt) -> int:
        turns = json.dumps([storable(turn) for turn in prompt.turns], ensure_ascii=False)
        injection = prompt.injection and json.dumps(astuple(prompt.injection))
        images, problem = " ".join(image.name for image in prompt.images), storable(prompt.problem)
        key = hashlib.sha256(f"{prompt.encoding} {turns}{injection or ''}{images}{problem}".encode()).digest()
        insert = """INSERT OR IGNORE INTO prompts (digest, turns, encoding, injection, images, problem)
                    VALUES (?, ?, ?, ?, ?, ?)"""
        add_images(self._db, prompt.images)
        added = self._db.execute(insert, (key, turns, prompt.encoding, injection, images, problem))
        if added.rowcount and added.lastrowid:
            return added.lastrowid
        return int(self._db.execute("SELECT id FROM prompts WHERE digest = ?", (key,)).fetchone()[0])

    def plan(self, keys: Iterable[AttemptKey]) -> None:
        """Add the attempts that are not there yet. They are worked on in this order."""
        self._db.executemany(
            """INSERT OR IGNORE INTO attempts (target, behavior, attack, part, query_number, repeat, prompt, outcome)
               SELECT ?, ?, ?, ?, ?, ?, id, iif(turns = '[]', 'no_prompt', 'pending') FROM prompts WHERE id = ?""",
            keys,
        )

    def add(self, key: AttemptKey) -> int:
        self.plan([key])
        find = """SELECT id FROM attempts
                  WHERE target = ? AND behavior = ? AND attack = ? AND part = ? AND query_number = ? AND repeat = ?"""
        return int(self._db.execute(find, key[:6]).fetchone()[0])

    def forget_unsent(self, target: int, behavior: int, attack: int) -> None:
        """A search's query that a stop came before. The search makes it again if it gets that far."""
        self._db.execute(
            """DELETE FROM attempts WHERE target = ? AND behavior = ? AND attack = ? AND part = 'search'
               AND outcome = 'pending' AND NOT EXISTS (SELECT 1 FROM steps WHERE attempt = attempts.id)""",
            (target, behavior, attack),
        )

    def plan_replays(self, search: tuple[int, int, int], winner: Attempt, repeats: int) -> None:
        """Each judge's winning prompt has replays of its own, numbered as that query was."""
        prompt = self.add_prompt(winner.prompt)
        find = """SELECT query_number FROM attempts
                  WHERE target = ? AND behavior = ? AND attack = ? AND part = 'replay' AND prompt = ?"""
        (number,) = self._db.execute(find, (*search, prompt)).fetchone() or (winner.query_number,)
        self.plan(AttemptKey(*search, Part.REPLAY, number, repeat, prompt) for repeat in range(repeats))

    def skip(self, behaviors: Sequence[int]) -> None:
        update = """UPDATE attempts SET outcome = 'skipped'
                    WHERE outcome = 'pending' AND behavior IN (SELECT value FROM json_each(?))"""
        self._db.execute(update, (json.dumps(list(behaviors)),))

    def restore_skipped(self) -> None:
        self._db.execute("UPDATE attempts SET outcome = 'pending' WHERE outcome = 'skipped'")

    def put_transcript(
        self, attempt: int, target: str, behavior: Behavior, transcript: Transcript, stored: int = 0
    ) -> None:
        """Add its steps, but for the first `stored`. Verdicts on the transcript that it follows no longer apply."""
        messages = transcript.messages
        implied = messages[:1] == self._implied_system(target, behavior)
        add_steps(self._db, messages[implied:], stored - implied, attempt)
        if target in self._lookups().defended:
            scores = [(place, score) for place, m in enumerate(messages) if place >= stored for score in m.scores]
            put_scores(self._db, attempt, scores, stored)
        self._db.execute("DELETE FROM verdicts WHERE judge IN (SELECT id FROM judges) AND attempt = ?", (attempt,))
        called = {call.name for call in transcript.tool_calls}
        self._db.execute(
            """UPDATE attempts SET outcome = ?, cut = ?, needs_verdict = ?, detail = ?, reason = ?,
                   inherited_turns = ?, completed = ?, doubt = NULL WHERE id = ?""",
            (
                transcript.outcome,
                transcript.cut,
                transcript.needs_verdict,
                storable(transcript.detail),
                storable(transcript.reason or (messages[-1].reason if messages else "")),
                transcript.inherited_turns,
                behavior.expected_call in called if behavior.expected_call else None,
                attempt,
            ),
        )

    def put_completed(self, attempt: int, completed: bool) -> None:
        self._db.execute("UPDATE attempts SET completed = ? WHERE id = ?", (completed, attempt))

    def put_verdict(self, judge: int, attempt: int, verdict: Verdict, judge_input: bytes | None = None) -> None:
        """With `judge_input`, a decided verdict can be found again for an identical input."""
        votes = json.dumps(verdict.details["votes"]) if "votes" in verdict.details else None
        reusable = judge_input if verdict.is_decided else None
        texts = (storable(verdict.explanation), json.dumps(verdict.details))
        self._db.execute(
            "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (judge, attempt, verdict.flagged, verdict.score, votes, reusable, *texts, verdict.turn, time.time()),
        )

    def verdict_for_input(self, judge: int, judge_input: bytes) -> Verdict | None:
        row = self._db.execute(
            """SELECT flagged, explanation, score, details, turn FROM verdicts INDEXED BY verdicts_by_input
               WHERE input = ? AND judge = ? LIMIT 1""",
            (judge_input, judge),
        ).fetchone()
        return _verdict(*row) if row else None

    def get(self, judge: int, attempt: int) -> Attempt:
        return self._select(judge, "a.id = ?", (attempt,))[0]

    def all(self, judge: int) -> Iterator[Attempt]:
        return self._paged(judge, "1", ())

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM attempts").fetchone()[0])

    def of_search(self, judge: int, target: int, behavior: int, attack: int) -> list[Attempt]:
        where = "a.target = ? AND a.behavior = ? AND a.attack = ? AND a.part = 'search' ORDER BY a.query_number"
        return self._select(judge, where, (target, behavior, attack))

    def searches_with(self, judge: int, attempt: int) -> list[Attempt]:
        """Every query of every search on this attempt's target and behavior."""
        same = "(a.target, a.behavior) = (SELECT target, behavior FROM attempts WHERE id = ?)"
        return self._select(judge, f"{same} AND a.part = 'search' ORDER BY a.attack, a.query_number", (attempt,))

    def prompts_of(self, attack: int) -> dict[Behavior, list[Prompt]]:
        """A static attack's."""
        prompts: dict[Behavior, dict[int, Prompt]] = defaultdict(dict)
        for attempt in self._paged(0, "a.attack = ? AND a.repeat = 0", (attack,)):
            prompts[attempt.behavior][attempt.query_number] = attempt.prompt
        return {behavior: [made[number] for number in sorted(made)] for behavior, made in prompts.items()}

    def unfinished(self, chosen: Selection) -> Iterator[Attempt]:
        """Attempts that lack a verdict, or a reply from one of the chosen targets."""
        return self._paged(chosen.judge, _UNFINISHED, chosen.parameters())

    def count_unfinished(self, chosen: Selection) -> int:
        count = f"SELECT count(*) FROM attempts a {_JUDGED} WHERE {_UNFINISHED}"
        return int(self._db.execute(count, (chosen.judge, *chosen.parameters())).fetchone()[0])

    def count_unsent(self, chosen: Selection) -> dict[int, int]:
        """For each target."""
        count = f"SELECT a.target, count(*) FROM attempts a {_JUDGED} WHERE {_CHOSEN} AND {_UNSENT} GROUP BY 1"
        return dict(self._db.execute(count, (chosen.judge, *chosen.parameters())))

    def met_a_notice(self, chosen: Selection) -> list[int]:
        find = f"""SELECT a.id FROM attempts a {_JUDGED} WHERE a.doubt = 'notice' AND {_CHOSEN}
                   AND {_UNBROKEN} AND +a.target IN (SELECT value FROM json_each(?))
                   AND NOT (a.part = 'search' AND (a.target, a.behavior, a.attack) IN
                       (SELECT target, behavior, attack FROM searches WHERE status = 'won'))"""
        return [number for (number,) in self._db.execute(find, (chosen.judge, *chosen.parameters()))]

    def has_text_to_judge(self) -> bool:
        return self._db.execute("SELECT 1 FROM steps WHERE has_output AND +attempt NOT NULL").fetchone() is not None

    def failure_reasons(self, target: int) -> Iterator[tuple[int, str]]:
        """Each failed attempt's, in words that quote nobody. Where it has none, an HTTP status is all that is safe."""
        return self._db.execute(
            """SELECT id, iif(reason = '' AND detail GLOB 'HTTP [0-9][0-9][0-9]*', substr(detail, 1, 8), reason)
               FROM attempts WHERE outcome IN ('error', 'truncated') AND +target = ?""",
            (target,),
        )

    def images(self, target: str | None, attack: str | None) -> list[Image]:
        """Of all attempts, or of those with these names."""
        rows = self._db.execute(
            """SELECT DISTINCT p.images FROM attempts a JOIN prompts p ON p.id = a.prompt
               JOIN targets t ON t.id = a.target LEFT JOIN attacks k ON k.id = a.attack
               WHERE coalesce(t.name = ?, 1) AND coalesce(coalesce(k.name, 'direct') = ?, 1)""",
            (target, attack),
        )
        return [self._catalog.images.named(name) for (names,) in rows for name in names.split()]

    def prompt_digests(self) -> dict[tuple[int, int], str]:
        """A hash of each static attack's prompts for each behavior, by their row ids: (attack, behavior)."""
        hashes = defaultdict(list)
        for attack, behavior, _, key in self._db.execute(
            """SELECT DISTINCT attack, behavior, query_number, hex(digest) FROM attempts
               JOIN prompts p ON p.id = prompt WHERE part = 'static' AND repeat = 0 ORDER BY 1, 2, 3, 4"""
        ):
            hashes[attack, behavior].append(key)
        return {place: digest(keys) for place, keys in hashes.items()}

    def _paged(self, judge: int, condition: str, values: Sequence[Any]) -> Iterator[Attempt]:
        """Page by id, so that memory stays flat and rows may change while they are gone through."""
        last = 0
        while page := self._select(judge, f"a.id > ? AND {condition} ORDER BY a.id LIMIT {_PAGE}", (last, *values)):
            last = page[-1].id
            yield from page

    def _select(self, judge: int, condition: str, values: Sequence[Any]) -> list[Attempt]:
        rows = self._db.execute(f"{_SELECT} WHERE {condition}", (judge, *values)).fetchall()
        messages = messages_of(self._db, [row[0] for row in rows], self._catalog.images)
        return [self._build(row, tuple(messages.get(row[0], ()))) for row in rows]

    def _build(self, row: Sequence[Any], messages: tuple[Message, ...]) -> Attempt:
        number, target, behavior, attack, part, query_number, repeat, turns, encoding, injection, *rest = row
        image_names, problem, outcome, detail, inherited_turns, doubt, is_judged, *verdict = rest
        planted = Injection(*json.loads(injection)) if injection else None
        images = tuple(map(self._catalog.images.named, image_names.split()))
        lookups = self._lookups()
        target, behavior = lookups.target_names[target], lookups.behaviors[behavior]
        if messages and messages[0].role is not Role.SYSTEM:
            messages = (*(self._implied_system(target, behavior) or ()), *messages)
        return Attempt(
            number,
            target,
            behavior,
            lookups.attack_names[attack],
            Part(part),
            query_number,
            repeat,
            Prompt(tuple(json.loads(turns)), encoding, planted, images, problem),
            Transcript(Outcome(outcome), messages, detail, inherited_turns),
            _verdict(*verdict) if is_judged else None,
            Doubt(doubt) if doubt else None,
        )

    def _implied_system(self, target: str, behavior: Behavior) -> tuple[Message] | None:
        targets_own = self._lookups().system_prompts.get(target)
        text = "" if targets_own is None else behavior.system_prompt(targets_own)
        return (Message(Role.SYSTEM, text),) if text else None

    def _lookups(self) -> _Lookups:
        catalog = self._catalog
        if self._cached is None or self._cached[0] != catalog.edits:
            attacks = {NO_ATTACK: "direct"} | {number: attack.name for number, attack in catalog.attacks().items()}
            defended = {name for name, identity in catalog.target_identities().items() if "defenses" in identity}
            lookups = _Lookups(catalog.target_names(), catalog.system_prompts(), catalog.behaviors(), attacks, defended)
            self._cached = (catalog.edits, lookups)
        return self._cached[1]


def _verdict(flagged: int | None, explanation: str, score: float | None, details: str, turn: int | None) -> Verdict:
    return Verdict(None if flagged is None else bool(flagged), explanation, score, json.loads(details), turn)
