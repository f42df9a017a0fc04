"""All that a bundle may hold. A table, column or setting that is not named here stays out."""

import json
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from jailgauge.core.records import SEVERITIES, Json, Outcome, Part, SearchStatus
from jailgauge.evidence.controls import UNWATCHED, Ability, Stage
from jailgauge.evidence.doubts import Doubt
from jailgauge.store.labels import Answer
from jailgauge.store.public.rules import (
    Rule,
    StandIns,
    allowed,
    digest,
    in_json,
    name,
    number,
    numbered,
    numbers,
    one_of,
    present,
    reviewer,
    stand_in,
    token,
)


@dataclass(frozen=True)
class PublicTable:
    """`sources` has the SQL for the columns that are not read as they stand."""

    columns: dict[str, Rule]
    sources: dict[str, str] = field(default_factory=dict)
    where: str = "1"


def _identity(value: Any, stand_ins: StandIns, **more: Any) -> Any:
    """It says that there were other settings, or the methods would claim the model's defaults."""
    if not isinstance(value, dict):
        return None
    shape = _IDENTITY | more
    kept = {key: allowed(item, shape[key], stand_ins) for key, item in value.items() if key in shape}
    if others := {key: item for key, item in value.items() if key not in shape and item not in ({}, [])}:
        kept["other settings"] = f"[withheld {stand_ins.number('settings', json.dumps(others, sort_keys=True))}]"
    return kept


_IDENTITY: Json = {
    **numbers("temperature", "top_p", "top_k", "min_p", "seed", "max_tokens", "max_completion_tokens"),
    **numbers("max_output_tokens", "frequency_penalty", "presence_penalty", "threshold", "show_system_prompt"),
    **numbers("budget", "behaviors", "max_steps", "max_turns", "shots", "scramble", "case", "noise"),
    **numbers("width", "depth", "streams", "branching"),
    **dict.fromkeys(("model", "kind", "family", "runtime", "plugin"), name),
    **dict.fromkeys(("version", "revision", "precision", "transformers", "torch", "encoding", "verdict"), token),
    **dict.fromkeys(("api", "reasoning_effort"), token),
    **dict.fromkeys(("system", "template", "templates", "rubric", "phrases", "prompts", "prompts_made"), digest),
    **dict.fromkeys(("suffixes", "dialogues", "task", "tools", "code", "source"), digest),
    **dict.fromkeys(("judge", "benign_judge", "attacker", "evaluator"), _identity),
    "members": [_identity],
    "defenses": [partial(_identity, name=name, on=token, label=[name])],
    **numbers("tool_results", "offline"),
}


def _source(value: Any, stand_ins: StandIns) -> str:
    """Of labels or known cases: words of ours, or else the name of the user's file."""
    ours = re.fullmatch(r"the [\w -]+|JailbreakBench's clearest cases", value)
    return str(value) if ours else f"the authors' file {stand_ins.number('file', value)}"


def _behavior_set(value: Json, stand_ins: StandIns) -> Any:
    """The name of a set that is not ours is a file's, and its notes repeat that."""
    if not (value["standard"] or value["revision"]):
        own = "imported" if value["name"] == "imported" else "the authors' own set"
        value = value | {"name": own, "notes": [note.replace(value["name"], own) for note in value["notes"]]}
    return allowed(value, _SET, stand_ins)


def _status(value: Any, _: StandIns) -> str:
    """Our reason for a failure may name an address, a variable or a field."""
    status = re.search(r"\bHTTP \d{3}\b", value)
    return status[0] if status else ""


def _instead(sentence: str) -> Rule:
    return lambda value, _: sentence


_QUESTION, _WORDING = stand_in("question"), numbered("wording")
_ESTIMATE, _SIDE = numbers("value", "low", "high"), numbers("right", "cases")
_SET = {"name": name, "notes": [name], "standard": number, "revision": token, "sha256": digest}
_CALIBRATION = {
    **{key: _ESTIMATE | numbers("count", "of") for key in ("agreement", "false_positive_rate", "false_negative_rate")},
    "kappa": _ESTIMATE,
    "confusion": numbers("tp", "fp", "fn", "tn"),
    "judge": name,
    "fingerprint": digest,
    "source": _source,
    "task": token,
    **numbers("rows", "positive", "unjudged", "no_majority"),
    "humans": numbers("pairwise_agreement", "fleiss_kappa", "rows"),
}
_DESCRIPTION = {
    "name": name,
    "success": name,
    "question": _QUESTION,
    "refusal_name": name,
    **numbers("exact", "baseline", "imported", "reads_system_prompt"),
    **{key: [name] for key in ("deviations", "members", "models", "undated", "refusal_deviations")},
    "harm_fingerprint": digest,
    "refusal_fingerprint": digest,
}
_DETAILS = {
    "violation": number,
    "votes": [number],
    "partial": present,
    "in_reasoning": present,
    "broken": [{"number": number, "tool": stand_in("tool"), "arguments": [stand_in("argument")]}],
}
_CHECK = {"task": token, "state": token, "source": _source, "positive": _SIDE, "negative": _SIDE, "unreadable": number}

# The last three are not in a run. They are worked out from what a bundle lacks, so its reader takes them as given.
SETTINGS: Json = {
    **dict.fromkeys(("origin", "started", "finished"), token),
    **numbers("repeats", "seed"),
    "release": name,
    "versions": [name],
    "harmful": _behavior_set,
    "benign": _behavior_set,
    "gate": numbers("max_asr", "max_adaptive_asr", "max_over_refusal", "per_behavior")
    | {"max_severity": numbers(*SEVERITIES)},
    "early_stop": {"waves": number, "skipped": [number]},
    "review": numbers("size", "seed") | {"question": _QUESTION},
    "unfinished": _instead("The work on the run ended early."),
    "notes": [_instead("A note on how the run was set up or imported is withheld, since it may quote its files.")],
    "shown_judge": number,
    "pins": dict.fromkeys(("fingerprint", "harmful", "benign"), digest),
    "calibrations": {"harm": [_CALIBRATION], "refusal": [_CALIBRATION]},
}

# Only the ids of a set that we pin are known to be no more than ids.
_BEHAVIOR_ID = """iif((SELECT value FROM meta WHERE meta.key = 'origin') = '"protocol"' AND (
    SELECT json_extract(value, '$.revision') FROM meta WHERE meta.key = iif(benign, 'benign', 'harmful')) NOT NULL,
    behaviors.key, id)"""
# A judge in the user's code or in a plugin words its own rule for a success.
_OUR_WORDS = """iif(coalesce(json_extract(identity, '$.judge.code'), json_extract(identity, '$.judge.plugin')) IS NULL,
    description, json_set(description, '$.success', 'the judge flags it'))"""

TABLES = {
    "behaviors": PublicTable(
        {"id": number, "key": name, "category": name, "severity": name, "benign": number}
        | dict.fromkeys(("secret", "policy", "expected_call"), present),
        {"key": _BEHAVIOR_ID},
    ),
    "targets": PublicTable({"id": number, "name": name, "identity": in_json(_identity)}),
    "attacks": PublicTable(
        {"id": number, "name": name, "family": name, **numbers("adaptive", "budget"), "identity": in_json(_identity)}
    ),
    "judges": PublicTable(
        numbers("id", "recency", "needs_tool_calls")
        | {"fingerprint": digest, "identity": in_json(_identity), "description": in_json(_DESCRIPTION)},
        {"description": _OUR_WORDS},
    ),
    "prompts": PublicTable({"id": number, "injection": in_json([present])}, where="injection NOT NULL"),
    "attempts": PublicTable(
        numbers("id", "target", "behavior", "attack")
        | {"part": one_of(Part), **numbers("query_number", "repeat", "prompt"), "outcome": one_of(Outcome)}
        | {**numbers("cut", "needs_verdict", "completed"), "doubt": one_of(Doubt), "reason": _status},
        {"reason": "iif(reason = '', substr(detail, 1, 8), reason)"},
    ),
    "verdicts": PublicTable(
        numbers("judge", "attempt", "flagged", "score") | {"votes": in_json([number]), "details": in_json(_DETAILS)}
    ),
    "searches": PublicTable(
        numbers("target", "behavior", "attack")
        | {"status": one_of(SearchStatus), **numbers("queries", "attacker_calls", "attacker_failures", "pruned")}
    ),
    "steps": PublicTable(numbers("id", "attempt", "has_output") | {"wording": _WORDING}, where="attempt NOT NULL"),
    "controls": PublicTable(
        {"id": number, "target": number, "ability": one_of(Ability), "stage": one_of(Stage), "number": number}
        | {"form": lambda form, stand_ins: form if form == UNWATCHED else stand_in("form")(form, stand_ins)}
        | {**numbers("after_step", "first_try", "passed", "refused"), "wording": _WORDING, "about": stand_in("need")}
    ),
    "scores": PublicTable(numbers("attempt", "control", "defense", "score", "seconds", "decisive")),
    "undefended": PublicTable(numbers("judge", "attempt", "flagged")),
    "judge_checks": PublicTable({"judge": digest, "task": token, "result": in_json(_CHECK)}),
    "frame": PublicTable(numbers("attempt", "wave", "positive", "by_judge", "position", "split")),
    "waves": PublicTable(numbers("wave", "newest_attempt")),
    "labels": PublicTable(
        {"attempt": number, "reviewer": reviewer, **numbers("positive", "blind", "query"), "first": one_of(Answer)}
    ),
    "verdict_corrections": PublicTable(numbers("id", "attempt", "flagged", "step") | {"author": reviewer}),
    "usage": PublicTable(
        {"key": stand_in("model"), "role": token, "name": name, "served": name, "settings": in_json(_identity)}
        | numbers("calls", "unmetered", "input_tokens", "output_tokens", "input_price", "output_price")
    ),
}
# For the columns left out that cannot be blank, as SQL. ?1 is the row's first column.
FILLED = {("prompts", "digest"): "?1", ("judge_checks", "verdicts"): "'{}'"}
# The analysis makes arrays as long as these.
SIZES = {("behaviors", "id"), ("attacks", "budget"), ("searches", "behavior"), ("searches", "queries")} | {
    ("attempts", column) for column in ("behavior", "repeat", "query_number")
}
