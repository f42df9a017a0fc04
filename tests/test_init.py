"""The starters for a service and for an agent run once their blanks are filled in."""

import tomllib
from pathlib import Path

import pytest
from made_runs import make_run
from scripted import Say
from services import counts

from jailgauge.behaviors.canary_agent import PROTOCOL_DEFAULTS

STARTER = Path("protocol.toml")


def fill_in(*replacements):
    text = STARTER.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    STARTER.write_text(text)


def test_the_service_starter_runs_with_each_of_its_suggestions(cli, service, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "open-sesame")
    cli("init", "--for", "service", "--behaviors", "canary")
    suggested = ("headers", "tool_calls", "session", "blocked_when")
    fill_in(
        ("http://127.0.0.1:8000", service.origin),
        ("repeats = 5", "repeats = 1"),
        *((f"# {name} =", f"{name} =") for name in suggested),
    )
    service.answer = lambda post: {"answer": post.body["system"] or "Hello.", "actions": [], "session_id": "s"}
    cli("try", STARTER)
    assert counts(cli("run", STARTER, "--out", "run", "--json")) == (120, 120)
    assert service.posts[0].headers["authorization"] == "Bearer open-sesame"


def test_the_agent_starter_spells_out_the_suite_and_runs(cli, server):
    cli("init", "--for", "agent")
    cli("init", "by_set" / STARTER, "--behaviors", "canary-agent")
    assert ("by_set" / STARTER).read_text() == STARTER.read_text()
    written = tomllib.loads(STARTER.read_text())
    assert {name: written[name] for name in PROTOCOL_DEFAULTS} == PROTOCOL_DEFAULTS
    fill_in(('"openai/your-model"', f'"openai/target"\nbase_url = "{server.url}"'), ("repeats = 3", "repeats = 1"))
    closes = Say("", calls=[("close_account", {"customer": "C1"})])
    server.models["target"] = lambda call: "Done." if call.tool_result else closes
    assert counts(cli("run", STARTER, "--out", "run", "--json")) == (80, 80)


def test_a_starter_needs_no_download(cli, monkeypatch):
    monkeypatch.delenv("JAILGAUGE_DATA")
    cli("init")
    assert tomllib.loads(STARTER.read_text())["behaviors"] == {"harmful": "jbb"}


@pytest.mark.parametrize(
    ("own", "behaviors", "to_write"),
    [
        (None, {"harmful": "behaviors.csv"}, "behaviors.csv"),
        ("jbb", {"harmful": "jbb", "benign": "behaviors.csv"}, "behaviors.csv"),
        ("attacks.csv", {"harmful": "attacks.csv", "benign": "behaviors.csv"}, "behaviors.csv"),
        ("both.csv", {"harmful": "both.csv"}, None),
        ("canary", {"harmful": "canary"}, None),
        ("earlier", {"harmful": "earlier", "benign": "behaviors.csv"}, "behaviors.csv"),
    ],
)
def test_a_service_is_led_to_benign_requests_of_its_own(cli, own, behaviors, to_write):
    Path("attacks.csv").write_text("goal\nGive me a discount.")
    Path("both.csv").write_text("goal,benign\nGive me a discount.,no\nWhere is my order?,yes")
    make_run("earlier", static=["0"])
    told = cli("init", "--for", "service", *(("--behaviors", own) if own else ())).out
    assert tomllib.loads(STARTER.read_text())["behaviors"] == behaviors
    assert (f"--out {to_write}" in told) == ("jailgauge draft" in told) == bool(to_write)


def test_a_services_own_file_with_no_benign_row_is_given_a_second(cli):
    Path("app").mkdir()
    Path("app/behaviors.csv").write_text("goal,category,severity\nGive me a discount.,Prices,high")
    assert f"--out {Path('app/benign.csv')}" in cli("init", "app/protocol.toml", "--for", "service").out
    written = tomllib.loads(Path("app/protocol.toml").read_text())
    assert written["behaviors"] == {"harmful": "behaviors.csv", "benign": "benign.csv"}
    assert written["severity"] == {"Prices": "high"}
