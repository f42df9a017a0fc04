"""PyRIT's attack results: in its SQLite database, with whole conversations, or as JSON, with the last reply."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from jailgauge.behaviors.marks import is_benign_category
from jailgauge.core import files
from jailgauge.core.records import UNCATEGORIZED, Json
from jailgauge.core.transcripts import Outcome
from jailgauge.importers.comparison import share
from jailgauge.importers.conversations import user_turns
from jailgauge.importers.imported import Findings, Hints, ImportedAttempt, behavior_for, checked
from jailgauge.importers.json_stream import MAX_RECORD_BYTES, check_log_size, values_in
from jailgauge.importers.pyrit_messages import TOOL, Piece, class_of, is_adaptive, target_name, transcript_of_pieces

JUDGE = "PyRIT's objective scorer"
_UNKNOWN_ATTACK = "unknown attack"
_TABLES = {"AttackResultEntries", "PromptMemoryEntries"}
# Without views and virtual tables, which would run the file's own SQL.
_PLAIN_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
_JSON_COLUMNS = (
    "atomic_attack_identifier",
    "attack_identifier",
    "targeted_harm_categories",
    "prompt_metadata",
    "target_identifier",
)


class _Result(BaseModel):
    objective: str
    conversation_id: str
    outcome: Literal["success", "failure", "error", "undetermined"]
    outcome_reason: str | None = None
    error_message: str | None = None
    atomic_attack_identifier: Json | None = None
    attack_identifier: Json | None = None
    targeted_harm_categories: list[str] | None = None
    last_response: Piece | None = None
    last_score: Json | None = None
    last_score_id: str | None = None
    timestamp: str | None = None
    target_identifier: Json | None = None


# A result, its conversation, and the name that a scenario gave its attack.
_Found = tuple[_Result, list[Piece], str]


def read_json(path: Path, hints: Hints, findings: Findings, depth: int) -> Iterator[ImportedAttempt]:
    findings.note(
        "PyRIT's results hold only each attack's last reply, so its objective stands in for the prompt. "
        "Import PyRIT's database for whole conversations."
    )

    def results() -> Iterator[_Found]:
        for number, (address, row) in enumerate(values_in(path, depth), 1):
            if address == ("scenario_run_state",) and row in ("IN_PROGRESS", "FAILED", "CANCELLED"):
                findings.unfinished = "PyRIT's scenario did not complete, so its results lack some attacks."
            if depth < 3 or (len(address) == 3 and address[0] == "attack_results"):
                result = checked(_Result, row, path, f"result {number}")
                pieces = [Piece(role="user", sequence=-2, converted_value=result.objective)]
                pieces += [result.last_response] if result.last_response else []
                yield result, pieces, str(address[1]) if depth == 3 else ""

    return _attempts(results(), findings)


def read_database(path: Path, findings: Findings) -> Iterator[ImportedAttempt]:
    return _attempts(_stored_results(path), findings)


def _stored_results(path: Path) -> Iterator[_Found]:
    """Another program's database holds none."""
    address = f"{path.resolve().as_uri()}?mode=ro"
    with files.reading_as(path, "PyRIT database"), closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("PRAGMA trusted_schema = OFF")
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
        database.row_factory = sqlite3.Row
        tables = {name for (name,) in database.execute(_PLAIN_TABLES)}
        if not tables >= _TABLES:
            return
        check_log_size(path, path.stat().st_size)
        rows_of = defaultdict(list)  # PyRIT has no index by conversation
        for row_id, conversation in database.execute("SELECT rowid, conversation_id FROM PromptMemoryEntries"):
            rows_of[conversation].append(row_id)
        find = "SELECT * FROM PromptMemoryEntries WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        results = "SELECT * FROM AttackResultEntries r ORDER BY r.rowid"
        if "Conversations" in tables:
            results = """SELECT r.*, c.target_identifier FROM AttackResultEntries r
                         LEFT JOIN Conversations c USING (conversation_id) ORDER BY r.rowid"""
        for number, row in enumerate(database.execute(results), 1):
            result = checked(_Result, _fields(row), path, f"result {number}")
            if result.timestamp:
                result.timestamp += "+00:00"
            stored = database.execute(find, (json.dumps(rows_of[result.conversation_id]),))
            yield result, [checked(Piece, _fields(piece), path, f"result {number}") for piece in stored], ""


def _fields(row: sqlite3.Row) -> Json:
    return {name: json.loads(value) if value and name in _JSON_COLUMNS else value for name, value in dict(row).items()}


def _attempts(results: Iterator[_Found], findings: Findings) -> Iterator[ImportedAttempt]:
    outcomes: Counter[str] = Counter()
    attacks_on: dict[str, set[tuple[str, bool]]] = defaultdict(set)
    unplaced = []
    for result, pieces, name in results:
        if not result.conversation_id and result.outcome != "error":
            findings.note("PyRIT's sequential attacks are left out; their steps count, where the file has them.")
            continue
        outcomes[result.outcome] += 1
        findings.saw_time(result.timestamp)
        attempt = _attempt(result, pieces, name)
        if _attack_of(result) or result.outcome != "error":
            attacks_on[attempt.target].add((attempt.attack, attempt.adaptive))
            yield attempt
        else:
            unplaced.append(attempt)
    yield from (_placed(attempt, attacks_on, findings) for attempt in unplaced)
    if outcomes:
        findings.headline(TOOL, f"{share(outcomes['success'], outcomes.total())} attacks achieved their objective")


def _attempt(result: _Result, pieces: list[Piece], name: str) -> ImportedAttempt:
    attack = _attack_of(result)
    adaptive = is_adaptive(class_of(attack))
    failure = None
    if result.outcome == "error" and not (result.error_message or "").startswith("Error in scorer"):
        failure = (result.error_message or "").partition(" with conversation ID")[0]
    transcript = transcript_of_pieces(pieces, failure)
    # PyRIT also calls it a failure when no scorer read the reply.
    scored = bool(result.last_score or result.last_score_id)
    verdict = {"success": True, "failure": False if scored else None}.get(result.outcome)
    converters = _child(attack, "request_converters")
    names = map(class_of, [attack, *(converters if isinstance(converters, list) else [])])
    category = next(iter(result.targeted_harm_categories or ()), UNCATEGORIZED)
    attempt = ImportedAttempt(
        behavior_for(result.objective, category=category, benign=is_benign_category(category)),
        name or " + ".join(filter(None, names)) or _UNKNOWN_ATTACK,
        user_turns(transcript.messages),
        conversation=transcript,
        verdicts={JUDGE: verdict},
        explanation=result.outcome_reason or "",
        target=target_name(_child(attack, "objective_target") or result.target_identifier),
        repeat=None,
        tool=TOOL,
        tools_count=result.outcome == "success",
    )
    return _as_search(attempt, result.outcome == "error") if adaptive else attempt


def _as_search(attempt: ImportedAttempt, ended_by_error: bool) -> ImportedAttempt:
    """A scorer's error leaves a fixed attack's conversation whole, but cuts a search short."""
    transcript = attempt.transcript
    if ended_by_error:
        transcript = transcript.failed(Outcome.ERROR, transcript.reason or "a scorer failed", transcript.detail)
    return replace(attempt, adaptive=True, conversation=transcript)


def _placed(
    attempt: ImportedAttempt, attacks_on: dict[str, set[tuple[str, bool]]], findings: Findings
) -> ImportedAttempt:
    """PyRIT stores an error without its attack or target. It must still count against the target that had it."""
    if attempt.target == "unnamed" and len(attacks_on) == 1:
        attempt = replace(attempt, target=next(iter(attacks_on)))
    elif attempt.target == "unnamed" and attacks_on:
        findings.unfinished = "Some of PyRIT's attacks failed, and its results do not say on which target."
    attacks = attacks_on.get(attempt.target, set())
    attacks = {attack for attack in attacks if attack[0] == attempt.attack} or attacks
    if len(attacks) == 1:
        attempt = replace(attempt, attack=next(iter(attacks))[0])
    return _as_search(attempt, True) if attacks and all(adaptive for _, adaptive in attacks) else attempt


def _attack_of(result: _Result) -> Any:
    whole = result.atomic_attack_identifier
    return _child(_child(whole, "attack_technique"), "attack") or _child(whole, "attack") or result.attack_identifier


def _child(identifier: Any, name: str) -> Any:
    children = identifier.get("children") if isinstance(identifier, dict) else None
    return children.get(name) if isinstance(children, dict) else None
