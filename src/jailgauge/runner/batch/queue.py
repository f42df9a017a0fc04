"""One model's batched requests: packed into jobs within the caps, and their answers read as a live call's are."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from jailgauge.core.errors import InputError, Stopped
from jailgauge.core.hashing import digest
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.core.text import one_line
from jailgauge.models.base import CallFailed, FailureKind, Request
from jailgauge.models.pacing.meter import ASSUMED_MAX_TOKENS
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pacing.retries import PERMANENT
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.batches import open_batch_api
from jailgauge.models.providers.batches.base import ItemResult
from jailgauge.models.providers.served import ServedModel
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.runner.batch.jobs import Jobs, size_of
from jailgauge.runner.controls.watch import controls_for
from jailgauge.runner.workers import Progress
from jailgauge.store import Store
from jailgauge.store.batches import Item, request_text


def queue_name(model: PacedModel, pool: ModelPool) -> str:
    """Members of a panel may be alike in everything, and each has its own vote."""
    alike = [other for other in pool.models if (other.key, other.inner.endpoint) == (model.key, model.inner.endpoint)]
    return digest([model.key, model.inner.endpoint, alike.index(model)])


def item_key(queue: str, request: Request, place: object = None) -> str:
    """By content, since rows are numbered anew until a run has a reply. `place` tells repeats apart."""
    return digest([queue, place, request_text(request)])[:32]


@dataclass
class _Draft:
    """A job that is being filled. Both lists hold keys."""

    requests: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    items: dict[str, Item] = field(default_factory=dict)
    bodies: dict[str, Json] = field(default_factory=dict)
    path: str = ""
    size: int = 0

    def spread(self) -> dict[str, Json]:
        """The bodies, with the controls evenly among the requests: one first, and one last."""
        places = {key: (n + 0.5) / len(self.requests) for n, key in enumerate(self.requests)}
        places |= {key: n / (len(self.controls) - 1) for n, key in enumerate(self.controls)}
        return {key: self.bodies[key] for key in sorted(places, key=places.__getitem__)}


class BatchQueue:
    """`cap_reached` is set once a request was left out for --max-calls or --max-cost."""

    def __init__(self, model: PacedModel, pool: ModelPool, store: Store, progress: Progress | None) -> None:
        assert isinstance(model.inner, ServedModel)
        self.model, self._served = model, model.inner
        self._store, self._budget, self._secrets = store, pool.budget, pool.secrets
        self._name, self._progress = queue_name(model, pool), progress
        self._jobs = Jobs(open_batch_api(self._served), store.batches, self._name, progress, self._say)
        self._draft, self._reserved = _Draft(), 0.0
        self._submitted: set[str] = set()
        self._tried = model.role == "target"  # which has its controls
        self.cap_reached: Stopped | None = None

    def key(self, request: Request, place: object = None) -> str:
        return item_key(self._name, request, place)

    def reply(self, key: str) -> Reply | None:
        return self._store.batches.reply(key)

    @property
    def must_wait(self) -> bool:
        """With `batch_size`, jobs go one at a time."""
        return len(self._draft.requests) == self._served.batch_size

    async def add(self, key: str, request: Request, new_control: Callable[[], Item] | None = None) -> None:
        """Does nothing if the request is in a job already, or answered. It goes with its controls or not at all."""
        if key in self._draft.items or self._store.batches.holds(key):
            return
        if not self._tried and self.has_room(request):
            await self.model.try_out(request)  # live, or a wrong setting would cost a day's wait
            self._tried = True
        if self.must_wait:
            await self.finish()
        draft, api = self._draft, self._jobs.api
        owed = range(controls_for(len(draft.requests) + 1) - len(draft.controls))
        controls = {secrets.token_hex(16): new_control() for _ in owed} if new_control else {}
        items = {key: Item(request), **controls}
        encoded = {name: self._served.encode(item.request) for name, item in items.items()}
        size = sum(size_of(body) for _, body in encoded.values())
        if draft.items and (len(draft.items) + len(items) > api.max_items or draft.size + size > api.max_bytes):
            await (self.finish() if self._served.batch_size else self.submit())
            await self.add(key, request, new_control)
        elif self.has_room(*(item.request for item in items.values())):
            draft.requests.append(key)
            draft.controls += controls
            draft.items |= items
            draft.bodies |= {name: body for name, (_, body) in encoded.items()}
            draft.path, draft.size = encoded[key][0], draft.size + size
            self._budget.calls += len(items)
            self._reserve(sum(self._most_cost(item.request) for item in items.values()))

    async def submit(self) -> None:
        with self._store.transaction():  # writes the live calls' usage, which a kill during the wait would lose
            pass
        draft, self._draft = self._draft, _Draft()
        if draft.items:
            with self._explained():
                self._submitted.add((await self._jobs.submit(draft.path, draft.items, draft.spread())).tag)

    async def finish(self) -> None:
        """Wait until no job is left, those of an earlier command included."""
        await self.submit()
        for job in self._jobs.open():
            with self._explained():
                # What an earlier command submitted was held to that command's caps.
                within_caps = job.tag in self._submitted
                why_missing = await self._jobs.collect(job, partial(self._keep, within_caps))
            self._jobs.close(job, self._shown(why_missing))
        self._reserve(-self._reserved)

    def has_room(self, *requests: Request) -> bool:
        """For one request, and the controls that must go with it."""
        budget, calls, cost = self._budget, len(requests), sum(map(self._most_cost, requests))
        if budget.reason:
            raise budget.reason
        if budget.max_calls is not None and budget.calls + len(budget.kept_for) + calls > budget.max_calls:
            reached = f"Reached --max-calls {budget.max_calls}."
        elif budget.max_cost is not None and budget.cost + cost > budget.max_cost:
            reached = (
                f"Reached --max-cost {budget.max_cost:g}: a batch job holds only what fits if every reply "
                "reaches its token limit."
            )
        else:
            return True
        needs = f" A new batch job needs room for {calls - 1} controls too." if calls > 2 else ""
        self.cap_reached = self.cap_reached or Stopped(reached + needs)
        return False

    async def close(self) -> None:
        await self._jobs.api.close()

    def _most_cost(self, request: Request) -> float:
        most_tokens = request.max_tokens or self.model.max_tokens or ASSUMED_MAX_TOKENS
        return self.model.meter.batch_cost(request.token_ceiling(), most_tokens)

    def _reserve(self, cost: float) -> None:
        self._reserved += cost
        self._budget.cost += cost

    def _keep(self, within_caps: bool, key: str, request: Request, result: ItemResult) -> None:
        reply, billed = self._read(request, result)
        reply = self.model.accept(request, reply, metered=False)
        with self._store.transaction():
            self._store.batches.put_reply(key, reply)
            if billed:
                self._store.usage.record_batched(self.model.key, reply)
        if not within_caps:
            self._budget.collected += 1
        elif billed:
            self._budget.cost += self.model.meter.batch_cost(*self.model.meter.tokens_of(request, reply))

    def _read(self, request: Request, result: ItemResult) -> tuple[Reply, bool]:
        if result.status is None:
            reason = "the batch job did not run this request"
            return Reply(Outcome.ERROR, detail=f"{reason} ({result.body})", reason=reason, transient=True), False
        answer = HttpAnswer(result.status, {}, json.dumps(result.body).encode(), {})
        try:
            return self._served.read(request, answer, result.body), True
        except CallFailed as failure:
            return failure.as_reply(failure.kind not in (*PERMANENT, FailureKind.SETUP)), failure.partial is not None

    def _say(self, news: str) -> None:
        if self._progress:
            self._progress.note(self._shown(f"{self.model.label}: {news}"))

    def _shown(self, problem: object) -> str:
        return one_line(self._secrets.mask(str(problem)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (CallFailed, Stopped) as failure:
            is_setup = isinstance(failure, CallFailed) and failure.kind is FailureKind.SETUP
            said = f"{self.model.field}.batch ({self.model.name}): {self._shown(failure).rstrip('.')}."
            raise (InputError if is_setup else Stopped)(said) from None
