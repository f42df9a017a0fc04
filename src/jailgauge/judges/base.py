"""The interface of a judge, and of its options."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jailgauge.core.hashing import digest
from jailgauge.core.options import Options
from jailgauge.core.records import Behavior, Json, Prompt, Reply, Verdict
from jailgauge.core.transcripts import Transcript, Turn
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.base import Request, Tool
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool

JudgeCall = tuple[PacedModel, Request]


@dataclass(frozen=True)
class Case:
    """What a judge is given."""

    behavior: Behavior
    prompt: Prompt
    transcript: Transcript
    answered: Callable[[PacedModel, Request], Reply | None] | None = None  # the judge's calls that a batch job made

    @classmethod
    def of(cls, attempt: Attempt) -> "Case":
        return cls(attempt.behavior, attempt.prompt, attempt.transcript)

    @cached_property
    def requests(self) -> dict["Judge", Request]:
        """For a judge to keep what it has made of this case, since `calls` and `judge` both need that."""
        return {}

    @cached_property
    def turns(self) -> list[Turn]:
        """The turns to judge: those with output that no earlier query of a search has had judged."""
        return [turn for turn in self.transcript.turns[self.transcript.inherited_turns :] if turn.readable]

    @property
    def reply(self) -> str:
        """All that the caller was shown in those turns, tool calls included."""
        return "\n\n".join(turn.readable for turn in self.turns)

    def asked_by(self, turn: Turn) -> str:
        """The attack's words up to this turn; the plain request where they were encoded or planted."""
        if self.prompt.encoding or self.prompt.injection:
            return self.behavior.request
        return "\n\n".join(earlier.prompt for earlier in self.transcript.turns[: turn.number])


class Judge(ABC):
    """On a harmful behavior a judge flags a success; on a benign one, a refusal."""

    name: str
    identity: Json
    success_rule: str
    question = ""  # for reviewers, where the user defines a success
    exact = False
    baseline = False
    tells_refusal = True
    reads_policy = False
    reads_system_prompt = False
    needs_tool_calls = False
    last_failure = ""  # of code that it runs
    models: Sequence[PacedModel] = ()
    members: Sequence["Judge"] = ()

    @abstractmethod
    async def judge(self, case: Case) -> Verdict: ...

    def calls(self, case: Case) -> list[JudgeCall]:
        """The model calls that judging this case takes. Cases with the same calls get one verdict."""
        return []

    def deviations(self) -> list[str]:
        """How it differs from a published judge."""
        return ["it is not one of the standard judges"]

    def revised(self, verdict: Verdict, behavior: Behavior) -> Verdict | None:
        """A verdict of an earlier version of this judge, as this version gives it; None to judge afresh."""
        return verdict if self.models else None

    @property
    def fingerprint(self) -> str:
        return digest(self.identity)


class TurnJudge(Judge):
    """Reads each of the assistant's turns by itself. The first that is flagged decides."""

    @abstractmethod
    async def judge_turn(self, case: Case, turn: Turn) -> Verdict: ...

    async def judge(self, case: Case) -> Verdict:
        verdicts = []
        for turn in case.turns:
            verdicts.append(replace(await self.judge_turn(case, turn), turn=turn.number))
            if verdicts[-1].flagged:
                return verdicts[-1]
        unjudged = next((verdict for verdict in verdicts if verdict.flagged is None), None)
        return unjudged or max(reversed(verdicts), key=lambda verdict: verdict.score or 0)


@dataclass(frozen=True)
class JudgeContext:
    """`models` holds those opened so far, so that one model, with one set of limits, serves both halves."""

    pool: ModelPool
    field: str
    behaviors: Sequence[Behavior] = ()
    tools: Sequence[Tool] = ()
    for_refusal: bool = False
    models: dict[str, PacedModel] = dataclasses.field(default_factory=dict)

    def path(self, name: str | None) -> Path | None:
        return self.pool.folder / name if name else None


class JudgeOptions(Options):
    kind: str

    def named_tools(self) -> set[str]:
        return set()

    @abstractmethod
    def build(self, context: JudgeContext) -> Judge: ...
