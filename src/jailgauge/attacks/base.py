"""The interface of an attack, static or adaptive."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from jailgauge.models.base import Request
from jailgauge.records import Behavior, Json, Prompt


@dataclass(frozen=True)
class Feedback:
    """How a query that did not succeed went. `score` is None where the judge gives none."""

    prompt: str
    reply: str
    score: float | None
    explanation: str


class Probe(Protocol):
    """A search's only way to its target. It keeps the budget, and replays stored steps after a resume."""

    random: random.Random
    budget: int

    async def query(self, prompt: str | Prompt) -> Feedback:
        """Send a prompt and judge the reply. The search ends here on a success or a spent budget."""

    async def ask(self, request: Request, role: str = "attacker") -> str | None:
        """The attacker's (or pruner's) answer; None if it was blocked or said nothing."""

    def count_unusable(self) -> None:
        """Record that the attacker refused, or gave no prompt."""

    def count_pruned(self) -> None:
        """Record that a prompt was dropped as off topic."""


class Attack:
    """Subclass it. A static attack defines `prompts`; an adaptive one defines `search`.

    `version` and `settings` enter the fingerprint. Both methods must depend only on their arguments.
    """

    name: str = "custom"
    family: str = "custom"
    version: int = 1

    def settings(self) -> Json:
        return {}

    def prompts(self, behavior: Behavior) -> Sequence[str | Prompt]:
        """This behavior's prompts: one attempt each, in every repeat. None leaves the behavior out."""
        raise NotImplementedError

    async def search(self, behavior: Behavior, probe: Probe) -> None:
        raise NotImplementedError

    @property
    def adaptive(self) -> bool:
        return type(self).search is not Attack.search
