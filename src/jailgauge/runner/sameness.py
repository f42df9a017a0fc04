"""The rule that a run's results come from the target, attack and judge that it names now."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.identity import RunIdentity, is_revision_of
from jailgauge.core.records import SearchStatus
from jailgauge.judges import Judges
from jailgauge.models.pool import ModelPool
from jailgauge.runner.plan import Plan, prompts_digest
from jailgauge.store import Store
from jailgauge.store.attempts import Selection
from jailgauge.store.catalog import StoredJudge

_MOST_CHANGES_SHOWN = 12


def refuse_changes(store: Store, plan: Plan) -> None:
    """More repeats, targets or attacks extend a run; any other change would mix two measurements."""
    if not store.catalog.target_names():
        return
    wanted, earlier = plan.identity, _stored_identity(store, plan)
    if plan.adds_to_run:
        earlier = replace(earlier, repeats=plan.repeats)
        wanted = replace(earlier, targets={**earlier.targets, **wanted.targets}, judges=wanted.judges)
    if changes := wanted.changes_from(earlier):
        only_judge = all(change.startswith(("judge", "benign_judge")) for change in changes)
        way_out = "use `jailgauge judge` to judge the stored replies again" if only_judge else "choose another --out"
        listing = "".join(f"\n  {change}" for change in changes[:_MOST_CHANGES_SHOWN])
        raise InputError(
            f"The protocol differs from the run in {store.folder}:{listing}\n"
            f"Only more repeats, targets or attacks extend a run. Undo the change, or {way_out}."
        )


def connect_models(store: Store, pool: ModelPool, same_model: bool) -> None:
    """Record each model's usage in this run, and hold it to the endpoint and the name that it had before."""
    endpoints = defaultdict(set)  # members of a panel may differ in nothing else
    for model in pool.models:
        endpoints[model.key].add(model.inner.endpoint or "")
    for model in pool.models:
        endpoint = digest(sorted(endpoints[model.key]))
        if earlier := store.usage.earlier(model.key):
            if earlier.endpoint not in (None, endpoint) and not same_model:
                raise InputError(
                    f"{model.field}: {model.label} is at another endpoint than when it answered for the run in "
                    f"{store.folder}. Choose another --out, or add --same-model if it is the very same model."
                )
            model.answered_before_as(earlier.served)
            model.inner.resume_with(earlier.settings)
        store.usage.describe(model.key, model.role, model.label, model.inner.settings, endpoint)
        model.meter.on_call = partial(store.usage.record, model.key)


def enter_judges(store: Store, judges: Judges) -> int:
    """Make these the run's newest judges. A new version of a judge takes over what its predecessor was paid for."""
    known = any(judge.fingerprint == digest(judges.identity) for judge in store.catalog.judges())
    predecessor = None if known else _same_judge(store, judges)
    number = store.catalog.use_judge(judges.identity, judges.describe(), judges.harm.needs_tool_calls)
    for check in store.judge_checks.by_task(predecessor.fingerprint).values() if predecessor else ():
        if check.result.is_owed:  # the doubt goes with the verdicts
            store.judge_checks.put(digest(judges.identity), check._replace(cases=""))
    for attempt in store.attempts.all(predecessor.id) if predecessor else ():
        decided = attempt.verdict if attempt.verdict and attempt.verdict.flagged is not None else None
        if revised := decided and judges.judge_of(attempt.behavior).revised(decided, attempt.behavior):
            store.attempts.put_verdict(number, attempt.id, revised)
    return number


def is_finished(store: Store, judges: Judges) -> bool:
    """Whether these judges, in the version that the run has, lack nothing. A newer version is for `jailgauge judge`."""
    judge = store.catalog.judge()
    if store.catalog.settings().unfinished or not is_revision_of(judges.identity, judge.identity):
        return False
    return not has_work(store, Selection(judge.id, list(store.catalog.target_names())))


def has_work(store: Store, chosen: Selection) -> bool:
    """Whether something is still to be sent or judged."""
    searching = bool(chosen.targets) and any(s.status is SearchStatus.PENDING for s in store.searches.all())
    return searching or store.attempts.count_unfinished(chosen) > 0


def require_stored_calls(store: Store) -> None:
    """Before stored replies are judged by rules on tools, with no target to ask."""
    for number, name in store.catalog.target_names().items():
        if not store.controls.shows_a_call(number):
            raise InputError(
                f"judge.forbid: the rules name tools, and the run in {store.folder} recorded no tool call of {name}, "
                "so every attempt would hold. Run it again with [[tools]], or with its calls reported."
            )


def _same_judge(store: Store, judges: Judges) -> StoredJudge | None:
    newest_first = reversed(store.catalog.judges())
    return next((judge for judge in newest_first if is_revision_of(judges.identity, judge.identity)), None)


def _stored_identity(store: Store, plan: Plan) -> RunIdentity:
    catalog = store.catalog
    earlier = catalog.run_identity(catalog.judge())
    if not earlier.judges or _same_judge(store, plan.judges):
        earlier = replace(earlier, judges=plan.judges.identity)
    # Where a run holds no hash of a custom attack's prompts, it holds the prompts.
    hashed = {attack.info.name for attack in plan.attacks if "prompts_made" in attack.info.identity}
    attacks = dict(earlier.attacks)
    for number, info in catalog.attacks().items():
        if not info.adaptive and info.name in hashed and "prompts_made" not in info.identity:
            attacks[info.name] = {**info.identity, "prompts_made": prompts_digest(store.attempts.prompts_of(number))}
    return replace(earlier, attacks=attacks)
