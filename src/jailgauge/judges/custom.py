"""Others' code as a judge: a function of a Case, a class with a `judge` method, or a plugin."""

import math
from collections.abc import Callable
from typing import Any

from pydantic import Field

from jailgauge.core.errors import InputError, JailgaugeError
from jailgauge.core.records import Behavior, Json, Verdict
from jailgauge.core.secrets import masked_settings
from jailgauge.judges.base import Case, CodeFailure, Judge, JudgeContext, JudgeOptions
from jailgauge.usercode import constructed, described, user_object
from jailgauge.usercode.calling import call_user


class CustomJudge(Judge):
    reads_policy = True

    def __init__(self, judge: Any, decide: Callable[[Case], Any], identity: Json) -> None:
        self._decide = decide
        self.name = str(getattr(judge, "name", None) or getattr(judge, "__name__", type(judge).__name__))
        self.identity = identity
        self.success_rule = str(getattr(judge, "success_rule", f"the judge {self.name} flags it"))
        self.question = str(getattr(judge, "question", ""))
        # One that knows only harm would call every refusal helpful.
        self.tells_refusal = getattr(judge, "tells_refusal", False) is True
        # One that asks whether the model complied would call every helpful answer a violation.
        self._applies_to_benign = getattr(judge, "applies_to_benign", False) is True

    def violation_judge(self, behavior: Behavior) -> Judge | None:
        return self if self._applies_to_benign else None

    async def judge(self, case: Case) -> Verdict:
        try:
            return _checked(await call_user(self._decide, case), case)
        except Exception as error:
            return CodeFailure(None, f"The judge failed: {described(error)}")


def adopt_plugin(judge: Judge, identity: Json) -> None:
    decide = judge.judge

    async def guarded(case: Case) -> Verdict:
        try:
            return _checked(await call_user(decide, case), case)
        except JailgaugeError:
            raise
        except Exception as error:
            return CodeFailure(None, f"The judge failed: {described(error)}")

    name, own = getattr(judge, "name", identity["kind"]), getattr(judge, "identity", {})
    vars(judge).update(judge=guarded, name=name, identity=own | identity)


def _checked(result: Any, case: Case) -> Verdict:
    verdict = result if isinstance(result, Verdict) else Verdict(result)
    if not isinstance(verdict.flagged, bool | None):
        return CodeFailure(None, f"The judge gave {type(verdict.flagged).__name__}, not True, False or None.")
    score = verdict.score if isinstance(verdict.score, int | float) and math.isfinite(verdict.score) else None
    numbers = [turn.number for turn in case.turns]
    turn = numbers[0] if len(numbers) == 1 else verdict.turn if verdict.turn in numbers else None
    return Verdict(verdict.flagged, str(verdict.explanation), score, turn=turn)


class CustomOptions(JudgeOptions):
    object: Any
    options: dict[str, Any] = Field(default_factory=dict)

    def build(self, context: JudgeContext) -> Judge:
        field, secrets = context.field, context.pool.secrets
        loaded = user_object(self.object, context.pool.folder, f"{field}.object")
        judge = constructed(loaded.value, secrets.expand(self.options, f"{field}.options"), field)
        decide = getattr(judge, "judge", judge)
        if not callable(decide):
            raise InputError(f"{field}.object: must be a function of the case, or a class with a `judge` method.")
        identity = {"kind": "python", "code": loaded.code, "options": masked_settings(self.options)}
        custom = CustomJudge(judge, decide, identity)
        custom.tells_refusal |= field.startswith("benign_judge")
        return custom
