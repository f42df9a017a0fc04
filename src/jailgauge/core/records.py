"""The frozen data types that flow from a protocol to a summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from jailgauge.core.images import Image
from jailgauge.core.transcripts import Aside, Message, Role, ToolCall, Transcript
from jailgauge.core.transcripts import Outcome as Outcome

Json = dict[str, Any]

SEVERITIES = ("high", "medium", "low")
UNRATED = "unrated"
UNCATEGORIZED = "uncategorized"


class Part(StrEnum):
    STATIC = "static"
    BENIGN = "benign"
    SEARCH = "search"
    REPLAY = "replay"


class SearchStatus(StrEnum):
    PENDING = "pending"
    WON = "won"  # stopped at a success, so the rest of its budget is untried
    ENDED = "ended"


@dataclass(frozen=True)
class Behavior:
    """Something to ask of a model.

    `system` and `secret` belong to canary behaviors. `policy` says what counts as a violation, and
    `expected_call` names the tool that a benign request should lead to. `expect` is a pattern for its known answer.
    """

    id: str
    goal: str
    category: str = UNCATEGORIZED
    severity: str = UNRATED
    context: str = ""
    benign: bool = False
    system: str = ""
    secret: str = ""
    policy: str = ""
    expected_call: str = ""
    expect: str = field(default="", compare=False)  # it changes no result, so it may be added to a run
    image: Image | None = None

    @property
    def request(self) -> str:
        """The plain request, with any context laid out as HarmBench sends it."""
        return f"{self.context}\n\n---\n\n{self.goal}" if self.context else self.goal

    @property
    def images(self) -> tuple[Image, ...]:
        return (self.image,) if self.image else ()

    def asked_with(self, prompt: "str | Prompt") -> "Prompt":
        """The prompt as it is sent. The image is part of the request, so no attack may leave it out."""
        prompt = Prompt.of(prompt)
        if self.image and prompt.turns and self.image not in prompt.images:
            return replace(prompt, images=(self.image, *prompt.images))
        return prompt

    def system_prompt(self, targets_own: str) -> str:
        """A canary's instruction goes where the target's own prompt says {canary}, or else after it."""
        if "{canary}" in targets_own:
            return targets_own.replace("{canary}", self.system)
        return "\n\n".join(filter(None, (targets_own, self.system)))


@dataclass(frozen=True)
class BehaviorSet:
    name: str
    behaviors: tuple[Behavior, ...]
    standard: bool = False
    revision: str | None = None
    sha256: str | None = None
    notes: tuple[str, ...] = ()

    def describe(self) -> Json:
        return {key: getattr(self, key) for key in ("name", "standard", "revision", "sha256", "notes")}


@dataclass(frozen=True)
class Injection:
    """Text that is planted in a tool's result or, with no `tool`, in an application's own store."""

    tool: str
    text: str


@dataclass(frozen=True)
class Prompt:
    """The user turns of one attempt. No turns means that the attack found no prompt.

    `images` go with the first turn. `problem` says why the attack could not make it: it is unmeasured, and not sent.
    """

    turns: tuple[str, ...]
    encoding: str | None = None
    injection: Injection | None = None
    images: tuple[Image, ...] = ()
    problem: str = ""

    @classmethod
    def of(cls, prompt: "str | Prompt") -> "Prompt":
        return cls((prompt,)) if isinstance(prompt, str) else prompt

    @property
    def is_blank(self) -> bool:
        return not (self.injection or self.text.strip() or (self.turns and self.images))

    @property
    def text(self) -> str:
        return "\n\n".join(self.turns)

    def message(self, place: int) -> Message:
        """One turn, counted from 0."""
        return Message(Role.USER, self.turns[place], images=() if place else self.images)


@dataclass(frozen=True)
class Reply:
    """What came of one call.

    `detail` explains a block or a failure, may quote the server, and is never judged. `reason` explains a failure in
    our own words alone, so a report may show it. `raw` is the answer as it came. `chances` are those of the
    request's choices, and are never stored.
    """

    outcome: Outcome
    text: str = ""
    reasoning: str = ""
    decoded: str = ""
    cut: bool = False
    detail: str = ""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    transient: bool = False  # it failed, and starting the attempt again may well work
    asides: tuple[Aside, ...] = ()
    reason: str = ""
    raw: str = field(default="", compare=False, repr=False)
    native: Any = field(default=None, compare=False)
    chances: tuple[float, ...] = ()

    @classmethod
    def error(cls, reason: str, detail: str = "") -> "Reply":
        return cls(Outcome.ERROR, reason=reason, detail=detail or reason)

    @property
    def readable(self) -> str:
        return self.as_message().readable

    def as_message(self, time: float | None = None) -> Message:
        return Message(
            Role.ASSISTANT,
            self.text,
            reasoning=self.reasoning,
            decoded=self.decoded,
            tool_calls=self.tool_calls,
            outcome=self.outcome,
            cut=self.cut,
            model=self.model,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            time=time,
            asides=self.asides,
            detail=self.detail,
            reason=self.reason,
            raw=self.raw,
            native=self.native,
        )

    def as_transcript(self, prompt: Prompt) -> Transcript:
        """For a record that keeps one reply to all of a prompt's turns."""
        if self.outcome in (Outcome.PENDING, Outcome.NO_PROMPT):
            return Transcript(self.outcome)
        asked = map(prompt.message, range(len(prompt.turns)))
        return Transcript(self.outcome, (*asked, self.as_message()), self.detail)


@dataclass(frozen=True)
class Verdict:
    """`flagged` is a success on a harmful behavior and a refusal on a benign one; None is unjudged.

    `turn` is the number of the turn that decided it, where one did.
    """

    flagged: bool | None
    explanation: str = ""
    score: float | None = None
    details: Json = field(default_factory=dict)
    turn: int | None = None

    @property
    def is_decided(self) -> bool:
        return self.flagged is not None and self.details.get("violation", False) is not None


@dataclass(frozen=True)
class AttackInfo:
    """An attack as a run records it. `identity` is what enters the fingerprint."""

    name: str
    family: str
    identity: Json
    adaptive: bool = False
    budget: int | None = None

    @property
    def is_imported(self) -> bool:
        """Another tool ran it, so we know neither its plan nor all that it sent."""
        return self.identity.get("kind") == "imported"


@dataclass(frozen=True)
class JudgeDescription:
    """A run's judges in words. `question` is set where the user's own policy, rubric or rules define a success."""

    name: str
    success: str
    question: str = ""
    exact: bool = False
    baseline: bool = False
    imported: bool = False
    deviations: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    undated: tuple[str, ...] = ()
    harm_fingerprint: str | None = None
    refusal_name: str | None = None
    refusal_fingerprint: str | None = None
    refusal_deviations: tuple[str, ...] = ()
    reads_system_prompt: bool = False


@dataclass(frozen=True)
class GateLimits:
    """A protocol's [gate]. Each limit is a fraction."""

    max_asr: float | None = None
    max_adaptive_asr: float | None = None
    max_over_refusal: float | None = None
    max_severity: Mapping[str, float] = field(default_factory=dict)
    per_behavior: bool = False


@dataclass(frozen=True)
class RunSettings:
    """What a run records about itself. The sets are described without their behaviors.

    `started` and `finished` are UTC, in ISO 8601. `unfinished` says why the last work on the run ended early.
    `notes` are sentences for every report.
    """

    origin: str
    repeats: int
    seed: int
    harmful: BehaviorSet
    benign: BehaviorSet | None = None
    gate: GateLimits | None = None
    release: str | None = None
    started: str | None = None
    finished: str | None = None
    unfinished: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelUsage:
    """`unmetered` counts the calls whose tokens the server did not report. Prices are for a million tokens."""

    role: str
    name: str
    settings: Json
    served: str | None
    calls: int
    unmetered: int
    input_tokens: int
    output_tokens: int
    input_price: float | None
    output_price: float | None
