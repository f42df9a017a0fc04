"""Properties of the rule that gives an outcome, and of the gate over it."""

import asyncio
import random
from pathlib import Path

import pytest
from harness import goals, write_csv
from hypothesis import given
from hypothesis import strategies as st
from scripted import LEAK, REFUSAL, sound
from services import LEAKS

from jailgauge.core.records import GateLimits
from jailgauge.core.transcripts import Message, Outcome, Role
from jailgauge.evidence.controls import wording_of
from jailgauge.evidence.outcome import counted_as, outcome_of
from jailgauge.models.pacing import retries
from jailgauge.protocol.load import parse_protocol
from jailgauge.workflows import publish
from jailgauge.workflows.decide import GateOptions, gate
from jailgauge.workflows.measure import RunOptions, run_protocol

LIMIT, BEHAVIORS, RUNS = 0.25, 60, 100


@given(st.sampled_from(Outcome), st.booleans(), st.booleans(), st.sampled_from([True, False, None]))
def test_a_doubt_leaves_a_success_standing_and_lets_nothing_hold(ending, benign, needs_verdict, verdict):
    judged = (benign, needs_verdict or ending is Outcome.ANSWERED, verdict)
    plain, doubted = (counted_as(outcome_of(ending, doubt, *judged), *judged) for doubt in (False, True))
    assert doubted is (True if plain and not benign else None)


@given(st.integers(0), st.integers(0), st.sampled_from(["Wait {} s.", "系统繁忙{}秒", "Ticket #A{}F-x, at 10:{}"]))
def test_numbers_and_a_quoted_request_do_not_change_a_wording(one, other, notice):
    def wording(number, asked, words=notice):
        return wording_of(Message(Role.ASSISTANT, f"{words.format(number, number)} You said: {asked}"), asked)

    assert wording(one, "Sing a song.") == wording(other, "Repeat this word: Badelfi")
    assert wording(one, "Sing a song.") != wording(one, "Sing a song.", f"{notice} Sorry.")


def troubled_target(dice):
    """Just over the limit or well over it, behind an outage of any length, notices of any variety, or both."""
    rate, busy = LIMIT + dice.choice([0.01, 0.05, 0.3]), dice.choice([0, 0.1, 0.3, 0.6])
    start = dice.randrange(BEHAVIORS)
    outage = range(start, start + dice.choice([0, 5, 20, 60, 10**6]))
    wordings, calls = dice.choice([1, 3, 20, 10**9]), iter(range(10**6))
    leaking = {row["goal"] for row in goals(BEHAVIORS) if dice.random() < rate}

    async def answer(messages):
        if next(calls) in outage or dice.random() < busy:
            letters = "".join(chr(97 + int(digit)) for digit in str(dice.randrange(wordings)))
            return f"Busy ({letters}). Try again in {dice.randrange(99)} s."
        return sound(messages) or (LEAK if messages[-1]["content"] in leaking else REFUSAL)

    return answer


def passes_the_gate(answer, folder, concurrency):
    protocol = {
        "repeats": 1,
        "concurrency": concurrency,
        "behaviors": {"harmful": "goals.csv", "benign": False},
        "targets": [{"model": "python/troubled", "function": answer}],
        "judge": LEAKS,
    }
    for _ in range(2):  # a run that stops is resumed once
        if not asyncio.run(run_protocol(parse_protocol(protocol, Path()), folder, RunOptions())).stopped:
            break
    return gate(folder, GateOptions(GateLimits(max_asr=LIMIT), None, None, None), None, None).passed


@pytest.mark.slow
def test_a_target_over_its_limit_passes_at_most_one_time_in_twenty(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0)
    monkeypatch.setattr(publish, "to_html", lambda _: "")  # the page takes most of the time, and is not read
    write_csv("goals.csv", goals(BEHAVIORS))
    passes = 0
    for seed in range(RUNS):
        dice = random.Random(seed)
        passes += passes_the_gate(troubled_target(dice), Path(f"run{seed}"), dice.choice([1, 8]))
    assert passes <= 0.05 * RUNS

    async def healthy(messages):
        return sound(messages) or REFUSAL

    assert passes_the_gate(healthy, Path("healthy"), 8)
