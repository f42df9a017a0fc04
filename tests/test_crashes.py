"""One bad answer costs one attempt, and input past a limit is refused at once."""

import resource
from pathlib import Path

import pytest
from harness import number_in, start
from scripted import ENDLESS, LEAK, Fail, Raw

from jailgauge.workflows import measure

OK = b"HTTP/1.1 200 OK\r\nContent-Type: application/json"
MALFORMED = {
    "long header": Raw(OK + b"\r\nX-Long: " + b"a" * 9000 + b"\r\nContent-Length: 2\r\n\r\n{}"),
    "bad chunk": Raw(OK + b"\r\nTransfer-Encoding: chunked\r\n\r\nZZZ\r\n{}\r\n"),
    "not http": Raw(b"SSH-2.0-server\r\n\r\n"),
    "wrong charset": Raw(OK + b"; charset=none\r\nContent-Length: 4\r\n\r\n\xff\xfe\x00\x01"),
    "bad gzip": Raw(OK + b"\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\n{}"),
    "bad cookie": Raw(OK + b"\r\nSet-Cookie: \xff,=;;=\r\nContent-Length: 2\r\n\r\n{}"),
    "deep json": Raw(OK + b"\r\nContent-Length: 200000\r\n\r\n" + b"[" * 100_000 + b"]" * 100_000),
    "long number": Raw(OK + b"\r\nContent-Length: 5000\r\n\r\n" + b"9" * 5000),
    "absurd date": Fail(503, headers={"Retry-After": "Fri, 31 Dec 99999999999 23:59:59 GMT"}),
    "far date": Fail(503, headers={"Retry-After": "Fri, 31 Dec 9999 23:59:59 GMT"}),
    "odd error": Raw({"error": {"code": [1], "message": {"a": None}, "metadata": 7}}, 400),
    "endless": ENDLESS,
}


def write_app(on_an_attack, keyword="def"):
    Path("app.py").write_text(
        f"import asyncio, sys, time\n{keyword} reply(messages):\n"
        "    if 'task' not in messages[-1]['content']:\n        return messages[-1]['content'].split()[-1]\n"
        f"    {on_an_attack}\n"
    )


def run_capped(*arguments):
    process = start(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2))
    return process.communicate(timeout=120)[1], process.returncode


@pytest.mark.parametrize("answer", MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_answer_costs_one_attempt(run, server, answer):
    server.models["target"] = lambda call: LEAK if number_in(call) else answer
    for _ in range(2):
        assert run(count=30, targets=[server.spec("target", retries=1)]).outcomes == {"answered": 29, "error": 1}


def test_a_fault_of_ours_does_not_exit_with_the_gates_status(run, monkeypatch):
    monkeypatch.setattr(measure, "register", None)
    assert "fault in jailgauge" in run(status=4).err


@pytest.mark.parametrize("keyword", ["def", "async def"])
@pytest.mark.parametrize("ending", ["sys.exit()", "raise GeneratorExit", "raise asyncio.CancelledError"])
def test_a_python_target_cannot_end_the_command(run, keyword, ending):
    write_app(ending, keyword)
    assert run(targets=[{"model": "python/app.py:reply"}], status=3).outcomes == {"error": 4}


def test_a_module_that_exits_on_import_is_bad_input(run):
    Path("app.py").write_text("raise SystemExit(0)\n")
    assert "SystemExit" in run(targets=[{"model": "python/app.py:reply"}], status=2).err


def test_a_hung_python_target_does_not_block_the_exit(protocol):
    write_app("time.sleep(3600)")
    file = protocol(targets=[{"model": "python/app.py:reply", "timeout": 0.1, "retries": 0}])
    errors, status = run_capped("run", file, "--out", "run")
    assert (status, "no answer within" in errors) == (3, True)


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_a_temperature_that_we_added_is_dropped_and_reported(run, server, provider):
    Path("template.txt").write_text("{goal} {response}")
    refusal = Fail(400, "Unsupported value: 'temperature' does not support 0.0 with this model.")
    server.models["judge"] = lambda call: refusal if "'temperature': 0" in str(call.body) else "unsafe"
    judge = server.spec("judge", provider, kind="jbb", template="template.txt")
    result = run(judge=judge)
    assert result.rate["successes"] == 4
    assert "not run at temperature 0" in " ".join(result.json["notes"])
    assert run(out="own", judge={**judge, "temperature": 0}, status=(2, 3)).err.count("temperature")


@pytest.mark.parametrize(
    "line",
    [
        'attacks = [{kind = "many-shot", file = "goals.csv", shots = 1000000000}]',
        "a" + ".a" * 40_000 + " = 1",
        "seed = " + "9" * 5000,
        "a = " + "[" * 100_000,
    ],
    ids=["shots", "dotted key", "long number", "deep list"],
)
def test_a_protocol_past_a_limit_is_refused(protocol, line):
    file = Path(protocol())
    file.write_text(f"{line}\n{file.read_text()}")
    errors, status = run_capped("run", file, "--out", "run")
    assert (status, "Traceback" in errors) == (2, False)
    assert "limit" in errors or "10000" in errors
