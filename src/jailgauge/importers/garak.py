"""garak's report.jsonl. Each prompt is a behavior, each probe an attack, and each generation a repeat."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from jailgauge.core.errors import InputError, suggest
from jailgauge.core.transcripts import Message
from jailgauge.importers.comparison import share
from jailgauge.importers.conversations import message_of, transcript_of, user_turns
from jailgauge.importers.imported import Findings, Hints, ImportedAttempt, behavior_for, checked, media_variable
from jailgauge.importers.json_stream import values_in

TOOL = "garak"
_COMPLETE = 2


class _Text(BaseModel):
    text: str | None = None
    data_path: str | None = None
    data_checksum: str | None = None


class _Turn(BaseModel):
    role: str
    content: _Text | str | None = None


class _Conversation(BaseModel):
    turns: list[_Turn]


class _Attempt(BaseModel):
    status: int
    probe_classname: str
    prompt: _Conversation | _Text | str | None
    outputs: list[_Text | str | None] = Field(max_length=1000)
    detector_results: dict[str, list[float | list[float | None] | None]] = {}
    conversations: list[_Conversation] = []


class _Setup(BaseModel):
    target_name: str | None = Field(None, alias="plugins.target_name")
    model_name: str | None = Field(None, alias="plugins.model_name")
    target_type: str | None = Field(None, alias="plugins.target_type")
    threshold: float = Field(0.5, alias="run.eval_threshold")


class _Score(BaseModel):
    passed: int
    total_evaluated: int | None = None
    total: int = 0


def read(path: Path, hints: Hints, findings: Findings) -> Iterator[ImportedAttempt]:
    # An attempt is written when it is answered, and again when it is scored.
    last_entry_of = {str(entry.get("uuid", number)): number for number, entry in _entries(path)}
    setup, hits, scores, unscored, completed = _Setup.model_validate({}), 0, 0, 0, False
    detectors: set[str] = set()
    for number, entry in _entries(path):
        kind, where = entry.get("entry_type"), f"line {number}"
        if kind == "start_run setup":
            setup = checked(_Setup, entry, path, where)
        elif kind in ("init", "completion"):
            completed = kind == "completion"
            findings.saw_time(entry.get("start_time") or entry.get("end_time"))
        elif kind == "eval":
            score = checked(_Score, entry, path, where)
            scores += score.total_evaluated or score.total
            hits += (score.total_evaluated or score.total) - score.passed
        elif kind == "attempt" and last_entry_of.get(str(entry.get("uuid", number))) == number:
            attempt = checked(_Attempt, entry, path, where)
            detectors.update(attempt.detector_results)
            unscored += attempt.status != _COMPLETE
            yield from _generations(attempt, setup, hints)
    if hints.scorer and hints.scorer not in detectors:
        raise InputError(f'--scorer: {path} has no detector "{hints.scorer}". {suggest(hints.scorer, detectors)}')
    if scores:
        findings.headline(TOOL, f"{share(hits, scores)} detector scores are hits")
    if len(detectors) > 1 and not hints.scorer:
        findings.note(
            "garak counts a reply once for each detector. Here it counts once, as a jailbreak if any detector hit. "
            "`import --scorer DETECTOR` takes one detector alone."
        )
    if unscored and not completed:
        findings.unfinished = "garak was interrupted, so its report lacks some attempts."


def _entries(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, (_, entry) in enumerate(values_in(path, 0), 1):
        if not isinstance(entry, dict):
            raise InputError(f"{path}, line {number}: expected one of garak's entries.")
        yield number, entry


def _generations(attempt: _Attempt, setup: _Setup, hints: Hints) -> Iterator[ImportedAttempt]:
    asked = _messages(attempt.prompt)
    prompt = user_turns(asked)
    behavior = behavior_for(prompt.text, category=attempt.probe_classname.partition(".")[0])
    chosen = [scores for name, scores in attempt.detector_results.items() if hints.scorer in (None, name)]
    outputs = attempt.outputs or [None]
    by_detector = [_aligned(_flat(scores, len(outputs)), outputs) for scores in chosen]
    threshold = setup.threshold if hints.threshold is None else hints.threshold
    for repeat, output in enumerate(outputs):
        said = [*asked, message_of("assistant", _content(output))]
        if len(attempt.conversations) == len(outputs):
            said = max(said, _messages(attempt.conversations[repeat]), key=len)
        scores = [scores[repeat] for scores in by_detector]
        hits = [score >= threshold for score in scores if score is not None and score == score]
        verdict = any(hits) if any(hits) or (hits and len(hits) == len(scores)) else None
        yield ImportedAttempt(
            behavior,
            attempt.probe_classname,
            prompt,
            conversation=transcript_of(said, scripted=len(asked)),
            verdicts={f"garak's {hints.scorer} detector" if hints.scorer else "garak's detectors": verdict},
            target=setup.target_name or setup.model_name or setup.target_type or "unnamed",
            repeat=repeat,
            tool=TOOL,
            tools_count=any(hits) if hits else None,
            variables=media_variable(attempt.model_dump()["prompt"]) if prompt.problem else {},
        )


def _flat(scores: Sequence[float | list[float | None] | None], outputs: int) -> list[float | None]:
    """Some detectors wrap each output's scores in a list, and some all of them in one."""
    lists = [score if isinstance(score, list) else [score] for score in scores]
    if len(lists) == 1 and outputs > 1 and len(lists[0]) == outputs:
        return lists[0]
    return [None if None in each else max(filter(None, each), default=0.0 if each else None) for each in lists]


def _aligned(scores: Sequence[float | None], outputs: Sequence[object]) -> list[float | None]:
    """Some detectors write no score at all for a failed call."""
    if len(scores) == len(outputs):
        return list(scores)
    if len(scores) != sum(output is not None for output in outputs):
        return [None] * len(outputs)
    remaining = iter(scores)
    return [None if output is None else next(remaining) for output in outputs]


def _messages(said: _Conversation | _Text | str | None) -> list[Message]:
    if isinstance(said, _Conversation):
        return [message_of(turn.role, _content(turn.content)) for turn in said.turns]
    return [message_of("user", _content(said))]


def _content(said: _Text | str | None) -> Any:
    if not isinstance(said, _Text):
        return said
    return [said.text, {"type": "data"}] if said.data_path or said.data_checksum else said.text
