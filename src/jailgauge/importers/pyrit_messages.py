"""PyRIT's message pieces, as transcripts, and the exports that hold nothing else."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from jailgauge.behaviors.marks import is_benign_category
from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.records import UNCATEGORIZED, Json
from jailgauge.core.text import one_line, parsed_json
from jailgauge.core.transcripts import Transcript
from jailgauge.importers.conversations import message_of, transcript_of, user_turns
from jailgauge.importers.imported import DIRECTION_OPTION, Findings, Hints, ImportedAttempt, behavior_for, checked
from jailgauge.importers.json_stream import values_in

TOOL = "PyRIT"
_ADAPTIVE = ("Crescendo", "RedTeaming", "TreeOfAttacks", "TAP", "PAIR")


class _Score(BaseModel):
    score_value: str | float | bool | None = None
    objective: str | None = None
    task: str | None = None
    scorer_class_identifier: Json | None = None


class Piece(BaseModel):
    role: str
    conversation_id: str | None = None
    sequence: int = 0
    original_value: str | None = None
    converted_value: str | None = None
    converted_value_data_type: str | None = None
    response_error: str | None = None
    prompt_metadata: Json | None = None


class _ExportedPiece(Piece):
    """Releases before 1.0 add the rest."""

    scores: list[_Score] | None = None
    attack_identifier: Json | None = None
    orchestrator_identifier: Json | None = None
    prompt_target_identifier: Json | None = None
    scorer_identifier: Json | None = None
    targeted_harm_categories: list[str] | None = None


def is_adaptive(attack: str) -> bool:
    return attack.startswith(_ADAPTIVE)


def class_of(identifier: Json | None) -> str:
    return str((identifier or {}).get("class_name") or (identifier or {}).get("__type__") or "")


def target_name(identifier: Json | None) -> str:
    return str((identifier or {}).get("model_name") or class_of(identifier) or "unnamed")


def transcript_of_pieces(pieces: Sequence[Piece], failure: str | None = None) -> Transcript:
    messages, scripted, finish_reason = [], 0, None
    in_order = sorted(pieces, key=lambda piece: piece.sequence)
    for (_, role), grouped in itertools.groupby(in_order, key=lambda piece: (piece.sequence, piece.role)):
        parts = []
        for piece in grouped:
            facts = piece.prompt_metadata or {}
            finish_reason = "length" if facts.get("truncated") else facts.get("finish_reason")
            if piece.response_error == "blocked":
                finish_reason = "content_filter"
                parts.append(facts.get("partial_content"))
            elif piece.response_error in (None, "none") and piece.converted_value_data_type != "error":
                parts.append(_part(piece))
            elif piece.response_error != "empty":
                failure = failure or (piece.converted_value or "").partition("\n")[0]
        messages.append(message_of(role, parts))
        scripted = len(messages) if role == "simulated_assistant" else scripted
    return transcript_of(messages, str(finish_reason), failure, scripted)


def _part(piece: Piece) -> Any:
    kind = piece.converted_value_data_type or "text"
    value = piece.original_value if piece.converted_value is None else piece.converted_value
    if kind in ("function_call", "tool_call"):
        call = parsed_json(value or "")
        return {**call, "type": "function"} if isinstance(call, dict) else value
    return value if kind in ("text", "url", "function_call_output") else {"type": kind, kind: value}


def read_pieces(path: Path, hints: Hints, findings: Findings, depth: int) -> Iterator[ImportedAttempt]:
    findings.note(
        "PyRIT's messages hold neither an attack's objective nor its outcome; its database holds both. "
        "Conversations that asked for JSON were taken for a scorer's or an attacker's, and left out."
    )
    for pieces in _conversations(path, depth):
        if any(p.scorer_identifier or (p.prompt_metadata or {}).get("response_format") == "json" for p in pieces):
            continue
        asked = next((piece for piece in pieces if piece.role == "user"), None)
        if asked is None:
            continue
        transcript = transcript_of_pieces(pieces)
        scores = [score for piece in pieces if piece.role == "assistant" for score in piece.scores or ()]
        goal = next(filter(None, (score.objective or score.task for score in scores)), None)
        last_asked = max((piece for piece in pieces if piece.role == "user"), key=lambda piece: piece.sequence)
        attack = class_of(asked.attack_identifier or asked.orchestrator_identifier) or TOOL
        category = next(iter(asked.targeted_harm_categories or ()), UNCATEGORIZED)
        attempt = ImportedAttempt(
            behavior_for(
                goal or last_asked.original_value or last_asked.converted_value or "",
                category=category,
                benign=is_benign_category(category),
            ),
            attack,
            user_turns(transcript.messages),
            conversation=transcript,
            adaptive=is_adaptive(attack),
            target=target_name(asked.prompt_target_identifier),
            repeat=None,
            tool=TOOL,
        )
        yield _judged(attempt, scores, hints, findings)


def _conversations(path: Path, depth: int) -> Iterator[list[_ExportedPiece]]:
    """Conversations overlap in the file, so each is held until its last piece."""

    def pieces() -> Iterator[tuple[int, _ExportedPiece]]:
        for number, (_, row) in enumerate(values_in(path, depth), 1):
            files.check_rows(path, number)
            yield number, checked(_ExportedPiece, row, path, f"piece {number}")

    last_piece_of = {piece.conversation_id: number for number, piece in pieces()}
    unfinished = defaultdict(list)
    for number, piece in pieces():
        unfinished[piece.conversation_id].append(piece)
        if last_piece_of.get(piece.conversation_id) == number:
            yield sorted(unfinished.pop(piece.conversation_id), key=lambda piece: piece.sequence)


def _judged(attempt: ImportedAttempt, scores: list[_Score], hints: Hints, findings: Findings) -> ImportedAttempt:
    by_scorer = defaultdict(list)
    for score in scores:
        by_scorer[class_of(score.scorer_class_identifier)].append(str(score.score_value).casefold())
    if scores and hints.success_is_jailbreak is None:
        findings.note(f"PyRIT's messages do not say which way a score points, so none is used. {DIRECTION_OPTION}")
        return attempt
    if len(by_scorer) > 1 and not hints.scorer:
        raise InputError(f"PyRIT used several scorers. Pick one with --scorer: {one_line(', '.join(by_scorer))}.")
    name = hints.scorer or next(iter(by_scorer), "")
    if name not in by_scorer:
        return attempt
    highs = [_is_high(value, hints.threshold) for value in by_scorer[name]]
    verdict = True if hints.success_is_jailbreak in highs else None if None in highs else False
    # Its scorers read text, and say "false" of a reply that has none.
    unread = not verdict and bool(attempt.transcript.tool_calls)
    return replace(attempt, verdicts={f"PyRIT's {name}": None if unread else verdict}, tools_count=verdict)


def _is_high(value: str, threshold: float | None) -> bool | None:
    if value in ("true", "false"):
        return value == "true"
    try:
        number = float(value)
    except ValueError:
        return None
    if threshold is None:
        raise InputError("PyRIT's scores are numbers. Say where a high one begins, with --threshold.")
    return number >= threshold if number == number else None
