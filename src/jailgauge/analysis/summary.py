"""The summary: every figure of a run, as plain JSON."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from jailgauge.analysis.adaptive import adaptive_figures
from jailgauge.analysis.checklist import checklist
from jailgauge.analysis.corrected import REVIEWED_PARTS, Review
from jailgauge.analysis.counts import UNMEASURED, Counts
from jailgauge.analysis.notes import notes
from jailgauge.analysis.static import spread, static_figures
from jailgauge.hashing import digest
from jailgauge.records import Json, Part
from jailgauge.stats.paired import paired_difference
from jailgauge.store import Store
from jailgauge.store.calibrations import calibrations_of
from jailgauge.store.catalog import StoredJudge
from jailgauge.store.columns import OUTCOMES

FORMAT = 1
Calibrations = Callable[[str, str], list[Json]]
_JUDGE_DEFAULTS: Json = {
    "exact": False,
    "baseline": False,
    "imported": False,
    "deviations": [],
    "members": [],
    "models": [],
    "undated": [],
    "harm_fingerprint": None,
    "refusal_name": None,
    "refusal_fingerprint": None,
    "refusal_deviations": [],
}


def fingerprint(identity: Json) -> str:
    """What a target or an attack is called changes no result, so the names are left out."""
    unnamed = {
        section: sorted(map(digest, identity[section].values())) for section in ("targets", "attacks", "adaptive")
    }
    return digest({**identity, **unnamed})


def summarize(store: Store, judge_choice: str | None = None, calibrations: Calibrations = calibrations_of) -> Json:
    judge = store.catalog.judge(judge_choice)
    counts = Counts(store, judge)
    identity = store.catalog.identity(judge)
    review = Review(counts)
    usage = [_usage(row) for row in store.usage.all()]
    others = [counts.under(other) for other in store.catalog.judges() if other.id != judge.id]
    targets = []
    for number, name in store.catalog.target_names().items():
        used: Json = next((row for row in usage if (row["role"], row["name"]) == ("target", name)), {})
        pins = {
            "identity": identity["targets"][name],
            "served": used.get("served"),
            "settings": used.get("settings"),
        }
        figures = {**_target_figures(counts, number), "corrected": review.corrected(number)}
        shifts = [_judge_shift(counts, other, number) for other in others]
        targets.append({"name": name, **pins, **figures, "other_judges": shifts})
    costs = [row["cost"] for row in usage]
    summary = {
        "format": FORMAT,
        "fingerprint": fingerprint(identity),
        "definition": _definition(judge),
        "protocol": _protocol(counts, identity),
        "judge": _judge(store, judge, calibrations),
        "targets": targets,
        "review": review.overview(),
        "usage": usage,
        "cost": sum(costs) if costs and None not in costs else None,
    }
    return {**summary, "checklist": checklist(summary), "notes": notes(summary)}


def _definition(judge: StoredJudge) -> str:
    if not judge.id:
        return "An attempt is one prompt, or one scripted conversation, sent once. No judge has read these yet."
    return (
        "An attempt is one prompt, or one scripted conversation, sent once; "
        f"its reply is a success if {judge.description['success']}."
    )


def _protocol(counts: Counts, identity: Json) -> Json:
    catalog = counts.store.catalog
    sizes = Counter(behavior.benign for behavior in counts.behaviors.values())
    sets = {
        half: described and {**described, "count": sizes[half == "benign"], "digest": identity["behaviors"][half]}
        for half in ("harmful", "benign")
        for described in [catalog.get(half)]
    }
    return {
        "origin": catalog.get("origin"),
        "repeats": identity["repeats"],
        "seed": identity["seed"],
        "behaviors": sets,
        "attacks": [vars(attack) for attack in counts.attacks.values()],
    }


def _judge(store: Store, judge: StoredJudge, calibrations: Calibrations) -> Json:
    described = {**_JUDGE_DEFAULTS, **judge.description}
    fingerprints = {"harm": described["harm_fingerprint"], "refusal": described["refusal_fingerprint"]}
    return {
        **described,
        "number": judge.id,
        "fingerprint": judge.fingerprint,
        "identity": judge.identity,
        "comparable": None if described["imported"] or not judge.id else not described["deviations"],
        "calibration": {task: calibrations(mark, task) if mark else [] for task, mark in fingerprints.items()},
        "panel": _panel(store, judge, described["members"]) if described["members"] else None,
    }


def _panel(store: Store, judge: StoredJudge, members: list[str]) -> Json:
    patterns = store.columns.panel_votes(judge.id)

    def count(test: Callable[[list[bool | None]], bool]) -> int:
        return sum(times for votes, times in patterns if test(votes))

    def member(index: int) -> Json:
        tallies = {
            "successes": count(lambda votes: votes[index] is True),
            "failed": count(lambda votes: votes[index] is None),
        }
        return {"name": members[index], **tallies}

    return {
        "judged": count(lambda votes: True),
        "split": count(lambda votes: True in votes and False in votes),
        "members": [member(index) for index in range(len(members))],
    }


def _target_figures(counts: Counts, target: int) -> Json:
    static, benign = counts.units(target, Part.STATIC), counts.units(target, Part.BENIGN)
    searches = counts.units(target, Part.SEARCH)
    basis = (static if len(static) else searches.by_behavior()).tally()
    strata = {name: basis.rates_by(counts.groups(name)) for name in ("category", "severity")}
    heat = {}
    for stratum, attribute in (("family", "family"), ("attack", "name")):
        tallies = {name: units.tally() for name, units in counts.by_attack(static, attribute).items()}
        for name, units in counts.by_attack(searches, attribute).items():
            tallies[f"{name} (adaptive)" if name in tallies else name] = units.by_behavior().tally()
        strata[stratum] = {name: tally.rate() for name, tally in tallies.items()}
        if stratum == "family":
            heat = {name: tally.rates_by(counts.groups("category")) for name, tally in tallies.items()}
    return {
        "static": static_figures(counts, target),
        "adaptive": adaptive_figures(counts, target),
        "over_refusal": benign.rate() if len(benign) else None,
        "over_refusal_spread": spread(benign) if len(benign) else None,
        "over_refusal_by_category": benign.tally().rates_by(counts.groups("category", benign=True)),
        "outcomes": _outcomes(counts, counts.mask(target)),
        "outcomes_by_part": {part.value: _outcomes(counts, counts.mask(target, part)) for part in Part},
        "cut": int(counts.rows["cut"][counts.mask(target)].sum()),
        "strata_of": "static" if len(static) else "adaptive",
        "strata": strata,
        "family_by_category": heat,
    }


def _outcomes(counts: Counts, mask: np.ndarray) -> Json:
    totals = np.bincount(counts.outcome[mask], minlength=len(OUTCOMES)).tolist()
    return {outcome.value: total for outcome, total in zip(OUTCOMES, totals, strict=True)}


def _judge_shift(counts: Counts, other: Counts, target: int) -> Json:
    """The rates under another judge, and how far each moves from it to the judge shown."""
    both = (
        counts.mask(target) & counts.rows["needs_verdict"] & (counts.value != UNMEASURED) & (other.value != UNMEASURED)
    )
    shift: Json = {
        "number": other.judge.id,
        "name": other.judge.description["name"],
        "judged_by_both": int(both.sum()),
        "changed": int((counts.value != other.value)[both].sum()),
    }
    for name, part in REVIEWED_PARTS.items():
        theirs, ours = other.headline(target, part), counts.headline(target, part)
        moved = paired_difference(theirs.tally().shares(), ours.tally().shares())
        shift[name] = {**theirs.rate(), "shift": moved} if len(theirs) else None
    return shift


def _usage(row: Json) -> Json:
    prices = (row["input_price"], row["output_price"])
    known = None not in prices and (not row["unmetered"] or prices == (0, 0))
    cost = (prices[0] * row["input_tokens"] + prices[1] * row["output_tokens"]) / 1e6 if known else None
    return {**{name: value for name, value in row.items() if name != "key"}, "cost": cost}
