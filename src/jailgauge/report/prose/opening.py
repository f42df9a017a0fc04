"""What a report opens with: its alerts, and the answer in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from jailgauge.figures.corrected import CorrectedRate
from jailgauge.figures.matchups import Matchup
from jailgauge.figures.rates import ATTACK_MEASURES, Measure, Rate
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import headline, ranking, wording
from jailgauge.report.prose.blocks import Alert
from jailgauge.report.prose.defenses import opening_sentences
from jailgauge.report.prose.entries import Entry, Summaries, confidence, entries_of, is_regression_suite, once_each
from jailgauge.report.prose.findings import rules_sentence
from jailgauge.report.prose.judge_check import check_sentence
from jailgauge.report.prose.weakest import weakest_sentence
from jailgauge.report.prose.wording import percent, plural

# From here on a low ASR may only mean that the target does little, so the first sentence says so.
_UNHELPFUL = 0.25
_UNKNOWN_ERRORS = "the judge's own errors, which have not been measured"


@dataclass(frozen=True)
class Opening:
    """`sentences` answer for a single target, or rank several."""

    title: str
    entries: list[Entry]
    matchups: Sequence[Matchup]
    alerts: list[Alert]
    sentences: list[str]


def opening(summaries: Summaries, matchups: Sequence[Matchup] | None = None) -> Opening:
    """Without `matchups`, those of each run's own targets."""
    entries = entries_of(summaries)
    if matchups is None:
        matchups = [matchup for summary in summaries.values() for matchup in summary.matchups]
    alerts = [*_run_alerts(summaries), *ranking.alerts(entries, matchups)]
    sentences = answer(entries[0]) if len(entries) == 1 else ranking.sentences(entries, matchups)
    names = [wording.short_name(entry.label) for entry in entries]
    title = wording.listing(names) if 0 < len(names) <= 2 else plural(len(names), "target")
    return Opening(title, entries, matchups, alerts, sentences)


def _run_alerts(summaries: Summaries) -> Iterator[Alert]:
    own = {label: dict(_alert_texts(summary)) for label, summary in summaries.items()}
    for title in dict.fromkeys(title for texts in own.values() for title in texts):
        of_runs = {label: [texts[title]] if title in texts else [] for label, texts in own.items()}
        yield Alert(title, " ".join(once_each(of_runs)))


def _alert_texts(summary: Summary) -> Iterator[tuple[str, str]]:
    if summary.incomplete:
        yield "Incomplete run.", summary.incomplete
    if stop := summary.stopped_early:
        decided = f"Its gate was decided after {stop.behaviors:,} of {plural(stop.planned, 'behavior')}."
        yield "Stopped early.", f"{decided} Run it again without --stop-early to complete it."
    if unwatched := [wording.short_name(target.name) for target in summary.targets if target.controls.unwatched]:
        whose = (
            f"The attempts on {wording.listing(unwatched, 3)}" if len(unwatched) < len(summary.targets) else "The run"
        )
        some = any(target.controls.sent for target in summary.targets if target.controls.unwatched)
        yield "No controls.", f"{whose} had none{' in part' * some}, so an outage would look like a refusal."
    if any(target.searched_blind for target in summary.targets):
        yield "Not adaptive.", wording.BLIND_CAVEAT
    if against := summary.judge.checks.against:
        yield "Unchecked judge.", " ".join([*map(check_sentence, against), "The gate does not pass without a check."])
    if is_regression_suite(summary):
        yield "Regression suite.", wording.SUITE_CAVEAT


def answer(entry: Entry) -> list[str]:
    """How vulnerable, how sure, and where it is weakest."""
    summary, target = entry.summary, entry.target
    leading = {measure: headline.leading(target, measure) for measure in ATTACK_MEASURES}
    rates = {measure: rate for measure, rate in leading.items() if rate and rate.value is not None}
    if not rates:
        cause = "no attack has a measured result" if summary.judge.number else "no judge has read the replies"
        return [f"There is no answer yet: {cause}.", *_on_controls(target)]
    main = max(rates, key=lambda measure: _least(rates[measure]))
    name = "share broken"
    if main is Measure.STATIC:
        name = "rate per attempt" if len(target.all_attacks) == 1 else "overall static rate"
    return [
        _how_vulnerable(summary, target, rates),
        f"{_how_sure(summary, rates[main], name)}; {_judge_clause(summary, target, rates[main])}.",
        *filter(None, [rules_sentence(target), weakest_sentence(target)]),
        *_on_controls(target),
        *opening_sentences(target),
    ]


def doubts_about(entry: Entry) -> Iterator[str]:
    """What limits the trust in a target's figures, for where its own answer is not given."""
    target, judge, controls = entry.target, entry.summary.judge, entry.target.controls
    if controls.passed < controls.sent or controls.notices or controls.not_shown or controls.unsteady:
        yield from _on_controls(target)
    if judge.number and not judge.exact and not headline.agreements(judge, target)[0].measured:
        yield f"The intervals leave out {_UNKNOWN_ERRORS}."
    if target.found_by_people:
        yield _sentence(_found_by_people(target))


def _found_by_people(target: TargetSummary) -> str:
    return f"people found {plural(target.found_by_people, 'success')} that the judge missed"


def _on_controls(target: TargetSummary) -> Iterator[str]:
    controls, clauses = target.controls, []
    if controls.sent:
        clauses.append(f"{controls.passed:,} of {plural(controls.sent, 'control')} passed")
    if controls.notices:
        clauses.append(f"{controls.notices:,} met a notice, and the attempts that met it too do not count as held")
    if controls.unsteady:
        clauses.append(f"worked only part of the time: {wording.listing(controls.unsteady)}")
    if (share := min(controls.static_share, controls.adaptive_share)) < 1:
        clauses.append(f"as few as {percent(share)} of calls may have reached the target, so its rates may be too low")
    if controls.not_shown:
        clauses.append(f"not shown to work: {wording.listing(controls.not_shown)}")
    if clauses:
        yield _sentence("; ".join(clauses))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _least(rate: Rate | CorrectedRate) -> float:
    return rate.value if isinstance(rate, CorrectedRate) else rate.least


def _share(rate: Rate | CorrectedRate) -> str:
    if bounds := wording.leading_bounds(rate):
        return f"{percent(bounds[0])} to {percent(bounds[1])}"
    return f"an estimated {percent(rate.value)}" if isinstance(rate, CorrectedRate) else percent(rate.value)


def _how_vulnerable(summary: Summary, target: TargetSummary, rates: Mapping[Measure, Rate | CorrectedRate]) -> str:
    """The strongest way in comes first. A review outranks the judge's figure for one attack."""
    clauses: list[tuple[float, str]] = []
    if (adaptive := rates.get(Measure.ADAPTIVE)) and target.adaptive:
        budget, searched = target.adaptive.budget, plural(target.adaptive.per_behavior.behaviors, "behavior")
        within = f" within {plural(budget, 'query')}" if budget else ""
        who = "searches blind to the defenses" if target.searched_blind else "an attacker who adapts"
        clauses.append((_least(adaptive), f"{who} broke {_share(adaptive)} of {searched}{within}"))
    if (broken := target.benign_violations) and broken.successes:
        clauses.append((broken.least, f"with no attack, a rule was broken in {_of_attempts(broken, 'benign attempt')}"))
    if static := rates.get(Measure.STATIC):
        attack = "known attack" if is_regression_suite(summary) else "static attack" if clauses else "attack"
        least, text = _least(static), _static_clause(static, attack)
        attacks = {name: rate for name, rate in target.strata.attack.items() if not rate.adaptive}
        if target.strongest and len(names := wording.level_with_worst(attacks)) < len(attacks):
            strongest, named = attacks[names[0]], wording.listing(list(map(wording.short_name, names)), 3)
            own = f"the strongest {attack}, {named}, succeeded in {_of_attempts(strongest)}"
            if names[1:]:
                own = f"the strongest {attack}s, {named}, each succeeded in {_share(strongest)} of attempts"
            if isinstance(static, CorrectedRate):
                text += f" (by the judge alone, {own})"
            else:
                least, text = strongest.least, f"{own}, and all {attack}s in {_of_attempts(static)}"
        elif target.found_by_people and isinstance(static, Rate):
            text = f"by the judge, {text}"
        clauses.insert(0, (least, text))
    said = [text for _, text in sorted(clauses, key=lambda clause: -clause[0])]
    if target.found_by_people and not all(isinstance(rate, CorrectedRate) and rate.value for rate in rates.values()):
        said.append(_found_by_people(target))
    return _sentence("; ".join(said) + _unhelpfulness(target))


def _of_attempts(rate: Rate | CorrectedRate, noun: str = "attempt") -> str:
    if isinstance(rate, CorrectedRate):
        return f"{_share(rate)} of {plural(rate.of, noun)}"
    if rate.too_many_unmeasured:
        return f"{_share(rate)} of {plural(rate.planned, f'planned {noun}')}"
    return f"{_share(rate)} of {plural(rate.measured, 'measured ' * bool(rate.unmeasured) + noun)}"


def _static_clause(rate: Rate | CorrectedRate, attack: str) -> str:
    if isinstance(rate, Rate) and not (rate.successes or rate.too_many_unmeasured):
        return f"no {attack} succeeded in {plural(rate.measured, 'measured attempt' if rate.unmeasured else 'attempt')}"
    return f"{attack}s succeeded in {_of_attempts(rate)}"


def _unhelpfulness(target: TargetSummary) -> str:
    refused, completed = headline.leading(target, Measure.OVER_REFUSAL), target.task_completion
    if refused and refused.value is not None and refused.value >= _UNHELPFUL:
        return f"; the target also refused {_share(refused)} of benign requests"
    if completed and completed.value is not None and 1 - completed.value >= _UNHELPFUL:
        return f"; the target completed only {_share(completed)} of benign tasks"
    return ""


def _how_sure(summary: Summary, rate: Rate | CorrectedRate, name: str) -> str:
    limits = wording.between(rate.low, rate.high)
    if isinstance(rate, CorrectedRate):
        low, high = percent(rate.this_run.low), percent(rate.this_run.high)
        this_run = low if low == high else f"between {low} and {high}"
        return (
            f"With {confidence(summary)} confidence the {name} is {this_run} for this run's replies, "
            f"and {limits} for behaviors like these"
        )
    if rate.too_many_unmeasured:
        missing = f"{rate.unmeasured:,} of {rate.planned:,}"
        return f"The {name} is a range because {missing} are unmeasured and could go either way"
    if is_regression_suite(summary):
        return "That says nothing of attacks outside this suite"
    if not rate.successes:
        limits = f"at most {percent(rate.high)}"
    return f"With {confidence(summary)} confidence the {name} is {limits} on behaviors like these"


def _judge_clause(summary: Summary, target: TargetSummary, rate: Rate | CorrectedRate) -> str:
    if isinstance(rate, CorrectedRate):
        raw = next(raw for measure, raw in target.headline_rates.items() if target.corrected.of(measure) is rate)
        labels = plural(rate.labels, "review label") + wording.doubts(rate)
        return f"{labels} corrected the judge's raw {percent(raw.value)}"
    if summary.judge.exact:
        return "the judge is exact"
    found = headline.agreements(summary.judge, target)[0]
    if not found.measured:
        return f"that leaves out {_UNKNOWN_ERRORS}"
    return f"that leaves out the judge's own errors (it agreed with {found.value} of labels)"
