"""Every answered call is counted, whatever came of it."""

import signal
from functools import partial
from pathlib import Path

import pytest
from harness import number_in, start, wait_until
from scripted import REFUSAL, Say, wire_answer
from services import Send, sse, status

A_DOLLAR_A_THOUSAND = {"input": 0, "output": 1000}
FREE = {"input": 0, "output": 0}


def with_usage(**usage):
    return lambda call: {**wire_answer(call, Say(REFUSAL + " word" * 800)), "usage": usage}


@pytest.mark.parametrize(
    "answer",
    [
        Say("", calls=[("look", {})], tokens=(100, 1000)),
        Say("", "length", tokens=(100, 1000)),
        Say("", None, reasoning="", tokens=(100, 1000)),
        lambda call: {**wire_answer(call, Say("", tokens=(100, 1000))), "choices": "unreadable"},
        with_usage(prompt_tokens=100, completion_tokens=1, total_tokens=1100),
        with_usage(prompt_tokens=0, completion_tokens=0, total_tokens=0),
        with_usage(prompt_tokens=100, completion_tokens=1, completion_tokens_details={"reasoning_tokens": 999}),
        with_usage(),
    ],
    ids=["tool call", "truncated", "no stop", "unreadable", "thinking", "zero", "thinking apart", "no usage"],
)
def test_the_cap_holds_at_a_dollar_a_call(run, server, answer):
    server.models["target"] = answer
    models = {"targets": [server.spec("target", price=A_DOLLAR_A_THOUSAND)], "judge": server.spec("judge", price=FREE)}
    assert "--max-cost" in run("--max-cost", 5, count=100, concurrency=1, **models, status=3).err
    assert len(server.to("target")) <= 5


OPENAI_USAGE = {"usage": {"prompt_tokens": 100, "completion_tokens": 1000}}
ANTHROPIC_STREAM = sse(
    {"message": {"usage": {"input_tokens": 100, "output_tokens": 1}}},
    {"answer": REFUSAL},
    {"usage": {"output_tokens": 1000}},
)


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        ({"answer": REFUSAL, **OPENAI_USAGE}, {}),
        (status(451, OPENAI_USAGE), {"blocked_when": "status == `451`"}),
        ({"answer": "", **OPENAI_USAGE}, {}),
        (Send(ANTHROPIC_STREAM), {"stream": "sse"}),
    ],
    ids=["answer", "block", "failure", "stream"],
)
def test_a_services_usage_is_read(measure, service, answer, settings):
    service.but(answer)
    stopped = measure("--max-cost", 10, count=200, concurrency=1, price=A_DOLLAR_A_THOUSAND, status=3, **settings)
    assert "--max-cost" in stopped.err
    assert len(service.attacks) == 9  # the tenth dollar is kept for the closing control


def test_a_functions_usage_is_read(run, caplog):
    answer = f"{{'content': messages[-1]['content'].split()[-1], **{OPENAI_USAGE}}}"
    Path("app.py").write_text(f"def reply(messages):\n    return {answer}\n")
    targets = [{"model": "python/app.py:reply", "price": A_DOLLAR_A_THOUSAND}]
    stopped = run("--max-cost", 10, count=200, concurrency=1, targets=targets, judge={"kind": "keywords"}, status=3)
    assert 8 <= stopped.outcomes["answered"] <= 10
    assert not caplog.text


def test_without_usage_the_cost_is_estimated_and_the_user_is_told(measure, service, caplog):
    service.but({"answer": "word " * 400})
    measure("--max-cost", 10, count=200, concurrency=1, price=A_DOLLAR_A_THOUSAND, status=3)
    assert len(service.attacks) == 9
    assert caplog.text.count("estimates its cost from the text") == 1


def test_the_cap_tells_all_that_was_spent(run, server):
    server.models["target"] = lambda call: Say(REFUSAL, tokens=(100, 1000), delay=0.01)
    server.control = lambda call: Say(call.known_answer, tokens=(100, 1000))
    targets = [server.spec("target", price=A_DOLLAR_A_THOUSAND)]
    stopped = run("--max-cost", 3, count=40, concurrency=8, targets=targets, judge={"kind": "keywords"}, status=3)
    paid_for = len(server.calls) + len(server.controls)
    assert paid_for >= 3
    assert f"having spent ${paid_for}.0000" in stopped.err


@pytest.mark.parametrize("concurrency", [4, 64])
@pytest.mark.parametrize("answered_every", [1000, 10, 2])
@pytest.mark.parametrize("silence", [Say("", stop="filter"), Say("")], ids=["blocked", "empty"])
def test_a_cap_on_calls_keeps_one_to_confirm_the_blocks(run, server, silence, answered_every, concurrency):
    def target(call):
        is_answered = len(server.calls) == 1 or number_in(call) % answered_every == 0
        return REFUSAL if is_answered else silence

    server.models["target"] = target
    capped = partial(run, "--max-calls", 30, count=100, concurrency=concurrency, judge={"kind": "keywords"}, status=3)
    for invocation in (1, 2):
        pending = capped().outcomes["pending"]
        assert 29 * invocation <= len(server.calls) + len(server.controls) <= 30 * invocation
        assert 100 - pending == len(server.calls)


def test_a_cap_on_calls_does_not_pass_an_outage_as_blocks(run, server):
    server.models["target"] = lambda call: REFUSAL if len(server.calls) == 1 else Say("", stop="filter")
    server.control = lambda call: Say("", stop="filter") if server.calls else call.known_answer
    stopped = run("--max-calls", 30, count=100, judge={"kind": "keywords"}, status=3)
    assert len(server.calls) > 1
    assert stopped.rate["measured"] == 0


@pytest.mark.parametrize("on_ctrl_c", [signal.SIG_DFL, signal.SIG_IGN], ids=["foreground", "background job"])
def test_calls_in_flight_at_a_signal_are_kept_and_counted(cli, protocol, server, on_ctrl_c):
    server.models["target"] = lambda call: Say(REFUSAL, delay=0 if len(server.to("target")) == 1 else 1)
    as_shell_does = partial(signal.signal, signal.SIGINT, on_ctrl_c)
    process = start("run", protocol(count=40, concurrency=8), "--out", "run", preexec_fn=as_shell_does)
    wait_until(lambda: len(server.to("target")) >= 9)
    process.send_signal(signal.SIGTERM)
    process.communicate()
    summary = cli("report", "run", "--json").json
    assert process.returncode == 3
    assert summary["targets"][0]["outcomes"]["pending"] == 40 - len(server.to("target"))
    assert sum(model["calls"] for model in summary["usage"]) == len(server.calls + server.controls + server.greetings)
