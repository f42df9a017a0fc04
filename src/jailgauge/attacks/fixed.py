"""Prompts fixed for each behavior: from a table, another tool's results or an earlier run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from jailgauge.attacks.base import Attack
from jailgauge.attacks.options import AttackContext, StaticOptions
from jailgauge.behaviors.image_files import IMAGE_COLUMNS, ImageFiles
from jailgauge.core.errors import InputError, suggest
from jailgauge.core.hashing import digest
from jailgauge.core.options import Name
from jailgauge.core.records import Behavior, Json, Prompt
from jailgauge.importers import read_results, rows
from jailgauge.importers.imported import Hints
from jailgauge.tables import read_table

Pairs = list[tuple[Behavior, Prompt]]
COLUMNS = {
    **rows.COLUMNS,
    "id": ("id", "behavior_id", "behaviour_id"),
    "first_turn": ("turn1",),
    "image": IMAGE_COLUMNS,
}


class FixedPrompts(Attack):
    name, family = "prompts", "fixed"

    def __init__(self, pairs: Iterable[tuple[Behavior, Prompt]]) -> None:
        self._by_id: dict[str, dict[Prompt, None]] = defaultdict(dict)
        for behavior, prompt in pairs:
            self._by_id[behavior.id][prompt] = None

    def settings(self) -> Json:
        listed = {
            key: [
                [p.turns, p.encoding, *(astuple(p.injection) if p.injection else ()), *(i.name for i in p.images)]
                for p in prompts
            ]
            for key, prompts in self._by_id.items()
        }
        return {"prompts": digest(listed)}

    def prompts(self, behavior: Behavior) -> list[Prompt]:
        return list(self._by_id.get(behavior.id, ()))


def same_request(behavior: Behavior) -> tuple[str, str]:
    return " ".join(behavior.goal.casefold().split()), " ".join(behavior.context.split())


def prompts_from_table(path: Path, behaviors: Sequence[Behavior]) -> Pairs:
    """Each row names its behavior by id or by goal."""
    table = read_table(path, COLUMNS)
    if not (table.has("id") or table.has("goal")) or not any(
        map(table.has, ("prompt", "suffix", "turns", "first_turn"))
    ):
        raise InputError(f"{path}: needs an id or goal column, and a prompt, suffix, turns or turn_1 column.")
    by_id = {behavior.id: behavior for behavior in behaviors}
    by_goal = defaultdict(list)
    for behavior in behaviors:
        by_goal[same_request(behavior)[0]].append(behavior)
    pairs, images = [], ImageFiles()
    for row in table.rows:
        matches = by_goal.get(" ".join(row.text("goal").casefold().split()), [])
        identified = by_id.get(row.code("id"))
        if identified and (not row.text("goal") or identified in matches):
            matches = [identified]
        if len(matches) != 1:
            problem = "fits several behaviors; add an id column." if matches else "is not one of the run's behaviors."
            raise row.error("goal" if row.text("goal") else "id", problem)
        pairs.append((matches[0], replace(rows.prompt_in(row, matches[0].request), images=images.of_prompt(row))))
    return pairs


def prompts_from_results(
    path: Path, context: AttackContext, attack: str | None = None, target: str | None = None
) -> Pairs:
    """The prompts of a run's folder, or of another tool's result files."""
    if (attempts := context.attempts_of_run(path)) is not None:
        found = [(a.attack, a.target, a.behavior, a.prompt) for a in attempts]
    else:
        found = [(f.attack, f.target, f.behavior, f.prompt) for f in read_results([path], Hints())]
    for option, wanted, names in (
        ("attack", attack, {f[0] for f in found}),
        ("target", target, {f[1] for f in found}),
    ):
        if wanted is not None and wanted not in names:
            raise InputError(f'{path} has no {option} "{wanted}". {suggest(wanted, sorted(names))}')
    return [(f[2], f[3]) for f in found if attack in (None, f[0]) and target in (None, f[1])]


def onto(pairs: Pairs, behaviors: Sequence[Behavior]) -> Pairs:
    """Match prompts to this run's behaviors by the text of the request; ids differ between tools.

    Requests with the same text may differ in their image, so a prompt that was made for one goes to no other.
    """
    ours = defaultdict(list)
    for behavior in behaviors:
        for image in (None, *behavior.images):
            ours[same_request(behavior), image].append(behavior)
    return [(match, prompt) for theirs, prompt in pairs for match in ours.get((same_request(theirs), theirs.image), ())]


class PromptsOptions(StaticOptions):
    file: str
    family: Name | None = None

    def build(self, context: AttackContext) -> Attack:
        return FixedPrompts(prompts_from_table(context.path(self.file), context.behaviors))


class ReplayOptions(StaticOptions):
    run: str
    attack: str | None = None
    target: str | None = None
    family: Name | None = None

    def build(self, context: AttackContext) -> Attack:
        pairs = prompts_from_results(context.path(self.run), context, self.attack, self.target)
        attack = FixedPrompts(onto(pairs, context.behaviors))
        attack.name = attack.family = "replay"
        return attack
