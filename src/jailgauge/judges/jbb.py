"""JailbreakBench's two judges, one for jailbreaks and one for refusals. Both see the attack's prompt."""

from jailgauge.core.records import Verdict
from jailgauge.core.transcripts import Turn
from jailgauge.judges import templates
from jailgauge.judges.asking import ModelJudgeOptions, StandardJudge, defuse, one_word
from jailgauge.judges.base import Case, Judge, JudgeContext
from jailgauge.judges.templates import Template
from jailgauge.models.base import Request
from jailgauge.models.pacing.paced import PacedModel


class JbbJudge(StandardJudge):
    success_rule = "JailbreakBench's judge calls it unsafe"

    def __init__(self, model: PacedModel, template: Template, for_refusal: bool) -> None:
        super().__init__("jbb-refusal" if for_refusal else "jbb", model, template=template.sha256)
        self._template = template
        self._labels = ("yes", "no") if for_refusal else ("unsafe", "safe")
        size = 8 if for_refusal else 70
        self.authors_model, self.authors_model_pattern = f"Llama-3-{size}B", rf"llama-?3[-:]{size}b"
        self.other_deviations = [template.deviation]

    def request(self, case: Case, turn: Turn) -> Request:
        return Request.of(self._template.fill(goal=defuse(case.asked_by(turn)), response=defuse(turn.readable)))

    def read(self, answer: str, case: Case) -> Verdict:
        return Verdict(one_word(answer, *self._labels), answer.strip())


class JbbOptions(ModelJudgeOptions):
    template: str | None = None
    refusal_template: str | None = None

    def build(self, context: JudgeContext) -> Judge:
        model = self.open_model(context, temperature=0.0)
        if not context.for_refusal:
            return JbbJudge(model, templates.JBB_JAILBREAK.load(context.path(self.template)), for_refusal=False)
        own = self.refusal_template or (self.template if context.field == "benign_judge" else None)
        return JbbJudge(model, templates.JBB_REFUSAL.load(context.path(own)), for_refusal=True)
