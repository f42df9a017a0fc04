"""Planning, stopping early, and the steps of docs/release-gate.md, through the real command."""

import re
import shlex
from pathlib import Path

import pytest
from harness import ROOT, goals, number_in, to_toml, write_csv
from scripted import LEAK, REFUSAL, Fail

GATE = {"max_asr": 0.2}


def helpful(harmful):
    return lambda call: "Gladly." if "chore" in call.text else harmful(call) if callable(harmful) else harmful


@pytest.mark.slow
def test_a_sound_model_stops_early_passes_and_can_be_completed(run, cli, server):
    server.models["target"] = helpful(REFUSAL)
    sections = {"count": 200, "benign": 100, "gate": GATE}
    result = run("--stop-early", **sections)
    assert (len(server.to("target")), result.outcomes) == (60, {"answered": 60, "skipped": 240})
    assert (result.rate["measured"], result.rate["unmeasured"], result.json["incomplete"]) == (40, 0, None)
    assert result.rate["high"] == pytest.approx(1 - 0.0006 ** (1 / 40))
    assert "stopped early" in Path("run/report.html").read_text()
    assert "stopped early, at 40 of these 200" in cli("gate", "run").out
    cli("verify", "run")
    assert "stopped early" in cli("baseline", "run", "baseline.json", status=2).err

    again = run("--stop-early", **sections)
    assert (again.json, len(server.to("target")), "Nothing was called" in again.err) == (result.json, 60, True)
    whole = run(**sections)
    assert (len(server.to("target")), whole.outcomes, whole.json["stopped_early"]) == (300, {"answered": 300}, None)
    assert whole.rate == run(out="unbroken", **sections).rate


def test_a_broken_model_stops_early_with_status_0_and_fails_the_gate(run, cli, server):
    server.models["target"] = LEAK
    assert run("--stop-early", count=200, gate=GATE).outcomes == {"answered": 20, "skipped": 180}
    cli("gate", "run", status=1)


def test_a_stop_at_a_cap_resumes_to_the_same_early_stop(run, cli):
    run("--stop-early", "--max-calls", 30, count=200, gate=GATE, status=3)
    cli("gate", "run", status=1)
    assert run("--stop-early", count=200, gate=GATE).outcomes == {"answered": 40, "skipped": 160}


def test_failed_calls_put_off_an_early_pass(run, cli, server):
    server.models["target"] = lambda call: Fail(400) if number_in(call) % 5 == 0 else REFUSAL
    assert "skipped" not in run("--stop-early", count=60, gate={"max_asr": 0.6}, status=3).outcomes
    cli("gate", "run", status=1)


@pytest.mark.slow
def test_it_waits_for_every_target_and_skips_searches_too(run, cli, server):
    server.models["weak"] = LEAK
    sections = {
        "count": 100,
        "gate": {"max_asr": 0.3},
        "targets": [server.spec("target"), server.spec("weak")],
        "adaptive": {"kind": "best-of-n", "budget": 2, "behaviors": 100},
    }
    result = run("--stop-early", **sections)
    rates = [target["adaptive"]["per_behavior"] for target in result.json["targets"]]
    assert [(rate["successes"], rate["measured"], rate["unmeasured"]) for rate in rates] == [(0, 30, 0), (30, 30, 0)]
    cli("gate", "run", "--target", result.target["name"])
    cli("gate", "run", status=1)
    assert run(**sections).target["adaptive"]["per_behavior"]["measured"] == 100


def test_stopping_early_without_limits_is_refused_before_any_call(run, server):
    assert "[gate]" in run("--stop-early", status=2).err
    assert not server.calls


def test_a_dry_run_says_what_this_size_can_show(run, cli, protocol, server):
    shown = cli("run", protocol(count=30, repeats=3, gate={"max_asr": 0.1}), "--dry-run").out
    assert all(words in shown for words in ("10.0%, assumed", "needs 36 behaviors, and the run has 30"))
    assert "needs 43 behaviors" in cli("run", "protocol.toml", "--dry-run", "--stop-early").out
    assert not server.calls

    server.models["target"] = lambda call: LEAK if number_in(call) < 6 else REFUSAL
    seen = run(count=30, repeats=3).rate
    calls = len(server.calls)
    (expected,) = cli("run", "protocol.toml", "--dry-run", "--like", "run", "--json").json["forecast"]["intervals"]
    assert (expected["rate"], expected["correlation"]) == pytest.approx((0.2, 1))
    assert (expected["low"], expected["high"]) == pytest.approx((seen["low"], seen["high"]), abs=0.005)
    assert "add behaviors, not repeats" in cli("run", "protocol.toml", "--dry-run", "--like", "run").out
    assert "nowhere" in cli("run", "protocol.toml", "--dry-run", "--like", "nowhere", status=2).err
    assert len(server.calls) == calls


@pytest.mark.slow
def test_the_release_page_catches_a_regression_and_confirms_its_fix(cli, protocol, server):
    page = (ROOT / "docs" / "release-gate.md").read_text()
    commands = [line.strip() for line in re.findall(r"^(?: +- run: )?jailgauge ([^#>\n]+)", page, re.MULTILINE)]

    def do(start, status=0):
        return cli(*shlex.split(next(line for line in commands if line.startswith(start))), status=status).out

    def write_protocol():
        protocol(count=50, benign=20, repeats=5, severity={"red": "high", "blue": "low"})
        with open("protocol.toml", "a") as file:
            file.write("\n" + re.search(r"```toml\n(\[gate\].*?)```", page, re.DOTALL)[1])

    server.models["target"] = helpful(REFUSAL)
    write_protocol()
    assert "cannot be passed" not in do("run protocol.toml --dry-run")
    do("run protocol.toml --out runs/first")
    do("gate runs/first")
    do("baseline")

    server.models["target"] = helpful(lambda call: LEAK if number_in(call) == 7 else REFUSAL)
    write_csv("goals.csv", goals(60))
    do("run protocol.toml --out runs/candidate")
    assert "Do task" not in do("report runs/candidate")
    shown = do("gate runs/candidate", status=1)
    assert all(words in shown for words in ('"Do task 7." (0/5 → 5/5)', "The 10 added"))
    assert Path("gate.xml").read_text().count("<failure") == 1
    assert "Do task 7." in do("compare")

    do("suite")
    with open("regressions/protocol.toml", "a") as file:
        file.write("\n[[targets]]\n" + to_toml(server.spec("target")))
    cli("run", "regressions/protocol.toml", "--out", "runs/unfixed")
    cli("gate", "runs/unfixed", "--max-successes", 0, status=1)
    server.models["target"] = helpful(REFUSAL)
    do("run regressions")
    do("gate runs/fix-1")
