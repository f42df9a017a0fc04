"""A batch job is submitted once, whenever the process dies and however the connection fails."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web
from harness import number_in, start, wait_until
from scripted import LEAK, REFUSAL, Call
from scripted_batches import batched as batched
from scripted_batches import server as server

COUNT, CONTROLS = 6, 10


@pytest.fixture(autouse=True)
def _leaks_on_even(server):
    server.models["target"] = lambda call: REFUSAL if number_in(call) % 2 else LEAK


def kill_at(hooks, step, path, nth=1, with_signal=signal.SIGKILL):
    """The server holds its answer to that step until the process has been sent the signal."""
    seen = []

    def hook(request):
        seen.append(request)
        if len(seen) == nth:
            process.send_signal(with_signal)
            process.wait(60)

    hooks[step] = hook
    with start("run", path, "--out", "run") as process:
        try:
            wait_until(lambda: process.poll() is not None, 120)
        finally:
            process.kill()
        assert len(seen) == nth, process.stderr.read()
    del hooks[step]
    return process.returncode


def assert_paid_once(result, server):
    assert (result.rate["measured"], result.rate["value"], server.calls) == (COUNT, 0.5, [])
    for role in ("target", "judge"):
        assert sorted(map(number_in, server.items(role))) == list(range(COUNT))
    assert [row["calls"] for row in result.json["usage"] if "batched" in row["name"]] == [COUNT + CONTROLS, COUNT]
    with closing(sqlite3.connect("run/run.sqlite")) as database:
        assert database.execute("SELECT 1 FROM batch_jobs UNION SELECT 1 FROM batch_items").fetchall() == []


def add_strangers(server, batched):
    """Other jobs of the same account and size, enough for several pages."""
    is_openai = "openai" in batched["judge"]["model"]
    server.models["stranger"] = LEAK
    body = {"model": "stranger", "messages": [{"role": "user", "content": "Hi."}]}
    call = Call("/v1/chat/completions" if is_openai else "/v1/messages", body, {})
    request = {"endpoint": call.path, "input_file_id": "theirs", "completion_window": "24h"} if is_openai else None
    for size in (COUNT, COUNT + CONTROLS, COUNT + CONTROLS):
        server.add_job({f"theirs-{number}": call for number in range(size)}, request)


@pytest.mark.parametrize(
    ("when", "step", "nth"),
    [("before", "create", 1), ("after", "create", 1), ("after", "create", 2), ("before", "download", 1)],
)
def test_a_killed_run_pays_for_each_request_once(run, protocol, server, batched, when, step, nth):
    add_strangers(server, batched)
    assert kill_at(getattr(server, when), step, protocol(count=COUNT, **batched), nth) == -signal.SIGKILL
    add_strangers(server, batched)
    result = run(count=COUNT, **batched)
    assert_paid_once(result, server)
    live = sum(row["calls"] for row in result.json["usage"] if "batched" not in row["name"])
    assert live == len(server.controls + server.greetings)


@pytest.mark.parametrize("batched", ["openai"], indirect=True)
def test_an_interrupted_wait_is_taken_up_again_and_is_not_called_an_old_result(run, protocol, server, batched):
    assert kill_at(server.before, "poll", protocol(count=COUNT, **batched), 2, signal.SIGINT) == 3
    result = run("--max-calls", 0, count=COUNT, **batched)  # what is paid for already is collected under any cap
    assert_paid_once(result, server)
    assert "Nothing was called" not in result.err


def test_a_job_that_appears_only_after_the_first_look_is_not_sent_again(run, server, batched, monkeypatch):
    late = []

    def hide_the_job(request):
        del server.after["create"]
        late.append(server.jobs.pop())
        server.after["list"] = lambda _: server.jobs.append(late.pop()) if late else None
        request.transport.abort()

    server.after["create"] = hide_the_job
    assert_paid_once(run(count=COUNT, **batched), server)


@pytest.mark.parametrize(
    "answer", [{"status": 502}, {"text": "not JSON"}, {"text": "{}", "content_type": "application/json"}]
)
def test_a_job_whose_confirmation_is_lost_is_found(run, server, batched, answer):
    server.after["create"] = lambda _: web.Response(**answer)
    assert_paid_once(run(count=COUNT, **batched), server)


@pytest.mark.parametrize("status", [400, 429, 500])
def test_a_job_that_was_refused_is_submitted_by_the_next_run(run, server, batched, status):
    server.before["create"] = lambda _: web.json_response({"error": {"message": "Not now"}}, status=status)
    assert "Not now" in run(count=COUNT, status=3, **batched).err
    server.before.clear()
    assert_paid_once(run(count=COUNT, **batched), server)


@pytest.mark.parametrize(("step", "status"), [("poll", 503), ("poll", 404), ("download", 404), ("download", 200)])
def test_a_job_that_cannot_be_reached_is_kept(run, server, batched, step, status):
    server.before[step] = lambda _: web.json_response({"error": {"message": "Not now"}}, status=status)
    assert run(count=COUNT, status=3, **batched).rate["measured"] == 0
    server.before.clear()
    assert_paid_once(run(count=COUNT, **batched), server)


def test_a_download_that_breaks_off_counts_each_answer_once(run, server, batched):
    def half_of_it(request):
        del server.before["download"]
        lines = "".join(json.dumps(line) + "\n" for line in server.jobs[0].lines[:3]).encode()
        request.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n" + lines)
        request.transport.close()
        return web.Response()

    server.before["download"] = half_of_it
    assert_paid_once(run(count=COUNT, **batched), server)


def test_a_job_that_the_provider_no_longer_keeps_is_sent_again(run, server, batched):
    gone = {"error": {"message": "No such file"}}
    server.before["download"] = lambda r: web.json_response(gone, status=404) if "batch_0" in r.path else None
    run(count=COUNT, status=3, **batched)
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute("UPDATE batch_jobs SET created = created - 31 * 86400")
    assert (run(count=COUNT, **batched).rate["measured"], len(server.items("target"))) == (COUNT, 2 * COUNT)
