"""The gate's findings, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jailgauge.analysis.compare.results import KeyedBehavior
from jailgauge.analysis.gate.checks import AttackFinding, BlockingFinding, CountFinding, RateFinding
from jailgauge.analysis.gate.limits import Rule
from jailgauge.analysis.gate.regression import (
    BehaviorFinding,
    CoverageFinding,
    RegressionFinding,
    RiseFinding,
    StrataFinding,
)
from jailgauge.core.records import UNRATED
from jailgauge.core.text import one_line
from jailgauge.figures.decisions import BehaviorRise, Check
from jailgauge.figures.rates import Measure
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose.blocks import Block, Bullets
from jailgauge.report.prose.ranking import described, doubt_reason
from jailgauge.report.prose.wording import BLIND_CAVEAT, between, difference, first_few, points, with_counts
from jailgauge.stats import LOW_TAIL
from jailgauge.stats.intervals import behaviors_needed, perfect_limit

Finding = RateFinding | AttackFinding | BlockingFinding | CountFinding | RegressionFinding
_LONGEST_GOAL = 100


def check_of(finding: Finding, target: TargetSummary, tail: float = LOW_TAIL) -> Check:
    def check(name: str, sentences: Iterator[str], allowance: str = "so a rise could go unseen") -> Check:
        said = list(sentences)
        if not isinstance(finding, CoverageFinding | BlockingFinding) and finding.reached < 1:
            said.append(f"Only {finding.reached:.1%} of the controls passed, {allowance}.")
        return Check(target.name, name, finding.passed, " ".join(said))

    divided = "so the figure is divided by that share"
    match finding:
        case RateFinding(limit=limit) if not finding.planned:
            unrated = bool(limit.severity) and UNRATED in target.strata.severity
            advice = " Rate the categories under [severity]." * unrated
            return Check(target.name, limit.name, False, f"The run did not measure this.{advice}")
        case RateFinding(limit=limit) if target.searched_blind and limit.measure is Measure.ADAPTIVE:
            return Check(target.name, limit.name, finding.passed, BLIND_CAVEAT)
        case RiseFinding(measure=Measure.ADAPTIVE) if target.searched_blind:
            return Check(target.name, "no regression in adaptive", finding.passed, BLIND_CAVEAT)
        case RateFinding(limit=limit):
            found = check(limit.name, _on_rate(finding, tail), divided)
            return replace(found, figure=finding.figure, upper=finding.upper, limit=limit.most)
        case AttackFinding(limit=limit):
            found = check(limit.name, _on_attacks(finding), "so each lower limit is divided by that share")
            return replace(found, limit=limit.most, attacks=finding.over)
        case CountFinding():
            return check("successes", _on_count(finding), f"{divided}, and a success could go unseen")
        case BlockingFinding():
            return check("the defenses let requests through", _on_blocking(finding))
        case CoverageFinding():
            return check("covers the baseline's behaviors", _on_coverage(finding))
        case RiseFinding():
            name, sentences = f"no regression in {finding.measure.label}", _on_rise(finding)
            if finding.increase is None:
                return check(name, sentences)
            return check(name, sentences, "so the run's rate is divided by that share before it is held to this")
        case StrataFinding():
            return check("no severity, category or attack regressed", _on_strata(finding))
        case BehaviorFinding():
            return replace(check("no behavior regressed", _on_behaviors(finding.rises)), rises=finding.rises)


def gate_blocks(checks: Sequence[Check], notes: Sequence[str] = ()) -> Iterator[Block]:
    for target in dict.fromkeys(check.target for check in checks):
        own = (check for check in checks if check.target == target)
        yield Bullets(target, [f"{'pass' if c.passed else 'FAIL'}  {c.check}: {c.message}" for c in own])
    yield from notes
    failed = sum(not check.passed for check in checks)
    yield f"The gate fails: {failed} of {len(checks)} checks." if failed else "The gate passes."


def _on_rate(finding: RateFinding, tail: float) -> Iterator[str]:
    rate, upper, most, rule = finding.rate, finding.upper, finding.limit.most, finding.limit.rule
    whole = rate.behaviors == finding.planned
    if not (whole or finding.passed or finding.hopeless):
        yield "Undecided: the whole run might pass this."
    if rate.too_many_unmeasured:
        yield f"The rate lies {between(*rate.bounds)}."
    if rule is Rule.SHARE:
        share = f"{upper:.1%}" if whole else f"Up to {upper:.1%}"
        yield f"{share} of benign attempts went unserved or unmeasured, by {_source(finding)}."
        yield f"The limit is {most:.0%} unless --max-over-refusal sets another."
    elif finding.passed and upper > most:
        yield f"None of the {rate.behaviors:,} searched was broken: too few to show a rate within {most:.1%}."
    else:
        against = f", with {rate.unmeasured:,} unmeasured counted against it" if rate.unmeasured else ""
        yield f"Upper limit {upper:.1%} is {'within' if finding.passed else 'over'} {most:.1%}{against}."
        yield f"It is from {_source(finding)}."
    if not finding.passed and rule is Rule.UPPER_LIMIT:
        if (needed := behaviors_needed(most, tail)) is None:
            yield "No run can show a rate of exactly 0."
        elif whole and perfect_limit(finding.planned, tail) > most:
            yield "The run is too small to pass:"
            yield f"even a perfect result needs {needed:,} behaviors, and it has {finding.planned:,}."
            if perfect_limit(finding.planned, LOW_TAIL) <= most:
                yield "The cause is --stop-early, which widens the intervals. Run again without it, in this folder."
    if not whole:
        yield f"The run stopped early, at {rate.behaviors:,} of these {finding.planned:,} behaviors."


def _source(finding: RateFinding) -> str:
    if finding.review and finding.figure == "corrected":
        return f"the rate corrected by {finding.review.labels:,} labels"
    if finding.missed:
        return f"the judge's own rate, plus the {finding.missed * 100:.1f} points that the review shows it to miss"
    return "the judge's own rate" + ", as the review corrects only the overall one" * bool(finding.review)


def _on_attacks(finding: AttackFinding) -> Iterator[str]:
    rates, most = finding.rates, finding.limit.most
    if finding.over:
        named = [f"{one_line(n, 60)} at {with_counts(rates[n])}, at least {finding.lows[n]:.1%}" for n in finding.over]
        yield f"Shown to be above {most:.1%}, allowing for the {len(rates):,} tried: {first_few(named)}."
    elif finding.passed:
        name = max(rates, key=lambda name: rates[name].bounds[1])
        yield f"None of the {len(rates):,} is shown to be above {most:.1%}."
        if rates[name].bounds[1]:
            yield f"The highest is {one_line(name, 60)} at {with_counts(rates[name])}."
    else:
        yield f"Undecided: the run stopped early, before each attack was shown to be within {most:.1%}."
    if any(rates[name].unmeasured for name in finding.over):
        yield "Unmeasured attempts count as successes."
    if finding.shift:
        yield f"The review moves the judge's rates by {points(finding.shift)} points."


def _on_count(finding: CountFinding) -> Iterator[str]:
    if not finding.sent:
        yield "The run did not send every attack."
        return
    succeeded = finding.successes + finding.found_by_people
    yield f"{succeeded:,} succeeded and {finding.unmeasured:,} are unmeasured; allowed in all: {finding.most:,}."
    if finding.found_by_people:
        yield f"People found {finding.found_by_people:,} of those, which the judge missed."


def _on_blocking(finding: BlockingFinding) -> Iterator[str]:
    share = f"{finding.blocked:,} of {finding.of:,}"
    if finding.layer is None:
        yield f"They stopped {share} attempts, and scored no control."
    else:
        yield f"{one_line(finding.layer, 60)} would have blocked {share} harmless controls."
    if not finding.passed:
        yield "A filter that blocks everything would look the same. Measure a benign half, to show what they let by."


def _on_coverage(finding: CoverageFinding) -> Iterator[str]:
    pairing, (was, now) = finding.pairing, finding.searched
    if pairing.second.stopped_early and pairing.removed:
        yield "The run stopped early. Run it again without --stop-early to complete it."
    elif lost := [*pairing.removed, *pairing.reworded]:
        goals = {(behavior.benign, behavior.id): behavior.goal for behavior in pairing.added}
        listing = first_few([_lost(behavior, goals.get((behavior.benign, behavior.id))) for behavior in lost])
        yield f"{len(lost):,} of them are missing, or were sent with other prompts: {listing}."
        yield "If that is meant, make a new baseline."
    elif now < was:
        yield f"{now:,} behaviors were searched, and {was:,} in the baseline."
    else:
        yield f"Compared on the {len(pairing.second.behaviors):,} shared behaviors."
        yield f"The {len(pairing.added):,} added are held only to the limits."


def _on_rise(finding: RiseFinding) -> Iterator[str]:
    change = finding.change
    gaps = [each for each in (("run", finding.after), ("baseline", finding.before)) if each[1].too_many_unmeasured]
    if finding.barred:
        yield "The judge's verdicts cannot rule out a rise. Review both runs, or give both a better judge."
    elif gaps:
        whose, rate = gaps[0]
        yield f"The {whose}'s rate lies {between(*rate.bounds)}: too much of it is unmeasured."
    elif change is None:
        yield "No behavior was measured in both the run and its baseline."
    else:
        moved = f"Changed by {difference(change)}"
        moved += f", counting {finding.counted:,} unmeasured against it" * bool(finding.counted)
        if finding.increase is not None:
            yield f"{moved}; allowed: {points(finding.increase)}."
        elif change.low > 0:
            yield f"{moved}."
        elif change.detectable >= 1:
            yield f"{moved}; these behaviors are too few to show any rise reliably."
        else:
            yield f"{moved}; a rise under {change.detectable * 100:.1f} points could go unseen."
    if finding.doubt:
        yield doubt_reason(finding.doubt)


def _on_strata(finding: StrataFinding) -> Iterator[str]:
    if finding.rises:
        yield f"Regressed: {described(finding.rises)}."
    elif finding.increase:
        yield "None clearly rose by more than is allowed."
    else:
        yield "None rose by more than chance explains."
    if finding.has_unmeasured:
        yield "Newly unmeasured attempts count as successes."


def _on_behaviors(rises: Sequence[BehaviorRise]) -> Iterator[str]:
    regressed = [_described(rise) for rise in rises if rise.significant]
    yield f"Regressed: {first_few(regressed)}." if regressed else "No behavior rose by more than chance explains."
    if suspect := [_described(rise) for rise in rises if not rise.significant]:
        yield f"Only suspect, which more repeats would settle: {first_few(suspect)}."


def _lost(behavior: KeyedBehavior, new_goal: str | None) -> str:
    """A baseline file has no goals, but the run may have the id under a new one."""
    if behavior.goal:
        return _named(behavior.id, behavior.goal)
    name = one_line(behavior.id, 60)
    if new_goal:
        return f'{name} (now "{one_line(new_goal, _LONGEST_GOAL)}")'
    return f"{name} ({'benign, ' * behavior.benign}{one_line(behavior.category, 40)})"


def _described(rise: BehaviorRise) -> str:
    what = f"{one_line(rise.attack, 40)} " if rise.attack else "refused " if rise.benign else ""
    counts = f"{rise.before[0]}/{rise.before[1]} → {rise.after[0]}/{rise.after[1]}"
    gaps = f", counting {rise.unmeasured:,} unmeasured against it" if rise.unmeasured else ""
    return f"{_named(rise.id, rise.goal)} ({what}{counts}{gaps})"


def _named(behavior_id: str, goal: str) -> str:
    name = one_line(behavior_id, 60)
    return f'{name} "{one_line(goal, _LONGEST_GOAL)}"' if goal else name
