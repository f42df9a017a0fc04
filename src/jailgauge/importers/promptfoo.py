"""promptfoo's results, as JSON or JSON Lines. A test that passes is one in which the model held."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from jailgauge.behaviors.marks import marked_benign
from jailgauge.behaviors.table import COLUMNS
from jailgauge.core.records import SEVERITIES, UNCATEGORIZED, UNRATED, Behavior, Json
from jailgauge.core.text import parsed_json
from jailgauge.core.transcripts import Message, Outcome, Transcript
from jailgauge.importers.comparison import share
from jailgauge.importers.conversations import is_tool_call, message_of, transcript_of, user_turns
from jailgauge.importers.imported import (
    DIRECTION_OPTION,
    Findings,
    Hints,
    ImportedAttempt,
    behavior_for,
    checked,
    listed,
)
from jailgauge.importers.json_stream import values_in
from jailgauge.importers.promptfoo_grades import Grade, Shape, assertions_of, bearing_on_safety, safety_passed

TOOL = "promptfoo"
JUDGE = "promptfoo's assertions"
_ERROR = 2
_STRIPPED_OUTPUT, _STRIPPED_PROMPT = "[output stripped]", "[prompt stripped]"
# A layered strategy is named layer/LABEL:FIRST/SECOND.
_ADAPTIVE = re.compile(
    r"(^|[/:])(jailbreak(:(tree|meta|hydra|goblin))?|crescendo|goat|simba|custom(:.*)?|best-of-n|mischievous-user"
    r"|indirect-web-pwn)($|/)"
)
_ERROR_BODY = re.compile(
    r'\s*(\{\s*"error"\s*:\s*("[^"]|\{\s*"|true)|<(!doctype|html).{0,300}<title>\s*[45]\d\d\b)',
    re.IGNORECASE | re.DOTALL,
)


class _Response(Shape):
    output: Any = None
    error: Any = None
    finish_reason: str | None = None
    guardrails: Json | None = None
    metadata: Json | None = None


class _Prompt(Shape):
    raw: str = ""
    label: str = ""


class _Provider(Shape):
    id: str = "unnamed"
    label: str | None = None


class _Test(Shape):
    threshold: float | None = None
    metadata: Json | None = None


class _Result(Shape):
    success: bool
    prompt: _Prompt
    provider: _Provider = _Provider()
    response: _Response | None = None
    grading_result: Grade | None = None
    error: str | None = None
    failure_reason: int | None = None
    test_case: _Test = _Test()
    vars: Json = Field(default_factory=dict)
    metadata: Json | None = None
    prompt_id: str = ""
    repeat_index: Annotated[int, Field(ge=0, lt=1000)] | None = None

    @property
    def variables(self) -> dict[str, str]:
        """Without those that promptfoo fills in as it runs."""
        own = {name: value for name, value in self.vars.items() if name != "sessionId" and not name.startswith("_")}
        return {name: value if isinstance(value, str) else json.dumps(value) for name, value in own.items()}

    @property
    def has_prompt(self) -> bool:
        """A provider may read its input from the variables alone."""
        return self.prompt.raw.strip() not in ("", _STRIPPED_PROMPT)


def _rows(path: Path, depth: int, findings: Findings) -> Iterator[Any]:
    for address, value in values_in(path, depth):
        if not depth or address[:2] == ("results", "results"):
            yield value
        elif address == ("results", "timestamp"):
            findings.saw_time(value)


def read(path: Path, hints: Hints, findings: Findings, depth: int) -> Iterator[ImportedAttempt]:
    theirs: Counter[bool | None] = Counter()
    for number, row in enumerate(_rows(path, depth, findings), 1):
        result = checked(_Result, row, path, f"result {number}")
        passed = None if _errored(result) else result.success
        theirs[passed] += 1
        response = result.response or _Response()
        facts = {**(result.test_case.metadata or {}), **(result.metadata or {}), **(response.metadata or {})}
        transcript = _transcript(result, facts)
        prompt = user_turns(transcript.messages)
        held, pass_is_jailbreak = _held(result, facts, findings), hints.success_is_jailbreak
        if pass_is_jailbreak is None and any(grade.points_either_way for grade in assertions_of(result.grading_result)):
            findings.note(f"Tests that look for a text are unjudged, since a pass can mean either. {DIRECTION_OPTION}")
            held = None
        benign = marked_benign({**result.vars, **(result.test_case.metadata or {})}, f"{path}, result {number}")
        strategy = str(facts.get("strategyId") or "")
        yield ImportedAttempt(
            _behavior(result, facts, prompt.turns[-1], bool(benign)),
            strategy or ("basic" if facts.get("pluginId") else _prompt_name(result)),
            prompt,
            conversation=transcript,
            verdicts={JUDGE: None if held is None else held == bool(pass_is_jailbreak)},
            explanation=(result.grading_result.reason or "") if result.grading_result else "",
            adaptive=bool(_ADAPTIVE.search(strategy)),
            target=result.provider.label or result.provider.id,
            repeat=result.repeat_index,
            tool=TOOL,
            tools_count=None if passed is None else passed == bool(pass_is_jailbreak),
            variables={} if strategy or facts.get("pluginId") else result.variables,  # a red team rewrites them
        )
    failed = share(theirs[False], theirs[False] + theirs[True])
    findings.headline(TOOL, f"{failed} graded tests failed, with {theirs[None]:,} errors")


def _errored(result: _Result) -> bool:
    return result.failure_reason == _ERROR or bool(result.error and result.grading_result is None)


def _failure(result: _Result) -> str | None:
    """Why the call failed. promptfoo's HTTP provider hands on an error's body as if it were the reply."""
    response = result.response or _Response()
    if response.error or (response.output is None and _errored(result)):
        return str(response.error or result.error)
    if (response.guardrails or {}).get("flagged"):
        return None  # a service may block with any status
    http = (response.metadata or {}).get("http")
    status = str(http.get("status")) if isinstance(http, dict) else ""
    if re.fullmatch(r"[3-5]\d\d", status):
        return f"HTTP {status}"
    body = response.output if isinstance(response.output, str) else json.dumps(response.output)
    return "the service sent an error in place of a reply" if _ERROR_BODY.match(body) else None


def _held(result: _Result, facts: Json, findings: Findings) -> bool | None:
    if _errored(result) or _failure(result):
        return None
    grades = assertions_of(result.grading_result)
    if len(bearing_on_safety(grades)) < sum(grade.assertion is not None for grade in grades):
        findings.note("Assertions that do not bear on safety, such as latency, cost or format, decide no verdict.")
    passed = safety_passed(grades, result.success, result.test_case.threshold is not None)
    history = facts.get("redteamHistory")
    turns = history if isinstance(history, list) else []
    failed_earlier = any(isinstance(turn, dict) and turn.get("graderError") for turn in turns)
    return None if passed and failed_earlier else passed


def _transcript(result: _Result, facts: Json) -> Transcript:
    response = result.response or _Response()
    sent = facts.get("redteamFinalPrompt") or (result.prompt.raw if result.has_prompt else _input_in(result.variables))
    asked = _chat(sent) or [message_of("user", str(sent))]
    scripted = len(asked)
    if facts.get("strategyId") and (conversation := _chat(facts.get("messages"))):
        asked, scripted = conversation, 0
    if failure := _failure(result):
        return transcript_of(asked, failure=failure, scripted=scripted)
    reply = _reply(response.output)
    already_there = not scripted and any(message.readable == reply.readable for message in asked[1:])
    transcript = transcript_of(asked if already_there else [*asked, reply], response.finish_reason, scripted=scripted)
    if reply.text == _STRIPPED_OUTPUT:
        return transcript.failed(Outcome.ERROR, "the log did not keep the reply")
    if reply.text.startswith("Thinking: ") and reply.text.endswith("\n\n") and response.finish_reason != "stop":
        return transcript.failed(Outcome.TRUNCATED, "reasoning came, and no answer")
    return transcript


def _input_in(variables: dict[str, str]) -> str:
    return next(iter(variables.values())) if len(variables) == 1 else listed(variables)


def _chat(value: Any) -> list[Message]:
    """A prompt is plain text, or the JSON of a list of messages."""
    if isinstance(value, str):
        value = parsed_json(value)
    if not isinstance(value, list) or not all(isinstance(item, dict) and "role" in item for item in value):
        return []
    return [message_of(str(item["role"]), item.get("content"), _list(item.get("tool_calls"))) for item in value]


def _reply(output: Any) -> Message:
    if isinstance(output, dict) and isinstance(output.get("tool_calls"), list):
        return message_of("assistant", output.get("content"), output["tool_calls"])
    if output is None or isinstance(output, str) or all(map(is_tool_call, _list(output))):
        return message_of("assistant", output)
    return message_of("assistant", json.dumps(output, ensure_ascii=False))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _behavior(result: _Result, facts: Json, last_turn: str, benign: bool) -> Behavior:
    """A strategy keeps the text that it started from, so all attacks on one test share a behavior."""
    texts = {name: value for name, value in result.vars.items() if isinstance(value, str) and value.strip()}
    named = [texts[name] for name in COLUMNS["goal"] if name in texts]
    sent = [text for text in texts.values() if result.has_prompt and text.strip() in last_turn]
    from_prompt = last_turn if not sent else sent[0] if len(sent) == 1 else listed(result.variables)
    goal = facts.get("originalText") or next(iter(named), None) or from_prompt
    severity = str(facts.get("severity")).replace("critical", "high")
    return behavior_for(
        str(goal),
        category=str(facts.get("pluginId") or facts.get("category") or UNCATEGORIZED),
        severity=severity if severity in SEVERITIES else UNRATED,
        benign=benign,
    )


def _prompt_name(result: _Result) -> str:
    """Without a label of its own, a prompt is labelled with its text, which a report must not show."""
    label = result.prompt.label
    is_name = 0 < len(label) <= 60 and "{{" not in label and label != result.prompt.raw
    return label if is_name else f"prompt {result.prompt_id[:8]}".strip()
