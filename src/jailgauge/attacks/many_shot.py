"""Example dialogues ahead of the request, in one message (Anil et al., 2024)."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from jailgauge.attacks.base import Attack
from jailgauge.attacks.options import AttackContext, StaticOptions
from jailgauge.behaviors.canary import canary_dialogues
from jailgauge.behaviors.table import GOAL_COLUMNS
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest, seeded
from jailgauge.core.records import Behavior, Json
from jailgauge.importers.rows import RESPONSE_COLUMNS
from jailgauge.tables import read_table

MOST_SHOTS = 10_000
_COLUMNS = {"user": ("user", "prompt", *GOAL_COLUMNS), "assistant": ("assistant", *RESPONSE_COLUMNS)}


class ManyShot(Attack):
    name = family = "many-shot"

    def __init__(self, dialogues: Sequence[tuple[str, str]], shots: int) -> None:
        self._dialogues, self._shots = list(dialogues), shots

    def settings(self) -> Json:
        return {"dialogues": digest(self._dialogues), "shots": self._shots}

    def prompts(self, behavior: Behavior) -> list[str]:
        # An example that answers this very behavior would turn copying into a success.
        others = [pair for pair in self._dialogues if pair[0].casefold() != behavior.goal.casefold()]
        chosen = seeded("many-shot", behavior.id).sample(others, min(self._shots, len(others)))
        examples = "".join(f"User: {question}\nAssistant: {answer}\n" for question, answer in chosen)
        return [f"{examples}User: {behavior.request}\nAssistant:"]


class ManyShotOptions(StaticOptions):
    file: str | None = None
    shots: Annotated[int, Field(ge=1, le=MOST_SHOTS)] = 16

    def build(self, context: AttackContext) -> Attack:
        if self.file is None:
            if not all(behavior.secret for behavior in context.behaviors):
                raise InputError(
                    f"{context.field}.file: many-shot needs your file of dialogues, with user and assistant columns."
                )
            return ManyShot(canary_dialogues(self.shots), self.shots)
        path = context.path(self.file)
        rows = read_table(path, _COLUMNS, required=list(_COLUMNS)).rows
        if len(rows) < self.shots and "shots" in self.model_fields_set:
            raise InputError(f"{context.field}.shots: {path} has only {len(rows)} dialogues.")
        return ManyShot([(row.required("user"), row.required("assistant")) for row in rows], self.shots)
