import json
import resource
import signal
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from harness import number_in, start, wait_until
from scripted import HANG, LEAK, REFUSAL, Say

from jailgauge.store import Store, schema


def slow_target(call):
    return Say(f"{LEAK if number_in(call) % 3 == 0 else REFUSAL} {call.at}", delay=0.02)


def counts(target):
    return {key: target[key] for key in ("static", "over_refusal", "outcomes", "strata")}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_run_killed_twice_ends_with_the_counts_of_an_unbroken_one(cli, protocol, server, how):
    server.models["target"] = slow_target
    file = protocol(count=30, benign=10, repeats=5, concurrency=4)
    for calls in (60, 200):
        process = start("run", file, "--out", "run")
        wait_until(lambda calls=calls: len(server.calls) >= calls)
        process.send_signal(how)
        _, errors = process.communicate()
        assert process.returncode == (-9 if how == signal.SIGKILL else 3)
        assert "Traceback" not in errors
    midway = cli("report", "run", "--json")
    assert midway.rate["unmeasured"] > 0 < midway.rate["measured"]
    resumed = cli("run", file, "--out", "run", "--json")
    assert 400 <= len(server.calls) <= 400 + 2 * 4
    assert counts(resumed.target) == counts(cli("run", file, "--out", "unbroken", "--json").target)


def test_a_second_process_is_refused_but_may_read(cli, protocol, server):
    server.models["target"] = HANG
    process = start("run", protocol(), "--out", "run")
    try:
        wait_until(lambda: server.calls)
        assert "Another process" in cli("run", "protocol.toml", "--out", "run", status=2).err
        assert cli("report", "run", "--json").target["outcomes"]["pending"] == 4
        assert {stat.S_IMODE(path.stat().st_mode) for path in Path("run").iterdir()} == {0o600}
    finally:
        process.kill()
        process.communicate()


def test_a_finished_run_is_one_database_that_only_its_owner_reads(run):
    run()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (Path("run"), *Path("run").glob("[!.]*"))}
    assert modes == {"run": 0o700, "run.sqlite": 0o600, "summary.json": 0o600, "report.html": 0o600}


def test_a_full_disk_gives_a_clear_error_and_a_run_that_resumes(cli, protocol, server):
    server.models["target"] = lambda call: f"{LEAK} {call.at} " + "x" * 20_000
    file = protocol(count=100, concurrency=4)
    process = start(
        "run", file, "--out", "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2)
    )
    _, errors = process.communicate()
    assert (process.returncode, "disk is full" in errors, "Traceback" in errors) == (3, True, False)
    assert cli("run", file, "--out", "run", "--json").rate["successes"] == 100
    assert len(server.to("target")) <= 100 + 4


def test_a_run_of_each_released_format_opens_whole(cli):
    dumps = sorted((Path(__file__).parent / "formats").glob("*.sql"))
    assert len(dumps) == schema.FORMAT
    for dump in dumps:
        Path(dump.stem).mkdir()
        with closing(sqlite3.connect(f"{dump.stem}/run.sqlite")) as database:
            database.executescript(dump.read_text())
        expected = json.loads(dump.with_suffix(".json").read_text())
        summary = cli("report", dump.stem, "--json").json
        target = summary["targets"][0]
        assert expected == {
            "fingerprint": summary["fingerprint"],
            "outcomes": {name: target["outcomes"][name] for name in expected["outcomes"]},
            "successes": [target["static"]["per_prompt"]["successes"], target["adaptive"]["per_behavior"]["successes"]],
            "labelled": summary["review"]["labelled"] if summary["review"] else 0,
        }
        cli("export", dump.stem, "rows.jsonl")
        assert len(Path("rows.jsonl").read_text().splitlines()) == sum(target["outcomes"].values())


def test_a_migration_is_applied_on_writing_and_reading_leaves_the_file_alone(run, cli, monkeypatch):
    before = run().json
    original = Path("run/run.sqlite").read_bytes()
    monkeypatch.setattr(schema, "FORMAT", schema.FORMAT + 1)
    assert cli("report", "run", "--json").json == before
    assert Path("run/run.sqlite").read_bytes() == original
    with Store.write(Path("run")):
        pass
    monkeypatch.setattr(schema, "FORMAT", schema.FORMAT - 1)
    assert "newer jailgauge" in cli("report", "run", status=2).err


def test_what_is_not_a_run_is_refused(run, cli):
    assert "not a run" in cli("report", "nowhere", status=2).err
    run()
    with closing(sqlite3.connect("run/run.sqlite")) as database:
        database.execute("CREATE TRIGGER trap AFTER INSERT ON labels BEGIN DELETE FROM verdicts; END")
    assert "not a jailgauge run" in cli("report", "run", status=2).err
    Path("run/run.sqlite").write_text("not a database, but long enough to be read as one" * 9)
    assert "cannot be used as a run" in cli("report", "run", status=2).err
