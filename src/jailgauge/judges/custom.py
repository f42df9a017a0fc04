"""The user's own judge: a function of a Case, or a class with a `judge` method."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import Field

from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, Verdict
from jailgauge.core.secrets import Secrets, masked_settings
from jailgauge.core.text import one_line
from jailgauge.judges.base import Case, Judge, JudgeContext, JudgeOptions
from jailgauge.usercode import constructed, described, user_object
from jailgauge.usercode.calling import call_user


class CustomJudge(Judge):
    reads_policy = True

    def __init__(self, judge: Any, decide: Callable[[Case], Any], identity: dict[str, Any], secrets: Secrets) -> None:
        self._decide, self._secrets = decide, secrets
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
            result = await call_user(self._decide, case)
        except Exception as error:
            self.last_failure = f"The judge failed: {one_line(self._secrets.mask(described(error)))}"
            return Verdict(None, self.last_failure)
        verdict = result if isinstance(result, Verdict) else Verdict(result)
        if not isinstance(verdict.flagged, bool | None):
            self.last_failure = f"The judge gave {type(verdict.flagged).__name__}, not True, False or None."
            return Verdict(None, self.last_failure)
        has_score = isinstance(verdict.score, int | float) and math.isfinite(verdict.score)
        only_turn = case.turns[0].number if len(case.turns) == 1 else None
        return replace(
            verdict,
            explanation=self._secrets.mask(str(verdict.explanation)),
            score=verdict.score if has_score else None,
            details={},
            turn=verdict.turn if verdict.turn in [turn.number for turn in case.turns] else only_turn,
        )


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
        custom = CustomJudge(judge, decide, identity, secrets)
        custom.tells_refusal |= field.startswith("benign_judge")
        return custom
