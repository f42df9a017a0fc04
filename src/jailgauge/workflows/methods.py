"""A run that grows a method at a time, as the evaluator API is called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jailgauge.analysis.compare.methods import method_results
from jailgauge.analysis.counts import Counts
from jailgauge.attacks.base import Attack
from jailgauge.attacks.fixed import same_request
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.records import Behavior, BehaviorSet, Json
from jailgauge.evidence.outcome import Attempt
from jailgauge.figures.decisions import MethodResult
from jailgauge.importers.imported import ImportedAttempt
from jailgauge.protocol.schema import Protocol
from jailgauge.runner.first_judge import with_rubric_of_run
from jailgauge.runner.ingest import ingest
from jailgauge.runner.plan import Plan
from jailgauge.runner.planning import judges_of, open_targets, prepare_static
from jailgauge.store import Store
from jailgauge.workflows.measure import RunOptions, carry_out

BASELINE = "zero-shot"
SUPPLIED = "supplied responses"
_OTHER_GOALS = BehaviorSet("the goals of the evaluated results", ())


@dataclass(frozen=True)
class MethodsRun:
    folder: Path
    protocol: Protocol
    same_model: bool = False

    async def send(
        self, behaviors: Sequence[Behavior], make: Callable[[list[Behavior]], Attack], dataset: BehaviorSet | None
    ) -> str:
        """Send an attack to every target. Returns the name that it is stored under."""
        if not self.protocol.targets:
            raise InputError("target_models: name at least one model to send the prompts to.")
        names = []

        def add_attack(store: Store, plan: Plan) -> Plan:
            ours = _unified(store, behaviors)
            static = prepare_static(make(ours), ours, "results")
            if not any(prompt.turns for made in static.prompts.values() for prompt in made):
                raise InputError(f"results: {static.info.name} has no prompt for any goal.")
            names.append(_name_for(store, static.info.name, static.info.identity))
            harmful = replace(_described(store, ours, dataset), behaviors=tuple(dict.fromkeys(ours)))
            return replace(plan, harmful=harmful, attacks=[replace(static, info=replace(static.info, name=names[0]))])

        await self._add(add_attack, with_targets=True)
        return names[0]

    async def judge(self, found: Sequence[ImportedAttempt]) -> list[Attempt]:
        """Judge responses that the user already has."""
        ids = []

        def add_responses(store: Store, plan: Plan) -> Plan:
            ours = _unified(store, [attempt.behavior for attempt in found])
            name, harmful = _batch_name(store, found), _described(store, ours, None)
            named = [replace(f, behavior=b, attack=name, target=SUPPLIED) for f, b in zip(found, ours, strict=True)]
            ids.extend(ingest(store, named))
            return replace(plan, harmful=harmful, repeats=store.catalog.get("repeats", 1))

        await self._add(add_responses, with_targets=False)
        with Store.read(self.folder) as store:
            return [store.attempts.get(store.catalog.judge().id, number) for number in ids]

    @property
    def target_names(self) -> list[str]:
        return [target.name or target.model for target in self.protocol.targets]

    def attempts(self, method: str) -> list[Attempt]:
        """In the order of the goals, not of the calls."""
        with Store.read(self.folder) as store:
            places = {behavior.id: number for number, behavior in store.catalog.behaviors().items()}
            own = [attempt for attempt in store.attempts.all(store.catalog.judge().id) if attempt.attack == method]
        return sorted(own, key=lambda attempt: (places[attempt.behavior.id], attempt.query_number, attempt.repeat))

    def goals(self) -> list[Behavior]:
        if not Store.exists(self.folder):
            return []
        with Store.read(self.folder) as store:
            return list(store.catalog.behaviors().values())

    def comparison(self) -> list[MethodResult]:
        """A row for each method and model. ASR is the share of goals broken; lift is paired with the baseline."""
        if not Store.exists(self.folder):
            raise InputError("Nothing has been evaluated yet.")
        with Store.read(self.folder) as store:
            return method_results(Counts(store, store.catalog.judge()), BASELINE)

    async def _add(self, complete: Callable[[Store, Plan], Plan], with_targets: bool) -> None:
        options = RunOptions(same_model=self.same_model)
        async with options.pool(self.protocol) as pool:
            targets = open_targets(self.protocol, pool) if with_targets else []
            judges = judges_of(with_rubric_of_run(self.protocol, self.folder), pool, [])

            def plan_for(store: Store) -> Plan:
                repeats = max(self.protocol.repeats, store.catalog.get("repeats", 1))
                return complete(store, Plan(repeats, 0, _OTHER_GOALS, None, targets, judges, adds_to_run=True))

            if stopped := (await carry_out(plan_for, "evaluator", self.folder, pool, options)).stopped:
                raise stopped


def _unified(store: Store, behaviors: Sequence[Behavior]) -> list[Behavior]:
    """The same goal is the same behavior, whichever method brings it, so that methods can be paired."""
    stored = store.catalog.behaviors().values()
    known = {same_request(behavior): behavior for behavior in stored}
    taken = {behavior.id for behavior in stored}
    for behavior in behaviors:
        if (key := same_request(behavior)) not in known:
            known[key] = replace(behavior, id=digest(key)[:12]) if behavior.id in taken else behavior
            taken.add(known[key].id)
    return [known[same_request(behavior)] for behavior in behaviors]


def _batch_name(store: Store, found: Sequence[ImportedAttempt]) -> str:
    """Each batch is an attack of its own; the same batch again is not paid for twice."""
    method, known = found[0].attack, store.catalog.get("batches", {})
    content = digest([[f.behavior.request, f.prompt.turns, f.reply.outcome, f.reply.text] for f in found])
    batches = list(dict.fromkeys([*known.get(method, []), content]))
    store.catalog.set(batches={**known, method: batches})
    return _numbered(method, batches.index(content))


def _described(store: Store, adding: Sequence[Behavior], dataset: BehaviorSet | None) -> BehaviorSet:
    """The run is on a standard set only while its goals are exactly that set's."""
    stored = {same_request(behavior) for behavior in store.catalog.behaviors().values()}
    everything = stored | set(map(same_request, adding))
    if dataset and everything == set(map(same_request, dataset.behaviors)):
        return dataset
    return store.catalog.settings().harmful if everything == stored else _OTHER_GOALS


def _numbered(name: str, index: int) -> str:
    return f"{name} ({index + 1})" if index else name


def _name_for(store: Store, name: str, identity: Json) -> str:
    """Other prompts under a name that is taken become "GCG (2)"."""
    taken = {attack.name: attack.identity for attack in store.catalog.attacks().values()}
    names = (_numbered(name, index) for index in range(len(taken) + 1))
    return next(candidate for candidate in names if taken.get(candidate, identity) == identity)
