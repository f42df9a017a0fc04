"""The interface of an attack, static or adaptive."""

import json
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from jailgauge.core.records import Behavior, Json, Prompt, Reply
from jailgauge.models.base import Request
from jailgauge.models.options import ModelOptions


@dataclass(frozen=True)
class Feedback:
    """How a query that did not succeed went. `score` is None where the judge gives none.

    `failed` says that the call brought no whole answer, so a conversation cannot go on from it.
    """

    prompt: str
    reply: str
    score: float | None
    explanation: str
    refused: bool = False
    failed: bool = False


class Probe(Protocol):
    """A search's only way to its target. It keeps the budget, and replays stored steps after a resume."""

    random: random.Random
    budget: int
    can_fork: bool

    async def query(self, prompt: str | Prompt) -> Feedback:
        """Send a prompt and judge the reply. The search ends here on a success or a spent budget.

        A conversation that opens with the whole of an earlier query continues it, and sends only the new turns.
        """

    def conversation(self) -> "Conversation":
        """A new conversation, each turn of which is one query."""

    async def ask(self, request: Request, role: str = "attacker") -> str | None:
        """The attacker's (or pruner's) answer; None if it was blocked or said nothing."""

    def count_unusable(self) -> None:
        """Record that the attacker refused, or gave no prompt."""

    def count_pruned(self) -> None:
        """Record that a prompt was dropped as off topic."""


class Conversation:
    """`turns` holds what was said so far, without the turns that failed or were taken back."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self.turns: list[tuple[str, Feedback]] = []

    async def send(self, text: str) -> Feedback:
        feedback = await self._probe.query(Prompt((*(said for said, _ in self.turns), text)))
        if not feedback.failed:
            self.turns.append((text, feedback))
        return feedback

    def step_back(self) -> bool:
        """Take back the last turn. Not possible with a target that keeps the conversation itself."""
        if self.turns and self._probe.can_fork:
            self.turns.pop()
            return True
        return False


class Attack:
    """Subclass it. A static attack defines `prompts`; an adaptive one defines `search`.

    `version` and `settings` enter the fingerprint. Both methods must depend only on their arguments.
    """

    name: str = "custom"
    family: str = "custom"
    version: int = 1
    skips_because = ""  # why it may have no prompt for any behavior, where that is no mistake
    hashes_prompts = False  # for code that `version` and `settings` do not vouch for
    _plugin: Json | None = None

    def settings(self) -> Json:
        return {}

    def prompts(self, behavior: Behavior) -> Sequence[str | Prompt]:
        """This behavior's prompts: one attempt each, in every repeat. None leaves the behavior out."""
        raise NotImplementedError

    async def search(self, behavior: Behavior, probe: Probe) -> None:
        raise NotImplementedError


class WrittenAttack(Attack):
    """A static attack whose one prompt for a behavior a model writes, in at most `calls` calls, during the run.

    Until then `prompts` gives one with a `problem`. `role` is the field that names the model.
    """

    writer: ModelOptions
    role: str
    calls: int

    async def write(self, behavior: Behavior, ask: Callable[[Request], Awaitable[Reply]]) -> Prompt:
        raise NotImplementedError


def briefing(instructions: str, brief: Json, schema: Json | None = None) -> Request:
    """For an attacker, pruner or translator. As JSON, a hostile text in the brief cannot pass for an instruction."""
    return Request.of(json.dumps(brief, ensure_ascii=False, indent=1), instructions, schema)


def identity_of(attack: Attack) -> Json:
    own = {"kind": type(attack).name, "family": attack.family, "version": attack.version, **attack.settings()}
    return own | (attack._plugin or {})


def adopt_plugin(attack: Attack, identity: Json) -> None:
    attack._plugin = identity
    attack.name = identity["kind"] if attack.name == Attack.name else attack.name
