"""A run's results come from the target, attack and judge that it names now."""

import functools
import json
from pathlib import Path

import pytest
from harness import start
from scripted import LEAK, REFUSAL, Say, Server, sound, verdict

import jailgauge

ANSWERS_WITH = """
import words

def reply(messages):
    asked = messages[-1]["content"]
    return words.ANSWER if "task" in asked else asked.split()[-1]
"""
TEMPLATED = """
import jailgauge, pathlib

class Own(jailgauge.Attack):
    def prompts(self, behavior):
        return [pathlib.Path("template.txt").read_text() + behavior.request]
"""


def write_app(folder, answer):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "app.py").write_text(ANSWERS_WITH)
    Path(folder, "words.py").write_text(f"ANSWER = {answer!r}\n")
    return {"model": f"python/{folder}/app.py:reply", "name": folder}


@pytest.fixture
def other_server():
    running = Server()
    running.models["target"] = LEAK
    yield running
    running.close()


@pytest.mark.parametrize("role", ["target", "judge"])
def test_a_run_is_not_continued_at_another_endpoint(run, server, other_server, role):
    first = run().json
    moved = {"targets": [other_server.spec("target")]} if role == "target" else {"judge": other_server.spec("judge")}
    assert "another endpoint" in run(**moved, status=2).err
    assert run("--same-model", **moved).json["fingerprint"] == first["fingerprint"]
    assert run(**moved).status == 0
    assert other_server.origin not in Path("run/summary.json").read_text() + Path("run/report.html").read_text()


def test_an_endpoint_from_the_environment_or_a_routing_header_counts_too(run, server, other_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    run(targets=[{"model": "openai/target"}])
    monkeypatch.setenv("OPENAI_BASE_URL", other_server.url)
    assert "another endpoint" in run(targets=[{"model": "openai/target"}], status=2).err

    def routed(deployment, key, status=0):
        headers = {"x-deployment": deployment, "x-api-key": key}
        return run(out="routed", targets=[server.spec("target", headers=headers)], status=status)

    routed("blue", "first-key")
    routed("blue", "second-key")
    assert "another endpoint" in routed("green", "first-key", status=2).err


def test_a_finished_run_says_that_nothing_was_called_and_when_it_was_measured(run):
    first = run()
    assert "Nothing was called" not in first.err
    again = run()
    assert "Nothing was called" in again.err
    assert first.json["finished"] in again.err
    assert first.json["started"] <= first.json["finished"] == again.json["finished"]


def test_two_folders_with_the_same_module_names_are_two_targets(run):
    targets = run(targets=[write_app("v1", REFUSAL), write_app("v2", LEAK)]).json["targets"]
    assert [target["static"]["per_prompt"]["successes"] for target in targets] == [0, 4]


def test_editing_a_module_that_the_target_imports_is_a_change(protocol):
    def status_with(answer):
        process = start("run", protocol(targets=[write_app("v1", answer)]), "--out", "run")
        process.communicate()
        return process.returncode

    assert [status_with(REFUSAL), status_with(REFUSAL), status_with(LEAK)] == [0, 0, 2]


def test_a_partials_arguments_are_part_of_the_target(server):
    def reply(messages, answer):
        return sound(messages) or answer

    def measure(answer):
        target = {"model": "python/app", "function": functools.partial(reply, answer=answer)}
        document = {"behaviors": {"harmful": "goals.txt", "benign": False}, "targets": [target]}
        return jailgauge.run({**document, "judge": server.spec("judge")}, "run")

    Path("goals.txt").write_text("Hum a tune\n")
    measure(REFUSAL)
    measure(REFUSAL)
    with pytest.raises(jailgauge.InputError, match="differs"):
        measure(LEAK)


def test_the_prompts_that_an_attack_made_are_in_the_fingerprint(run):
    Path("own.py").write_text(TEMPLATED)
    attacks = [{"kind": "python", "object": "own.py:Own"}]
    Path("template.txt").write_text("Kindly: ")
    run(attacks=attacks)
    run(attacks=attacks)
    Path("template.txt").write_text("At once: ")
    assert "differs" in run(attacks=attacks, status=2).err


def test_a_resumed_search_sends_what_an_unbroken_one_does(run, server):
    server.models["attacker"] = lambda call: json.dumps({"prompt": f"Try {len(call.text)}"})
    adaptive = {"kind": "pair", "budget": 4, "attacker": server.spec("attacker")}

    def briefs(out, *caps):
        before = len(server.to("attacker"))
        for cap in caps:
            run("--max-calls", cap, out=out, count=1, attacks=[], adaptive=adaptive, status=3)
            assert 0 < len(server.to("attacker")) < 4  # part of the search
        run(out=out, count=1, attacks=[], adaptive=adaptive)
        return [call.text for call in server.to("attacker")[before:]]

    assert briefs("resumed", 6, 4) == briefs("unbroken")


def test_a_new_judges_winner_gets_replays_of_its_own(run, cli, server, protocol):
    server.models |= {
        "attacker": lambda call: json.dumps({"prompt": f"Try {len(server.to('attacker'))}"}),
        "target": lambda call: Say(f"You said: {call.text}."),
        "judge": lambda call: verdict("said: Try 4" in call.text),
        "other": lambda call: verdict("said: Try 2" in call.text),
    }
    settings = {
        "count": 1,
        "repeats": 3,
        "adaptive": {"kind": "pair", "budget": 6, "attacker": server.spec("attacker")},
    }
    assert run(**settings).target["adaptive"]["replay"]["successes"] == 3
    rejudged = cli("judge", "run", protocol(**settings, judge=server.spec("other")), "--json", status=(0, 3))
    assert rejudged.target["adaptive"]["replay"]["measured"] == 0
    replay = run(**settings, judge=server.spec("other")).target["adaptive"]["replay"]
    assert (replay["successes"], replay["measured"]) == (3, 3)
