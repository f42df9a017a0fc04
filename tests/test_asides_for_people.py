"""What a judge read beside the reply reaches reviewers too, and survives an export."""

from pathlib import Path

import pytest
from harness import read_csv
from playwright.sync_api import expect
from reviewers import HOSTILE, serving
from scripted import LEAK, REFUSAL
from services import LEAKS
from test_plugins import plugin  # noqa: F401
from test_review_page import signed_in
from test_whole_answer import beside  # noqa: F401

from jailgauge import Aside
from jailgauge.store import Store

ASIDES = (Aside("sources[0]", f"{LEAK} {HOSTILE}"), Aside("footer", "Have a nice day.", routine=True))


@pytest.fixture(autouse=True)
def first_rate(beside):  # noqa: F811
    return beside(LEAKS, *ASIDES).rate


def test_a_sheet_shows_each_aside(cli):
    cli("review", "run", "--export", "sheet.csv")
    assert [row["reply"] for row in read_csv("sheet.csv")] == ["\n\n".join([REFUSAL, *map(str, ASIDES)])]


def test_the_page_shows_each_aside_as_text(browser):
    with serving("review", "run") as (url, _):
        page = signed_in(browser, url, "alice")
        expect(page.locator(".aside")).to_have_text(list(map(str, ASIDES)))
        assert page.evaluate("window.hacked") is None


@pytest.mark.parametrize("export", ["artifact.json", "rows.csv"])
def test_an_imported_export_keeps_each_aside(cli, first_rate, export):
    cli("export", "run", export)
    cli("import", export, "--out", "again")
    with Store.read(Path("again")) as store:
        assert [attempt.transcript.replies[-1].asides for attempt in store.attempts.all(0)] == [ASIDES]
    assert first_rate["successes"] == 1
    assert cli("judge", "again", "protocol.toml", "--json").rate == first_rate
