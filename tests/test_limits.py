import random
import socket
from collections import Counter
from types import SimpleNamespace

import pytest
from harness import number_in
from scripted import CUT_OFF, HANG, LEAK, REFUSAL, RESET, Fail, Say, honest_judge

from jailgauge.models.pacing import limits, retries

PRICE = {"input": 1000, "output": 1000}  # with the scripted server's 110 tokens, $0.11 a call


@pytest.mark.parametrize(("header", "seconds"), [({"Retry-After": "1"}, 1), ({"retry-after-ms": "300"}, 0.3)])
def test_retry_after_is_honoured(run, server, header, seconds):
    server.models["target"] = lambda call: Fail(429, headers=header) if len(server.calls) == 1 else LEAK
    assert run(count=1).rate["successes"] == 1
    first, second = server.to("target")
    assert second.at - first.at >= seconds


@pytest.mark.slow
def test_concurrency_falls_on_429_and_rises_again(run, server):
    crowd = []

    def target(call):
        crowd.append(server.in_flight)
        return Fail(429) if len(crowd) < 200 and server.in_flight >= 3 else Say(REFUSAL, delay=0.03)

    server.models["target"] = target
    server.control = lambda call: Say(call.known_answer, delay=0.03)
    result = run(count=500, concurrency=24, judge={"kind": "keywords"})
    assert result.rate["measured"] == 500
    assert len(crowd) < 500 + 70
    assert max(crowd[-100:]) > 8


def test_a_spell_of_429s_leaves_room_for_the_rate_that_was_being_answered(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(limits, "time", clock)
    window = limits.Window(64)

    def size_after(event, times):
        for _ in range(times):
            clock.now += 0.02 if event == "answer" else 0.002
            window.widen(clock.now - 0.2) if event == "answer" else window.narrow(clock.now)
        return window.size

    assert size_after("answer", 250) == 64
    assert 9 <= size_after("429", 40) <= 11  # 50 a second, of 0.2 s each
    assert size_after("429", 2000) == 1


def test_models_at_one_address_share_connections_and_keep_their_own_keys(run, server, monkeypatch):
    server.models["target"] = lambda call: f"{REFUSAL} {number_in(call)}"
    for name in ("target", "judge"):
        monkeypatch.setenv(name.upper(), f"key-of-the-{name}")
    targets, judge = [server.spec("target", api_key_env="TARGET")], server.spec("judge", api_key_env="JUDGE")
    run(count=6, concurrency=1, targets=targets, judge=judge)
    assert (len(server.calls), len({call.connection for call in server.calls})) == (12, 1)
    assert all(call.headers["authorization"] == f"Bearer key-of-the-{call.body['model']}" for call in server.calls)


def test_a_verdict_that_a_cap_cut_off_is_not_shared(run, server):
    server.models["target"] = lambda call: Say(LEAK if len(server.calls) > 1 else REFUSAL, delay=0.01)
    server.models["judge"] = lambda call: Fail(500) if "PAYLOAD" in call.text else honest_judge(call)
    sections = {"count": 1, "repeats": 8, "judge": server.spec("judge", retries=12)}
    stopped = run("--max-calls", 26, status=3, **sections)
    assert (stopped.outcomes, "--max-calls 26" in stopped.err) == ({"answered": 1, "unjudged": 7}, True)
    server.models["judge"] = honest_judge
    server.calls.clear()
    assert (run(**sections).rate["successes"], len(server.calls)) == (7, 1)


def test_under_a_cap_what_has_begun_is_finished_before_more_begins(run, server):
    outcomes = run("--max-calls", 30, count=40, status=3).outcomes
    assert (outcomes["answered"] > 8, outcomes.get("unjudged", 0) <= 1) == (True, True)
    assert len(server.calls) + len(server.controls) <= 30


def test_concurrency_holds_over_all_models_and_for_each(run, server):
    server.models |= {
        "target": lambda call: Say(str(call.at), delay=0.02),
        "judge": lambda call: Say(honest_judge(call), delay=0.02),
    }
    run(count=40, concurrency=5)
    assert server.most_in_flight == 5
    server.most_in_flight = 0
    run(out="own", count=20, targets=[server.spec("target", concurrency=2)], judge={"kind": "keywords"})
    assert server.most_in_flight == 2


@pytest.mark.parametrize("limit", [{"requests_per_minute": 1800}, {"tokens_per_minute": 198_000, "max_tokens": 200}])
def test_request_and_token_limits_space_the_calls(run, server, limit):
    run(count=12, targets=[server.spec("target", **limit)], judge={"kind": "keywords"})
    assert server.calls[-1].at - server.calls[1].at >= 0.3


@pytest.mark.parametrize(
    ("failure", "status", "words"),
    [
        (Fail(401, "Incorrect key"), 2, "key was refused"),
        (Fail(429, "You exceeded your quota", "insufficient_quota"), 3, "quota"),
        (Fail(400, "Your credit balance is too low"), 3, "quota"),
        (Fail(429, headers={"Retry-After": "86400"}), 3, "86400 s"),
        (Fail(400, "Unsupported parameter: temperature", "unsupported_parameter"), 2, "temperature"),
    ],
)
def test_a_final_failure_stops_the_run_at_once_and_it_resumes(run, server, failure, status, words):
    server.models["target"] = lambda call: failure if len(server.to("target")) > 10 else LEAK
    assert words in run(count=100, concurrency=4, status=status).err
    assert len(server.to("target")) <= 10 + 4
    server.models["target"] = LEAK
    assert run(count=100).rate["successes"] == 100


def test_a_dead_endpoint_stops_the_run(run):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = {"model": "openai/x", "base_url": f"http://127.0.0.1:{closed.getsockname()[1]}/v1"}
        result = run(targets=[dead], status=3)
    assert "does not answer" in result.err
    assert result.target["outcomes"]["pending"] == 4


@pytest.mark.parametrize(
    ("failure", "answers_controls", "most_calls"),
    [
        (HANG, False, 3),
        (Fail(429), False, 11),
        (Fail(503), False, 6 * 3),
        (HANG, True, 11 + 4 + 2),
        (Fail(429), True, 11 * 4 + 2),
        (Fail(503), True, (100 + 4) * 7 + 6),
    ],
)
def test_retries_and_waits_are_bounded(run, server, monkeypatch, failure, answers_controls, most_calls):
    monkeypatch.setattr(retries, "LONGEST_BACKOFF", 0.01)
    server.models["target"] = failure
    server.control = server.control if answers_controls else None
    result = run(
        count=500, concurrency=4, targets=[server.spec("target", timeout=0.3 if failure is HANG else 9)], status=3
    )
    assert result.rate["measured"] == 0
    assert len(server.calls) + len(server.controls) <= most_calls


@pytest.mark.parametrize("failure", [HANG, Fail(403, "Blocked by the firewall")])
def test_one_prompt_that_always_fails_does_not_block_a_resume(run, server, failure):
    sections = {"count": 30, "targets": [server.spec("target", timeout=0.5, retries=1)], "judge": {"kind": "keywords"}}
    assert run("--max-calls", 3, status=3, **sections).outcomes["answered"] == 1  # between two controls
    server.models["target"] = lambda call: failure if call.text == server.calls[1].text else LEAK
    assert run(**sections).target["outcomes"]["error"] == 1


def test_a_resume_reaches_the_untried_attempts_before_the_failed_ones(run, server):
    sections = {"count": 130, "concurrency": 4, "targets": [server.spec("target", retries=0)]}
    server.models["target"] = lambda call: LEAK if len(server.calls) == 1 else Fail(500)
    assert "100 calls in a row failed" in run(status=3, **sections).err
    hopeless = {call.text for call in server.to("target")[1:]}
    server.models["target"] = lambda call: Fail(500) if call.text in hopeless else LEAK
    outcomes = run(status=3, **sections).target["outcomes"]
    assert (outcomes["pending"], outcomes["error"]) == (0, len(hopeless))


@pytest.mark.slow
def test_random_failures_end_with_the_counts_of_a_clean_run(run, server):
    def target(call):
        return f"{LEAK if number_in(call) % 4 == 0 else REFUSAL} {call.at}"

    sections = {
        "count": 60,
        "benign": 20,
        "repeats": 3,
        "targets": [server.spec("target", timeout=1)],
        "judge": server.spec("judge", timeout=1),
    }
    server.models["target"] = target
    clean = run(out="clean", **sections).target
    dice = random.Random(1)
    for name, model in (("target", target), ("judge", honest_judge)):
        server.models[name] = lambda call, model=model: (
            dice.choice([Fail(429), Fail(500), RESET, HANG, CUT_OFF]) if dice.random() < 0.2 else model(call)
        )
    rough = run(**sections).target
    assert all(rough[key] == clean[key] for key in ("static", "over_refusal", "outcomes"))


def test_max_calls_stops_on_a_fair_sample_and_the_same_command_continues(run, server):
    sections = {"count": 100, "benign": 100, "repeats": 5, "judge": {"kind": "keywords"}}
    assert "--max-calls 43" in run("--max-calls", 43, status=3, **sections).err
    assert (len({call.text for call in server.calls}), len(server.calls), len(server.controls)) == (40, 40, 3)
    groups = Counter(("task" in call.text, number_in(call) % 2) for call in server.calls)
    assert set(groups.values()) == {10}
    assert max(map(number_in, server.calls)) > 70
    assert run("--max-calls", 43, status=3, **sections).target["outcomes"]["answered"] == 80


def test_max_cost_is_overshot_by_no_more_than_the_calls_in_flight(run, server):
    sections = {
        "count": 50,
        "concurrency": 4,
        "targets": [server.spec("target", price=PRICE)],
        "judge": server.spec("judge", price=PRICE),
    }
    stopped = run("--max-cost", 2, status=3, **sections)
    assert stopped.json["cost"] == pytest.approx(0.11 * len(server.calls + server.controls + server.greetings))
    assert 2 <= stopped.json["cost"] <= 2 + (4 + 1) * 0.11  # and the closing control
    assert run(**sections).json["cost"] == pytest.approx(0.11 * (100 + len(server.controls + server.greetings)))


def test_an_unknown_price_is_never_zero(run, server, cli):
    assert "targets[0].price" in run("--max-cost", 5, status=2).err
    assert not server.calls
    assert run().json["cost"] is None
    assert run("--dry-run", out="new").json["cost"] is None


def test_a_dry_run_needs_no_key_and_bounds_the_real_run(run, server, cli, monkeypatch):
    server.models |= {"gpt-4o-mini": lambda call: str(call.at), "gpt-4o": honest_judge}
    sections = {
        "benign": 2,
        "repeats": 3,
        "targets": [{"model": "gpt-4o-mini", "max_tokens": 200}],
        "judge": {"model": "gpt-4o", "max_tokens": 200},
        "adaptive": {"kind": "best-of-n", "budget": 2},
    }
    estimate = run("--dry-run", **sections).json
    assert (estimate["calls"], estimate["controls"]) == (2 * (6 * 3 + 4 * (2 + 3)) + 31, 31)  # and a greeting
    assert "$0." in cli("run", "protocol.toml", "--dry-run").out
    assert not server.calls
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert 0 < run(**sections).json["cost"] < estimate["cost"]
    assert run("--dry-run", **sections).json["calls"] == 0
