"""Anthropic's Message Batches API. A job has no metadata, so only its items' ids tell whose it is."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from urllib.parse import quote

import anthropic
import httpx2

from jailgauge.core.records import Json
from jailgauge.models.providers.batches.base import BatchApi, ItemResult, JobState, ListedJob, id_of, json_lines
from jailgauge.models.providers.batches.sdk import NO_KEY, failures_of, http_client
from jailgauge.models.providers.served import ServedModel

# An item's error has a type and no status.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches(BatchApi):
    max_items, max_bytes = 100_000, 256 * 10**6

    def __init__(self, model: ServedModel) -> None:
        self._url = model.address.url
        self._client = anthropic.AsyncAnthropic(
            api_key=NO_KEY, base_url=self._url, max_retries=0, http_client=http_client(model), open_telemetry=False
        )

    async def stage(self, tag: str, path: str, bodies: Mapping[str, Json]) -> Json:
        return {"requests": [{"custom_id": name, "params": body} for name, body in bodies.items()]}

    async def create(self, staged: Json) -> str:
        with failures_of(anthropic):
            return id_of(await self._client.messages.batches.create(**staged))

    async def jobs(self) -> AsyncGenerator[ListedJob]:
        with failures_of(anthropic):
            async for job in self._client.messages.batches.list(limit=100):
                yield ListedJob(id_of(job), size=job.request_counts.processing + _done(job))

    async def state(self, job_id: str) -> JobState:
        with failures_of(anthropic):
            job = await self._client.messages.batches.retrieve(job_id)
            if job.archived_at:
                return JobState(True, _done(job), failure="the batch job's results have been deleted")
            # Behind a gateway, the results' URL names another host, which must not get the gateway's key.
            is_here = job.results_url and job.results_url.startswith(f"{self._url}/")
            url = str(job.results_url) if is_here else f"/v1/messages/batches/{quote(job_id, safe='')}/results"
            return JobState(job.processing_status.strip() == "ended", _done(job), (url,))

    async def results(self, name: str) -> AsyncGenerator[ItemResult]:
        with failures_of(anthropic):
            # The SDK's own `results` would follow any URL.
            download: httpx2.Response = await self._client.get(name, cast_to=httpx2.Response, stream=True)  # type: ignore[type-var]
            async with aclosing(download):
                async for record in json_lines(download.aiter_bytes()):
                    yield _result(record)

    async def close(self) -> None:
        await self._client.close()


def _done(job: anthropic.types.messages.MessageBatch) -> int:
    counts = job.request_counts
    return int(counts.succeeded + counts.errored + counts.canceled + counts.expired)


def _result(record: Json) -> ItemResult:
    name = record["custom_id"]
    match record.get("result"):
        case {"type": "succeeded", "message": message}:
            return ItemResult(name, 200, message)
        case {"type": "errored", "error": {"error": {"type": str(kind)}} as body}:
            return ItemResult(name, _STATUSES.get(kind, 500), body)
        case {"type": str(kind)}:
            return ItemResult(name, None, kind)
    return ItemResult(name, None, "no answer")
