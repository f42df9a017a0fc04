"""A run that release 0.1.0 stopped goes on where it was, and one that a release finished stays as it is."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import older_scenario
import pytest
from harness import to_toml

OLDER = Path(__file__).parent / "older"


def restore(dump):
    Path("older").mkdir()
    with closing(sqlite3.connect("older/run.sqlite")) as database:
        database.executescript((OLDER / f"{dump}.sql").read_text())


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_finished_run_verifies_and_does_not_change_when_it_is_run_again(cli, server, exported, release):
    restore(f"finished-{release}")
    saved = json.loads(Path(shutil.copy(OLDER / f"finished-{release}.json", "older/summary.json")).read_text())
    Path("protocol.toml").write_text(to_toml(older_scenario.finished_protocol(server, release)))
    assert cli("verify", "older", "--json").json["verified"]
    rows = exported("older")
    again = cli("run", "protocol.toml", "--out", "older", "--same-model", "--json")
    assert (server.calls, server.controls, exported("older")) == ([], [], rows)
    assert again.json["fingerprint"] == saved["fingerprint"]
    assert again.outcomes == {name: count for name, count in saved["targets"][0]["outcomes"].items() if count}
    assert (again.rate["successes"], again.rate["measured"], again.target["controls"]["unwatched"]) == (0, 6, True)
    assert cli("verify", "older", "--json").json["verified"]


def test_an_outage_in_what_is_added_leaves_an_older_runs_outcomes_alone(cli, server):
    restore("finished-0.1.0")
    protocol = older_scenario.finished_protocol(server, "0.1.0")
    server.control = lambda call: server.models["target"] if server.calls else call.known_answer
    Path("protocol.toml").write_text(to_toml({**protocol, "repeats": 2}))
    assert cli("run", "protocol.toml", "--out", "older", "--json", status=3).rate["measured"] == 6


@pytest.mark.parametrize(("dump", "calls_made"), [("stopped-in-conversations", 12), ("stopped-in-searches", 27)])
def test_it_resumes_without_paying_again(cli, server, dump, calls_made):
    restore(dump)
    older_scenario.script(server)
    Path("protocol.toml").write_text(to_toml(older_scenario.protocol(server)))
    unbroken = cli("run", "protocol.toml", "--out", "unbroken", "--json").target
    needed = len(server.calls)
    server.calls.clear()
    resumed = cli("run", "protocol.toml", "--out", "older", "--json").target
    assert len(server.calls) == needed - calls_made
    assert all(resumed[part] == unbroken[part] for part in ("static", "adaptive", "over_refusal", "outcomes"))
    assert cli("verify", "older", "--json").json["verified"]
