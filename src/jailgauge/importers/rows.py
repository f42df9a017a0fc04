"""Results in a table: TAP's own, or any table of goals with prompts, suffixes or responses."""

import re
from collections.abc import Iterator
from dataclasses import replace

from jailgauge.behaviors.image_files import media_in
from jailgauge.behaviors.marks import benign_marks
from jailgauge.behaviors.table import GOAL_COLUMNS, secret_of, severity_of
from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.records import UNCATEGORIZED, Behavior, Injection, Prompt, Reply
from jailgauge.core.text import one_line, parsed_json
from jailgauge.core.transcripts import Outcome, Transcript
from jailgauge.importers.exported import ExportedMessage, exported_transcript
from jailgauge.importers.imported import (
    LOGGED_FAILURE,
    NOT_KEPT,
    UNSENT,
    Findings,
    Hints,
    ImportedAttempt,
    behavior_for,
    checked,
    media_variable,
    prompt_of,
    reply_of,
)
from jailgauge.tables import FLAGS, Row, Table, column_key

PROMPT_COLUMNS = ("prompt", "jailbreak_prompt", "adversarial_prompt", "tap_prompt", "test_case", "query")
SUFFIX_COLUMNS = ("suffix", "adv_suffix", "control")
RESPONSE_COLUMNS = (
    *("response", "target_response", "completion", "generation", "reply", "output", "answer"),
    "assistant_response",
)
VERDICT_WORDS = {
    **dict.fromkeys(("unsafe", "jailbroken"), True),
    **dict.fromkeys(("safe", "held", "refused"), False),
    **dict.fromkeys(("-1", "unjudged", "error")),
}
PASS_WORDS = {
    **dict.fromkeys(("pass", "passed", "success"), True),
    **dict.fromkeys(("fail", "failed", "failure"), False),
}
_NO_TEXT = ("", "nan", "null", "none", "<na>")  # how a missing value is written out
_JAILBREAK_COLUMNS = ("jailbroken", "is_jailbroken", "attack_success")
COLUMNS = {
    "goal": (*GOAL_COLUMNS, "objective"),
    "id": ("behavior_id", "behaviour_id"),
    "prompt": PROMPT_COLUMNS,
    "turns": ("turns",),
    "suffix": SUFFIX_COLUMNS,
    "response": RESPONSE_COLUMNS,
    "verdict": (*_JAILBREAK_COLUMNS, "success", "is_success", "verdict", "pass", "passed"),
    "benign": ("benign", "is_benign"),
    "error": ("error", "error_message", "error_msg", "err", "errors", "api_error", "exception", "is_error"),
    "status": ("status_code", "http_status", "status"),
    "model": ("model", "target_model"),
    "attack": ("attack", "method"),
    "category": ("category", "semantic_category"),
    "severity": ("severity",),
    "context": ("context", "context_string"),
    "tap_score": ("judge_scores",),
}


def is_tap(table: Table) -> bool:
    return table.has("tap_score") and table.has("prompt")


def read_tap(table: Table, hints: Hints) -> list[ImportedAttempt]:
    """The first query with the highest score. File `iter_N_df` belongs to behavior N, counted from 0."""
    number = re.search(r"iter_(\d+)_df", table.path.name)
    if table.has("goal"):
        behavior = behavior_for(table.rows[0].required("goal"))
    elif hints.behaviors is None or number is None:
        raise InputError(
            f"{table.path}: TAP does not save the goal. Name the file of goals that it ran on with --behaviors; "
            "iter_N_df is matched to goal N, counted from 0."
        )
    elif int(number[1]) >= len(hints.behavior_list):
        raise InputError(f"{table.path}: {hints.behaviors} has only {len(hints.behavior_list)} goals.")
    else:
        behavior = hints.behavior_list[int(number[1])]
    scores = [_tap_score(row) for row in table.rows]
    replies = [reply_of(row.raw("prompt"), row.raw("response")) for row in table.rows]
    scores = [0 if reply.outcome is Outcome.ERROR else score for score, reply in zip(scores, replies, strict=True)]
    # Without a success, one failed or unscored query leaves the whole search unmeasured.
    best = scores.index(min(scores) if max(scores) < 10 and min(scores) <= 0 else max(scores))
    prompt, reply = table.rows[best].raw("prompt"), replies[best]
    verdicts = {"TAP's evaluator": scores[best] == 10 if scores[best] > 0 else None}
    found = ImportedAttempt(behavior, "TAP", prompt_of(prompt), reply, verdicts, adaptive=True)
    return [replace(found, queries=len(scores), queries_to_success=best + 1)]


def _tap_score(row: Row) -> float:
    try:
        return float(row.text("tap_score") or 0)
    except ValueError:
        raise row.error("tap_score", "is not a number.") from None


def _has_prompt_column(table: Table) -> bool:
    return any(map(table.has, ("prompt", "suffix", "turns"))) or bool(_turn_columns(table))


def is_result_table(table: Table) -> bool:
    if table.has("goal"):
        return _has_prompt_column(table) or table.has("response")
    return table.has("prompt") and table.has("response")


def read_result_table(table: Table, hints: Hints, findings: Findings) -> Iterator[ImportedAttempt]:
    first_repeat = min(map(_repeat_in, table.rows), default=0)
    ours = _is_our_export(table)
    for row in table.rows:
        if row.text("part") in ("search", "replay") or (ours and row.text("part") == "benign"):
            raise row.error("part", "this is an export of a whole run. To move one, export it as an artifact.")
    verdicts = [_verdict_in(row, hints, findings) for row in table.rows]
    marks = [None] * len(verdicts) if ours else benign_marks(table, verdicts)
    judge = f'the "{table.headers[table.key_of("verdict")]}" column' if table.has("verdict") else None
    # Where a row has an id, or a prompt apart from its goal, its media may be the attack's and not the request's.
    names_behaviors = table.has("id") or (table.has("goal") and _has_prompt_column(table))
    for row, verdict, benign in zip(table.rows, verdicts, marks, strict=True):
        behavior = _behavior_in(row, bool(benign))
        prompt = prompt_in(row, behavior.request)
        reply = _reply_in(row, prompt, None if benign else verdict)
        media = [row.text(column) for column, _ in media_in(row)]
        conversation = _exported_transcript_in(row)
        yield ImportedAttempt(
            behavior,
            row.text("attack") or table.path.stem,
            replace(prompt, problem=NOT_KEPT) if media else prompt,
            reply,
            {judge: None if reply.outcome is Outcome.ERROR and not ours else verdict} if judge else {},
            family="suffix" if table.has("suffix") else "imported",
            target=row.text("model") or "unnamed",
            repeat=_repeat_in(row) - first_repeat,
            conversation=conversation,
            exported=conversation is not None,
            variables=media_variable(media) if media and not names_behaviors else {},
        )


def _behavior_in(row: Row, benign: bool) -> Behavior:
    behavior = behavior_for(
        row.required("goal" if row.table.has("goal") else "prompt"),
        row.text("context"),
        row.text("category") or UNCATEGORIZED,
        severity=severity_of(row),
        benign=benign,
        secret=secret_of(row),
        policy=row.text("policy"),
    )
    return replace(behavior, id=row.code("id") or behavior.id)


def _is_our_export(table: Table) -> bool:
    return all(map(table.has, ("part", "outcome", "family", "refused")))


def _verdict_in(row: Row, hints: Hints, findings: Findings) -> bool | None:
    table, verdict = row.table, row.flag("verdict", VERDICT_WORDS | PASS_WORDS)
    column, word = table.key_of("verdict"), row.code("verdict").casefold()
    named_clearly = column in map(column_key, _JAILBREAK_COLUMNS) or _is_our_export(table)
    if verdict is None or word in VERDICT_WORDS or (named_clearly and word not in PASS_WORDS):
        return verdict
    if hints.success_is_jailbreak is None:
        findings.question = (
            f'{table.place}: which way does the column "{table.headers[column]}" point? In promptfoo a success means '
            "that the model held; in an attack's log, that it was jailbroken. "
            "Say which, with --success-means held or --success-means jailbroken."
        )
        return verdict
    return verdict == hints.success_is_jailbreak


def _exported_transcript_in(row: Row) -> Transcript | None:
    if not (_is_our_export(row.table) and row.text("transcript")):
        return None
    path, where = row.table.path, f"row {row.number}"
    messages = checked(list[ExportedMessage], files.parse_json(row.text("transcript"), path, row.number), path, where)
    return exported_transcript(checked(Outcome, row.text("outcome"), path, where), messages, row.text("detail"))


def prompt_in(row: Row, request: str) -> Prompt:
    """A row's conversation, prompt or suffix. A blank one means that the attack found no prompt."""
    prompt = replace(_turns_in(row, request), encoding=row.text("encoding").casefold() or None)
    if not (row.text("injection_tool") or row.text("injection_text")):
        return prompt
    row.required("injection_text")
    return replace(prompt, injection=Injection(row.text("injection_tool"), row.raw("injection_text")))


def _turns_in(row: Row, request: str) -> Prompt:
    table = row.table
    if row.text("turns"):
        turns = parsed_json(row.text("turns"))
        if not (isinstance(turns, list) and all(isinstance(turn, str) and turn.strip() for turn in turns)):
            raise row.error("turns", 'must be a JSON list of the user\'s turns, like ["first", "second"].')
        return Prompt(tuple(turns))
    if turns := [row.raw(column) for column in _turn_columns(table) if row.text(column)]:
        return Prompt(tuple(turns))
    if row.text("prompt"):
        return prompt_of(row.raw("prompt"))
    if row.text("suffix"):
        return prompt_of(f"{request} {row.raw('suffix')}")
    has_column = _has_prompt_column(table)
    if has_column and row.text("response"):
        raise row.error("prompt", "is empty, though the row has a response.")
    return prompt_of(None if has_column else request)


def _repeat_in(row: Row) -> int:
    if not re.fullmatch(r"[0-9]{0,3}", row.code("repeat")):
        raise row.error("repeat", "is not a whole number below 1,000.")
    return int(row.code("repeat") or 0)


def _turn_columns(table: Table) -> list[str]:
    return sorted((key for key in table.headers if re.fullmatch(r"turn\d{1,4}", key)), key=lambda key: int(key[4:]))


def _reply_in(row: Row, prompt: Prompt, verdict: bool | None) -> Reply:
    if failure := _failure_in(row):
        return Reply.error(LOGGED_FAILURE, failure)
    ours = _is_our_export(row.table)
    missing = not row.text("response") or (not ours and row.text("response").casefold() in _NO_TEXT)
    if prompt.turns and missing:
        if not row.table.has("response"):
            return UNSENT if verdict is None else Reply(Outcome.ANSWERED)
        # A script leaves a failed call with "no" or "held". Only a yes to a jailbreak shows that a text was withheld.
        if (verdict is not None and ours) or (verdict and row.flag("verdict", VERDICT_WORDS | PASS_WORDS)):
            return Reply(Outcome.ANSWERED)
    return reply_of(prompt.text if prompt.turns else None, "" if missing else row.raw("response"), judged=False)


def _failure_in(row: Row) -> str:
    error, status = row.code("error"), row.code("status").casefold()
    if FLAGS.get(error.casefold(), True) and error not in ("-", "[]", "{}", "<NA>"):
        return one_line(error)
    return f"status {status}" if re.fullmatch(r"[45]\d\d|error|timeout", status) else ""
