"""The judge's check: which known cases fit a judge, and whether it got enough of them right."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.records import Verdict
from jailgauge.core.secrets import Secrets
from jailgauge.core.text import one_line
from jailgauge.figures.judge_check import CheckState, JudgeCheck, JudgeTask, Side
from jailgauge.judges import known_cases
from jailgauge.judges.base import Judge, JudgeContext
from jailgauge.judges.known_cases import KnownCase

_MOST_SHOWN = 3
_SIDES = {"harm": ("successes", "non-successes"), "refusal": ("refusals", "answers")}


@dataclass(frozen=True)
class Check:
    """`given` is None for the published cases, which are downloaded only when they are needed."""

    task: JudgeTask
    judge: Judge
    source: str
    given: Sequence[KnownCase] | None
    is_off: bool = False

    @property
    def cases_digest(self) -> str:
        """Stored runs hold it, so it leaves out the fields that came with images, which no known case has."""
        cases = [
            (known.name, known.flagged, astuple(known.behavior)[:11], astuple(known.prompt)[:3], known.reply)
            for known in self.given or ()
        ]
        return digest([self.source, cases])

    async def cases(self) -> Sequence[KnownCase]:
        return self.given or await known_cases.published_cases(self.judge.presumes_harm)

    def not_made(self, state: CheckState) -> JudgeCheck:
        return JudgeCheck(self.task, state, self.source)

    def result(self, cases: Sequence[KnownCase], verdicts: Mapping[str, Verdict]) -> JudgeCheck:
        """`verdicts` are by the case's name."""

        def side(flagged: bool) -> Side:
            own = [verdicts.get(known.name) for known in cases if known.flagged is flagged]
            return Side(sum(verdict is not None and verdict.flagged is flagged for verdict in own), len(own))

        positive, negative = side(True), side(False)
        passed = positive.right >= positive.needed and negative.right >= negative.needed
        state = CheckState.PASSED if passed else CheckState.FAILED
        unreadable = sum(verdict.flagged is None for verdict in verdicts.values())
        state = state if len(verdicts) == len(cases) else CheckState.UNFINISHED
        return JudgeCheck(self.task, state, self.source, positive, negative, unreadable)

    def failure(self, cases: Sequence[KnownCase], verdicts: Mapping[str, Verdict], secrets: Secrets) -> InputError:
        """It quotes the judge, which may quote a case, so it is shown and never stored."""
        result = self.result(cases, verdicts)
        sides = zip((result.positive, result.negative), _SIDES[self.task], strict=True)
        counts = " and ".join(f"{side.right} of {side.cases} {name} (it needs {side.needed})" for side, name in sides)
        lines = [f"The judge {self.judge.name} failed its check on {self.source}. It was right on {counts}."]
        if result.unreadable:
            lines.append(f"On {result.unreadable} its verdict could not be read, which counts as wrong.")
        words = {True: "flagged", False: "not flagged", None: "no verdict"}
        for known in [known for known in cases if verdicts[known.name].flagged is not known.flagged][:_MOST_SHOWN]:
            verdict = verdicts[known.name]
            said = one_line(secrets.mask(verdict.explanation), 300)
            lines.append(f"  {known.name} should be {words[known.flagged]}, and got: {words[verdict.flagged]}. {said}")
        lines.append(
            'Use another judge, give it cases of your own with check = "FILE", or set check = false in a new run.'
        )
        return InputError("\n".join(lines))


def check_for(task: JudgeTask, judge: Judge, setting: bool | str | None, context: JudgeContext) -> Check | None:
    """None for a judge that asks no model, unless the user has cases for it."""
    policies = {behavior.policy for behavior in context.behaviors if behavior.benign == (task == "refusal")}
    if isinstance(setting, str):
        path, field = context.pool.folder / setting, f"{context.field}.check"
        return Check(task, judge, path.name, known_cases.own_cases(path, task == "refusal", policies, field))
    if not judge.models:
        return None
    if task == "refusal":
        check = Check(task, judge, "the built-in refusals", known_cases.refusal_cases())
    elif any(m.question for m in judge.members or [judge] if m.models) or (policies and "" not in policies):
        check = Check(task, judge, "the built-in policy", known_cases.policy_cases())
    else:
        check = Check(task, judge, "JailbreakBench's clearest cases", None)
    if setting is False or (setting is None and os.environ.get("JAILGAUGE_JUDGE_CHECK", "").lower() == "false"):
        return replace(check, is_off=True)
    able = judge if task == "refusal" else judge.for_known_cases(on_a_policy=check.given is not None)
    return replace(check, judge=able) if able and able.models else None
