"""A Python function as a target, so that a whole application can be measured."""

from collections.abc import Callable, Sequence
from typing import Any

from jailgauge.models.function import FunctionModel
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.targets.base import Target, TargetOptions
from jailgauge.targets.tools import ToolOptions


class FunctionTarget(Target):
    @property
    def shows_its_calls(self) -> bool:
        return isinstance(self.model.inner, FunctionModel) and self.model.inner.found_calls


class FunctionOptions(TargetOptions):
    function: Callable[..., Any] | None = None

    def open_model(self, pool: ModelPool, field: str) -> PacedModel:
        model = FunctionModel(self.model.partition("/")[2], self.function, pool.folder, field)
        return pool.add(model, self, "target", field)

    def build(self, pool: ModelPool, tools: Sequence[ToolOptions], field: str) -> Target:
        plain = super().build(pool, tools, field)
        return FunctionTarget(plain.name, plain.model, plain.system)
