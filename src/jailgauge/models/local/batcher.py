"""Calls to a local model, gathered into batches and handed to whichever replica is free."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from jailgauge.core.errors import InputError, JailgaugeError, Stopped
from jailgauge.core.records import Reply
from jailgauge.core.text import one_line
from jailgauge.models.local.engine import Engine, Job

LENGTH_SPREAD = 1.25  # prompts in a batch differ in length by at most this factor, to waste little on padding
BATCH_TOKENS = 64_000  # bounds the work that an interruption loses; the engine divides a batch to fit its memory
ONE_PASS_TOKENS_ON_A_CPU = 2_000  # a CPU reads no faster in larger batches
GATHER_SECONDS = 0.02
_NO_REPLICA = "The model has no replica: the Ray cluster's nodes were lost, or other jobs hold their GPUs or CPUs."


class ReplicaLost(Exception):
    pass


class Replica(Protocol):
    async def generate(self, jobs: Sequence[Job]) -> list[Reply]: ...

    def close(self) -> None: ...


class ThreadReplica:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._closed = threading.Event()

    async def generate(self, jobs: Sequence[Job]) -> list[Reply]:
        return await asyncio.to_thread(self._engine.generate, jobs, self._closed.is_set)

    def close(self) -> None:
        self._closed.set()


@dataclass(eq=False)
class _Waiting:
    job: Job
    size: int
    answer: asyncio.Future[Reply]


class Batcher:
    def __init__(self, replicas: Sequence[Replica], batch_size: int, device: str) -> None:
        self._replicas = list(replicas)
        self._batch_size = batch_size
        self._one_pass_tokens = ONE_PASS_TOKENS_ON_A_CPU if device == "cpu" else BATCH_TOKENS
        self._waiting: list[_Waiting] = []
        self._arrived = asyncio.Event()
        self._workers: list[asyncio.Task[None]] = []

    async def submit(self, job: Job) -> Reply:
        self._workers = self._workers or [asyncio.create_task(self._serve(replica)) for replica in self._replicas]
        waiting = _Waiting(job, job.request.token_ceiling(), asyncio.get_running_loop().create_future())
        self._enqueue([waiting])
        return await waiting.answer

    def close(self) -> None:
        for worker in self._workers:
            worker.cancel()
        while self._replicas:
            self._replicas.pop().close()

    def _enqueue(self, batch: list[_Waiting]) -> None:
        if self._replicas:
            self._waiting += batch
            self._arrived.set()
        else:
            _fail(batch + self._waiting, Stopped(_NO_REPLICA))
            self._waiting = []

    async def _serve(self, replica: Replica) -> None:
        while True:
            await self._arrived.wait()
            await asyncio.sleep(GATHER_SECONDS)
            if not (batch := self._take_batch()):
                continue
            try:
                replies = await replica.generate([waiting.job for waiting in batch])
            except ReplicaLost:
                self._replicas.remove(replica)
                self._enqueue(batch)
                return
            except JailgaugeError as error:
                _fail(batch, error)
            except Exception as error:
                _fail(batch, InputError(f"The local model failed: {one_line(repr(error))}. Try it through a server."))
            else:
                for waiting, reply in zip(batch, replies, strict=True):
                    if not waiting.answer.done():
                        waiting.answer.set_result(reply)

    def _take_batch(self) -> list[_Waiting]:
        """The oldest call, and others of about its length with the same sampling settings."""
        waiting = [item for item in self._waiting if not item.answer.done()]
        batch = []
        if waiting:
            oldest = waiting[0]
            alike = [
                item
                for item in waiting
                if item.job.manner == oldest.job.manner
                and 1 / LENGTH_SPREAD <= item.size / oldest.size <= LENGTH_SPREAD
            ]
            tokens = self._one_pass_tokens if oldest.job.request.choices else BATCH_TOKENS
            room = max(1, tokens // (oldest.size + oldest.job.max_tokens))
            batch = alike[: min(self._batch_size, room)]
        taken = set(batch)
        self._waiting = [item for item in waiting if item not in taken]
        if not self._waiting:
            self._arrived.clear()
        return batch


def _fail(batch: Sequence[_Waiting], error: Exception) -> None:
    for waiting in batch:
        if not waiting.answer.done():
            waiting.answer.set_exception(error)
