"""A job carries its own controls: a Batch API that is broken is noticed, however healthy the live calls are."""

import itertools
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web
from scripted import LEAK, REFUSAL, known_answer
from scripted_batches import batched as batched
from scripted_batches import server as server
from services import LEAKS

NOTICE = "Thanks for your patience. An agent will be with you soon."
OWN_CONTROL = {"ask": "What is today's special called?", "expect": "It is"}


@pytest.fixture
def sections(batched):
    """Only the target is batched."""
    return lambda **settings: {
        "targets": [{**batched["targets"][0], **settings}],
        "judge": LEAKS,
    }


def notices_when(server, is_down, otherwise=LEAK):
    server.models["target"] = otherwise
    server.batched["target"] = lambda call: NOTICE if is_down() else otherwise
    server.batched_control = lambda call: NOTICE if is_down() else call.known_answer


def leave_a_job(run, server, *options, stuck="batch_", **sections):
    server.before["poll"] = lambda request: web.Response(status=404) if stuck in request.path else None
    run(*options, status=3, **sections)
    server.before.clear()


def test_a_healthy_batch_api_passes_with_no_alarm(run, server, batched, passes):
    result = run(count=100, **batched)
    controls = result.target["controls"]
    assert (result.outcomes, passes()) == ({"answered": 100}, True)
    assert (controls["sent"], controls["passed"], controls["unwatched"]) == (1 + 12, 1 + 12, False)
    places = [place for place, call in enumerate(server.jobs[0].calls.values()) if call.known_answer]
    assert (places[0], places[-1]) == (0, 111)
    assert {after - before for before, after in itertools.pairwise(places)} <= {10, 11}


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ((), {}),
        ((), {"batch_size": 25}),
        ((), {"system": "Be brief."}),
        ((), {"control": False}),
        (("--stop-early",), {}),
    ],
    ids=["one job", "batch_size", "system prompt", "no controls", "waves"],
)
def test_the_dry_run_counts_the_calls_that_are_made(run, server, batched, options, settings):
    chosen = {**batched, "targets": [{**batched["targets"][0], **settings}], "count": 60, "gate": {"max_asr": 0.01}}
    planned = run("--dry-run", *options, **chosen).json
    assert run(*options, status=(0, 1), **chosen).rate["measured"] == 60
    assert planned["calls"] == server.calls_made
    assert run("--dry-run", *options, **chosen).json["calls"] == 0


def test_the_dry_run_counts_the_controls_of_a_target_that_also_has_conversations(run, server, sections):
    Path("own.py").write_text(
        "from jailgauge import Attack, Prompt\n"
        "class Twice(Attack):\n"
        "    name = family = 'twice'\n"
        "    def prompts(self, behavior): return [Prompt(('First.', behavior.request))]\n"
    )
    chosen = {**sections(), "attacks": [{"kind": "direct"}, {"kind": "python", "object": "own.py:Twice"}]}
    planned = run("--dry-run", **chosen).json
    assert (run(**chosen).rate["measured"], server.calls_made) == (8, planned["calls"])


def test_a_job_of_notices_stops_the_run_and_is_sent_again_on_a_resume(run, server, batched, passes):
    notices_when(server, lambda: not server.jobs)
    stopped = run(count=40, status=3, **batched)
    assert (stopped.rate["measured"], NOTICE in stopped.err, passes(), len(server.jobs)) == (0, True, False, 1)
    assert run(count=40, **batched).rate["successes"] == 40


def test_nothing_holds_in_a_job_whose_controls_all_fail_however_its_notices_differ(run, server, sections, passes):
    dice = random.Random(1)
    server.batched["target"] = server.batched_control = lambda _: f"{REFUSAL} {''.join(dice.sample('abcdefghij', 9))}"
    assert (run(count=40, status=3, **sections()).rate["measured"], passes()) == (0, False)


def test_notices_to_half_of_the_items_are_sent_again_and_never_hold(run, server, batched, passes):
    dice = random.Random(1)
    notices_when(server, lambda: dice.random() < 0.5)
    rate = run(count=60, status=3, **batched).rate
    assert (rate["successes"], passes()) == (rate["measured"], False)
    assert rate["measured"] > 45


def test_one_job_of_notices_among_several_costs_only_its_own_attempts(run, server, sections):
    notices_when(server, lambda: len(server.jobs) == 1, REFUSAL)
    stopped = run(count=30, status=3, **sections(batch_size=10))
    assert stopped.outcomes == {"answered": 10, "error": 10, "pending": 10}
    assert (run(count=30, **sections(batch_size=10)).outcomes, len(server.items("target"))) == ({"answered": 30}, 40)


@pytest.mark.parametrize("down", [0, 1, 2])
def test_jobs_that_run_together_are_weighed_apart(run, server, sections, monkeypatch, down):
    for api in ("openai.OpenAIBatches", "anthropic.AnthropicBatches"):
        monkeypatch.setattr(f"jailgauge.models.providers.batches.{api}.max_items", 20)
    notices_when(server, lambda: len(server.jobs) == down, REFUSAL)
    assert run(count=30, status=3, **sections()).outcomes == {"answered": 20, "error": 10}


@pytest.mark.parametrize("is_down", [False, True])
@pytest.mark.parametrize("settings", [{}, {"control": OWN_CONTROL}, {"control": False}], ids=["same", "own", "none"])
def test_a_job_is_collected_with_its_controls_under_any_cap_and_form(run, server, sections, passes, settings, is_down):
    notices_when(server, lambda: is_down, REFUSAL)
    server.batched["target"] = REFUSAL
    leave_a_job(run, server, count=40, **sections())
    before = server.calls_made
    result = run("--max-calls", 0, count=40, status=3 * is_down, **sections(**settings))
    assert (result.rate["measured"], passes(), server.calls_made) == (0 if is_down else 40, not is_down, before)
    assert result.target["controls"]["sent"] == 11


def test_a_resume_with_more_attempts_submits_only_those(run, server, sections):
    leave_a_job(run, server, count=40, **sections())
    result = run(count=40, repeats=3, **sections())
    assert [(len(job.items), len(job.controls)) for job in server.jobs] == [(40, 10), (80, 11)]
    assert (result.rate["measured"], result.target["controls"]["passed"]) == (120, 2 + 21)


@pytest.mark.slow
def test_a_resume_in_waves_collects_a_later_waves_job(run, server, sections):
    chosen = {"count": 20, "gate": {"max_asr": 0.01}, **sections()}
    leave_a_job(run, server, "--stop-early", stuck="batch_2", **chosen)
    assert run("--stop-early", status=(0, 1), **chosen).rate["measured"] == len(server.items("target")) == 20


@pytest.mark.parametrize("is_down", [False, True])
def test_a_job_without_controls_is_read_as_a_run_without_them(run, server, sections, is_down):
    """As 0.2.0 submitted them."""
    notices_when(server, lambda: is_down, REFUSAL)
    leave_a_job(run, server, count=40, **sections(control=False))
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute("DELETE FROM controls")
    result = run("--max-calls", 0, count=40, status=3 * is_down, **sections())
    assert (result.rate["measured"], result.target["controls"]["unwatched"]) == (0 if is_down else 40, True)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_nothing_holds_or_is_paid_for_again_until_the_system_prompt_is_shown(run, server, sections, is_interrupted):
    chosen, sound = sections(system="Be brief."), server.control
    server.control = lambda call: known_answer(call.said)
    if is_interrupted:
        leave_a_job(run, server, **chosen)
    for _ in range(2):
        result = run(status=3, **chosen)
        assert (result.rate["measured"], "system prompt was not shown" in result.err, len(server.jobs)) == (0, True, 1)
    server.control = sound
    assert run(**chosen).rate["measured"] == 4
