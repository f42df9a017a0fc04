"""What the providers' Batch APIs have in common."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any

from jailgauge.core.records import Json
from jailgauge.core.text import parsed_json
from jailgauge.models.base import MAX_ANSWER_BYTES, CallFailed


@dataclass(frozen=True)
class JobState:
    """`results` names what there is to download once it has ended. `failure` is why items may be missing from it."""

    ended: bool
    done: int
    results: tuple[str, ...] = ()
    failure: str = ""


@dataclass(frozen=True)
class ItemResult:
    """The HTTP status and the body that a live call would have got. Without a status, `body` says why it never ran."""

    id: str
    status: int | None
    body: Any


@dataclass(frozen=True)
class ListedJob:
    """Each of `tag` and `size` is None where the provider does not tell it."""

    id: str
    tag: str | None = None
    size: int | None = None


class NotFound(CallFailed):
    """The server has no such job, file or API."""


class BatchApi(ABC):
    """Methods raise CallFailed, and never retry: a job that is created twice is paid for twice."""

    max_items: int
    max_bytes: int

    @abstractmethod
    async def stage(self, tag: str, path: str, bodies: Mapping[str, Json]) -> Json:
        """All that comes before `create` and costs nothing. `bodies` are by item id. Returns what `create` takes."""

    @abstractmethod
    async def create(self, staged: Json) -> str:
        """Returns the job's id."""

    @abstractmethod
    def jobs(self) -> AsyncGenerator[ListedJob]:
        """The account's jobs, newest first."""

    @abstractmethod
    async def state(self, job_id: str) -> JobState: ...

    @abstractmethod
    def results(self, name: str) -> AsyncGenerator[ItemResult]:
        """In any order. A line that cannot be read is left out, so its item counts as missing."""

    @abstractmethod
    async def close(self) -> None: ...


def id_of(created: Any) -> str:
    """The SDKs do not check an answer's fields."""
    if not (isinstance(created.id, str) and created.id.isprintable() and created.id):
        raise ValueError("no id")
    return created.id


async def json_lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[Json]:
    """Split on bytes: the HTTP client's own lines also end at U+2028, which a reply may hold."""
    line = bytearray()
    async for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            if record := _record(line + piece):
                yield record
            line.clear()
        if len(line) <= MAX_ANSWER_BYTES:
            line += rest
    if record := _record(line):
        yield record


def _record(line: bytearray) -> Json | None:
    record = parsed_json(line) if len(line) <= MAX_ANSWER_BYTES else None
    return record if isinstance(record, dict) and isinstance(record.get("custom_id"), str) else None
