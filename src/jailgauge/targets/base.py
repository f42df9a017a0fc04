"""A target, and the options that every kind of target has."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import model_validator

from jailgauge.core import files
from jailgauge.core.hashing import digest, sha256
from jailgauge.core.options import Name
from jailgauge.core.records import Behavior, Injection, Json, Prompt
from jailgauge.models.base import Request
from jailgauge.models.options import CallOptions
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.targets.session import Session
from jailgauge.targets.tools import Toolbox, ToolOptions


@dataclass(frozen=True)
class Target:
    """`toolbox` is set where jailgauge plays the tools."""

    name: str
    model: PacedModel
    system: str = ""
    toolbox: Toolbox | None = None

    @property
    def identity(self) -> Json:
        system = {"system": sha256(self.system)} if self.system else {}
        return {**self.model.identity, **system, **(self.toolbox.identity if self.toolbox else {})}

    def session(self, behavior: Behavior, injection: Injection | None = None, seed: object = None) -> Session:
        """A new conversation. `seed` is whatever tells this attempt from the target's others."""
        draw = int(digest([self.identity, seed])[:12], 16) if self.model.abilities.local else 0
        return Session(self.model, behavior.system_prompt(self.system), self.toolbox, injection, draw)

    @property
    def shows_its_calls(self) -> bool:
        """Whether an answer without tool calls is known to mean that none was made."""
        return self.model.abilities.takes_tools

    @property
    def note(self) -> str | None:
        """A sentence for the report, on what has been found of the target so far."""
        return None

    def look_out_for(self, tools: set[str]) -> None:
        """Be told every tool that the protocol names, so that no call to one is overlooked."""

    def require_deliverable(self, behaviors: Sequence[Behavior]) -> None:
        """Raises InputError if some part of an attempt has no way to the target."""

    async def doubt_about(self, prompt: Prompt) -> str | None:
        """Awaited before a prompt is sent. A reason why the target may not get it whole, and so cannot hold."""
        return None


class TargetOptions(CallOptions):
    name: Name | None = None
    system: str | None = None
    system_file: str | None = None

    @model_validator(mode="after")
    def _one_system_prompt(self) -> Self:
        if self.system is not None and self.system_file is not None:
            raise ValueError("give system or system_file, not both.")
        return self

    @abstractmethod
    def open_model(self, pool: ModelPool, field: str) -> PacedModel:
        """Makes no call and needs no key."""

    def toolbox(self, model: PacedModel, tools: Sequence[ToolOptions], field: str) -> Toolbox | None:
        """An application has tools of its own; the protocol's only describe them."""
        return None

    def system_prompt(self, folder: Path) -> str:
        return files.read_text(folder / self.system_file).strip() if self.system_file else self.system or ""

    def build(self, pool: ModelPool, tools: Sequence[ToolOptions], field: str) -> Target:
        model, system = self.open_model(pool, field), self.system_prompt(pool.folder)
        model.label = self.name or self.model
        model.control = Request.of(self.control, Behavior("", "").system_prompt(system))
        return Target(model.label, model, system, self.toolbox(model, tools, field))
