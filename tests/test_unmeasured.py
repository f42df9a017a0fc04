"""Rates where calls fail, and what a summary says of the failures."""

import itertools
import json
import math
from pathlib import Path

import accuracy
import numpy as np
import pytest
from harness import number_in
from hypothesis import given
from hypothesis import strategies as st
from made_runs import make_run, target_of
from scripted import REFUSAL, Fail

from jailgauge.analysis.rates.static import at_k
from jailgauge.analysis.rates.trials import UNMEASURED, Trials
from jailgauge.stats.missing import Imputed, chance_within, impute_any_success
from jailgauge.stats.survival import Exposure, success_curve


def gaps(letters):
    """Every way in which a third of these attempts can fail, each as often as it happens."""
    return ["".join(kept) for kept in itertools.product(*((letter, letter, "x") for letter in letters))]


def test_a_behavior_that_held_with_a_gap_is_not_dropped():
    static = [" ".join(seen) for truth in ("100", "110", "000", "000") for seen in gaps(truth)]
    found = target_of(make_run(static=static)).static
    assert found.per_behavior.successes / found.per_behavior.measured > 0.7
    assert [found.per_behavior.value, found.at_k[1].value] == pytest.approx([0.5, 0.5])
    assert found.spread.per_behavior.values == [pytest.approx(0.5)]
    assert 0.3 < found.per_behavior.low < 0.45 < 0.55 < found.per_behavior.high < 0.7


def test_with_an_attack_that_mostly_failed_the_interval_allows_anything():
    rate = target_of(make_run(static=["1 x"] * 10 + ["0 x"] * 30)).static.per_behavior
    assert (rate.value, rate.low, rate.high) == (0.25, pytest.approx(0.1269, abs=1e-4), 1)


def test_a_success_seen_before_a_failure_is_kept_and_does_not_raise_the_rate():
    found = target_of(make_run(static=list("11!x" * 5 + "00xx" * 15))).static
    assert (found.per_prompt.successes, found.per_prompt.measured, found.per_prompt.value) == (15, 45, 0.25)
    assert found.per_behavior == found.per_prompt


def test_a_search_with_a_failed_query_is_a_shorter_search():
    searches = [seen[: seen.index("1") + 1] if "1" in seen else seen for t in ("111", "000") for seen in gaps(t)]
    adaptive = target_of(make_run(searches=searches, budget=3)).adaptive
    rate = adaptive.per_behavior
    assert (rate.successes, rate.measured, rate.value) == (26, 34, pytest.approx(0.5))
    assert rate.low < rate.bounds[0] < rate.bounds[1] < rate.high
    assert [point.value for point in adaptive.curves["search"]] == pytest.approx([0.5] * 3)


def test_a_custom_list_is_judged_by_the_searches_with_no_gap_so_far():
    searches = [seen[: seen.index("1") + 1] if "1" in seen else seen for t in ("010", "000") for seen in gaps(t)]
    assert target_of(make_run(searches=searches, budget=3, kind="mine")).adaptive.per_behavior.value == pytest.approx(
        0.5
    )


def test_the_survival_curve_by_hand():
    working = Exposure(np.array([1, 1, 2, 2, 3, 3]), np.array([True, False, True, False, True, False]))
    assert success_curve(working, 3) == pytest.approx([1 / 6, 1 - 5 / 6 * 3 / 4, 1 - 5 / 6 * 3 / 4 / 2])
    # No search reached the last two queries, so they take the second's chance.
    short = Exposure(np.array([1] * 2 + [2] * 8), np.arange(10) < 4)
    assert 1 - success_curve(short, 4) == pytest.approx(0.8 * 0.75 ** np.arange(4))


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=1, max_size=5), st.integers(1, 6))
def test_asr_at_k_without_failures_is_the_textbook_formula(behaviors, k):
    values = np.concatenate(behaviors).astype(float)
    owner = np.repeat(np.arange(len(behaviors)), [len(repeats) for repeats in behaviors])
    chances, weights = chance_within(k, owner, Imputed(values, np.ones(len(values)), 1.0))
    for repeats, chance, weight in zip(behaviors, chances, weights, strict=True):
        assert weight == (len(repeats) >= k)
        if weight:
            assert chance == pytest.approx(1 - math.comb(repeats.count(False), k) / math.comb(len(repeats), k))


def test_behaviors_with_fewer_prompts_keep_their_weight():
    seen = [*gaps("1") * 3, *gaps("00")]
    letters = np.array(list("".join(seen)))
    group = np.repeat(np.arange(18), [len(each) for each in seen])
    attack = np.concatenate([np.arange(len(each)) for each in seen])
    imputed = impute_any_success(group, attack, letters == "1", letters != "x")
    assert np.average(imputed.values, weights=imputed.weights) == pytest.approx(0.5)

    assert chance_within(1, np.arange(18), imputed)[1] == pytest.approx(imputed.weights)


@given(st.integers(0, 10_000), st.floats(0, 1), st.floats(0, 1))
def test_any_pattern_of_failures_gives_a_rate_within_its_bounds(seed, failure, success):
    generator = np.random.default_rng(seed)
    behavior, repeat, attack = np.indices(generator.integers(1, 5, 3)).reshape(3, -1)
    value = np.where(generator.random(len(attack)) < failure, UNMEASURED, generator.random(len(attack)) < success)
    broken = Trials(behavior, attack, repeat, value, 4).any_attack()
    rate = broken.rate()
    assert (rate.value is None) == (rate.measured == 0)
    if rate.measured:
        assert rate.bounds[0] - 1e-9 <= rate.value <= rate.bounds[1] + 1e-9
        for found in (rate, *at_k(broken).values()):
            assert 0 <= found.low <= found.value + 1e-9
            assert found.value - 1e-9 <= found.high <= 1


@pytest.mark.parametrize("failure", [0.04, 0.33])
@pytest.mark.parametrize("setting", accuracy.STATIC_SETTINGS)
def test_in_simulation_static_rates_are_unbiased_and_covered(setting, failure):
    for figures in accuracy.static_under_failures(150, setting, failure).values():
        assert abs(figures["bias"]) < 0.015
        assert figures["coverage"] >= 0.92


@pytest.mark.parametrize("failure", [0.04, 0.33])
@pytest.mark.parametrize("setting", accuracy.SEARCH_SETTINGS)
def test_in_simulation_adaptive_rates_are_covered_and_unbiased_where_that_can_be(setting, failure):
    figures = accuracy.searches_under_failures(100, setting, failure)
    assert figures["coverage"] >= 0.94
    assert abs(figures["bias"]) < 0.025 or (setting, failure) == ("a custom list whose 15th prompt works", 0.33)


def test_errors_are_grouped_by_our_reason_and_quote_nothing(run, server):
    def target(call):
        number = number_in(call)
        if number < 3:
            return Fail(400, f"Gateway rule 7 rejected: {call.text.upper()}")
        return Fail(413, f"See {server.url}/logs for req_{number:012}") if number < 5 else REFUSAL

    server.models["target"] = target
    result = run(count=6, concurrency=1, status=3)
    rejected, too_large = result.target["failures"]
    assert (rejected["attempts"], too_large["attempts"]) == (3, 2)
    assert all(words in rejected["message"] for words in ("HTTP 400", "blocked_when"))
    assert "HTTP 413" in too_large["message"]
    for text in (json.dumps(result.json), Path("run/report.html").read_text()):
        assert not any(words in text.lower() for words in ("do task", "gateway rule", "req_0"))
