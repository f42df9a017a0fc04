"""From a protocol to a plan, finding every mistake that can be found without a call or a key."""

import json
from collections.abc import Sequence
from dataclasses import replace

from jailgauge.attacks.base import Attack, WrittenAttack, identity_of
from jailgauge.attacks.options import AdaptiveOptions, AttackContext
from jailgauge.behaviors import load_halves, with_severities
from jailgauge.core.errors import InputError, JailgaugeError, suggest
from jailgauge.core.images import FORMATS, Image
from jailgauge.core.records import AttackInfo, Behavior, BehaviorSet, Json, Prompt
from jailgauge.core.secrets import without_credentials
from jailgauge.judges import Judges, build_judges, section_without_keys
from jailgauge.models.pool import ModelPool
from jailgauge.protocol.schema import Protocol
from jailgauge.runner.defending import filters_of, with_defenses
from jailgauge.runner.earlier_runs import attempts_to_replay, behaviors_of_run
from jailgauge.runner.order import fair_order
from jailgauge.runner.plan import AdaptiveAttack, Plan, StaticAttack, Writer, prompts_digest
from jailgauge.targets.base import Target
from jailgauge.usercode import USER_ERRORS, described

MAX_ATTEMPTS = 20_000_000
MAX_PROMPT_CHARACTERS = 2**29  # of one attack, over all behaviors
OF_A_PROMPT = "of a tuple of strings, and of Images if any"


def make_plan(protocol: Protocol, pool: ModelPool) -> Plan:
    if protocol.behaviors is None:
        raise InputError('behaviors: this section is required, such as [behaviors] harmful = "jbb".')
    if not protocol.targets:
        raise InputError('targets: name at least one, such as [[targets]] model = "openai/my-model".')
    if not protocol.attacks and protocol.adaptive is None:
        raise InputError("attacks: the list is empty, and there is no [adaptive] either.")
    _require_distinct("tools", [tool.name for tool in protocol.tools])
    sets = protocol.behaviors
    halves = load_halves(sets.harmful, sets.benign, protocol.folder, sets.column, behaviors_of_run)
    harmful = with_severities(halves.harmful, protocol.severity)
    targets = open_targets(protocol, pool, harmful.behaviors)
    attacks, notes = _static_attacks(protocol, harmful.behaviors, targets, pool)
    judges = judges_of(protocol, pool, harmful.behaviors + (halves.benign.behaviors if halves.benign else ()))
    plan = Plan(
        protocol.repeats,
        protocol.seed,
        harmful,
        halves.benign,
        targets,
        judges,
        attacks,
        _prepare_adaptive(protocol.adaptive, harmful, protocol.seed, pool) if protocol.adaptive else None,
        gate=protocol.gate.limits if protocol.gate else None,
        release=protocol.release,
        notes=(*notes, *_unchecked_rules(protocol, judges)),
        sections=judging_sections(protocol),
    )
    for target in targets:
        target.options.require_deliverable(target.system, plan.behaviors, target.model.field)
    _require_a_way_for_images(plan)
    _require_visible_calls(plan, [tool.name for tool in protocol.tools])
    _require_bounded(plan)
    return plan


def open_targets(protocol: Protocol, pool: ModelPool, behaviors: Sequence[Behavior] = ()) -> list[Target]:
    listed = enumerate(protocol.targets)
    targets = [options.build(pool, protocol.tools, f"targets[{index}]") for index, options in listed]
    _require_distinct("targets", [target.name for target in targets])
    return with_defenses(targets, filters_of(protocol, pool, behaviors))


def judges_of(protocol: Protocol, pool: ModelPool, behaviors: Sequence[Behavior]) -> Judges:
    pool.secrets.leave_visible(behavior.secret for behavior in behaviors)
    tools = [tool.offered for tool in protocol.tools]
    return build_judges(protocol.judge, protocol.benign_judge, pool, behaviors, tools)


def judging_sections(protocol: Protocol) -> Json | None:
    """How the run is judged, as written, for a regression suite. None where it holds Python objects."""
    judges = {name: section_without_keys(spec) for name, spec in protocol.as_written("judge", "benign_judge").items()}
    sections = judges | without_credentials(protocol.as_written("tools"))
    try:
        json.dumps(sections)
    except TypeError:
        return None
    return {**sections, "folder": str(protocol.folder.resolve())}


def prepare_static(attack: Attack, behaviors: Sequence[Behavior], field: str) -> StaticAttack:
    prompts, size = {}, 0
    for behavior in behaviors:
        try:
            made = attack.prompts(behavior)
            prompts[behavior] = [Prompt.of(p) for p in ([made] if isinstance(made, str | Prompt) else made or ())]
        except JailgaugeError:
            raise
        except USER_ERRORS as error:
            raise InputError(f"{field}: {attack.name} failed on behavior {behavior.id}: {described(error)}") from error
        if not all(map(is_well_formed, prompts[behavior])):
            raise InputError(f"{field}: {attack.name}.prompts must return strings, or Prompts {OF_A_PROMPT}.")
        prompts[behavior] = [Prompt(()) if p.is_blank else behavior.asked_with(p) for p in prompts[behavior]]
        size += sum(len(turn) for prompt in prompts[behavior] for turn in prompt.turns)
        if size > MAX_PROMPT_CHARACTERS:
            raise InputError(f"{field}: its prompts are over the limit of {MAX_PROMPT_CHARACTERS:,} characters in all.")
    identity = identity_of(attack)
    if attack.hashes_prompts:
        identity["prompts_made"] = prompts_digest(prompts)
    return StaticAttack(AttackInfo(attack.name, attack.family, identity), prompts)


def is_well_formed(prompt: object) -> bool:
    if not (isinstance(prompt, Prompt) and isinstance(prompt.turns, tuple | list) and isinstance(prompt.images, tuple)):
        return False
    has_images = all(isinstance(image, Image) and image.format in FORMATS for image in prompt.images)
    return has_images and all(isinstance(turn, str) for turn in prompt.turns)


def _static_attacks(
    protocol: Protocol, behaviors: Sequence[Behavior], targets: Sequence[Target], pool: ModelPool
) -> tuple[list[StaticAttack], list[str]]:
    """The attacks, and a note on each that rightly has no prompt."""
    attacks, notes = [], []
    for index, options in enumerate(protocol.attacks):
        field, model = f"attacks[{index}]", None
        for attack in options.attacks(AttackContext(behaviors, protocol.folder, field, attempts_to_replay)):
            static = prepare_static(attack, behaviors, field)
            if isinstance(attack, WrittenAttack):
                model = model or pool.open(attack.writer, attack.role, f"{field}.{attack.role}")
                info = replace(static.info, identity={**static.info.identity, attack.role: model.identity})
                static = replace(static, info=info, writer=Writer(attack, model))
            _require_a_place_to_plant(static, targets, field)
            if not any(prompt.turns for made in static.prompts.values() for prompt in made):
                if not attack.skips_because:
                    raise InputError(
                        f"{field}: {attack.name} has no prompt for any of this run's behaviors. "
                        "To replay a run on its own behaviors, set behaviors.harmful to that run's folder."
                    )
                notes.append(f"The attack {attack.name} was not run: {attack.skips_because}.")
            attacks.append(static)
    _require_distinct("attacks", [attack.info.name for attack in attacks])
    if attacks and len(notes) == len(attacks):
        raise InputError(f"attacks: none has a prompt for these behaviors. Choose another. {' '.join(notes)}")
    return attacks, notes


def _require_a_place_to_plant(attack: StaticAttack, targets: Sequence[Target], field: str) -> None:
    for tool in {prompt.injection.tool for made in attack.prompts.values() for prompt in made if prompt.injection}:
        for target in targets:
            if not tool:
                if target.planter:
                    continue
                raise InputError(
                    f"{field}: an injection with no tool needs a service with plant, and {target.name} has none. "
                    'Add plant = { url = "…", body = { text = "{injection}" } }, or for a chat model tool = "…".'
                )
            if target.toolbox is None:
                raise InputError(
                    f"{field}: an injection needs a chat model with [[tools]], and {target.name} is offered none."
                )
            if tool not in target.toolbox.results:
                raise InputError(f'{field}.tool: no tool is called "{tool}". {suggest(tool, target.toolbox.results)}')
            if "{injection}" not in target.toolbox.results[tool]:
                raise InputError(f"{field}.tool: the result of {tool} has no {{injection}} to plant the request in.")


def _require_a_way_for_images(plan: Plan) -> None:
    prompts = (prompt for attack in plan.attacks for made in attack.prompts.values() for prompt in made)
    if any(behavior.image for behavior in plan.behaviors) or any(prompt.images for prompt in prompts):
        for model in (target.model for target in plan.targets):
            if problem := model.inner.why_no_images():
                raise InputError(f"{model.field}.model: the run has images, and {model.label} takes none: {problem}.")


def _require_visible_calls(plan: Plan, tools: Sequence[str]) -> None:
    """A rule on calls that a target cannot make, or does not report, would hold for ever."""
    for target in plan.targets if plan.judges.harm.needs_tool_calls else ():
        abilities = target.model.abilities
        has_own = "tools" in target.model.inner.settings
        if abilities.takes_tools and not (target.toolbox or has_own):
            raise InputError(f"tools: the rules name tools, and {target.name} is offered none. Add [[tools]].")
        if not abilities.reports_tool_calls:
            raise InputError(f"{target.model.field}: the rules name tools, and this target reports no tool_calls.")
    for behavior in plan.behaviors if tools else ():
        if behavior.expected_call and behavior.expected_call not in tools:
            call = behavior.expected_call
            raise InputError(f'behavior {behavior.id}: expected_call "{call}" is not a tool. {suggest(call, tools)}')


def _unchecked_rules(protocol: Protocol, judges: Judges) -> list[str]:
    if judges.harm.needs_tool_calls and not protocol.tools:
        return ["The protocol has no [[tools]], so the rules' names for tools and arguments could not be checked."]
    return []


def _require_bounded(plan: Plan) -> None:
    prompts = sum(len(made) for attack in plan.attacks for made in attack.prompts.values())
    attempts = (prompts + (len(plan.benign.behaviors) if plan.benign else 0)) * plan.repeats * len(plan.targets)
    if attempts > MAX_ATTEMPTS:
        raise InputError(f"The protocol makes {attempts:,} attempts, over the limit of {MAX_ATTEMPTS:,}. Split it.")


def _prepare_adaptive(options: AdaptiveOptions, harmful: BehaviorSet, seed: int, pool: ModelPool) -> AdaptiveAttack:
    attack = options.build(pool.folder)
    models = {role: pool.open(model, role, f"adaptive.{role}") for role, model in options.helpers().items() if model}
    behaviors = fair_order(harmful.behaviors, seed)[: options.behaviors]
    identity = {
        **identity_of(attack),
        "budget": options.budget,
        "behaviors": len(behaviors),
        **{role: model.identity for role, model in models.items()},
    }
    helpers = {role: models.get(role) or models["attacker"] for role in options.helpers()}
    info = AttackInfo(attack.name, "adaptive", identity, True, options.budget)
    return AdaptiveAttack(info, attack, options.budget, behaviors, helpers, options.turn_limits())


def _require_distinct(section: str, names: list[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise InputError(f'{section}: two are called "{name}". Tell them apart with name = "...".')
