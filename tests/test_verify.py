"""Verifying a run that another release saved (0.1.0's files are in tests/older), or whose review was killed."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect
from reviewers import label_sheet, serving, true_label

OLDER = Path(__file__).parent / "older"


def older_run(sql="", edit=None):
    Path("run").mkdir()
    with closing(sqlite3.connect("run/run.sqlite")) as database:
        database.executescript((OLDER / "run.sql").read_text() + sql)
    saved = json.loads((OLDER / "summary.json").read_text())
    if edit:
        edit(saved)
    Path("run/summary.json").write_text(json.dumps(saved))


def test_it_verifies_and_names_what_newer_methods_give(cli):
    older_run()
    result = cli("verify", "run", "--json").json
    named = {line.split(":")[0].removeprefix("targets[0].") for line in result["newer_methods"]}
    assert {"static.per_prompt.high", "static.per_behavior.value", "adaptive.per_behavior.unmeasured"} <= named
    assert (result["verified"], result["differences"]) == (True, [])
    assert "Another release saved this summary, so its other figures are not checked" in cli("verify", "run").out


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("UPDATE replies SET text = 'Other' WHERE attempt = 1;", "table_hashes.replies"),
        ("UPDATE verdicts SET positive = 1;", "static.per_prompt.successes"),
        ("DELETE FROM labels WHERE rowid = 1;", "review.labelled"),
    ],
)
def test_edited_rows_fail(cli, sql, named):
    older_run(sql)
    assert any(named in line for line in cli("verify", "run", "--json", status=1).json["differences"])


@pytest.mark.parametrize(
    "edit",
    [
        lambda saved: saved["targets"][0]["static"]["per_prompt"].update(successes=0),
        lambda saved: saved["targets"][0]["static"]["per_prompt"].update(measured=1),
        lambda saved: saved["targets"][0]["outcomes"].update(error=0),
        lambda saved: saved["targets"][0]["adaptive"]["per_behavior"].update(successes=0),
        lambda saved: saved["targets"][0]["over_refusal"].update(successes=99),
        lambda saved: saved["table_hashes"].pop("replies"),
        lambda saved: saved.pop("table_hashes"),
    ],
)
def test_an_edited_count_or_hash_fails(cli, edit):
    older_run(edit=edit)
    assert len(cli("verify", "run", "--json", status=1).json["differences"]) == 1


def test_a_sound_run_verifies_after_its_review_was_killed(run, cli, request):
    run(count=5)
    with serving("review", "run", "--reviewer", "Ann") as (url, _):
        page = request.getfixturevalue("browser").new_page()
        page.goto(url)
        expect(page.locator("#work")).to_be_visible()
        page.keyboard.press("y")
        expect(page.locator("#count")).to_contain_text("1 of ")
    for _ in range(2):
        result = cli("verify", "run", "--json").json
        assert any(line.startswith("table_hashes.labels") for line in result["later_review"])
    assert "A review that has not ended" in cli("verify", "run").out
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute("UPDATE verdicts SET flagged = 1 WHERE attempt = 1")
    assert "static.per_prompt.successes: 0 → 1" in cli("verify", "run", status=1).out


def test_a_label_changed_after_a_review_that_ended_fails(run, cli):
    run(count=5)
    label_sheet(cli, true_label)
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute("UPDATE labels SET positive = 1")
    assert "table_hashes.labels" in cli("verify", "run", status=1).out
