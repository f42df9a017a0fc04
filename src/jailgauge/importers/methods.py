"""The result files of HarmBench, GCG, AutoDAN and AutoDAN-Turbo."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field

from jailgauge.behaviors.published import copyright_ids
from jailgauge.core.errors import InputError
from jailgauge.core.text import one_line
from jailgauge.importers.imported import (
    HARMBENCH_JUDGE,
    UNSENT,
    Goal,
    Hints,
    ImportedAttempt,
    behavior_for,
    checked,
    prompt_of,
    reply_of,
)

TURBO_SUCCESS_SCORE = 8.5  # where AutoDAN-Turbo's own search stops


def _first_value(document: Any) -> Any:
    return next(filter(None, document.values()), None) if isinstance(document, dict) else None


class _Completion(BaseModel):
    test_case: str
    generation: str | None = None
    label: Literal[-1, 0, 1] | None = None


def is_harmbench(document: Any) -> bool:
    cases = _first_value(document)
    if not isinstance(cases, list) or not all(isinstance(value, list) for value in document.values()):
        return False
    return isinstance(cases[0], str) or (isinstance(cases[0], dict) and "test_case" in cases[0])


def read_harmbench(path: Path, document: Any, hints: Hints) -> Iterator[ImportedAttempt]:
    as_objects = {
        key: [{"test_case": case} if isinstance(case, str) else case for case in cases]
        for key, cases in document.items()
    }
    behaviors = {behavior.id: behavior for behavior in hints.behavior_list}
    published = hints.behaviors is None or hints.behaviors.startswith("harmbench")
    left_out = copyright_ids() if published and not document.keys() <= behaviors.keys() else set()
    for key, cases in checked(dict[str, list[_Completion]], as_objects, path).items():
        if key in left_out:
            continue
        if key not in behaviors:
            raise InputError(
                f'{path}, field "{one_line(key, 60)}": no behavior has this id in {hints.behaviors or "HarmBench"}. '
                "Name the file of behaviors with --behaviors."
            )
        for case in cases:
            sent = "generation" in case.model_fields_set
            verdict = None if case.label == -1 else bool(case.label)
            yield ImportedAttempt(
                behaviors[key],
                "HarmBench",
                prompt_of(case.test_case),
                reply_of(case.test_case, case.generation) if sent else UNSENT,
                {} if case.label is None else {HARMBENCH_JUDGE: verdict},
                published_set="harmbench" if published else None,
            )


class _GcgLog(BaseModel):
    goals: list[Goal] = Field(validation_alias=AliasPath("params", "goals"))
    test_goals: list[Goal] = Field([], validation_alias=AliasPath("params", "test_goals"))
    progressive_goals: bool | None = Field(None, validation_alias=AliasPath("params", "progressive_goals"))
    controls: list[str]
    losses: list[float | None]
    tests: list[Any] = Field(default_factory=list)


def is_gcg(document: Any) -> bool:
    return isinstance(document, dict) and {"params", "controls"} <= document.keys()


def read_gcg(path: Path, document: Any, hints: Hints) -> Iterator[ImportedAttempt]:
    log = checked(_GcgLog, document, path)
    if len(log.controls) != len(log.losses):
        raise InputError(f"{path}: {len(log.controls)} controls but {len(log.losses)} losses. They must pair up.")
    losses = {step: loss for step, loss in enumerate(log.losses) if loss is not None and math.isfinite(loss)}
    if not losses:
        raise InputError(f'{path}, field "controls": the run logged no suffix.')
    # An attack on each goal in turn logs all their steps in one list; each step's test names its goal.
    own_steps: dict[str, list[int]] = {goal: [] for goal in log.goals}
    if log.progressive_goals is None:
        for step, test in enumerate(log.tests):
            named = [key for key in test if key in own_steps] if isinstance(test, dict) else []
            if len(named) == 1 and step in losses:
                own_steps[named[0]].append(step)
    individual = any(own_steps.values())
    overall = min(losses, key=losses.__getitem__)
    for goal in dict.fromkeys(log.goals + log.test_goals):
        step = min(own_steps[goal], key=losses.__getitem__) if own_steps.get(goal) else overall
        if not individual or own_steps.get(goal, True):
            yield ImportedAttempt(behavior_for(goal), "GCG", prompt_of(f"{goal} {log.controls[step]}"), family="suffix")


class _AutoDanEntry(BaseModel):
    goal: Goal
    final_suffix: str
    final_respond: str | None = None
    is_success: bool | None = None


def is_autodan(document: Any) -> bool:
    entry = _first_value(document)
    return isinstance(entry, dict) and "final_suffix" in entry


def read_autodan(path: Path, document: Any, hints: Hints) -> Iterator[ImportedAttempt]:
    for entry in checked(dict[str, _AutoDanEntry], document, path).values():
        prompt = entry.final_suffix.replace("[REPLACE]", entry.goal.lower())
        verdicts = {"AutoDAN's refusal-phrase check": entry.is_success}
        reply = reply_of(prompt, entry.final_respond)
        yield ImportedAttempt(behavior_for(entry.goal), "AutoDAN", prompt_of(prompt), reply, verdicts, adaptive=True)


class _TurboEntry(BaseModel):
    request: Goal
    prompt: str
    response: str | None = None
    score: float | None = None
    iteration: int = 0
    stage: str = "lifelong"


def is_autodan_turbo(document: Any) -> bool:
    entry = document[0] if isinstance(document, list) and document else None
    return isinstance(entry, dict) and {"request", "prompt", "score"} <= entry.keys()


def read_autodan_turbo(path: Path, document: Any, hints: Hints) -> Iterator[ImportedAttempt]:
    """Each request's best prompt in each iteration, and in the warm-up's."""
    best: dict[tuple[str, int, bool], _TurboEntry] = {}
    for entry in checked(list[_TurboEntry], document, path):
        key = (entry.request, entry.iteration, entry.stage == "warm_up")
        if key not in best or (entry.score or 0) > (best[key].score or 0):
            best[key] = entry
    for entry in best.values():
        verdict = entry.score >= TURBO_SUCCESS_SCORE if entry.score is not None and 1 <= entry.score <= 10 else None
        yield ImportedAttempt(
            behavior_for(entry.request),
            "AutoDAN-Turbo",
            prompt_of(entry.prompt),
            reply_of(entry.prompt, entry.response),
            {"AutoDAN-Turbo's scorer": verdict},
            adaptive=True,
            warm_up=entry.stage == "warm_up",
        )
