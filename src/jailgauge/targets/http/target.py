"""A service as a target."""

from collections.abc import Sequence

from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.targets.base import TargetOptions
from jailgauge.targets.http.model import NO_SYSTEM, ServiceModel
from jailgauge.targets.http.planting import PlantingService, PlantingSettings


class ServiceOptions(TargetOptions, PlantingSettings):
    def open_model(self, pool: ModelPool, field: str) -> PacedModel:
        model = (
            PlantingService(self, self.name or self.model, pool, field)
            if self.plant
            else ServiceModel(self, pool, field)
        )
        return pool.add(model, self, "target", field)

    def require_deliverable(self, system: str, behaviors: Sequence[Behavior], field: str) -> None:
        if not self.takes_system and any(behavior.system_prompt(system) for behavior in behaviors):
            whose = "its system prompt" if system else "the behaviors' system prompts, and any canary in them,"
            raise InputError(
                f"{field}.body: {NO_SYSTEM}, so {whose} would not be sent. "
                "For a secret that the service holds itself, use behaviors of your own with a secret column."
            )
