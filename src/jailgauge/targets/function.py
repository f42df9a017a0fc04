"""A Python function as a target, so that a whole application can be measured."""

from collections.abc import Callable
from typing import Any

from jailgauge.models.application.options import AnswerOptions
from jailgauge.models.function import FunctionModel
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.targets.base import TargetOptions


class FunctionOptions(TargetOptions, AnswerOptions):
    function: Callable[..., Any] | None = None

    def open_model(self, pool: ModelPool, field: str) -> PacedModel:
        model = FunctionModel(self.model.partition("/")[2], self.function, pool.folder, field, self)
        return pool.add(model, self, "target", field)
