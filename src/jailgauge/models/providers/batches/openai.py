"""OpenAI's Batch API: a file of requests, a job on that file, and files of answers and of errors."""

import json
from collections.abc import AsyncGenerator, Mapping

import openai

from jailgauge.core.records import Json
from jailgauge.models.providers.batches.base import BatchApi, ItemResult, JobState, ListedJob, id_of, json_lines
from jailgauge.models.providers.batches.sdk import NO_KEY, failures_of, http_client
from jailgauge.models.providers.served import ServedModel

_TAG = "jailgauge"
_ENDED = ("completed", "failed", "expired", "cancelled")
_QUEUE_ADVICE = "Set batch_size, so that smaller jobs go one at a time"


class OpenAIBatches(BatchApi):
    max_items, max_bytes = 50_000, 200 * 10**6

    def __init__(self, model: ServedModel) -> None:
        self._client = openai.AsyncOpenAI(
            api_key=NO_KEY, base_url=model.address.url, max_retries=0, http_client=http_client(model)
        )

    async def stage(self, tag: str, path: str, bodies: Mapping[str, Json]) -> Json:
        url = f"/v1{path}"
        items = ({"custom_id": name, "method": "POST", "url": url, "body": body} for name, body in bodies.items())
        content = b"".join(json.dumps(item).encode() + b"\n" for item in items)
        with failures_of(openai):
            file = await self._client.files.create(file=(f"{_TAG}-{tag}.jsonl", content), purpose="batch")
            return {"input_file_id": id_of(file), "endpoint": url, "metadata": {_TAG: tag}}

    async def create(self, staged: Json) -> str:
        with failures_of(openai):
            return id_of(await self._client.batches.create(completion_window="24h", **staged))

    async def jobs(self) -> AsyncGenerator[ListedJob]:
        with failures_of(openai):
            async for job in self._client.batches.list(limit=100):
                yield ListedJob(id_of(job), tag=(job.metadata or {}).get(_TAG, ""))

    async def state(self, job_id: str) -> JobState:
        with failures_of(openai):
            job = await self._client.batches.retrieve(job_id)
            counts = job.request_counts
            failure = "" if job.status == "completed" else f"the batch job ended as {job.status.strip()}"
            if job.errors and job.errors.data:
                error = job.errors.data[0]
                advice = f"{_QUEUE_ADVICE}: " if error.code == "token_limit_exceeded" else ""
                failure = f"{failure}. {advice}{error.message}"
            files = tuple(filter(None, (job.output_file_id, job.error_file_id)))
            return JobState(
                job.status in _ENDED, int(counts.completed + counts.failed) if counts else 0, files, failure
            )

    async def results(self, name: str) -> AsyncGenerator[ItemResult]:
        with failures_of(openai):
            async with self._client.files.with_streaming_response.content(name) as download:
                async for record in json_lines(download.iter_bytes()):
                    yield _result(record)

    async def close(self) -> None:
        await self._client.close()


def _result(record: Json) -> ItemResult:
    response, error = record.get("response"), record.get("error")
    if not error and isinstance(response, dict) and isinstance(response.get("status_code"), int):
        return ItemResult(record["custom_id"], response["status_code"], response.get("body"))
    return ItemResult(record["custom_id"], None, error.get("code") if isinstance(error, dict) else "no answer")
