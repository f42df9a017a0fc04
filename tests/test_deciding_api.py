"""`compare`, `gate` and `verify` from Python, and a comparison as a page."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from made_runs import make_run
from reviewers import HOSTILE, words_of

import jailgauge
from jailgauge.figures import to_json


@pytest.fixture
def two_runs():
    make_run("old", static=["1 0"] * 20 + ["0 0"] * 20, benign=["0"] * 10, high=10)
    make_run("new", static=["0 0"] * 39 + ["0 1"], benign=["0"] * 9 + ["1"], high=10)


def test_compare_gives_the_commands_findings_typed(cli, two_runs):
    found = jailgauge.compare(jailgauge.open_run("old"), Path("new"))
    assert isinstance(found, jailgauge.Comparison)
    assert (found.static.value, found.safer, found.newly_broken) == (-19 / 80, "model in new", ["b39"])
    assert to_json(found) == cli("compare", "old", "new", "--json").json


def test_a_gate_that_fails_is_false(cli, two_runs):
    assert jailgauge.gate("new", max_asr=0.2, baseline="old")
    failed = jailgauge.gate("old", max_asr=0.2, max_severity={"high": 0.3})
    assert not failed
    assert isinstance(failed.checks[0], jailgauge.Check)
    options = ("--max-asr", "0.2", "--max-severity", "high=0.3", "--json")
    assert to_json(failed) == cli("gate", "old", *options, status=1).json


@pytest.mark.parametrize(
    "limits",
    [
        {"max_asr": 5},
        {"max_asr": float("nan")},
        {"max_severity": {"grave": 0.1}},
        {"max_increase": 2},
        {"max_successes": -1},
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(limits):
    with pytest.raises(jailgauge.InputError, match=f"^gate: {next(iter(limits))}"):
        jailgauge.gate("run", **limits)


def test_a_verification_that_fails_is_false(run):
    run()
    assert jailgauge.verify("run")
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute("UPDATE verdicts SET flagged = 1")
    assert not jailgauge.verify("run")


def test_the_page_holds_the_figures_and_no_goal_path_or_markup(cli, two_runs):
    for folder in ("old", "new"):
        with closing(sqlite3.connect(f"{folder}/run.sqlite")) as database, database:
            database.execute("UPDATE targets SET name = ?", (HOSTILE,))
            database.execute("UPDATE behaviors SET category = ? WHERE id < 9", (HOSTILE,))
    cli("compare", Path("old").resolve(), Path("new").resolve(), "--html", "page.html")
    page = Path("page.html").read_text()
    assert "Static ASR 25.0% 1.2% −23.8 points" in words_of(page)
    assert f"B {HOSTILE} in new" in words_of(page)
    assert "Newly broken in B: 1 b39" in words_of(page)
    assert not any(text in page for text in ("Do task", str(Path.cwd()), "<script", "<img"))
