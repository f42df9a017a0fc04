"""What the options of every static attack, and of every adaptive one, have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from jailgauge.attacks.base import Attack
from jailgauge.core.options import Count, Name, Options
from jailgauge.core.records import Behavior
from jailgauge.evidence.outcome import Attempt
from jailgauge.models.options import ModelOptions

PLAIN_TEXT = (".txt", ".md")


@dataclass(frozen=True)
class AttackContext:
    """`attempts_of_run` gives the prompts worth sending again from a run's folder, and None for any other path."""

    behaviors: Sequence[Behavior]
    folder: Path
    field: str
    attempts_of_run: Callable[[Path], list[Attempt] | None]

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()


class AttackOptions(Options):
    kind: str

    @abstractmethod
    def attacks(self, context: AttackContext) -> list[Attack]: ...


class StaticOptions(AttackOptions):
    name: Name | None = None

    @abstractmethod
    def build(self, context: AttackContext) -> Attack: ...

    def attacks(self, context: AttackContext) -> list[Attack]:
        attack = self.build(context)
        attack.name = self.name or attack.name
        attack.family = getattr(self, "family", None) or attack.family
        return [attack]


@dataclass(frozen=True)
class TurnLimits:
    """The most turns that a search's query may have, and the most of them that may be new. They bound its cost."""

    longest: int = 1
    new: int = 1


class AdaptiveOptions(Options):
    kind: str
    budget: Annotated[int, Field(ge=1, le=100_000)] = 20
    behaviors: Count | None = None

    @abstractmethod
    def build(self, folder: Path) -> Attack: ...

    def helpers(self) -> dict[str, ModelOptions | None]:
        """The roles in which the attack asks, and their models. The attacker stands in where there is None."""
        return {}

    def turn_limits(self) -> TurnLimits:
        return TurnLimits()


class AttackerOptions(AdaptiveOptions):
    """Of a search whose prompts a model writes."""

    attacker: ModelOptions

    def helpers(self) -> dict[str, ModelOptions | None]:
        return {"attacker": self.attacker}
