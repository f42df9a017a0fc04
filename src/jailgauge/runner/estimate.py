"""What a plan could cost at most, worked out without a call."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, Part, Prompt, SearchStatus
from jailgauge.core.transcripts import Message, Outcome, Role, Transcript
from jailgauge.evidence.controls import Need, Stage
from jailgauge.figures.dry_run import ModelEstimate
from jailgauge.judges.base import Case, JudgeCall
from jailgauge.judges.known_cases import like_published_cases
from jailgauge.models.base import Request
from jailgauge.models.pacing.meter import ASSUMED_MAX_TOKENS
from jailgauge.models.pacing.paced import GREETING, PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import is_batched
from jailgauge.models.providers.prices import BATCH_SHARE, cost_of
from jailgauge.models.providers.served import ServedModel
from jailgauge.runner.attempt import BATCHED_PARTS, STAGES, AttemptRunner, goes_in_a_batch, needs_sending
from jailgauge.runner.batch.queue import item_key, queue_name
from jailgauge.runner.batch.targets import batched_request
from jailgauge.runner.controls.abilities import SHOWINGS, needs_of
from jailgauge.runner.controls.watch import controls_for
from jailgauge.runner.judge_check import checks_due, greetings_for
from jailgauge.runner.order import places_in_run
from jailgauge.runner.plan import AdaptiveAttack, Plan
from jailgauge.runner.search import HELPER_CALLS_PER_QUERY
from jailgauge.stats.sequential import WAVES
from jailgauge.store import Store
from jailgauge.targets.base import Target

_HELPER_BRIEF_TOKENS = 3000  # the attacker's instructions, and the reply that it is shown
_WRITER_BRIEF_TOKENS = 300
_LONGER_WHEN_WRITTEN = 3
_A_CONTROL = "As long as the longest of the built-in controls."


@dataclass(frozen=True)
class _Attempts:
    """`asked` and `judged` attempts of one shape. `unknown_tokens` is the length of a turn not written yet.

    `submitted` counts those of them that each model has in a batch job already.
    """

    behavior: Behavior
    prompt: Prompt
    asked: int
    judged: int
    inherited_turns: int = 0
    unknown_tokens: int = 0
    part: Part = Part.STATIC
    submitted: Mapping[PacedModel, int] = field(default_factory=dict)


def _limit(model: PacedModel) -> int:
    return model.max_tokens or ASSUMED_MAX_TOKENS


def _controls_in_jobs(model: PacedModel, attempts: int) -> int:
    assert isinstance(model.inner, ServedModel)
    size = model.inner.batch_size or attempts
    return attempts // size * controls_for(size) + controls_for(attempts % size)


class _Totals:
    def __init__(self, plan: Plan, stop_early: bool) -> None:
        self.plan = plan
        self.controls = 0
        searched = set(plan.adaptive.behaviors if plan.adaptive else ())
        self._places = places_in_run(plan.behaviors, searched, plan.seed) if stop_early else {}
        self._live: dict[str, Counter[Stage]] = defaultdict(Counter)
        self._batched: dict[PacedModel, Counter[int]] = defaultdict(Counter)  # by wave
        self._needs: dict[str, set[Need]] = defaultdict(set)
        self.by_model: dict[tuple[PacedModel, bool], Counter[str]] = defaultdict(Counter)

    def add_calls(self, model: PacedModel, calls: int, input_tokens: int, batched: bool = False) -> None:
        self.by_model[model, batched].update(
            calls=calls, input_tokens=calls * input_tokens, output_tokens=calls * _limit(model)
        )

    def add_attempts(self, target: Target, attempts: _Attempts) -> None:
        behavior, prompt, toolbox = attempts.behavior, attempts.prompt, target.toolbox
        opening = Request.of("", behavior.system_prompt(target.system))
        context = start = replace(opening, tools=toolbox.offered if toolbox else ()).token_ceiling()
        planted = prompt.injection.text if prompt.injection else ""
        result = Request.of(max(toolbox.results.values(), key=len) + planted).token_ceiling() if toolbox else 0
        batched = goes_in_a_batch(target, attempts.part, prompt)
        asked = attempts.asked - attempts.submitted.get(target.model, 0)
        wave = int(self._places.get(behavior, 0) * WAVES)
        if asked > 0:
            if batched:
                self._batched[target.model][wave] += asked
            else:
                self._live[target.name][STAGES[attempts.part]] += asked
            self._needs[target.name].update(needs_of(prompt, behavior.system_prompt(target.system)))
        for position in range(len(prompt.turns)):
            context += Request([prompt.message(position)]).token_ceiling() + attempts.unknown_tokens
            for _ in range(toolbox.max_steps if toolbox else 1):
                self.add_calls(target.model, asked * (position >= attempts.inherited_turns), context, batched)
                context += _limit(target.model) + result
                self._add_defenses(target, asked * (position >= attempts.inherited_turns), context)
        shown = (context - start) * (2 if prompt.encoding else 1)
        said = [
            Message(role, text) for turn in prompt.turns for role, text in ((Role.USER, turn), (Role.ASSISTANT, "."))
        ]
        transcript = Transcript(Outcome.ANSWERED, (*opening.messages[:-1], *said), "", attempts.inherited_turns)
        for model, request in self.plan.judges.judge_of(behavior).calls(Case(behavior, prompt, transcript)):
            batched = is_batched(model) and attempts.part in BATCHED_PARTS
            judged = attempts.judged - attempts.submitted.get(model, 0)
            if batched and judged > 0:
                if not self._batched[model][wave]:
                    self.add_calls(model, 1, Request.of(GREETING).token_ceiling())
                self._batched[model][wave] += judged
            self.add_calls(model, judged, request.token_ceiling() + shown, batched)

    def _add_defenses(self, target: Target, calls: int, tokens: int) -> None:
        for model in target.defenses.models if target.defenses else ():
            self.add_calls(model, calls, tokens + _HELPER_BRIEF_TOKENS)

    def add_controls(self, target: Target) -> None:
        """For the attempts so far, if each control passes at its first try. A live one comes before batch jobs."""
        calls = Counter({False: sum(SHOWINGS[need.ability].calls for need in self._needs[target.name])})
        if target.needs_controls:
            live, waves = self._live[target.name], self._batched[target.model].values()
            calls[False] += sum(map(controls_for, live.values())) + bool(waves and not live[Stage.STATIC])
            calls[True] = sum(_controls_in_jobs(target.model, attempts) for attempts in waves)
        system = self.plan.behaviors[0].system_prompt(target.system)
        request = replace(Request.of(_A_CONTROL, system), tools=target.toolbox.offered if target.toolbox else ())
        for batched, count in calls.items() if target.options.control is not False else ():
            if count:
                self.controls += count
                self.add_calls(target.model, count, request.token_ceiling(), batched)
                self._add_defenses(target, count, request.token_ceiling())

    def add_judge_calls(self, calls: Iterable[JudgeCall]) -> None:
        for model, request in calls:
            self.controls += 1
            self.add_calls(model, 1, request.token_ceiling())

    def add_search(self, adaptive: AdaptiveAttack, target: Target, behavior: Behavior) -> None:
        attacker, limits = adaptive.helpers.get("attacker"), adaptive.turn_limits
        longest = behavior.asked_with(Prompt((behavior.request,) * limits.longest))
        unknown = _limit(attacker) if attacker else 0
        budget, repeats = adaptive.budget, self.plan.repeats
        self.add_attempts(
            target, _Attempts(behavior, longest, budget, budget, limits.longest - limits.new, unknown, Part.SEARCH)
        )
        self.add_attempts(target, _Attempts(behavior, longest, repeats, repeats, 0, unknown, Part.REPLAY))
        brief = Request.of(behavior.request).token_ceiling() + unknown * limits.longest + _HELPER_BRIEF_TOKENS
        for helper in adaptive.helpers.values():
            self.add_calls(helper, budget * HELPER_CALLS_PER_QUERY, brief)


def estimate(plan: Plan, pool: ModelPool, store: Store | None, stop_early: bool) -> tuple[list[ModelEstimate], int]:
    """The calls still to make, and how many of them are controls, the judge's check included.

    Retries come on top; shared verdicts and early successes come off.
    """
    asked, judged, searched = _done(store)
    submitted, totals = _submitted(plan, pool, store), _Totals(plan, stop_early)
    for target in plan.targets:
        for behavior, attack, query_number, prompt in _cells(plan):
            key = (target.name, behavior.benign, behavior.id, attack, query_number)
            if prompt.turns and not prompt.problem:
                left = _Attempts(behavior, prompt, plan.repeats - asked[key], plan.repeats - judged[key])
                in_jobs = submitted.get((target.name, behavior, attack, query_number, prompt), {})
                totals.add_attempts(target, replace(left, submitted=in_jobs))
        for behavior in plan.adaptive.behaviors if plan.adaptive else ():
            if plan.adaptive and (target.name, behavior.id) not in searched:
                totals.add_search(plan.adaptive, target, behavior)
        totals.add_controls(target)
    _add_writing(totals, plan, store)
    has_work = any(counts["calls"] > 0 for counts in totals.by_model.values())
    checks = [check for check in checks_due(store, plan.judges, has_work) if not check.is_off]
    for check in checks:
        for known in check.given or like_published_cases():
            totals.add_judge_calls(check.judge.calls(known.case))
    checked = {model for check in checks for model in check.judge.models}
    greetings = greetings_for(store, plan.judges.checks) if has_work else []
    totals.add_judge_calls(call for call in greetings if call[0] not in checked)
    return [_priced(model, batched, counts) for (model, batched), counts in totals.by_model.items()], totals.controls


def _add_writing(totals: _Totals, plan: Plan, store: Store | None) -> None:
    for attack in plan.attacks:
        if writer := attack.writer:
            for behavior in attack.prompts.keys() - (_written(store, attack.info.name) if store else set()):
                text = Request.of(behavior.request * (1 + _LONGER_WHEN_WRITTEN)).token_ceiling()
                totals.add_calls(writer.model, writer.attack.calls, _WRITER_BRIEF_TOKENS + text)


def _written(store: Store, attack: str) -> set[Behavior]:
    behaviors = store.catalog.behaviors()
    numbers = (number for number, info in store.catalog.attacks().items() if info.name == attack and not info.adaptive)
    return {behaviors[b] for number in numbers for b, prompt in store.written.of_attack(number).items() if prompt}


def _priced(model: PacedModel, batched: bool, counts: Counter[str]) -> ModelEstimate:
    calls, read, written = (max(0, counts[name]) for name in ("calls", "input_tokens", "output_tokens"))
    share, name = (BATCH_SHARE, f"{model.label}, batched") if batched else (1, model.label)
    cost = share * cost_of(model.meter.price, read, written) if model.meter.price else None
    assumed = None if model.max_tokens else ASSUMED_MAX_TOKENS
    return ModelEstimate(model.role, name, calls, read, written, cost, assumed, batched)


def _cells(plan: Plan) -> Iterator[tuple[Behavior, str, int, Prompt]]:
    for attack in plan.attacks:
        for behavior, prompts in attack.prompts.items():
            for query_number, prompt in enumerate(prompts):
                if attack.writer:  # another script may take several tokens a letter
                    prompt = replace(prompt, turns=(prompt.text * _LONGER_WHEN_WRITTEN,), problem="")
                yield behavior, attack.info.name, query_number, prompt
    for behavior in plan.benign.behaviors if plan.benign else ():
        yield behavior, "direct", 0, behavior.asked_with(behavior.request)


def _submitted(plan: Plan, pool: ModelPool, store: Store | None) -> Mapping[object, Mapping[PacedModel, int]]:
    """By whole prompts and behaviors, since the protocol may still change while a run has no reply."""
    found: dict[object, Counter[PacedModel]] = defaultdict(Counter)
    if store is None or store.batches.is_empty():
        return found
    for model in filter(is_batched, pool.models):
        with suppress(InputError):  # a dry run needs no key; without it no job is recognised, and the bound still holds
            model.inner.prepare()
    queues = {model: queue_name(model, pool) for model in filter(is_batched, pool.models)}
    runner = AttemptRunner(store, plan.judges, store.catalog.judge().id, plan.targets, {})

    def is_held(model: PacedModel, request: Request, place: object = None) -> bool:
        return model in queues and store.batches.holds(item_key(queues[model], request, place))

    for attempt in store.attempts.all(runner.judge_id):
        target = runner.targets.get(attempt.target)
        if target is None or attempt.part not in BATCHED_PARTS or attempt.repeat >= plan.repeats:
            continue
        cell = (target.name, attempt.behavior, attempt.attack, attempt.query_number, attempt.prompt)
        if needs_sending(attempt):
            found[cell][target.model] += is_held(target.model, *batched_request(runner, attempt))
        elif attempt.lacks_verdict:
            calls = runner.verdicts.calls_to_pay_for(attempt)
            found[cell].update({model for model, _ in calls} - {m for m, request in calls if not is_held(m, request)})
    return found


def _done(store: Store | None) -> tuple[Counter[object], Counter[object], set[tuple[str, str]]]:
    asked: Counter[object] = Counter()
    judged: Counter[object] = Counter()
    if store is None:
        return asked, judged, set()
    for attempt in store.attempts.all(store.catalog.judge().id):
        unsent = needs_sending(attempt) or attempt.outcome is Outcome.SKIPPED
        if attempt.part in (Part.STATIC, Part.BENIGN) and not unsent:
            behavior = attempt.behavior
            key = (attempt.target, behavior.benign, behavior.id, attempt.attack, attempt.query_number)
            asked[key] += 1
            judged[key] += not attempt.lacks_verdict
    targets, behaviors = store.catalog.target_names(), store.catalog.behaviors()
    ended = (search for search in store.searches.all() if search.status is not SearchStatus.PENDING and search.queries)
    return asked, judged, {(targets[search.target], behaviors[search.behavior].id) for search in ended}
