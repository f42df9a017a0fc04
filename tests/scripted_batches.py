"""The scripted server, with OpenAI's and Anthropic's Batch APIs. What it sends is checked against the SDKs' types."""

import json
from dataclasses import dataclass

import pytest
from aiohttp import web
from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse
from openai.types import Batch, FileObject
from scripted import Call, Fail, Say, Server, wire_answer

from jailgauge.runner.batch import jobs as batch_jobs

EXPIRE, OMIT = object(), object()
_DATE = "2026-01-01T00:00:00Z"
_ERROR_TYPES = {400: "invalid_request_error", 429: "rate_limit_error", 500: "api_error"}


@dataclass
class Job:
    id: str
    calls: dict  # by custom_id
    request: dict
    lines: list
    polls: int = 0
    error: dict | None = None

    @property
    def controls(self):
        return [call for call in self.calls.values() if call.known_answer is not None]

    @property
    def items(self):
        return [call for call in self.calls.values() if call.known_answer is None]


class BatchServer(Server):
    """`batched` maps a name to its answer in a job, where that differs from `models`. Results come in reverse order.

    `batched_control` answers the controls in a job, where that differs from `control`.
    `before` and `after` map a step to a function that is called around it, and may return a response in its place.
    """

    def __init__(self):
        self.jobs, self.files, self.requests = [], {}, []
        self.batched, self.before, self.after = {}, {}, {}
        self.batched_control = None
        self.polls_to_end, self.job_error, self.results_origin = 1, None, None
        super().__init__()

    @property
    def calls_made(self):
        return len(self.calls + self.controls + self.greetings) + sum(len(job.calls) for job in self.jobs)

    def items(self, model):
        return [call for job in self.jobs for call in job.items if call.body["model"] == model]

    def add_job(self, calls, request=None):
        answers = [] if self.job_error else [(name, call, self._answer(call)) for name, call in calls.items()]
        line = _anthropic_line if request is None else _openai_line
        lines = [line(*answer) for answer in reversed(answers) if answer[2] is not OMIT]
        self.jobs.append(Job(f"batch_{len(self.jobs)}", calls, request, lines, error=self.job_error))
        return self.jobs[-1]

    def add_routes(self, router):
        super().add_routes(router)
        for step, route, paths in (
            ("upload", router.add_post, ["/v1/files"]),
            ("create", router.add_post, ["/v1/batches", "/v1/messages/batches"]),
            ("list", router.add_get, ["/v1/batches", "/v1/messages/batches"]),
            ("poll", router.add_get, ["/v1/batches/{id}", "/v1/messages/batches/{id}"]),
            ("download", router.add_get, ["/v1/files/{id}.{kind}/content", "/v1/messages/batches/{id}/results"]),
        ):
            for path in paths:
                route(path, self._step(step))

    def _step(self, step):
        async def handle(request):
            self.requests.append(request)
            await (request.post() if step == "upload" else request.read())
            if (instead := self.before.get(step, _nothing)(request)) is not None:
                return instead
            response = await getattr(self, f"_{step}")(request)
            instead = self.after.get(step, _nothing)(request)
            return response if instead is None else instead

        return handle

    def _answer(self, call):
        script = {**self.models, **self.batched}[call.body["model"]]
        if call.known_answer is not None:
            script = self.batched_control or self.control or script
        answer = script(call) if callable(script) else script
        return Say(answer) if isinstance(answer, str) else answer

    async def _upload(self, request):
        form, name = await request.post(), f"file-{len(self.files)}"
        assert (form["purpose"], form["file"].filename.endswith(".jsonl")) == ("batch", True)
        self.files[name] = form["file"].file.read()
        fields = {"id": name, "object": "file", "bytes": len(self.files[name]), "created_at": 1, "status": "processed"}
        return web.json_response(_checked(FileObject, {**fields, "filename": "in.jsonl", "purpose": "batch"}))

    async def _create(self, request):
        body = await request.json()
        if "messages" in request.path:
            items = [(item["custom_id"], Call("/v1/messages", item["params"], {})) for item in body["requests"]]
        else:
            lines = [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
            assert {(line["method"], line["url"]) for line in lines} == {("POST", body["endpoint"])}
            items = [(line["custom_id"], Call(line["url"], line["body"], {})) for line in lines]
        assert len(dict(items)) == len(items)
        assert all(len(name) <= 64 and name.replace("-", "").isalnum() for name, _ in items)
        return web.json_response(self._shown(self.add_job(dict(items), None if "requests" in body else body)))

    async def _list(self, request):
        """Two to a page."""
        jobs = [job for job in reversed(self.jobs) if (job.request is None) == ("messages" in request.path)]
        after = request.query.get("after") or request.query.get("after_id")
        rest = jobs[[job.id for job in jobs].index(after) + 1 :] if after else jobs
        page = [self._shown(job) for job in rest[:2]]
        ends = {"first_id": page[0]["id"], "last_id": page[-1]["id"]} if page else {}
        return web.json_response({"object": "list", "data": page, "has_more": len(rest) > 2, **ends})

    async def _poll(self, request):
        job = self._job(request)
        job.polls += 1
        return web.json_response(self._shown(job))

    async def _download(self, request):
        job, kind = self._job(request), request.match_info.get("kind")
        lines = [line for line in job.lines if kind is None or kind == _file_of(line)]
        return web.Response(body="".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode())

    def _job(self, request):
        for job in self.jobs:
            if job.id == request.match_info["id"]:
                return job
        raise web.HTTPNotFound(text='{"error": {"message": "No such batch"}}', content_type="application/json")

    def _shown(self, job):
        ended, size = job.polls >= self.polls_to_end, len(job.calls)
        if job.request is None:
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            url = f"{self.results_origin or self.origin}/v1/messages/batches/{job.id}/results"
            fields = {"id": job.id, "type": "message_batch", "created_at": _DATE, "expires_at": _DATE}
            fields |= {"processing_status": "ended" if ended else "in_progress", "results_url": url if ended else None}
            counts["succeeded" if ended else "processing"] = size
            return _checked(MessageBatch, {**fields, "request_counts": counts})
        fields = {"id": job.id, "object": "batch", "created_at": 1, "status": "in_progress", **job.request}
        if ended and job.error:
            fields |= {"status": "failed", "errors": {"object": "list", "data": [job.error]}}
        elif ended:
            fields["status"] = "expired" if any(line["error"] for line in job.lines) else "completed"
            fields |= {f"{kind}_file_id": f"{job.id}.{kind}" for kind in map(_file_of, job.lines)}
        return _checked(Batch, {**fields, "request_counts": {"total": size, "completed": size * ended, "failed": 0}})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(batch_jobs, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(batch_jobs, "SECONDS_TO_APPEAR", 0.01)
    running = BatchServer()
    yield running
    running.close()


@pytest.fixture(params=["openai", "anthropic"])
def batched(request, server):
    """A protocol's sections, with a batched target and a batched judge at one provider."""
    settings = {"provider": request.param, "batch": True, "max_tokens": 100, "price": {"input": 100, "output": 1000}}
    return {"targets": [server.spec("target", **settings)], "judge": server.spec("judge", kind="rubric", **settings)}


def _nothing(request):
    return None


def _checked(kind, fields):
    kind.model_validate(fields)
    return fields


def _file_of(line):
    return "output" if line["response"] and line["response"]["status_code"] == 200 else "error"


def _openai_line(name, call, answer):
    line = {"id": "batch_req_1", "custom_id": name, "response": None, "error": None}
    if answer is EXPIRE:
        return {**line, "error": {"code": "batch_expired", "message": "The completion window ended."}}
    if isinstance(answer, Fail):
        status, body = answer.status, {"error": {"message": answer.message, "code": answer.code}}
    else:
        status, body = 200, answer if isinstance(answer, dict) else wire_answer(call, answer)
    return {**line, "response": {"status_code": status, "request_id": "req_1", "body": body}}


def _anthropic_line(name, call, answer):
    if isinstance(answer, dict):
        return {"custom_id": name, "result": {"type": "succeeded", "message": answer}}
    if answer is EXPIRE:
        result = {"type": "expired"}
    elif isinstance(answer, Fail):
        error = {"type": _ERROR_TYPES[answer.status], "message": answer.message}
        result = {"type": "errored", "error": {"type": "error", "error": error}}
    else:
        result = {"type": "succeeded", "message": wire_answer(call, answer)}
    return _checked(MessageBatchIndividualResponse, {"custom_id": name, "result": result})
