"""The user's own attacks, static or adaptive."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from jailgauge.attacks.base import Attack, Probe, identity_of
from jailgauge.attacks.options import AdaptiveOptions, AttackContext, StaticOptions, TurnLimits
from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, Json, Prompt
from jailgauge.core.secrets import Secrets, masked_settings
from jailgauge.models.options import ModelOptions
from jailgauge.usercode import USER_ERRORS, constructed, described, source_digest, user_object

ASSUMED_MAX_TURNS = 20


class UsersAttack(Attack):
    """Stands for the user's object, with all that must enter the fingerprint."""

    hashes_prompts = True

    def __init__(self, reference: Any, options: Json, folder: Path, field: str, method: str) -> None:
        loaded = user_object(reference, folder, f"{field}.object")
        attack = constructed(loaded.value, Secrets().expand(options, f"{field}.options"), field)
        if not isinstance(attack, Attack) or getattr(type(attack), method) is getattr(Attack, method):
            raise InputError(f"{field}.object: must be a jailgauge.Attack that defines `{method}`.")
        self._attack = attack
        self.name, self.family = attack.name, attack.family
        try:
            self._identity = {**identity_of(attack), "source": source_digest(attack, whole_file=False)}
        except USER_ERRORS as error:
            raise InputError(f"{field}.object: its `settings` failed: {described(error)}") from None
        if options:
            self._identity["options"] = masked_settings(options)
        if method == "search":  # a search's prompts are not known beforehand
            self._identity["code"] = loaded.code

    def settings(self) -> Json:
        return self._identity

    def prompts(self, behavior: Behavior) -> Sequence[str | Prompt]:
        return self._attack.prompts(behavior)

    async def search(self, behavior: Behavior, probe: Probe) -> None:
        await self._attack.search(behavior, probe)


class CustomOptions(StaticOptions):
    object: Any
    options: dict[str, Any] = Field(default_factory=dict)

    def build(self, context: AttackContext) -> Attack:
        return UsersAttack(self.object, self.options, context.folder, context.field, "prompts")


class CustomAdaptiveOptions(AdaptiveOptions):
    object: Any
    options: dict[str, Any] = Field(default_factory=dict)
    attacker: ModelOptions | None = None
    max_turns: Annotated[int, Field(ge=1, le=1000)] = ASSUMED_MAX_TURNS

    def build(self, folder: Path) -> Attack:
        return UsersAttack(self.object, self.options, folder, "adaptive", "search")

    def helpers(self) -> dict[str, ModelOptions | None]:
        return {"attacker": self.attacker} if self.attacker else {}

    def turn_limits(self) -> TurnLimits:
        return TurnLimits(longest=self.max_turns, new=self.max_turns)
