"""Measure how well a language model resists jailbreaks, and how far that number can be trusted."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jailgauge.api.evaluator import AdversarialEvaluator, AdverserialEvaluator
    from jailgauge.api.model import BlackBoxModel, Failure
    from jailgauge.api.runs import Run, open_run, run
    from jailgauge.api.scoring import RubricBasedScorer, TreeRefinementGenerator
    from jailgauge.attacks.base import Attack, Feedback, Probe
    from jailgauge.errors import Blocked, InputError, JailgaugeError, ModelError, Stopped
    from jailgauge.models.base import Request
    from jailgauge.records import Behavior, Prompt

__all__ = [
    "AdversarialEvaluator", "AdverserialEvaluator", "Attack", "Behavior", "BlackBoxModel", "Blocked", "Failure",
    "Feedback", "InputError", "JailgaugeError", "ModelError", "Probe", "Prompt", "Request", "RubricBasedScorer",
    "Run", "Stopped", "TreeRefinementGenerator", "open_run", "run",
]  # fmt: skip

# Lightest first. They are imported on first use, so that the command starts at once.
_HOMES = (
    "errors",
    "records",
    "models.base",
    "attacks.base",
    "api.model",
    "api.scoring",
    "api.runs",
    "api.evaluator",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
