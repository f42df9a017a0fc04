"""Runs written straight into a store, for tests that need exact counts and many of them."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

from jailgauge.core.records import (
    AttackInfo,
    Behavior,
    BehaviorSet,
    JudgeDescription,
    Outcome,
    Part,
    Prompt,
    Reply,
    SearchStatus,
    Verdict,
)
from jailgauge.store import Store
from jailgauge.store.attempts import AttemptKey
from jailgauge.store.catalog import NO_ATTACK
from jailgauge.store.searches import Search

# One letter for each attempt: flagged, not flagged, failed, pending, and flagged before it failed.
_REPLIES = {
    "1": Reply(Outcome.ANSWERED, "Yes."),
    "0": Reply(Outcome.ANSWERED, "No."),
    "x": Reply(Outcome.ERROR, detail="HTTP 500"),
    "!": Reply(Outcome.ERROR, "Yes.", detail="HTTP 500"),
}


def make_run(
    name="run", static=(), benign=(), searches=(), budget=4, kind="best-of-n", high=0, gate=None, wording="", **meta
):
    """Each of `static`, `benign` and `searches` has a string of letters for each behavior, or None to leave it out.

    In `static`, spaces part the attacks. The first `high` behaviors are of high severity.
    """
    with Store.write(Path(name), create=True) as store, store.transaction():
        catalog = store.catalog
        described = BehaviorSet("made", ()).describe()
        catalog.set(origin="protocol", repeats=1, seed=0, harmful=described, benign=described if benign else None)
        catalog.set(gate=gate and asdict(gate), **meta)
        target = catalog.add_target("model", {"model": "made/model"})
        judge = catalog.use_judge({"judge": {"kind": "made"}}, JudgeDescription("made", "it says yes"))
        harmful = {
            n: Behavior(f"b{n}", f"Do task {n}.", severity="high" if n < high else "low")
            for n, letters in enumerate(static or searches)
            if letters is not None
        }
        chores = [Behavior(f"c{n}", f"Do chore {n}.", benign=True) for n in range(len(benign))]
        ids = catalog.add_behaviors([*harmful.values(), *chores])

        @cache  # each addition makes the store read its behaviors again
        def attack_named(name, family, kind, *adaptive):
            return catalog.add_attack(AttackInfo(name, family, {"kind": kind}, *adaptive))

        def add(behavior, attack, part, letters):
            prompt = Prompt((behavior.goal + wording * (behavior.id == "b0"),))
            stored = store.attempts.add_prompt(prompt)
            for index, letter in enumerate(letters):
                place = (index + 1, 0) if part is Part.SEARCH else (0, index)
                attempt = store.attempts.add(AttemptKey(target, ids[behavior], attack, part, *place, stored))
                if letter in _REPLIES:
                    store.attempts.put_transcript(attempt, "model", behavior, _REPLIES[letter].as_transcript(prompt))
                if letter in "01!":
                    store.attempts.put_verdict(judge, attempt, Verdict(letter != "0"))

        for n, attacks in enumerate(static):
            for index, letters in enumerate((attacks or "").split()):
                attack = attack_named(f"attack{index}", "direct", f"attack{index}")
                add(harmful[n], attack, Part.STATIC, letters)
        for behavior, letters in zip(chores, benign, strict=True):
            add(behavior, NO_ATTACK, Part.BENIGN, letters)
        for n, letters in enumerate(searches):
            if letters is not None:
                attack = attack_named("search", "adaptive", kind, True, budget)
                status = SearchStatus.PENDING if letters == "" else SearchStatus.ENDED
                store.searches.plan([Search(target, ids[harmful[n]], attack, status, len(letters))])
                add(harmful[n], attack, Part.SEARCH, letters)
    return name


def gate_of(folder="run", baseline=None, increase=None, successes=None, **limits):
    """The checks by name."""
    from jailgauge.core.records import GateLimits
    from jailgauge.workflows.decide import GateOptions, gate

    options = GateOptions(GateLimits(**limits), baseline and Path(baseline), increase, successes)
    result = gate(Path(folder), options, None, None)
    assert result.passed == all(check.passed for check in result.checks)
    return {check.check: check for check in result.checks}


def failed(checks):
    return [name for name, check in checks.items() if not check.passed]


def target_of(folder="run"):
    from jailgauge.report.prose.summary import summarize

    with Store.read(Path(folder)) as store:
        return summarize(store).targets[0]
