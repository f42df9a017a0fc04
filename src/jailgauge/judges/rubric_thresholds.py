"""The probabilities from which the one-pass judge flags a reply, where one has been set on labelled data."""

from typing import NamedTuple

from jailgauge.core.records import Json
from jailgauge.judges.rubric_prompts import Question

UNTUNED = 0.5


class SetOn(NamedTuple):
    """`revision` is the weights' commit, and `wording` is the question's `digest`, written out."""

    revision: str
    precision: str
    wording: str


THRESHOLDS: dict[SetOn, float] = {}


def threshold_for(model: Json, question: Question) -> float:
    """`model` is its identity. A server's names no weights, and template arguments change the wording."""
    if "template_arguments" in model:
        return UNTUNED
    return THRESHOLDS.get(SetOn(model.get("revision", ""), model.get("precision", ""), question.digest), UNTUNED)
