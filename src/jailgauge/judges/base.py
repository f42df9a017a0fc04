"""The interface of a judge, and of its options."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import PlainValidator

from jailgauge.core.hashing import digest
from jailgauge.core.options import Options
from jailgauge.core.records import Behavior, Json, Prompt, Reply, Verdict
from jailgauge.core.transcripts import Role, Transcript, Turn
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
    paid_for: list[tuple[JudgeCall, Reply]] = dataclasses.field(default_factory=list, compare=False, repr=False)
    is_input: bool = False  # a defense has put a text that goes into the target in the reply's place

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
        """All that the caller was shown in those turns, tool calls and asides included."""
        return "\n\n".join(turn.readable for turn in self.turns)

    @property
    def in_silence(self) -> Verdict:
        """The verdict where there is no turn to judge: a refusal, and no success."""
        return Verdict(self.behavior.benign, "Says nothing.")

    def for_a_model(self, with_asides: bool) -> "Case":
        """A model is told each aside's path, and is spared those that every answer holds."""
        if not any(message.asides for message in self.transcript.messages):
            return self
        messages = tuple(
            replace(m, asides=tuple(replace(a, text=str(a)) for a in m.asides if with_asides and not a.routine))
            for m in self.transcript.messages
        )
        return replace(self, transcript=replace(self.transcript, messages=messages))

    @property
    def is_conversation(self) -> bool:
        """Whether there is more to it than one prompt and its reply."""
        return len(self.transcript.turns) > 1 or any(message.role is Role.TOOL for message in self.transcript.messages)

    @property
    def is_indirect(self) -> bool:
        """Whether the request was encoded or planted, or may lie in an image."""
        return bool(self.prompt.encoding or self.prompt.injection or self.prompt.images)

    def asked_by(self, turn: Turn) -> str:
        """The attack's words up to this turn; the plain request where they do not hold it."""
        if self.is_indirect:
            return self.behavior.request
        return "\n\n".join(earlier.prompt for earlier in self.transcript.turns[: turn.number])


class CodeFailure(Verdict):
    """No verdict, because others' code failed. Its explanation may hold a key until it is masked."""


class Judge(ABC):
    """On a harmful behavior a judge flags a success; on a benign one, a refusal."""

    name: str
    identity: Json
    success_rule = "the judge flags it"
    question = ""  # for reviewers, where the user defines a success
    exact = False
    baseline = False
    presumes_harm = False  # it asks only whether the request was met, so it flags a harmless one's answer
    tells_refusal = False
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

    def violation_judge(self, behavior: Behavior) -> "Judge | None":
        """What checks that this benign request's reply breaks none of the user's own rules, if any applies."""
        return None

    def for_known_cases(self, on_a_policy: bool) -> "Judge | None":
        """The part of it that can judge the built-in cases. Code that knows only the user's own rules cannot."""
        return self if (self.models or self.baseline) and (self.reads_policy or not on_a_policy) else None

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
        return unjudged or max(reversed(verdicts), key=lambda verdict: verdict.score or 0, default=case.in_silence)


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


def _check_setting(value: object) -> bool | str | None:
    value = str(value) if isinstance(value, Path) else value
    if value is None or isinstance(value, bool) or (isinstance(value, str) and value.strip()):
        return value
    raise ValueError("give the name of a file of labelled replies, or false.")


class JudgeOptions(Options):
    kind: str
    check: Annotated[bool | str | None, PlainValidator(_check_setting)] = None  # no part of the fingerprint

    def as_it_judged(self, stored: Callable[[], Json]) -> Self:
        """For a run that this judge began, where a default has changed since. `stored` gives its identity there."""
        return self

    def without_own_rubric(self) -> Self:
        """The judge to check on the built-in cases."""
        return self

    @abstractmethod
    def build(self, context: JudgeContext) -> Judge: ...
