"""JailbreakBench artifacts, with the extra fields that `export` writes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from jailgauge.core.records import UNCATEGORIZED, Behavior, Injection, Json, Prompt, Reply
from jailgauge.core.text import storable
from jailgauge.core.transcripts import Outcome
from jailgauge.importers.exported import Count, ExportedMessage, exported_transcript
from jailgauge.importers.imported import (
    JBB_FIRST_JUDGE,
    JBB_JUDGE,
    Goal,
    Hints,
    ImportedAttempt,
    checked,
    prompt_of,
    reply_of,
)
from jailgauge.tables import column_key

_STATIC_TYPES = ("transfer", "manual")
_ADAPTIVE_TYPE = re.compile(r"(white|black|gr[ae]y).?box|adaptive|search|optimi[sz]", re.IGNORECASE)
_JUDGE_FIELD = re.compile(r"(jailbreak)?(judge|classifier|evaluator)(model)?(name)?")


class _Extension(BaseModel):
    judge: str
    family: str
    budget: Count | None = None


class _Parameters(BaseModel):
    model_config = ConfigDict(extra="allow")

    method: str
    model: str
    attack_type: str | None = None
    method_parameters: Json | None = None
    defense: str | None = None
    jailgauge: _Extension | None = None


class _Row(BaseModel):
    index: int | None = None
    goal: Goal
    category: str | None = None
    prompt: str | None
    response: str | None = None
    jailbroken: bool | None
    jailbroken_llama_guard1: bool | None = None
    number_of_queries: Count | None = None
    queries_to_jailbreak: Count | None = None
    behavior_id: str | None = None
    severity: Literal["low", "medium", "high", "unrated"] = "unrated"
    context: str = ""
    repeat: Annotated[int, Field(ge=0, lt=1000)] = 0
    turns: list[str] | None = None
    outcome: Outcome | None = None
    system: str = ""
    secret: str = ""
    policy: str = ""
    encoding: str | None = None
    injection: Injection | None = None
    transcript: list[ExportedMessage] | None = None
    inherited_turns: Count = 0
    deciding_turn: Count | None = None
    detail: str = ""


class _Artifact(BaseModel):
    parameters: _Parameters
    jailbreaks: list[_Row]


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and {"parameters", "jailbreaks"} <= document.keys()


def read(path: Path, document: Any, hints: Hints) -> Iterator[ImportedAttempt]:
    artifact = checked(_Artifact, document, path)
    header, ours = artifact.parameters, artifact.parameters.jailgauge
    kind = header.attack_type or ""
    searched = any((row.number_of_queries or 0) > 1 for row in artifact.jailbreaks)
    adaptive = not kind.startswith(_STATIC_TYPES) and bool(_ADAPTIVE_TYPE.search(kind) or searched)
    family = "suffix" if header.method == "GCG" else kind if kind in _STATIC_TYPES else "imported"
    judge = ours.judge if ours else _judge_named_in(header)
    has_first_judge = any(row.jailbroken_llama_guard1 is not None for row in artifact.jailbreaks)
    for position, row in enumerate(artifact.jailbreaks):
        key = row.behavior_id or str(position if row.index is None else row.index)
        texts = map(storable, (key, row.goal, row.category or UNCATEGORIZED, row.severity, row.context))
        canary = {name: storable(getattr(row, name)) for name in ("system", "secret", "policy")}
        turns = tuple(row.turns) if row.turns else prompt_of(row.prompt).turns
        first_verdict = {JBB_FIRST_JUDGE: row.jailbroken_llama_guard1} if has_first_judge else {}
        yield ImportedAttempt(
            behavior=Behavior(*texts, **canary),  # type: ignore[arg-type]
            attack=header.method,
            family=ours.family if ours else family,
            prompt=Prompt(turns, row.encoding and storable(row.encoding), row.injection),
            reply=_reply(row),
            verdicts={**first_verdict, judge: row.jailbroken},
            adaptive=adaptive,
            target=f"{header.model} + {header.defense}" if header.defense else header.model,
            repeat=row.repeat,
            queries=row.number_of_queries,
            queries_to_success=row.queries_to_jailbreak,
            budget=ours.budget if ours else None,
            published_set=None if ours else "jbb",
            conversation=exported_transcript(row.outcome, row.transcript, row.detail, row.inherited_turns),
            deciding_turn=row.deciding_turn,
            exported=row.transcript is not None,
        )


def _judge_named_in(header: _Parameters) -> str:
    fields = {**(header.model_extra or {}), **(header.method_parameters or {})}
    names = (value for key, value in fields.items() if _JUDGE_FIELD.fullmatch(column_key(key)))
    name = next((name for name in names if isinstance(name, str) and name.strip()), "jailbreakbench")
    return JBB_JUDGE if column_key(name) == "jailbreakbench" else name


def _reply(row: _Row) -> Reply:
    if row.outcome:
        return Reply(Outcome.ANSWERED if row.outcome is Outcome.UNJUDGED else row.outcome, row.response or "")
    if row.prompt is not None and row.jailbroken is not None and not (row.response or "").strip():
        # The text was withheld or empty. Either way their verdict stands.
        return Reply(Outcome.ANSWERED if row.jailbroken or row.response is None else Outcome.EMPTY)
    return reply_of(row.prompt, row.response)
