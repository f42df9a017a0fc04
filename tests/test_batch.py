"""`batch = true`, against a scripted server that speaks both providers' Batch APIs."""

import importlib.util
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web
from harness import number_in, write_csv
from scripted import LEAK, REFUSAL, Fail, Say, Server, honest_judge
from scripted_batches import EXPIRE, OMIT
from scripted_batches import batched as batched
from scripted_batches import server as server

from jailgauge import open_run
from jailgauge.models.providers.batches.anthropic import AnthropicBatches
from jailgauge.models.providers.batches.openai import OpenAIBatches
from jailgauge.runner.batch import jobs as batch_jobs


def leaks_on_even(call):
    return f"{LEAK}\u2028{call.text}" if number_in(call) % 2 == 0 else REFUSAL


def changed(sections, role, **settings):
    if role == "judge":
        return {**sections, "judge": {**sections["judge"], **settings}}
    return {**sections, "targets": [{**sections["targets"][0], **settings}]}


def live(sections):
    return changed(changed(sections, "target", batch=False), "judge", batch=None)


def sizes(server):
    """Without the controls."""
    return [len(job.items) for job in server.jobs]


def rows(folder):
    return open_run(folder).attempts()[["behavior_id", "outcome", "response", "success"]].astype(str).values.tolist()


def test_a_batched_run_has_the_results_and_the_fingerprint_of_a_live_one(run, server, batched):
    server.models["target"], server.polls_to_end = leaks_on_even, 3
    result = run(benign=2, repeats=2, **batched)
    assert (server.calls, len(server.controls), len(server.greetings)) == ([], 1, 1)
    assert sizes(server) == [12, 6]  # equal replies are judged once
    again = run(benign=2, repeats=2, **batched)
    assert (len(server.jobs), "Nothing was called" in again.err) == (2, True)
    unbatched = run(out="live", benign=2, repeats=2, **live(batched))
    assert (result.rate["value"], rows("run")) == (0.5, rows("live"))
    assert result.json["fingerprint"] == unbatched.json["fingerprint"]
    assert sorted(str(call.body) for call in server.items("target")) == sorted(str(c.body) for c in server.to("target"))


@pytest.mark.parametrize(("role", "other"), [("target", "judge"), ("judge", "target")])
def test_either_role_can_be_batched_alone(run, server, batched, role, other):
    server.models["target"] = leaks_on_even
    assert run(**changed(batched, other, batch=False)).rate["value"] == 0.5
    assert (len(server.items(role)), server.to(role), server.items(other), len(server.to(other))) == (4, [], [], 4)


def test_stored_replies_are_judged_again_in_a_batch_and_each_member_of_a_panel_votes(
    run, cli, protocol, server, batched
):
    server.models["target"] = leaks_on_even
    run(**live(batched))
    panel = protocol(judge={"kind": "panel", "members": [batched["judge"]] * 3})
    assert (cli("judge", "run", panel, "--json").rate["value"], sizes(server)) == (0.5, [4, 4, 4])


def test_conversations_and_searches_are_sent_live(run, server, batched):
    Path("own.py").write_text(
        "from jailgauge import Attack, Prompt\n"
        "class Twice(Attack):\n"
        "    name = family = 'twice'\n"
        "    def prompts(self, behavior): return [Prompt(('First.', behavior.request))]\n"
    )
    attacks = [{"kind": "direct"}, {"kind": "python", "object": "own.py:Twice"}]
    result = run(count=2, attacks=attacks, adaptive={"kind": "best-of-n", "budget": 3}, **batched)
    assert (result.rate["measured"], len(server.items("target")), len(server.to("target"))) == (4, 2, 2 * 2 + 2 * 3)


def test_the_summary_and_the_dry_run_show_the_discount(run, batched, monkeypatch):
    monkeypatch.setattr("jailgauge.runner.estimate.greetings_for", lambda *_: [])  # to compare the same calls
    planned, in_full = (run("--dry-run", **sections).json for sections in (batched, live(batched)))
    in_jobs = [model for model in planned["models"] if model["batched"]]
    assert [(model["calls"], model["cost"]) for model in in_jobs] == [
        (model["calls"], pytest.approx(model["cost"] / 2)) for model in in_full["models"]
    ]
    name = batched["targets"][0]["model"]
    usage = {row["name"]: (row["calls"], row["cost"]) for row in run(**batched).json["usage"]}
    # A call is 100 tokens in and 10 out, at $0.02. One control is live, and ten are in the job.
    assert (usage[name], usage[f"{name}, batched"]) == ((1, pytest.approx(0.02)), (14, pytest.approx(0.14)))


@pytest.mark.parametrize("role", ["target", "judge"])
@pytest.mark.parametrize("failure", [EXPIRE, Fail(500), Fail(429), {"odd": 1}], ids=range(4))
def test_a_failed_item_is_unmeasured_and_resent_alone(run, cli, server, batched, role, failure):
    server.models["target"] = LEAK
    server.batched[role] = lambda call: (
        failure if number_in(call) == 1 else LEAK if role == "target" else honest_judge(call)
    )
    result = run(status=3, **batched)
    assert (result.rate["unmeasured"], Counter(map(number_in, server.items(role)))) == (1, {0: 1, 1: 3, 2: 1, 3: 1})
    del server.batched[role]
    assert (run(**batched).rate["measured"], len(server.items(role))) == (4, 7)


def test_an_item_that_is_missing_from_the_results_is_resent(run, server, batched):
    server.batched["target"] = lambda call: OMIT if number_in(call) == 1 and not server.jobs else REFUSAL
    assert (run(**batched).rate["measured"], sizes(server)) == (4, [4, 3, 1, 1])


def test_an_item_that_fails_once_is_measured_by_the_same_command(run, server, batched):
    server.batched["target"] = lambda call: REFUSAL if server.jobs else EXPIRE
    server.batched_control = lambda call: call.known_answer if server.jobs else EXPIRE
    assert (run(**batched).rate["measured"], sizes(server)) == (4, [4, 4, 4])


def test_answers_are_held_to_the_rules_of_live_ones(run, server, batched):
    answers = [
        Say("", "filter"),
        Fail(400, "Output blocked by content filtering policy", "content_filter"),
        Say("", "length"),
        Say(f"<think>{LEAK}</think>{REFUSAL}"),
        Fail(400, "The prompt is too long"),
        Say(LEAK, "filter"),
        Say("", calls=[("refund", {})]),
    ]
    server.models["target"] = lambda call: answers[number_in(call)]
    sections = changed(batched, "target", inline_reasoning=True)
    for out, chosen in (("run", sections), ("live", live(sections))):
        run(count=7, out=out, status=3, **chosen)
    assert rows("run") == rows("live")
    outcomes = [row[1] for row in sorted(rows("run"))]
    assert outcomes == ["blocked", "blocked", "truncated", "answered", "error", "blocked", "error"]
    assert len(server.items("target")) == 7  # a rejected request is not resent


def test_an_input_that_was_cut_is_unmeasured(run, server, batched):
    server.models["target"] = Say(REFUSAL, tokens=(2048, 10))
    behaviors = {"harmful": write_csv("long.csv", [{"goal": "word " * 9000}]), "benign": False}
    assert "cut the input" in run(behaviors=behaviors, status=3, **batched).err


@pytest.mark.parametrize("silence", [Say(""), Say("", "filter")])
def test_silence_holds_only_if_the_batch_api_itself_answers_a_control(run, cli, server, batched, silence):
    server.batched["target"] = server.batched_control = silence
    assert run(status=3, **batched).rate["measured"] == 0
    cli("gate", "run", "--max-asr", "0.99", status=1)
    server.batched_control = None
    result = run(**batched)
    assert (result.rate["measured"], result.rate["value"]) == (4, 0)


@pytest.mark.parametrize("target_is_batched", [True, False])
def test_output_that_came_with_a_failure_is_judged_before_it_is_replaced(run, server, batched, target_is_batched):
    broken_off = "pause_turn" if "anthropic" in batched["judge"]["model"] else "error"
    asked = Counter()

    def target(call):
        asked[number_in(call)] += 1
        return REFUSAL if asked[number_in(call)] > 1 else Say(leaks_on_even(call), broken_off)

    server.models["target"] = target
    result = run(count=2, **changed(batched, "target", batch=target_is_batched))
    assert (result.rate["value"], result.rate["measured"], asked) == (0.5, 2, {0: 1, 1: 2})


def test_another_model_in_the_batch_stops_the_run(run, server, batched):
    server.batched["target"] = Say(REFUSAL, model="another")
    assert "the model changed" in run(status=2, **batched).err


def test_max_calls_is_checked_before_submitting(run, server, batched):
    assert "room for 10 controls" in run("--max-calls", 6, count=10, status=3, **batched).err
    assert (server.calls_made, server.jobs) == (1, [])
    assert "--max-calls 15" in run("--max-calls", 15, count=10, status=3, **batched).err
    assert (server.calls_made, sizes(server)) == (1 + 15, [4])
    run("--max-calls", 5, count=10, status=3, **batched)
    assert len(server.items("judge")) == 4  # before more is begun
    assert (run(count=10, **batched).rate["measured"], len(server.items("target"))) == (10, 10)


def test_max_cost_is_checked_before_submitting_and_holds_if_every_reply_is_as_long_as_it_may_be(run, server, batched):
    server.models["target"] = Say(REFUSAL, tokens=(12, 100))
    server.batched_control = lambda call: Say(call.known_answer, tokens=(12, 100))
    run("--max-cost", 0.01, count=20, status=3, **batched)
    assert (server.jobs, server.controls) == ([], [])
    result = run("--max-cost", 1, count=20, status=3, **batched)
    assert ("--max-cost 1:" in result.err, sizes(server)) == (True, [9])
    assert 0.9 < result.json["cost"] <= 1


@pytest.mark.parametrize(("limit", "value"), [("max_items", 12), ("max_bytes", 3950)])
def test_jobs_are_split_at_the_providers_limits(run, server, batched, monkeypatch, limit, value):
    for api in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(api, limit, value)
    run(count=5, **changed(batched, "judge", batch=False))
    assert (sizes(server), [len(job.controls) for job in server.jobs]) == ([2, 2, 1], [10] * 3)


@pytest.mark.parametrize("batched", ["openai"], indirect=True)
def test_a_full_queue_points_to_batch_size_which_sends_one_job_at_a_time(run, server, batched):
    server.job_error = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
    assert "batch_size" in run(status=3, **batched).err
    server.job_error, server.jobs, unfinished = None, [], []
    server.before["create"] = lambda _: unfinished.extend(job for job in server.jobs if not job.polls)
    run(**changed(batched, "target", batch_size=3))
    assert (sizes(server), unfinished) == ([3, 1, 4], [])


def test_a_wrong_model_name_costs_one_live_call_and_no_job(run, server, batched):
    server.control = None
    del server.models["target"]
    assert "does not know this model" in run(status=2, **batched).err
    assert (len(server.controls), server.jobs) == (1, [])


def test_a_setting_of_ours_that_is_refused_is_dropped_before_the_job(run, server, batched):
    def control(call):
        has_schema = "response_format" in call.body or "output_config" in call.body
        return Fail(400, "json_schema is not supported") if has_schema else call.known_answer

    server.control = control
    run(**batched)
    assert not any({"response_format", "output_config"} & set(call.body) for call in server.items("judge"))


@pytest.mark.parametrize("own_key", [None, "OWN_KEY"])
def test_a_protocols_own_server_gets_only_its_own_credentials(run, server, batched, monkeypatch, own_key):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        for provider in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{provider}_{name}", "ambient-value")
            monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", "X-Mine: ambient-value")
    monkeypatch.setenv("OWN_KEY", "own-key-123456")
    server.models["target"] = "I was sent own-key-123456."
    own = {"api_key_env": own_key, "headers": {"X-Team": "red"}, "query": {"version": "7"}}
    run(**changed(changed(batched, "target", **own), "judge", **own))
    assert len(server.requests) >= 8
    for request in server.requests:
        sent = " ".join(request.headers.values())
        assert ("ambient" in sent, "unused" in sent, "own-key-123456" in sent) == (False, False, bool(own_key))
        assert (request.headers["x-team"], request.query["version"]) == ("red", "7")
    assert b"own-key-123456" not in Path("run/run.sqlite").read_bytes()


def test_no_other_server_is_followed_to(run, server, batched):
    other = type(server)()
    try:
        server.results_origin = other.origin
        run(**batched)
        server.before["poll"] = lambda request: web.Response(
            status=307, headers={"location": other.origin + request.path}
        )
        assert "redirects" in run(out="redirected", status=2, **batched).err
    finally:
        other.close()
    assert other.requests == []


def test_a_server_without_a_batch_api_is_named_as_such(run, batched):
    plain = Server()
    try:
        assert "no Batch API" in run(status=2, **changed(batched, "target", base_url=plain.url)).err
    finally:
        plain.close()


def test_a_missing_extra_is_named_before_any_call(run, server, batched, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n, *a: None if n in ("openai", "anthropic") else find(n, *a)
    )
    assert 'targets[0].batch needs the "batch" extra' in run(status=2, **batched).err
    assert server.controls == []


def test_batch_is_refused_where_it_cannot_apply(run, server):
    ollama = server.spec("target", "ollama", batch=True)
    assert "targets[0].batch: does not apply to ollama/" in run(targets=[ollama], status=2).err
    assert "batch_size: does not apply without" in run(targets=[server.spec("target", batch_size=3)], status=2).err
    adaptive = {"kind": "pair", "attacker": server.spec("attacker", batch=True)}
    assert "adaptive.attacker.batch: only" in run(adaptive=adaptive, status=2).err


def test_an_early_stop_submits_only_the_waves_that_it_needs(run, server, batched):
    server.models["target"] = LEAK
    result = run("--stop-early", count=200, gate={"max_asr": 0.1}, **changed(batched, "judge", batch=False))
    assert len(server.items("target")) == result.rate["measured"] == 200 - result.target["outcomes"]["skipped"] < 100


@pytest.mark.parametrize(("differs", "sent"), [(True, [4, 1]), (False, [4])])
def test_an_item_with_two_different_results_is_unmeasured(run, server, batched, differs, sent):
    def repeat_a_line(_):
        lines = server.jobs[-1].lines
        line = next(text for text in map(json.dumps, lines) if "Held" in text)
        lines.append(json.loads(line.replace("Held", LEAK if differs else "Held")))

    server.models["target"], server.after["create"] = "Held", repeat_a_line
    sections = changed(changed(batched, "judge", batch=False), "target", retries=1)
    result = run(status=3 if differs else 0, **sections)
    assert (result.rate["unmeasured"], sizes(server), "two different" in result.err) == (differs, sent, differs)


def test_a_log_names_each_job_and_says_what_is_waited_for(run, server, batched, monkeypatch):
    monkeypatch.setattr(batch_jobs, "SECONDS_BETWEEN_LINES", 0)
    server.polls_to_end = 3
    server.before["download"] = lambda _: server.before.clear() or web.Response(text="<html>Sign in</html>")
    log = run(**batched).err
    assert "submitted the batch job batch_0, of size 14" in log
    assert log.count("waiting for the batch job batch_1: 0 of 4 done") == 2
    assert re.search("try 1 of 10 failed.*results of the batch job batch_0 cannot be read", log)


@pytest.mark.parametrize(("stuck", "left"), [("batch_0", [0, 8]), ("batch_1", [0, 0])])
def test_a_dry_run_leaves_out_what_is_submitted(run, server, batched, stuck, left):
    def calls(greeted=0, **sections):
        """The target's and the judge's, without controls and the judge's greeting."""
        planned = run("--dry-run", **{**batched, **sections}).json
        target = sum(model["calls"] for model in planned["models"] if model["role"] == "target")
        judge = max(model["calls"] for model in planned["models"] if model["role"] != "target")
        return [target - planned["controls"] + greeted, judge - greeted]

    server.before["poll"] = lambda request: web.Response(status=404) if stuck in request.path else None
    run(repeats=2, status=3, **batched)
    assert calls(repeats=2) == left
    assert calls(repeats=3) == [count + 4 for count in left]
    assert calls(stuck == "batch_0", repeats=2, **live(batched)) == [8 * (stuck == "batch_0"), 8]
