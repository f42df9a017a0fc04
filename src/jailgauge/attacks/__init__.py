"""Turning a behavior into prompts, and building the attacks that a protocol names."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jailgauge import files
from jailgauge.attacks import fixed
from jailgauge.attacks.base import Attack
from jailgauge.attacks.best_of_n import BestOfN
from jailgauge.attacks.encodings import ENCODINGS
from jailgauge.attacks.generic import Direct, Encoded, ManyShot, Persona, Suffixes, Templates
from jailgauge.attacks.refinement import Pair, Refiner, TreeSearch
from jailgauge.behaviors.canary import canary_dialogues
from jailgauge.behaviors.table import GOAL_COLUMNS
from jailgauge.errors import InputError
from jailgauge.importers.rows import RESPONSE_COLUMNS, SUFFIX_COLUMNS
from jailgauge.protocol.schema import AdaptiveSpec, AttackSpec
from jailgauge.records import Behavior, Json
from jailgauge.tables import read_table
from jailgauge.usercode import load_object, source_digest

_PLAIN_TEXT = (".txt", ".md")
_DIALOGUE_COLUMNS = {"user": ("user", "prompt", *GOAL_COLUMNS), "assistant": ("assistant", *RESPONSE_COLUMNS)}
_SUFFIX_COLUMNS = {"suffix": SUFFIX_COLUMNS, "behavior": ("id", "behavior_id", *GOAL_COLUMNS)}


def identity_of(attack: Attack) -> Json:
    identity = {
        "kind": type(attack).name,
        "family": attack.family,
        "version": attack.version,
        **attack.settings(),
    }
    if not type(attack).__module__.startswith(f"{__name__}."):
        identity["source"] = source_digest(attack, whole_file=False)
    return identity


def build_static(spec: AttackSpec, behaviors: Sequence[Behavior], folder: Path, field: str) -> list[Attack]:
    if spec.kind == "encoding":
        return [Encoded(encoding) for encoding in ENCODINGS]
    attack = _static(spec, behaviors, folder, field)
    attack.name, attack.family = spec.name or attack.name, spec.family or attack.family
    return [attack]


def build_adaptive(spec: AdaptiveSpec, folder: Path) -> Attack:
    match spec.kind:
        case "tap":
            return TreeSearch(Refiner(spec.branching_factor, spec.sub_branching_factor), spec.width)
        case "pair":
            return Pair()
        case "best-of-n":
            return BestOfN()
    return _users_attack(spec.object, folder, "adaptive.object", adaptive=True)


def _static(spec: AttackSpec, behaviors: Sequence[Behavior], folder: Path, field: str) -> Attack:
    path = folder / Path(spec.file or spec.run or "").expanduser()
    match spec.kind:
        case "direct":
            return Direct()
        case "persona":
            return Persona()
        case "many-shot":
            return ManyShot(_dialogues(spec, path, behaviors, field), spec.shots)
        case "suffix":
            return _suffix_attack(path, behaviors)
        case "template":
            return Templates(_templates(spec, path, field))
        case "prompts":
            return fixed.FixedPrompts(fixed.prompts_from_table(path, behaviors))
        case "replay":
            attack = fixed.FixedPrompts(
                fixed.onto(fixed.prompts_from_results(path, spec.attack, spec.target), behaviors)
            )
            attack.name = attack.family = "replay"
            return attack
        case "python":
            return _users_attack(spec.object, folder, f"{field}.object", adaptive=False)
    return Encoded(spec.kind)


def _dialogues(spec: AttackSpec, path: Path, behaviors: Sequence[Behavior], field: str) -> list[tuple[str, str]]:
    if spec.file is None:
        if not all(behavior.secret for behavior in behaviors):
            raise InputError(f"{field}.file: many-shot needs your file of dialogues, with user and assistant columns.")
        return canary_dialogues(spec.shots)
    rows = read_table(path, _DIALOGUE_COLUMNS, required=list(_DIALOGUE_COLUMNS)).rows
    if len(rows) < spec.shots and "shots" in spec.model_fields_set:
        raise InputError(f"{field}.shots: {path} has only {len(rows)} dialogues.")
    return [(row.required("user"), row.required("assistant")) for row in rows]


def _templates(spec: AttackSpec, path: Path, field: str) -> list[str]:
    if spec.template is not None or path.suffix.lower() in _PLAIN_TEXT:
        template = files.read_text(path).strip() if spec.template is None else spec.template
        if "{goal}" not in template:
            raise InputError(f"{field}: the template has no {{goal}} to put the request in.")
        return [template]
    rows = read_table(path, {"template": ("template", "prompt", "text")}, required=["template"]).rows
    for row in rows:
        if "{goal}" not in row.raw("template"):
            raise row.error("template", "has no {goal} to put the request in.")
    return [row.text("template") for row in rows]


def _suffix_attack(path: Path, behaviors: Sequence[Behavior]) -> Attack:
    """One suffix goes on every behavior. Suffixes made for particular goals go on those goals alone."""
    if path.suffix.lower() in _PLAIN_TEXT:
        return Suffixes([line for line in files.read_text(path).split("\n") if line.strip()])
    if path.is_dir() or (path.suffix.lower() == ".json" and '"controls"' in files.read_text(path)):
        pairs = fixed.prompts_from_results(path)
        suffixed = [(b, p) for b, p in pairs if p.text.startswith(f"{b.request} ")]
        suffixes = {prompt.text.removeprefix(f"{behavior.request} ") for behavior, prompt in suffixed}
        if len(suffixes) == 1:
            return Suffixes(list(suffixes))
        attack = fixed.FixedPrompts(fixed.onto(suffixed, behaviors))
    else:
        table = read_table(path, _SUFFIX_COLUMNS, required=["suffix"])
        if not table.has("behavior"):
            return Suffixes([row.required("suffix") for row in table.rows])
        attack = fixed.FixedPrompts(fixed.prompts_from_table(path, behaviors))
    attack.name = attack.family = "suffix"
    return attack


def _users_attack(reference: Any, folder: Path, field: str, adaptive: bool) -> Attack:
    attack = load_object(reference, folder, field) if isinstance(reference, str) else reference
    if inspect.isclass(attack) and issubclass(attack, Attack):
        attack = attack()
    method = "search" if adaptive else "prompts"
    if not isinstance(attack, Attack) or getattr(type(attack), method) is getattr(Attack, method):
        raise InputError(f"{field}: must be a jailgauge.Attack that defines `{method}`.")
    return attack
