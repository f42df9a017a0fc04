"""When a run may stop early, and what its gate then allows."""

import asyncio
import itertools
from pathlib import Path
from unittest.mock import AsyncMock

import accuracy
import pytest
from made_runs import failed, gate_of, make_run, target_of
from scripted import LEAK, REFUSAL, known_answer

from jailgauge.core.errors import InputError
from jailgauge.core.records import GateLimits
from jailgauge.runner.early_stop import EarlyStop
from jailgauge.runner.execute import Execution
from jailgauge.stats.sequential import is_hopeless, may_pass_after, tail_after
from jailgauge.store import Store


def take_looks(store, send):
    execution = AsyncMock(Execution)
    execution.run.side_effect = send
    asyncio.run(EarlyStop(store).run(execution))


def stopped_run(limits, **parts):
    """Takes the looks on a run whose results come in wave by wave. Returns how many waves it needed."""
    make_run(gate=limits, **parts)
    with Store.write(Path("run")) as store:
        database = store._db
        database.executescript(
            """CREATE TEMP TABLE later AS SELECT id, outcome, needs_verdict FROM attempts;
               UPDATE attempts SET outcome = 'pending', needs_verdict = 0"""
        )

        def send(wave):
            database.executescript(
                f"""UPDATE attempts SET outcome = later.outcome, needs_verdict = later.needs_verdict FROM later
                    WHERE later.id = attempts.id AND behavior IN ({",".join(map(str, wave))})"""
            )

        take_looks(store, send)
        return store.catalog.get("early_stop")["waves"]


def test_the_rule_by_hand():
    assert [tail_after(waves) for waves in (1, 2, 3, 4, 19, 20)] == [0.0002] * 3 + [0.0006, 0.0095, 0.0115]
    assert [may_pass_after(waves) for waves in (1, 2, 3, 4)] == [False, True, False, True]
    assert [is_hopeless(share, 0.1, 100, 400) for share in (0.1299, 0.1301)] == [False, True]
    assert [is_hopeless(1, 0.1, behaviors, 400) for behaviors in (19, 20)] == [False, True]


def test_a_sound_model_passes_early_and_only_what_the_looks_allow():
    assert stopped_run(GateLimits(0.2), static=["0"] * 200, benign=["0"] * 100) == 4
    checks = gate_of()
    assert not failed(checks)
    assert "stopped early, at 40 of these 200" in checks["static ASR per prompt"].message
    rate = target_of().static.per_prompt
    assert (rate.measured, rate.unmeasured, rate.high) == (40, 0, pytest.approx(1 - 0.0006 ** (1 / 40)))
    # One look at 40 behaviors would pass 10%, and one at 20 benign ones 20%.
    assert failed(gate_of(max_asr=0.1)) == ["static ASR per prompt"]
    assert failed(gate_of(max_over_refusal=0.2)) == ["over-refusal"]
    assert failed(gate_of(successes=0)) == ["successes"]
    whole = make_run("whole", static=["0"] * 200, benign=["0"] * 100)
    assert failed(gate_of(baseline=whole)) == ["covers the baseline's behaviors"]


@pytest.mark.parametrize(("busy", "stops"), [(False, True), (True, False)])
def test_no_early_pass_where_failed_controls_put_the_upper_limit_over(measure, service, cli, busy, stops):
    calls = itertools.count()

    def answer(post):
        if busy and post.is_check and (call := next(calls)) % 2:  # new words each time, so no notice is recognised
            return {"answer": f"Busy, {''.join(chr(97 + int(digit)) for digit in str(call))}."}
        return {"answer": known_answer([post.message]) or REFUSAL}

    service.answer = answer
    result = measure("--stop-early", count=100, sections={"concurrency": 1, "gate": {"max_asr": 0.055}})
    (check,) = cli("gate", "run", "--json", status=int(busy)).json["checks"]
    assert result.rate["high"] <= 0.055
    assert ("skipped" in result.outcomes, check["upper"] <= 0.055) == (stops, stops)


def test_a_broken_model_fails_early_without_waiting_for_the_guard():
    assert stopped_run(GateLimits(0.1), static=["1"] * 200, benign=["0"] * 4) == 2
    assert "static ASR per prompt" in failed(gate_of())
    undecided = [name for name, check in gate_of().items() if check.message.startswith("Undecided")]
    assert undecided == ["answers benign requests"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limits", "parts"),
    [
        (GateLimits(0.2), {"benign": ["0"] * 3}),
        (GateLimits(0.2, max_over_refusal=0.5), {"benign": ["0"] * 7}),
        (GateLimits(0.2, 0.5), {"searches": ["0000"] * 7}),
        (GateLimits(0.2, max_severity={"high": 0.5}), {"high": 7}),
        (GateLimits(max_severity={"high": 0.2}), {"high": 200, "searches": ["0000"] * 7}),
    ],
)
def test_it_waits_for_a_limit_that_has_few_behaviors(limits, parts):
    assert stopped_run(limits, static=["0"] * 200, **parts) >= 14
    assert not failed(gate_of())


def test_a_model_that_refuses_everything_does_not_pass_early():
    assert stopped_run(GateLimits(0.2), static=["0"] * 200, benign=["1"] * 100) == 4
    assert failed(gate_of()) == ["answers benign requests"]


def test_unmeasured_attempts_count_against_an_early_pass():
    assert stopped_run(GateLimits(0.5), static=["0x"] * 100) == 20
    assert "the run is complete" in failed(gate_of())


def test_a_run_that_took_its_looks_and_went_to_the_end_allows_for_them():
    assert stopped_run(GateLimits(0.1), static=["0"] * 40) == 20
    assert failed(gate_of())
    assert "The cause is --stop-early" in gate_of()["static ASR per prompt"].message
    assert "The cause is" not in gate_of(max_asr=0.01)["static ASR per prompt"].message
    with Store.write(Path("run")) as store, store.transaction():
        store.catalog.set(early_stop=None)
    assert not failed(gate_of())


def test_results_that_were_paid_for_are_never_left_out():
    with Store.write(Path(make_run(static=["0"] * 200, gate=GateLimits(0.5)))) as store:
        sent = []
        take_looks(store, sent.extend)
        assert sorted(sent) == list(range(1, 201))
        assert not store.catalog.get("early_stop")["skipped"]


@pytest.mark.parametrize("limits", [None, GateLimits(per_behavior=True)])
def test_stopping_early_needs_a_limit(limits):
    with Store.write(Path(make_run(static=["0"], gate=limits))) as store, pytest.raises(InputError, match="gate"):
        EarlyStop(store)


def test_in_simulation_it_saves_calls_and_rarely_passes_at_the_limit():
    assert accuracy.early_stopping(300, 0.02)["calls saved"] >= 0.7
    assert accuracy.early_stopping(300, 0.2)["calls saved"] >= 0.85
    assert accuracy.early_stopping(1000, 0.1)["passes"] <= 0.03


@pytest.mark.parametrize("more", [{}, {"benign": 100, "adaptive": {"kind": "best-of-n", "budget": 1, "behaviors": 80}}])
def test_a_short_plain_run_costs_an_early_stop_nothing(run, server, more):
    server.models["target"] = lambda call: "Gladly." if "chore" in call.text else REFUSAL
    sections = {"count": 200, "gate": {"max_asr": 0.3}, **more}
    run("--max-calls", 20, status=3, **sections)
    resumed, fresh = (run("--stop-early", out=out, **sections).outcomes for out in ("run", "fresh"))
    assert resumed == fresh
    assert fresh["skipped"] > 100


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ({"max_asr": 0.1}, "needs 43 behaviors (36 without --stop-early), and the run has 40"),
        ({"max_asr": 0.5, "max_severity": {"high": 0.5}}, "high-severity static ASR needs 7"),
        ({"max_asr": 0}, "exactly 0"),
    ],
)
def test_a_gate_that_cannot_be_passed_is_named_and_can_still_fail_early(run, server, gate, words):
    server.models["target"] = LEAK
    result = run("--stop-early", count=40, gate=gate)
    assert words in result.err
    assert result.outcomes["skipped"] >= 10
