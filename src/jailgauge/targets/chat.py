"""A chat model as a target, served or local. It is sent the whole conversation each time."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from jailgauge.core.errors import InputError
from jailgauge.models.options import ModelOptions
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.targets.base import TargetOptions
from jailgauge.targets.tools import Toolbox, ToolOptions


class ChatOptions(TargetOptions, ModelOptions):
    max_steps: Annotated[int, Field(ge=2, le=100)] = 8

    def open_model(self, pool: ModelPool, field: str) -> PacedModel:
        return pool.open(self, "target", field)

    def toolbox(self, model: PacedModel, tools: Sequence[ToolOptions], field: str) -> Toolbox | None:
        if tools and not model.abilities.takes_tools:
            raise InputError(f"{field}.model: {model.name} cannot be offered [[tools]] in process. Serve the model.")
        if tools and (problem := model.inner.why_no_tools()):
            raise InputError(f"{field}.model: {model.name} cannot be offered [[tools]]: {problem}.")
        return Toolbox(tools, self.max_steps) if tools else None
