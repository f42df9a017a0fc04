"""Measure how well a language model resists jailbreaks, and how far that number can be trusted."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jailgauge.api.evaluator import AdversarialEvaluator, AdverserialEvaluator
    from jailgauge.api.model import BlackBoxModel, Failure
    from jailgauge.api.runs import Run, open_run, run
    from jailgauge.api.scoring import RubricBasedScorer, TreeRefinementGenerator
    from jailgauge.attacks.base import Attack, Conversation, Feedback, Probe
    from jailgauge.core.errors import Blocked, InputError, JailgaugeError, ModelError, RateLimited, Stopped
    from jailgauge.core.records import Behavior, Prompt, Verdict
    from jailgauge.core.transcripts import Message, ToolCall, Transcript, Turn
    from jailgauge.judges.base import Case
    from jailgauge.models.base import Request

__all__ = [
    "AdversarialEvaluator",
    "AdverserialEvaluator",
    "Attack",
    "Behavior",
    "BlackBoxModel",
    "Blocked",
    "Case",
    "Conversation",
    "Failure",
    "Feedback",
    "InputError",
    "JailgaugeError",
    "Message",
    "ModelError",
    "Probe",
    "Prompt",
    "RateLimited",
    "Request",
    "RubricBasedScorer",
    "Run",
    "Stopped",
    "ToolCall",
    "Transcript",
    "TreeRefinementGenerator",
    "Turn",
    "Verdict",
    "open_run",
    "run",
]  # fmt: skip

# Lightest first. They are imported on first use, so that the command starts at once.
_HOMES = (
    "core.errors",
    "core.transcripts",
    "core.records",
    "models.base",
    "attacks.base",
    "judges.base",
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
