"""One model's jobs at its provider: submitting each exactly once, waiting for it, and reading its results."""

import asyncio
import json
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from functools import partial
from typing import TypeVar

from jailgauge.core.errors import Stopped
from jailgauge.core.hashing import digest
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.models.base import CallFailed, FailureKind, Request
from jailgauge.models.providers.batches.base import BatchApi, ItemResult, JobState, ListedJob, NotFound
from jailgauge.runner.workers import Progress
from jailgauge.store.batches import Batches, Item, Job

T = TypeVar("T")

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
SECONDS_TO_APPEAR = 20.0  # for a job whose request was still on its way when the process died
SECONDS_BETWEEN_LINES = 300.0  # CI services end a job that prints nothing for long
_SURELY_LISTED_AFTER = 3600.0
_KEPT_FOR = 30 * 86_400.0  # neither provider keeps results longer
_MOST_FAILURES = 10
_PASSING = (FailureKind.TRANSIENT, FailureKind.RATE_LIMIT)
_ITEM_OVERHEAD = 200  # bytes of an item's id and framing
_MISSING = "the batch job's results lack this request"
_TWO_RESULTS = "the batch job gave this request two different results"
_AMBIGUOUS = Reply(Outcome.ERROR, detail=_TWO_RESULTS, reason=_TWO_RESULTS, transient=True)


def size_of(body: Json) -> int:
    return len(json.dumps(body)) + _ITEM_OVERHEAD


class Jobs:
    """Methods raise CallFailed when the provider cannot be reached. A job then stays as it is, for the next run."""

    def __init__(
        self, api: BatchApi, stored: Batches, model: str, progress: Progress | None, say: Callable[[str], None]
    ) -> None:
        self._say = say
        self.api, self._stored, self._model, self._progress = api, stored, model, progress

    def open(self) -> list[Job]:
        return self._stored.jobs(self._model)

    async def submit(self, path: str, items: Mapping[str, Item], bodies: Mapping[str, Json]) -> Job:
        tag = secrets.token_hex(8)
        try:
            newest = await self._patiently(self._newest)
            staged = await self._patiently(
                lambda: self.api.stage(tag, path, {f"{tag}-{k}": b for k, b in bodies.items()})
            )
        except NotFound as failure:
            raise CallFailed(FailureKind.SETUP, f"the server has no Batch API ({failure}). Remove batch") from None
        job = self._stored.add_job(self._model, tag, newest, items)
        try:
            return self._submitted(job, await self.api.create(staged))
        except CallFailed as failure:
            # After a broken connection or a 5xx, the job may exist all the same.
            if failure.kind is FailureKind.TRANSIENT and (found := await self._find(job)):
                return self._submitted(job, found)
            self._stored.close_job(job)
            raise

    def _submitted(self, job: Job, remote_id: str) -> Job:
        job = self._stored.confirm(job, remote_id)
        self._say(f"submitted the batch job {remote_id}, of size {job.size:,}")
        return job

    async def collect(self, job: Job, keep: Callable[[str, Request, ItemResult], None]) -> str:
        """`keep` gets each result that is not stored yet. Returns why any item that is left has none."""
        if not (remote_id := job.remote_id or await self._find(job)):
            self._stored.close_job(job)
            return ""
        self._stored.confirm(job, remote_id)
        first_results: dict[str, str] = {}

        async def download(name: str) -> None:
            is_ours = False
            async with aclosing(self.api.results(name)) as results:
                async for result in results:
                    tag, _, key = result.id.partition("-")
                    is_ours = is_ours or tag == job.tag
                    if tag != job.tag or not key.isalnum():
                        continue
                    content = digest([result.status, result.body])
                    if first_results.setdefault(key, content) != content:
                        self._stored.overrule(job, key, _AMBIGUOUS)
                    elif request := self._stored.awaited(job, key):
                        keep(key, request, result)
            if not is_ours:  # such as a proxy's error page, for which the whole job must not be paid again
                raise CallFailed(FailureKind.TRANSIENT, f"the results of the batch job {remote_id} cannot be read")

        try:
            state = await self._ending(remote_id, job.size)
            for name in state.results:
                await self._patiently(partial(download, name))
        except CallFailed as failure:
            if time.time() - job.created > _KEPT_FOR:
                return "the provider no longer keeps the batch job"
            if not isinstance(failure, NotFound):
                raise
            raise Stopped(
                f"the batch job {remote_id}, or its results, cannot be found ({failure}). "
                "Use the key that submitted it, or remove batch to send its requests live."
            ) from None
        return state.failure or _MISSING

    def close(self, job: Job, why_missing: str) -> None:
        self._stored.close_job(job, Reply(Outcome.ERROR, detail=why_missing, reason=_MISSING, transient=True))

    async def _newest(self) -> str | None:
        async with aclosing(self.api.jobs()) as listing:
            async for listed in listing:
                return listed.id
        return None

    async def _find(self, job: Job) -> str | None:
        """The id of a job that may or may not have been created."""
        if (found := await self._search(job)) or time.time() - job.created > _SURELY_LISTED_AFTER:
            return found
        await asyncio.sleep(SECONDS_TO_APPEAR)
        return await self._search(job)

    async def _search(self, job: Job) -> str | None:
        async def made_since() -> list[ListedJob]:
            newer = []
            async with aclosing(self.api.jobs()) as listing:
                async for listed in listing:
                    if listed.id == job.newest_before:
                        break
                    newer.append(listed)
            return newer

        for listed in reversed(await self._patiently(made_since)):
            may_be_ours = listed.tag is None and listed.size == job.size
            if listed.tag == job.tag or (may_be_ours and await self._holds_items_of(job, listed.id)):
                return listed.id
        return None

    async def _holds_items_of(self, job: Job, remote_id: str) -> bool:
        async def first_id(name: str) -> str:
            async with aclosing(self.api.results(name)) as results:
                async for result in results:
                    return result.id
            raise CallFailed(FailureKind.TRANSIENT, "a batch job's results are empty")

        with suppress(NotFound):
            if names := (await self._ending(remote_id, job.size)).results:
                return (await self._patiently(lambda: first_id(names[0]))).startswith(job.tag)
        return False

    async def _ending(self, remote_id: str, size: int) -> JobState:
        if self._progress:
            self._progress.start(f"Batch job {remote_id}", size)
        wait, shown, next_line = FIRST_WAIT, 0, time.monotonic()
        while True:
            state = await self._patiently(lambda: self.api.state(remote_id))
            while self._progress and shown < min(state.done, size):
                self._progress.advance()
                shown += 1
            if state.ended:
                return state
            if time.monotonic() >= next_line:
                next_line = time.monotonic() + SECONDS_BETWEEN_LINES
                self._say(f"waiting for the batch job {remote_id}: {state.done:,} of {size:,} done")
            await asyncio.sleep(wait)
            wait = min(LONGEST_WAIT, wait * 1.5)

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        """For calls that do no harm when they are made twice."""
        for failures in range(_MOST_FAILURES - 1):
            try:
                return await call()
            except CallFailed as failure:
                if failure.kind not in _PASSING:
                    raise
                wait = min(LONGEST_WAIT, failure.retry_after or FIRST_WAIT * 2**failures)
                self._say(f"try {failures + 1} of {_MOST_FAILURES} failed, the next is in {wait:g} s: {failure}")
                await asyncio.sleep(wait)
        return await call()
