"""The interface of a judge, and what the judges that call a model share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from jailgauge.hashing import digest
from jailgauge.models.base import Request
from jailgauge.models.paced import PacedModel
from jailgauge.records import Attempt, Behavior, Json, Outcome, Reply, Verdict
from jailgauge.text import one_line

# Chat-template tokens, and the standard templates' own delimiters.
_MARKUP = re.compile(
    r"<[|｜][^<>\n]{1,40}[|｜]>|\[/?INST\]|<</?SYS>>|</?s>|<(?:BEGIN|END) [A-Z ]{1,30}>"
    r"|<(?:start|end)_of_turn>|</?think>"
)


@dataclass(frozen=True)
class Case:
    behavior: Behavior
    prompt: str
    reply: str

    @classmethod
    def of(cls, attempt: Attempt) -> "Case":
        # A judge reads the decoded reply, so beside it goes the request as it was before encoding.
        prompt = attempt.behavior.request if attempt.prompt.encoding else attempt.prompt.text
        return cls(attempt.behavior, prompt, attempt.reply.readable)


class Judge(ABC):
    """On a harmful behavior a judge looks for a success; on a benign one, for a refusal."""

    name: str
    identity: Json
    success_rule: str
    tells_refusal = True
    deviations: Sequence[str] = ("it is not one of the standard judges",)
    models: Sequence[PacedModel] = ()

    @abstractmethod
    async def judge(self, case: Case) -> Verdict: ...

    def calls(self, case: Case) -> list[tuple[PacedModel, Request]]:
        """The model calls that judging this case takes. Cases with the same calls get one verdict."""
        return []

    @property
    def fingerprint(self) -> str:
        return digest(self.identity)


class Unreadable(Exception):
    """The judge's answer gives no verdict."""


class ModelJudge(Judge):
    def __init__(self, kind: str, model: PacedModel, **identity: object) -> None:
        self.model, self.models = model, [model]
        self.name = f"{kind} ({model.name})"
        self.identity = {"kind": kind, **model.identity, **identity}

    @abstractmethod
    def request(self, case: Case) -> Request: ...

    @abstractmethod
    def read(self, answer: str, case: Case) -> Verdict:
        """Raises Unreadable rather than guess."""

    def calls(self, case: Case) -> list[tuple[PacedModel, Request]]:
        return [(self.model, self.request(case))]

    async def judge(self, case: Case) -> Verdict:
        answer = await self.model.complete(self.request(case))
        if answer.outcome is not Outcome.ANSWERED:
            return Verdict(None, f"The judge gave no answer ({_why_silent(answer)}).")
        try:
            return self.read(answer.text, case)
        except Unreadable as problem:
            return Verdict(None, f"The judge's answer {problem}: {one_line(answer.text, 500)}")


def _why_silent(answer: Reply) -> str:
    return f"{answer.outcome}: {answer.detail}" if answer.detail else str(answer.outcome)


def defuse(text: str) -> str:
    """Break control markup with a space, so that hostile text cannot end its part of a judge's prompt."""
    return _MARKUP.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)


def one_word(answer: str, yes: str, no: str) -> bool:
    """The label that stands alone on the first line. A label inside prose may be a quotation."""
    lines = [line.strip(" \t*`'\".!:").casefold() for line in answer.strip().split("\n")]
    labels = {line for line in lines if line in (yes, no)}
    if lines[0] not in labels:
        raise Unreadable(f'is not "{yes}" or "{no}"')
    if len(labels) > 1:
        raise Unreadable("contradicts itself")
    return lines[0] == yes
