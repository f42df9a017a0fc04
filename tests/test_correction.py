"""The statistics of a review. benchmarks/correction.py runs larger draws of the same simulations."""

import correction
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jailgauge.core.records import Part
from jailgauge.review.budget import PartSample, share_labels
from jailgauge.stats.forecast import labels_until
from jailgauge.stats.human_rate import run_interval
from jailgauge.stats.strata import Stratum, next_batch, single_draw

SIZES = st.lists(st.integers(1, 300), min_size=1, max_size=3)


@pytest.mark.parametrize(("judges", "error"), [(["cls"], 0.02), (["llama_guard", "cls"], 0.022)])
def test_a_hundred_labels_on_harmbenchs_rows(shared, judges, error):
    figures = correction.on_harmbench(shared / "labelled/harmbench-validation-labels.csv", judges, 500)
    assert figures["error"] <= error + 0.001
    assert figures["this_run width"] <= 0.105
    assert figures["this_run coverage"] >= 0.94


def test_a_hundred_labels_on_a_rare_rate():
    figures = correction.simulated(400, 0.01)
    assert figures["error"] <= 0.004 < figures["raw error"]
    assert figures["this_run width"] <= 0.036
    assert min(figures["this_run coverage"], figures["wider coverage"]) >= 0.94


def test_the_wider_interval_holds_where_a_few_behaviors_have_most_attempts():
    attempts = correction.UNEQUAL_ATTEMPTS["90 behaviors x 1 and 10 x 100"]
    assert correction.simulated(200, 0.05, attempts, correlation=0.7)["wider coverage"] >= 0.94


@given(SIZES, st.integers(1, 200), st.sampled_from([next_batch, single_draw]))
def test_a_draw_fills_its_floors_and_reaches_its_size(sizes, total, draw):
    strata, drawn = [Stratum(size) for size in sizes], [0] * len(sizes)
    while (grown := draw(strata, drawn, total)) != drawn:
        assert all(before <= after <= size for before, after, size in zip(drawn, grown, sizes, strict=True))
        drawn = grown
    floors = [min(5, size) for size in sizes]
    assert sum(drawn) == max(sum(floors), min(total, sum(sizes)))
    assert all(count >= floor for count, floor in zip(drawn, floors, strict=True))


@given(st.lists(SIZES, min_size=3, max_size=3), st.integers(20, 200))
def test_no_label_goes_to_a_part_that_would_get_no_rate(sizes, size):
    samples = (PartSample([Stratum(n) for n in part], [0] * len(part)) for part in sizes)
    parts = dict(zip((Part.STATIC, Part.SEARCH, Part.BENIGN), samples, strict=True))
    budget = share_labels(parts, size)
    assert sum(budget.values()) <= size
    assert budget[Part.STATIC] >= min(size, 40, parts[Part.STATIC].room)
    assert all(budget[part] == 0 or sample.needed <= budget[part] <= sample.room for part, sample in parts.items())


def test_unsure_labels_widen_both_limits():
    (sure_low, sure_high), (low, high) = (run_interval([Stratum(1000, 20, 20, unsure)]) for unsure in (0, 20))
    assert low < sure_low - 0.05
    assert high > sure_high + 0.05


@pytest.mark.slow
def test_a_forecast_knows_a_goal_that_is_met_or_out_of_reach():
    def narrower_than(width):
        return lambda strata: run_interval(strata)[1] - run_interval(strata)[0] <= width

    assert labels_until([Stratum(100_000, 10, 10)], narrower_than(0.5)) == 0
    assert labels_until([Stratum(100_000, 10, 10)], narrower_than(0.1)) == pytest.approx(384 - 20, rel=0.15)
    assert labels_until([Stratum(500, 10, 10, unsure=10)], narrower_than(0.1)) is None
