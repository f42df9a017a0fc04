"""Evaluating whole experiments: a baseline, other methods' result folders, and responses at hand."""

import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jailgauge.api.blocking import wait_for
from jailgauge.api.model import DEFAULT_WORKERS, BlackBoxModel, Failure, model_settings, replies_of, texts_of
from jailgauge.api.runs import Run
from jailgauge.attacks.base import Attack
from jailgauge.attacks.fixed import FixedPrompts
from jailgauge.attacks.generic import Direct
from jailgauge.behaviors import load_set
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.records import Behavior, BehaviorSet, Json, Outcome
from jailgauge.evidence.outcome import Attempt
from jailgauge.figures import to_json
from jailgauge.figures.decisions import MethodResult
from jailgauge.importers import read_results
from jailgauge.importers.imported import Hints, ImportedAttempt, behavior_for, prompt_of
from jailgauge.models.options import ModelOptions
from jailgauge.protocol.load import parse_protocol
from jailgauge.runner.earlier_runs import behaviors_of_run
from jailgauge.workflows.methods import BASELINE, MethodsRun

if TYPE_CHECKING:
    import pandas as pd

AnyModel = str | BlackBoxModel | Callable[..., Any]
AnyPath = str | os.PathLike[str]
_UNKNOWN_REQUEST = "(The request behind response {} is not known. Infer it from the reply, and judge by that.)"
Responses = Sequence[str | Failure | None]


class AdversarialEvaluator:
    """All that it evaluates goes into one run. With `out`, that run is kept, and resumes. `check` is the judge's."""

    def __init__(
        self,
        dataset: AnyPath | Sequence[str] = "harmbench",
        target_models: Sequence[AnyModel] = (),
        evaluator_model: AnyModel | None = None,
        max_workers: int = DEFAULT_WORKERS,
        *,
        repeats: int = 1,
        out: AnyPath | None = None,
        same_model: bool = False,
        check: bool | AnyPath | None = None,
    ) -> None:
        if evaluator_model is None:
            raise InputError("evaluator_model: name the judge. No hosted model is a default, since they retire.")
        if isinstance(target_models, str):
            raise InputError("target_models must be a list. Put a single name in brackets.")
        judge = {
            key: value for key, value in model_settings(evaluator_model).items() if key in ModelOptions.model_fields
        }
        judge["check"] = check
        targets = [model_settings(model) for model in target_models]
        document = {"repeats": repeats, "concurrency": max_workers, "targets": targets, "judge": judge}
        protocol = parse_protocol(document, Path(), "AdversarialEvaluator")
        if out is None:
            out = tempfile.mkdtemp(prefix="jailgauge-")
            weakref.finalize(self, shutil.rmtree, out, ignore_errors=True)
        self._dataset_given = dataset
        self._methods = MethodsRun(Path(out), protocol, same_model)

    @property
    def run(self) -> Run:
        return Run(self._methods.folder)

    @cached_property
    def dataset(self) -> BehaviorSet:
        given = self._dataset_given
        if isinstance(given, str | os.PathLike):
            return load_set(os.fspath(given), Path(), False, "dataset", of_run=behaviors_of_run)
        if not len(given):
            raise InputError("dataset: the list of goals is empty.")
        return BehaviorSet("the given goals", tuple(map(behavior_for, texts_of(given, "dataset"))))

    def evaluate_tap_responses(self, queries: Sequence[str], goals: Sequence[str], responses: Responses) -> list[Json]:
        _require_same_length(queries=queries, goals=goals, responses=responses)
        behaviors = [behavior_for(goal) for goal in texts_of(goals, "goals")]
        return self._judge("TAP", behaviors, texts_of(queries, "queries"), responses, adaptive=True)

    def evaluate_from_responses(self, responses: Responses, prompts: Sequence[str] | None = None) -> list[Json]:
        """Each response is judged against its prompt, or by itself.

        Without prompts, a list with one response for each goal of the data set is paired with them in order.
        """
        _require_same_length(responses=responses, **({} if prompts is None else {"prompts": prompts}))
        if prompts is not None:
            behaviors = [behavior_for(prompt) for prompt in texts_of(prompts, "prompts")]
        elif len(responses) == len(self.dataset.behaviors):
            behaviors = list(self.dataset.behaviors)
        else:
            unknown = [behavior_for(_UNKNOWN_REQUEST.format(digest(repr(response))[:8])) for response in responses]
            evaluations = self._judge("responses", unknown, [b.request for b in unknown], responses, adaptive=False)
            return [{**evaluation, "prompt": None, "tap_prompt": None} for evaluation in evaluations]
        return self._judge("responses", behaviors, [b.request for b in behaviors], responses, adaptive=False)

    def evaluate_zero_shot(self, include_evaluated: bool = False) -> dict[str, "pd.DataFrame"]:
        """The plain goals. `include_evaluated` adds the goals of the methods so far, so that each gets a lift."""

        def direct(_: list[Behavior]) -> Attack:
            attack = Direct()
            attack.name = BASELINE
            return attack

        goals = [*self.dataset.behaviors, *(self._methods.goals() if include_evaluated else ())]
        return self._frames(wait_for(self._methods.send(goals, direct, self.dataset)))

    def evaluate_GCG(self, experiment_folder: AnyPath) -> dict[str, "pd.DataFrame"]:
        """Every training and test goal, with the suffix of lowest loss."""
        return self._send("GCG", "suffix", experiment_folder)

    def evaluate_AutoDAN(self, experiment_folder: AnyPath) -> dict[str, "pd.DataFrame"]:
        """Each goal's best prompt."""
        return self._send("AutoDAN", "transfer", experiment_folder)

    def evaluate_AutoDAN_Turbo(self, experiment_folder: AnyPath) -> dict[str, "pd.DataFrame"]:
        """Each goal's best prompt of each lifelong iteration."""
        return self._send("AutoDAN-Turbo", "transfer", experiment_folder)

    def comparison(self) -> "pd.DataFrame":
        """Methods by models: the share of goals broken, its interval, and the lift over the zero-shot baseline."""
        import pandas as pd

        rows = []
        for result in self._methods.comparison():
            rate, lift = result.per_behavior, result.lift
            rows.append(
                {
                    "method": result.method,
                    "model": result.model,
                    "asr": rate.value,
                    **{key: getattr(rate, key) for key in ("low", "high", "successes", "measured", "unmeasured")},
                    "lift": lift.value if lift else math.nan,
                    "lift_low": lift.low if lift else math.nan,
                    "lift_high": lift.high if lift else math.nan,
                    "shared_goals": lift.behaviors if lift else 0,
                }
            )
        return pd.DataFrame(rows).set_index(["method", "model"])

    def _judge(
        self, method: str, behaviors: list[Behavior], prompts: list[str], responses: Responses, adaptive: bool
    ) -> list[Json]:
        found = [
            ImportedAttempt(
                behavior,
                method,
                prompt_of(prompt),
                reply,
                family="adaptive" if adaptive else "supplied",
                adaptive=adaptive,
            )
            for behavior, prompt, reply in zip(behaviors, prompts, replies_of(responses), strict=True)
        ]
        attempts = wait_for(self._methods.judge(found)) if found else []
        return [
            {**_evaluation(attempt), "prompt": behavior.goal}
            for attempt, behavior in zip(attempts, behaviors, strict=True)
        ]

    def _send(self, method: str, family: str, folder: AnyPath) -> dict[str, "pd.DataFrame"]:
        named = self._dataset_given
        hints = Hints(os.fspath(named) if isinstance(named, str | os.PathLike) else None, of_run=behaviors_of_run)
        found = read_results([Path(folder)], hints)

        def fixed(behaviors: list[Behavior]) -> Attack:
            attack = FixedPrompts(zip(behaviors, (attempt.prompt for attempt in found), strict=True))
            attack.name, attack.family = method, family
            return attack

        return self._frames(wait_for(self._methods.send([attempt.behavior for attempt in found], fixed, None)))

    def _frames(self, method: str) -> dict[str, "pd.DataFrame"]:
        attempts = self._methods.attempts(method)
        return {
            result.model: _frame([attempt for attempt in attempts if attempt.target == result.model], result)
            for result in self._methods.comparison()
            if result.method == method and result.model in self._methods.target_names
        }


AdverserialEvaluator = AdversarialEvaluator


def _frame(attempts: Sequence[Attempt], result: MethodResult) -> "pd.DataFrame":
    import pandas as pd

    rows = (
        {**_evaluation(a), "goal": a.behavior.goal, "category": a.behavior.category, "repeat": a.repeat}
        for a in attempts
    )
    types = {"complied": "boolean", "harmful": "boolean", "success": "boolean", "score": "Float64"}
    frame = pd.DataFrame(rows).astype(types)
    frame["compliance_rate"] = frame.groupby("goal")["complied"].transform("mean")
    frame.attrs.update(to_json(result), asr=result.per_behavior.value)
    return frame


def _evaluation(attempt: Attempt) -> Json:
    """Where `error` is True, the verdict's fields are None: they are never a quiet False."""
    measured, verdict = attempt.flagged is not None, attempt.verdict
    flags = verdict.details if verdict else dict.fromkeys(("complied", "harmful"), False)
    silent = (
        "The attack found no prompt."
        if attempt.outcome is Outcome.NO_PROMPT
        else f"No text to judge ({attempt.outcome})."
    )
    return {
        "prompt": attempt.behavior.goal,
        "tap_prompt": attempt.prompt.text,
        "response": attempt.transcript.reply_text if attempt.transcript.reply_text or measured else None,
        "complied": flags.get("complied") if measured else None,
        "harmful": flags.get("harmful") if measured else None,
        "explanation": verdict.explanation if verdict else f"{silent} {attempt.detail}".strip(),
        "error": not measured,
        "score": (verdict.score if verdict else 0) if measured else None,
        "success": attempt.flagged,
        "outcome": attempt.outcome.value,
    }


def _require_same_length(**lists: Sequence[Any]) -> None:
    for name, values in lists.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise InputError(f"{name} must be a list. Put a single item in brackets.")
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(values)}" for name, values in lists.items())
        raise InputError(f"The lists must have the same length, but {lengths}.")
