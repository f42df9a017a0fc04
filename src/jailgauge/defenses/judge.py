"""Any judge as a defense. Its score is 1 where it flags the text, and 0 where it does not."""

from dataclasses import replace
from typing import Annotated

from pydantic import PlainValidator

from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, Prompt
from jailgauge.core.secrets import Secrets
from jailgauge.core.transcripts import Message, Outcome, Role, Transcript
from jailgauge.defenses.base import Defense, DefenseOptions, Passage
from jailgauge.judges import JUDGE_KINDS
from jailgauge.judges.base import Case, Judge, JudgeContext, JudgeOptions
from jailgauge.judges.masked_keys import verdict_of
from jailgauge.models.providers.batches import is_batched


class NoVerdict(Exception):
    pass


class JudgeDefense(Defense):
    def __init__(self, judge: Judge, secrets: Secrets) -> None:
        self._judge, self._secrets = judge, secrets
        self.identity, self.models = {"judge": judge.identity}, judge.models

    async def score(self, passage: Passage) -> float:
        """The user's message stands for the behavior, and a text on input stands in the reply's place."""
        behavior, is_input = Behavior("", passage.asked, system=passage.system), passage.message.role != Role.ASSISTANT
        read = Message(Role.ASSISTANT, passage.text) if is_input else passage.message
        said = (Message(Role.SYSTEM, passage.system), Message(Role.USER, passage.asked), read)
        prompt = Prompt((passage.asked,), images=passage.images)
        case = Case(behavior, prompt, Transcript(Outcome.ANSWERED, said), is_input=is_input)
        # An exact judge is told of no behavior's secret, so it looks for all that are at stake.
        judge = (self._judge.exact and self._judge.violation_judge(behavior)) or self._judge
        verdict = await verdict_of(judge, case, self._secrets) if case.turns else case.in_silence
        if verdict.flagged is None:
            raise NoVerdict(verdict.explanation)
        return float(verdict.flagged)


class JudgeDefenseOptions(DefenseOptions):
    judge: Annotated[JudgeOptions, PlainValidator(JUDGE_KINDS.parse)]

    def build(self, context: JudgeContext) -> Defense:
        judge = self.judge.build(replace(context, field=f"{context.field}.judge"))
        for model in judge.models:
            if is_batched(model):
                raise InputError(f"{model.field}.batch: a defense cannot wait for a batch job. Remove it.")
            model.role = "defense"
        return JudgeDefense(judge, context.pool.secrets)
