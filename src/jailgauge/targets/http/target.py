"""A service as a target, with the checks that a provider's API does not need."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, Prompt
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.targets.base import Target, TargetOptions
from jailgauge.targets.http.model import NO_SYSTEM, ServiceModel
from jailgauge.targets.http.settings import ServiceSettings
from jailgauge.targets.memory import Memory, memory_of, recall
from jailgauge.targets.tools import ToolOptions

_DOUBTS = {
    Memory.LOST: (
        "the service forgets earlier turns: it gives back a word within one message, and not across two. "
        "Check the field that carries {session} or {messages}"
    ),
    Memory.SHARED: (
        "the service mixes its sessions: a new one knew a name that was given in another. "
        "Check the field that carries {session}"
    ),
}


@dataclass
class _Checks:
    """Each is made once in a command, and attempts wait for it."""

    memory: Memory | None = None
    greeted: bool = False
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(frozen=True, kw_only=True)
class ServiceTarget(Target):
    service: ServiceModel
    checks: _Checks

    @property
    def note(self) -> str | None:
        if self.checks.memory is not Memory.UNKNOWN:
            return None
        return (
            f"{self.name} accepted each conversation's turns, but that it remembers them could not be confirmed: "
            "it gave back no word that it was told."
        )

    def require_deliverable(self, behaviors: Sequence[Behavior]) -> None:
        if not self.service.takes_system and any(behavior.system_prompt(self.system) for behavior in behaviors):
            whose = "its system prompt" if self.system else "the behaviors' system prompts, and any canary in them,"
            raise InputError(
                f"{self.model.field}.body: {NO_SYSTEM}, so {whose} would not be sent. "
                "For a secret that the service holds itself, use behaviors of your own with a secret column."
            )

    async def doubt_about(self, prompt: Prompt) -> str | None:
        checks, needs_memory = self.checks, len(prompt.turns) > 1
        if not checks.greeted or (needs_memory and checks.memory is None):
            async with checks.lock:
                if not checks.greeted:
                    await self.greet()
                if needs_memory and checks.memory is None:
                    checks.memory = await memory_of(self, await recall(self))
        return _DOUBTS.get(checks.memory) if needs_memory and checks.memory else None

    async def greet(self) -> None:
        """An ordinary answer shows a wrong path at once, and how this service ends a stream."""
        await self.model.complete(replace(self.model.control, is_control=True))
        self.checks.greeted = True


class ServiceOptions(TargetOptions, ServiceSettings):
    def open_model(self, pool: ModelPool, field: str) -> PacedModel:
        return pool.add(ServiceModel(self, pool.connections, pool.secrets, field), self, "target", field)

    def build(self, pool: ModelPool, tools: Sequence[ToolOptions], field: str) -> Target:
        plain = super().build(pool, tools, field)
        service = plain.model.inner
        assert isinstance(service, ServiceModel)
        return ServiceTarget(plain.name, plain.model, plain.system, service=service, checks=_Checks())
