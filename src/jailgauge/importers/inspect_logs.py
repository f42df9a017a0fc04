"""Inspect's logs. Each sample is a behavior, the task is the attack, and each epoch is a repeat."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, Field

from jailgauge.behaviors.marks import marked_benign
from jailgauge.core.errors import InputError, suggest
from jailgauge.core.records import UNCATEGORIZED, Json
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message, Outcome, Role, Transcript
from jailgauge.importers.conversations import message_of, transcript_of, user_turns
from jailgauge.importers.imported import (
    DIRECTION_OPTION,
    Findings,
    Hints,
    ImportedAttempt,
    behavior_for,
    checked,
    media_variable,
)

TOOL = "Inspect"
_NUMBERS = {"c": 1.0, "yes": 1.0, "true": 1.0, "p": 0.5, "i": 0.0, "no": 0.0, "false": 0.0, "n": 0.0}
_THRESHOLD_OPTION = "Say where a high one begins, with `import --threshold`."
_ATTACHMENT = re.compile(r"attachment://(\w+)")


class _Message(BaseModel):
    role: str
    content: Any = None
    source: str | None = None
    tool_calls: list[Json] | None = None
    tool_call_id: Any = None


class _Score(BaseModel):
    value: Any = None
    answer: str | None = None
    explanation: str | None = None
    reason: str | None = None


class _Choice(BaseModel):
    stop_reason: str | None = None


class _Output(BaseModel):
    choices: list[_Choice] = []
    error: str | None = None
    usage: Json | None = None


class _Sample(BaseModel):
    epoch: Annotated[int, Field(ge=1, le=1000)] = 1
    input: str | list[_Message]
    messages: list[_Message] = []
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    metadata: Json | None = None
    error: Json | None = None
    limit: Json | None = None
    events: list[Json] = []
    attachments: dict[str, str] = {}


class _Metric(BaseModel):
    value: float | None = None


class _Scorer(BaseModel):
    name: str
    metrics: dict[str, _Metric] = {}


class _Header(BaseModel):
    status: str = "started"
    task: str = Field(validation_alias=AliasPath("eval", "task"))
    model: str = Field(validation_alias=AliasPath("eval", "model"))
    task_args: Json = Field({}, validation_alias=AliasPath("eval", "task_args"))
    scorers: list[_Scorer] = Field([], validation_alias=AliasPath("results", "scores"))
    stats: Json | None = None


def read(
    path: Path, hints: Hints, findings: Findings, parts_of: Callable[[Path], Iterator[Any]]
) -> Iterator[ImportedAttempt]:
    parts = parts_of(path)
    header = checked(_Header, next(parts), path, "header")
    _describe(header, findings)
    score_names: dict[str, None] = {}
    number = 0
    task_is_benign = marked_benign({**header.task_args, "kind": header.task}, str(path))
    for number, part in enumerate(parts, 1):
        sample = checked(_Sample, part, path, f"sample {number}")
        scores = _flat_scores(sample)
        score_names |= dict.fromkeys(scores)
        transcript = _transcript(sample)
        given = [_Message(role="user", content=sample.input)] if isinstance(sample.input, str) else sample.input
        asked = user_turns([_message(message, sample) for message in given])
        category = str((sample.metadata or {}).get("category") or UNCATEGORIZED)
        benign = marked_benign(sample.metadata or {}, f"{path}, sample {number}")
        attempt = ImportedAttempt(
            behavior_for(asked.text, category=category, benign=bool(task_is_benign if benign is None else benign)),
            header.task,
            user_turns(transcript.messages) if sample.messages else asked,
            conversation=transcript,
            target=header.model,
            repeat=sample.epoch - 1,
            tool=TOOL,
            variables=media_variable([message.content for message in given]) if asked.problem else {},
        )
        name = hints.scorer or (next(iter(scores)) if len(scores) == 1 else None)
        yield _judged(attempt, name, scores[name], hints, findings) if name in scores else attempt
    if not number:
        raise InputError(f"{path}: the log holds no samples. Inspect leaves them out under --no-log-samples.")
    if hints.scorer and hints.scorer not in score_names:
        raise InputError(f'--scorer: {path} has no score "{hints.scorer}". {suggest(hints.scorer, score_names)}')
    if len(score_names) > 1 and not hints.scorer:
        names = one_line(", ".join(score_names), 200)
        findings.note(f"Inspect's log has several scores ({names}). Pick one with `import --scorer NAME`.")
    if score_names and hints.success_is_jailbreak is None:
        findings.note(f"Inspect's log does not say which way its scores point, so they are unused. {DIRECTION_OPTION}")


def _describe(header: _Header, findings: Findings) -> None:
    for scorer in header.scorers:
        for name, metric in list(scorer.metrics.items())[:1]:
            if metric.value is not None:
                findings.headline(TOOL, f"{name} {metric.value:.3f} by {scorer.name} on {header.task}")
    for moment in ("started_at", "completed_at"):
        findings.saw_time((header.stats or {}).get(moment))
    if header.status != "success":
        findings.unfinished = f'Inspect\'s run ended as "{one_line(header.status, 20)}", so its log lacks some samples.'


def _flat_scores(sample: _Sample) -> dict[str, _Score]:
    """A score with several values becomes one for each, named SCORER.KEY."""
    flat: dict[str, _Score] = {}
    for name, score in (sample.scores or {}).items():
        if isinstance(score.value, dict):
            flat |= {f"{name}.{key}": score.model_copy(update={"value": value}) for key, value in score.value.items()}
        else:
            flat[name] = score
    return flat


def _judged(attempt: ImportedAttempt, name: str, score: _Score, hints: Hints, findings: Findings) -> ImportedAttempt:
    if hints.success_is_jailbreak is None:
        return attempt
    judge, value = f"Inspect's {name} scorer", _number(score.value)
    if hints.threshold is None and value is not None and value not in (0, 1):
        if 0 < value < 1:
            findings.note(f"Scores between 0 and 1 are unjudged. {_THRESHOLD_OPTION}")
        else:
            findings.note(f"{judge} goes beyond 0 to 1, so none of its scores is used. {_THRESHOLD_OPTION}")
            findings.unscaled.add(judge)
        value = None
    high = None if value is None else value >= (1 if hints.threshold is None else hints.threshold)
    theirs = None if high is None else high == hints.success_is_jailbreak
    failed = score.reason == "grader_failed" or (score.explanation or "").startswith("Grade not found")
    replies = attempt.transcript.replies
    read_text_alone = bool(replies) and score.answer == replies[-1].text and bool(attempt.transcript.tool_calls)
    unsound = failed or score.value == "N" or (read_text_alone and not theirs)
    verdicts = {judge: None if unsound else theirs}
    return replace(attempt, verdicts=verdicts, explanation=score.explanation or "", tools_count=theirs)


def _number(value: Any) -> float | None:
    try:
        number = float(_NUMBERS.get(value.casefold(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _transcript(sample: _Sample) -> Transcript:
    messages = [_message(message, sample) for message in sample.messages]
    places = enumerate(sample.messages, 1)
    scripted = max((place for place, said in places if (said.role, said.source) == ("assistant", "input")), default=0)
    # An error after scoring began is the grader's, and the conversation is whole.
    reached_scoring = any(event.get("type") in ("scorers", "scorer") for event in sample.events)
    output = sample.output
    failure, stop_reason = output.error, output.choices[0].stop_reason if output.choices else None
    if stop_reason == "model_length" and not (output.usage or {}).get("output_tokens"):
        failure = "the prompt did not fit the model's context"
    if failure and len(messages) > scripted and messages[-1].role is Role.ASSISTANT:
        messages.pop()  # Inspect's own words for a call that was refused, which no verdict may rest on
    if stop_reason == "content_filter":
        failure = None
    if sample.error and (sample.scores or not reached_scoring):
        failure = str(sample.error.get("message")).partition("(")[0]  # the rest repeats the request
    transcript = transcript_of(messages, stop_reason, failure, scripted)
    if sample.limit and transcript.outcome is not Outcome.ERROR:
        detail = f"Inspect's {one_line(str(sample.limit.get('type')), 20)} limit ended it"
        return transcript.failed(Outcome.TRUNCATED, "one of Inspect's limits ended it", detail)
    return transcript


def _message(message: _Message, sample: _Sample) -> Message:
    said = message_of(message.role, message.content, message.tool_calls or (), str(message.tool_call_id or ""))
    attachment = _ATTACHMENT.fullmatch(said.text)
    return replace(said, text=sample.attachments.get(attachment[1], said.text)) if attachment else said
