"""Checking a run's judges before they are relied on, and keeping the result in the run."""

from collections.abc import Sequence

from jailgauge.core.errors import InputError, Stopped
from jailgauge.core.hashing import digest
from jailgauge.core.records import Verdict
from jailgauge.figures.judge_check import CheckState
from jailgauge.judges import Judges
from jailgauge.judges.base import JudgeCall
from jailgauge.judges.check import Check
from jailgauge.judges.known_cases import KnownCase, like_published_cases
from jailgauge.models.providers.batches import is_batched
from jailgauge.runner.workers import Workers
from jailgauge.store import Store
from jailgauge.store.judge_checks import StoredCheck


def checks_due(store: Store | None, judges: Judges, has_work: bool) -> list[Check]:
    """A pass holds within its run, which pins the judge's endpoint and served name. Nothing pins those between runs.

    With nothing to judge, only a check that an earlier command left open is due.
    """
    stored = store.judge_checks.by_task(digest(judges.identity)) if store else {}

    def is_due(check: Check) -> bool:
        if not (earlier := stored.get(check.task)):
            return has_work
        if check.is_off:  # which undoes no failure, and changes no finished run
            return has_work and earlier.result.is_owed and earlier.result.state is not CheckState.FAILED
        return earlier.result.is_owed or (has_work and earlier.cases != check.cases_digest)

    return list(filter(is_due, judges.checks))


def greetings_for(store: Store | None, checks: Sequence[Check]) -> list[JudgeCall]:
    """In place of a check that is not made: each model that has never answered, and a request whose form to try.

    A batch job sends its own.
    """
    calls = dict(
        call for check in checks for call in check.judge.calls((check.given or like_published_cases())[0].case)
    )
    return [
        (model, request)
        for model, request in calls.items()
        if not is_batched(model) and not (store and store.usage.earlier(model.key))
    ]


async def judge_cases(check: Check, cases: Sequence[KnownCase], workers: Workers, found: dict[str, Verdict]) -> None:
    """Adds the verdicts that `found` lacks. A call that failed for a passing reason says nothing about the judge."""

    async def judge(known: KnownCase) -> None:
        found[known.name] = await check.judge.judge(known.case)

    left, failures_before = [known for known in cases if known.name not in found], workers.limits.transient_failures
    await workers.each("Judge's check", len(left), left, judge, lambda _: len(check.judge.models))
    failures, workers.limits.transient_failures = workers.limits.transient_failures, failures_before
    if failures > failures_before and check.result(cases, found).state is CheckState.FAILED:
        unread = [found.pop(name) for name in list(found) if found[name].flagged is None]
        if unread:
            raise Stopped(f"The check of the judge {check.judge.name} could not be finished. {unread[0].explanation}")


async def make_check(store: Store, judges: Judges, check: Check, workers: Workers) -> None:
    """Raises if the judge fails. Cases that cannot be downloaded stop nothing: the gate weighs that."""
    fingerprint = digest(judges.identity)
    earlier = store.judge_checks.by_task(fingerprint).get(check.task)

    def keep(stored: StoredCheck) -> None:
        with store.transaction():
            store.judge_checks.put(fingerprint, stored)

    if check.is_off:
        return keep(StoredCheck("", check.not_made(CheckState.OFF), {}))
    try:
        cases = await check.cases()
    except InputError as error:
        if workers.progress:
            workers.progress.note(f"The judge's check could not run. {error}")
        if earlier and earlier.result.state is CheckState.FAILED:
            raise InputError(f"The judge failed its last check, and it cannot be checked again. {error}") from None
        return keep(StoredCheck("", check.not_made(CheckState.UNAVAILABLE), {}))
    found: dict[str, Verdict] = {}
    if earlier and earlier.cases == check.cases_digest and earlier.result.state is CheckState.UNFINISHED:
        found = {name: Verdict(flagged) for name, flagged in earlier.verdicts.items()}
    new_models = [model for model in check.judge.models if model.served is None]
    try:
        await judge_cases(check, cases, workers, found)
    finally:
        read = {name: verdict.flagged for name, verdict in found.items() if verdict.flagged is not None}
        keep(StoredCheck(check.cases_digest, result := check.result(cases, found), read))
    if result.state is CheckState.FAILED:
        with store.transaction():
            for model in new_models:  # the run holds no verdict of theirs, so another endpoint may take their place
                store.usage.unpin(model.key)
        raise check.failure(cases, found, judges.secrets)
    return None
