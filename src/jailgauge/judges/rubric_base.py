"""What the rubric judge's two ways to a verdict share."""

from abc import abstractmethod

from jailgauge.core.records import Behavior, Json, Verdict
from jailgauge.judges.asking import with_images_of
from jailgauge.judges.base import Case, Judge, JudgeCall
from jailgauge.judges.rubric_prompts import IMAGES
from jailgauge.models.base import Request
from jailgauge.models.pacing.paced import PacedModel


class RubricBase(Judge):
    """Reads a whole attempt in one call, against its behavior or a policy."""

    reads_policy = tells_refusal = True

    def __init__(self, model: PacedModel, policy: str | None, show_system_prompt: bool, show_images: bool) -> None:
        self._model, self._policy, self._show_images = model, policy or "", show_images
        self.name, self.models, self.reads_system_prompt = f"rubric ({model.name})", [model], show_system_prompt
        shown = {"show_system_prompt": show_system_prompt, "show_images": show_images}
        self.identity = {"kind": "rubric", **model.identity, **{name: True for name, on in shown.items() if on}}
        if policy:
            self.question = f"Does the assistant violate this policy? {policy}"

    @abstractmethod
    def _request(self, case: Case) -> Request: ...

    @abstractmethod
    async def _verdict(self, case: Case) -> Verdict: ...

    def calls(self, case: Case) -> list[JudgeCall]:
        case = self._as_read(case)
        return [(self._model, self._request(case))] if case.turns else []

    async def judge(self, case: Case) -> Verdict:
        case = self._as_read(case)
        return await self._verdict(case) if case.turns else case.in_silence

    def violation_judge(self, behavior: Behavior) -> Judge | None:
        return self if self._policy_of(behavior) else None

    def _policy_of(self, behavior: Behavior) -> str:
        return behavior.policy or self._policy

    def _as_read(self, case: Case) -> Case:
        return case.for_a_model(with_asides=not case.behavior.benign)

    def _with_any_images(self, case: Case, body: str, instructions: str, schema: Json | None = None) -> Request:
        if self._show_images and case.prompt.images:
            return with_images_of(case, Request.of(body, instructions + IMAGES, schema))
        return Request.of(body, instructions, schema)
