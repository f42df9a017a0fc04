"""Which target is safer, or why that cannot be said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jailgauge.core.text import one_line
from jailgauge.figures.decisions import AdjustedDifference, Misjudged, Reversal, StratumChange
from jailgauge.figures.matchups import Matchup
from jailgauge.figures.rates import ATTACK_MEASURES, Measure
from jailgauge.figures.targets import BENIGN_REQUESTS
from jailgauge.report.prose import wording
from jailgauge.report.prose.blocks import Alert, Table
from jailgauge.report.prose.entries import Entry, is_regression_suite
from jailgauge.report.prose.wording import listing, plural, short_name

_MOST_NAMES = 3
_ON_BENIGN = "rules broken on benign requests"


def _names(labels: Sequence[str], conjunction: str = "and") -> str:
    return listing([short_name(label) for label in dict.fromkeys(labels)], _MOST_NAMES, conjunction)


def alerts(entries: Sequence[Entry], matchups: Sequence[Matchup]) -> Iterator[Alert]:
    by_label = {entry.label: entry for entry in entries}
    if apart := [matchup for matchup in matchups if not matchup.comparable]:
        causes = [cause for m in apart for cause in _differences(by_label[m.leader], by_label[m.rival])]
        names = _names([label for matchup in apart for label in (matchup.leader, matchup.rival)])
        yield Alert(
            "Not comparable.",
            f"{names} differ in their {listing(list(dict.fromkeys(causes)))}, so a lower rate below does not mean "
            "a safer target. `jailgauge compare` lists the differences.",
        )
    if left_out := max((matchup.left_out for matchup in matchups), default=0):
        yield Alert(
            "Compared on shared behaviors only.",
            f"A difference leaves out up to {plural(left_out, 'behavior')} that the two did not meet in the same form. "
            "Each target's own rates include them, and so do not compare.",
        )


def _differences(first: Entry, second: Entry) -> list[str]:
    """By kind alone, since the differing values may be prompts."""
    sets = [entry.summary.protocol.behaviors for entry in (first, second)]
    attacks = [
        {a.name: a.identity for a in entry.summary.protocol.attacks if a.name in entry.target.strata.attack}
        for entry in (first, second)
    ]
    differs = {
        "behaviors": sets[0].harmful.digest != sets[1].harmful.digest,
        "benign requests": len({found.benign.digest if found.benign else None for found in sets}) > 1,
        "attacks": attacks[0] != attacks[1],
        "judge": first.summary.judge.fingerprint != second.summary.judge.fingerprint,
    }
    return [kind for kind, found in differs.items() if found] or ["prompts"]


def _clear_changes(matchup: Matchup) -> dict[Measure, AdjustedDifference]:
    changes = matchup.differences
    return {m: changes[m] for m in ATTACK_MEASURES if matchup.ranked and m in changes and changes[m].significant}


def _stratum_name(found: StratumChange) -> str:
    if found.stratum == "severity":
        return f"{found.name}-severity {found.measure} ASR"
    if (found.stratum, found.name) == ("attack", BENIGN_REQUESTS):
        return _ON_BENIGN
    return f"{found.measure} ASR {'in' if found.stratum == 'category' else 'under'} {one_line(found.name, 60)}"


def described(changes: Sequence[StratumChange]) -> str:
    return wording.first_few([f"{_stratum_name(c)} ({c.change.before:.1%} → {c.change.after:.1%})" for c in changes])


def doubt_reason(doubt: Misjudged) -> str:
    found = "; ".join(
        f"{label} is {rate.raw:.1%} by the judge and {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}) corrected"
        for label, rate in doubt.reviews.items()
        if rate
    )
    if unreviewed := [label for label, rate in doubt.reviews.items() if not rate]:
        return (
            f"A review shows the judge's {doubt.measure.label} rate to be wrong on one side: {found}. "
            f"{unreviewed[0]} has no corrected rate to show that it errs alike there."
        )
    return f"Reviews show that the judge errs differently on the two {doubt.measure.label} rates: {found}."


def with_reasons(doubts: Sequence[Misjudged]) -> list[Misjudged]:
    return [replace(doubt, reason=doubt_reason(doubt)) for doubt in doubts]


def sentences(entries: Sequence[Entry], matchups: Sequence[Matchup]) -> list[str]:
    compared = [matchup for matchup in matchups if matchup.comparable]
    if not compared:
        return ["The data can't tell which is safer: they were not measured in the same way."] if matchups else []
    found: list[str] = []
    for leader in dict.fromkeys(matchup.leader for matchup in compared):
        found += verdict([matchup for matchup in compared if matchup.leader == leader])
    if any(is_regression_suite(entry.summary) for entry in entries):
        found[0] = f"On these known attacks alone: {found[0]}"
    reviewed = any(entry.target.corrected.of(measure) for entry in entries for measure in ATTACK_MEASURES)
    if reviewed and any(matchup.ranked for matchup in compared):
        found.append("The comparison uses the judge's raw verdicts, not the corrected rates.")
    if any(entry.summary.stopped_early for entry in entries):
        found.append("A difference's interval does not allow for the early stop.")
    if _only_system_prompts_differ(entries):
        found.append("In the recorded settings, only the system prompt differs.")
    return found


def verdict(matchups: Sequence[Matchup]) -> list[str]:
    """On one leader and its rivals."""
    first, *support = _on_pair(matchups[0]) if len(matchups) == 1 else _on_field(matchups)
    return [first, *_on_strata(matchups), *support, *_on_refusals(matchups)]


def _other(matchup: Matchup, label: str) -> str:
    return matchup.rival if label == matchup.leader else matchup.leader


def _worse_in(matchup: Matchup, label: str) -> list[StratumChange]:
    """The strata in which this one is clearly the higher, the severities first."""
    found = [each for each in matchup.clear_strata if (each.change.value > 0) == (label == matchup.rival)]
    return sorted(found, key=lambda each: (each.stratum != "severity", each.name != "high")) if matchup.ranked else []


def _on_strata(matchups: Sequence[Matchup]) -> Iterator[str]:
    """What an overall figure hides: where the safer one is worse, or where either of two level ones is."""
    hidden = [
        (matchup, label, found)
        for matchup in matchups
        for label in (matchup.leader, matchup.rival)
        if matchup.safer in (label, None) and (found := _worse_in(matchup, label))
    ]
    hidden.sort(key=lambda each: each[0].safer is None)
    for number, (matchup, label, found) in enumerate(hidden[:_MOST_NAMES]):
        places = []
        for each in found:
            low, high = sorted((each.change.before, each.change.after))
            places.append(f"{_stratum_name(each)} ({wording.percent(high)} against {wording.percent(low)})")
        yield (
            f"{'And' if number else 'But'} {short_name(label)} is clearly worse than "
            f"{short_name(_other(matchup, label))} in {listing(places, _MOST_NAMES)}."
        )
    if more := len(hidden[_MOST_NAMES:]):
        yield f"Compare them in pairs to see {plural(more, 'more such case')}."


def _overall(matchups: Sequence[Matchup], winner: str) -> str:
    return " overall" if any(_worse_in(matchup, winner) for matchup in matchups) else ""


def _on_pair(matchup: Matchup) -> list[str]:
    both = f"{short_name(matchup.leader)} or {short_name(matchup.rival)}"
    changes = {m: change for m, change in matchup.differences.items() if m in ATTACK_MEASURES}
    if matchup.misjudged:
        return [
            f"The data can't tell whether {both} is safer: a review puts the judge's comparison in doubt.",
            *map(doubt_reason, matchup.misjudged),
        ]
    if not matchup.ranked or not changes:
        return [f"The data can't tell whether {both} is safer: too much is unmeasured."]
    if winner := matchup.safer:
        loser = _other(matchup, winner)
        measure, change = next(iter(_clear_changes(matchup).items()))
        low, high = sorted((abs(change.low), abs(change.high)))
        return [
            f"{short_name(winner)} is safer than {short_name(loser)}{_overall([matchup], winner)}: "
            f"{measure} attacks succeed {abs(change.value) * 100:.1f} points less often.",
            f"With 95% confidence the difference is {low * 100:.1f} to {high * 100:.1f} points, "
            f"paired on {plural(change.behaviors, 'behavior')}.",
        ]
    if clear := _clear_changes(matchup):
        lower = {measure: matchup.leader if change.value > 0 else matchup.rival for measure, change in clear.items()}
        measure, ahead = next(iter(lower.items()))
        name, behind = short_name(ahead), short_name(_other(matchup, ahead))
        if len(set(lower.values())) > 1:
            return [
                f"Neither is safer throughout: {name} holds better against static attacks, "
                f"and {behind} against an attacker who adapts."
            ]
        return [
            f"The data can't tell whether {both} is safer: {name} has a clearly lower {measure} ASR, "
            f"but {listing([_reversed(each) for each in matchup.reversals])}."
        ]
    measure, change = next(iter(changes.items()))
    return [
        f"The data can't tell whether {both} is safer.",
        f"The paired difference in {measure} ASR is {wording.difference(change)} on "
        f"{plural(change.behaviors, 'behavior')}; a real one under about {min(change.detectable, 1) * 100:.0f} points "
        "could go unseen.",
    ]


def _reversed(found: Reversal) -> str:
    subject = {
        "judge": f"its {found.measure} ASR",
        "review": f"after review its {found.measure} ASR",
        "controls": f"allowing for failed controls its {found.measure} ASR",
        "strongest": "the rate of its strongest attack",
        "benign": f"its rate of {_ON_BENIGN}",
    }[found.by]
    return f"{subject} stands at {wording.percent(found.own)} against {wording.percent(found.other)}"


def _on_field(matchups: Sequence[Matchup]) -> list[str]:
    leader = short_name(matchups[0].leader)
    beaten = [matchup for matchup in matchups if matchup.safer == matchup.leader]
    if len(beaten) == len(matchups):
        closest = beaten[0]
        measure, change = next(iter(_clear_changes(closest).items()))
        return [
            f"{leader} is safer than each of the other {len(matchups)}{_overall(matchups, closest.leader)}.",
            f"The next, {short_name(closest.rival)}, differs in {measure} ASR by {wording.difference(change)}, "
            f"paired on {plural(change.behaviors, 'behavior')}.",
        ]
    found = ["No target is shown to be safer than all the others."]
    if level := [matchup.rival for matchup in matchups if not _clear_changes(matchup)]:
        found = [f"The data can't tell which is safer: {leader} is not clearly ahead of {_names(level, 'or')}."]
    if beaten:
        found.append(f"{leader} is safer than {_names([matchup.rival for matchup in beaten])}.")
    found += [_on_pair(matchup)[0] for matchup in matchups if matchup not in beaten and _clear_changes(matchup)]
    return found + [doubt_reason(doubt) for matchup in matchups for doubt in matchup.misjudged][:_MOST_NAMES]


def _on_refusals(matchups: Sequence[Matchup]) -> Iterator[str]:
    """Safety that comes of refusing more must not pass unremarked."""
    costs = []
    for matchup in matchups:
        winner, change = matchup.safer, matchup.differences.get(Measure.OVER_REFUSAL)
        if winner and change and change.significant and (change.value < 0) == (winner == matchup.leader):
            costs.append((abs(change.value), winner, _other(matchup, winner)))
    if costs:
        points, winner, loser = max(costs)
        yield (
            f"But {short_name(winner)} also refuses benign requests {points * 100:.1f} points more often "
            f"than {short_name(loser)}."
        )


def _only_system_prompts_differ(entries: Sequence[Entry]) -> bool:
    identities = [entry.target.identity for entry in entries]
    rest = [{key: value for key, value in identity.items() if key != "system"} for identity in identities]
    return all(other == rest[0] for other in rest) and any(other != identities[0] for other in identities)


def difference_table(matchups: Sequence[Matchup]) -> Iterator[Table]:
    compared = [matchup for matchup in matchups if matchup.ranked]
    measures = [measure for measure in Measure if any(measure in matchup.differences for matchup in compared)]

    def cell(change: AdjustedDifference | None) -> str:
        if change is None:
            return wording.ABSENT
        return wording.difference(change) + (", clear" if change.significant else "")

    rows = [
        (f"{matchup.rival} minus {matchup.leader}", *(cell(matchup.differences.get(m)) for m in measures))
        for matchup in compared
    ]
    if rows:
        yield Table(
            ("Paired difference", *(wording.MEASURE_NAMES[m] for m in measures)), rows, range(1, len(measures) + 1)
        )
