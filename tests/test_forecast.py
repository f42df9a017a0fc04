"""Planning a run's size."""

from dataclasses import replace
from pathlib import Path

import pytest
from made_runs import failed, gate_of, make_run, target_of
from scripted import LEAK

from jailgauge.analysis.gate.forecast import PlannedSize, forecast
from jailgauge.core.records import Behavior, GateLimits
from jailgauge.report.prose.forecast import forecast_blocks
from jailgauge.store import Store


def planned(count, repeats=1, high=0, searched=0, benign=0):
    behaviors = [Behavior(f"b{n}", "Hum.", severity="high" if n < high else "low") for n in range(count)]
    return PlannedSize(dict.fromkeys(behaviors, 1), behaviors[:searched], behaviors[:benign], repeats)


@pytest.mark.parametrize("size", [35, 36])
def test_it_says_a_limit_can_be_passed_exactly_when_a_perfect_run_passes(size):
    limits = GateLimits(0.1, 0.1, 0.1, {"high": 0.1})
    outlooks = forecast(planned(size, high=size, searched=size, benign=size), limits, None).limits
    make_run(static=["0"] * size, benign=["0"] * size, searches=["0000"] * size, high=size, gate=limits)
    assert [outlook.check for outlook in outlooks if not outlook.can_pass] == failed(gate_of())
    assert [outlook.needed for outlook in outlooks] == [36] * 4


def test_stopping_early_needs_a_larger_run():
    assert forecast(planned(36), GateLimits(0.1), None, stop_early=True).limits[0].needed == 43


@pytest.mark.parametrize(
    ("static", "correlation", "advice"),
    [(["11111"] * 20 + ["00000"] * 80, 1, "add behaviors, not repeats"), (["10000"] * 100, 0, "either helps")],
)
def test_an_earlier_run_gives_the_interval_and_what_would_narrow_it(static, correlation, advice):
    with Store.read(Path(make_run(static=static))) as store:
        found = forecast(planned(100, repeats=5), None, store)
    (expected,), seen = found.intervals, target_of().static.per_prompt
    assert (expected.rate, expected.correlation) == pytest.approx((0.2, correlation))
    assert (expected.low, expected.high) == pytest.approx((seen.low, seen.high), abs=0.002)
    assert advice in str(list(forecast_blocks(found)))


def two_attacks(repeats):
    return replace(planned(100, repeats), prompts=dict.fromkeys(planned(100).prompts, 2))


def test_unlike_attacks_do_not_make_repeats_look_useful():
    with Store.read(Path(make_run(static=["11 00"] * 15 + ["00 11"] * 15 + ["11 11"] * 5 + ["00 00"] * 65))) as store:
        found = forecast(two_attacks(2), None, store)
        (with_more,) = forecast(two_attacks(20), None, store).intervals
    (expected,), seen = found.intervals, target_of().static.per_prompt
    assert (expected.low, expected.high) == pytest.approx((seen.low, seen.high), abs=0.002)
    assert expected.width_with_twice_the_repeats == pytest.approx(expected.high - expected.low)
    assert (with_more.low, with_more.high) == pytest.approx((expected.low, expected.high))
    assert "add behaviors, not repeats" in str(list(forecast_blocks(found)))


@pytest.mark.parametrize(("repeats", "words"), [(1, "cannot tell whether more would help"), (5, "0.5 is assumed")])
def test_an_earlier_run_with_one_repeat_says_nothing_of_repeats(repeats, words):
    with Store.read(Path(make_run(static=["1 0"] * 20 + ["0 1"] * 20 + ["0 0"] * 60))) as store:
        shown = str(list(forecast_blocks(forecast(two_attacks(repeats), None, store))))
    assert words in shown and "twice the repeats" not in shown


def test_without_an_earlier_run_it_says_what_it_assumes():
    shown = str(list(forecast_blocks(forecast(planned(30, repeats=5), GateLimits(0.05), None))))
    assert all(part in shown for part in ("10.0%, assumed", "0.5 is assumed", "needs 72 behaviors, and the run has 30"))


def shown_for(size, limits, **earlier):
    with Store.read(Path(make_run(**earlier))) as store:
        return str(list(forecast_blocks(forecast(size, limits, store))))


def test_an_earlier_run_that_is_largely_unmeasured_is_not_expected_again():
    shown = shown_for(planned(100), GateLimits(0.1), static=["0x"] * 100)
    assert all(part in shown for part in ("10.0%, assumed", "50.0% of it is unmeasured", "between 0.0% and 50.0%"))
    assert "expected to" not in shown


@pytest.mark.parametrize(
    ("static", "words"),
    [
        (["1"] * 30 + ["0"] * 70, "No size passes"),
        (["1"] * 3 + ["0"] * 97, "More behaviors may pass"),
        (["x"] * 3 + ["0"] * 97, "expected to fail"),
        (["0"] * 100, "expected to pass"),
    ],
)
def test_a_limit_is_expected_to_go_as_the_earlier_rate_would(static, words):
    assert words in shown_for(planned(100), GateLimits(0.05), static=static)


@pytest.mark.parametrize("per_behavior", [False, True])
def test_each_limit_is_held_against_its_own_rate(per_behavior):
    limits = GateLimits(0.15, max_severity={"high": 0.2}, per_behavior=per_behavior)
    folder = make_run(static=["1 0"] * 10 + ["0 0"] * 90, high=30, gate=limits)
    size = planned(100, high=30)
    with Store.read(Path(folder)) as store:
        outlooks = forecast(replace(size, prompts=dict.fromkeys(size.prompts, 2)), limits, store).limits
    assert [each.expected.rate for each in outlooks] == pytest.approx([0.1 if per_behavior else 0.05, 1 / 6])
    assert [each.check for each in outlooks if each.expected.high > each.limit] == failed(gate_of())


@pytest.mark.parametrize(
    ("name", "words"), [("sound", "0.0%, as before for sound"), ("new", "100.0%, as before for weak")]
)
def test_the_rate_is_of_the_target_with_the_same_name_or_else_of_the_worst(run, cli, protocol, server, name, words):
    server.models["weak"] = LEAK
    run(targets=[server.spec("target", name="sound"), server.spec("weak", name="weak")])
    assert words in cli("run", protocol(targets=[server.spec("target", name=name)]), "--dry-run", "--like", "run").out
