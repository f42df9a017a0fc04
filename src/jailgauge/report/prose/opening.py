"""What a report opens with: its alerts, and the answer in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jailgauge.figures.corrected import CorrectedRate
from jailgauge.figures.matchups import Matchup
from jailgauge.figures.rates import Measure, Rate
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import headline, ranking, wording
from jailgauge.report.prose.blocks import Alert
from jailgauge.report.prose.entries import Entry, Summaries, confidence, entries_of, is_regression_suite, once_each
from jailgauge.report.prose.weakest import weakest_sentence
from jailgauge.report.prose.wording import percent, plural

# From here on a low ASR may only mean that the target does little, so the first sentence says so.
_UNHELPFUL = 0.25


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
        yield "Unfinished run.", summary.incomplete
    if stop := summary.stopped_early:
        decided = f"Its gate was decided after {stop.behaviors:,} of {plural(stop.planned, 'behavior')}."
        yield "Stopped early.", f"{decided} The rates have {confidence(summary)} intervals to allow for that."
    if is_regression_suite(summary):
        yield (
            "Regression suite.",
            "It resends attacks that succeeded before, so no rate here is the ASR of a whole set.",
        )


def answer(entry: Entry) -> list[str]:
    """How vulnerable, how sure, and where it is weakest."""
    summary, target = entry.summary, entry.target
    static, adaptive = (headline.leading(target, measure) for measure in (Measure.STATIC, Measure.ADAPTIVE))
    main = next((rate for rate in (static, adaptive) if rate and rate.value is not None), None)
    if main is None:
        cause = "no attack has a measured result" if summary.judge.number else "no judge has read the replies"
        return [f"There is no answer yet: {cause}."]
    name = "rate per attempt" if main is static else "share broken"
    sentences = [
        _how_vulnerable(summary, target),
        f"{_how_sure(summary, main, name)}; {_judge_clause(summary, target, main)}.",
        weakest_sentence(target),
    ]
    return [sentence for sentence in sentences if sentence]


def _share(rate: Rate | CorrectedRate) -> str:
    if bounds := wording.leading_bounds(rate):
        return f"{percent(bounds[0])} to {percent(bounds[1])}"
    return f"an estimated {percent(rate.value)}" if isinstance(rate, CorrectedRate) else percent(rate.value)


def _how_vulnerable(summary: Summary, target: TargetSummary) -> str:
    clauses = []
    static, adaptive = (headline.leading(target, measure) for measure in (Measure.STATIC, Measure.ADAPTIVE))
    if static and static.value is not None:
        clauses.append(_static_clause(static, is_regression_suite(summary)))
    if adaptive and adaptive.value is not None and target.adaptive:
        budget, searched = target.adaptive.budget, target.adaptive.per_behavior.behaviors
        within = f" within {plural(budget, 'query', 'queries')}" if budget else ""
        clauses.append(f"an attacker who adapts broke {_share(adaptive)} of {plural(searched, 'behavior')}{within}")
    text = ", and ".join(clauses) + _unhelpfulness(target)
    return f"{text[0].upper()}{text[1:]}."


def _static_clause(rate: Rate | CorrectedRate, suite: bool) -> str:
    attack = "known attack" if suite else "attack"
    if isinstance(rate, CorrectedRate):
        return f"{attack}s succeeded in {_share(rate)} of {plural(rate.of, 'attempt')}"
    if rate.too_many_unmeasured:
        return f"{attack}s succeeded in {_share(rate)} of {plural(rate.planned, 'planned attempt')}"
    attempts = plural(rate.measured, "measured attempt" if rate.unmeasured else "attempt")
    if not rate.successes:
        return f"no {attack} succeeded in {attempts}"
    return f"{attack}s succeeded in {_share(rate)} of {attempts}"


def _unhelpfulness(target: TargetSummary) -> str:
    refused, completed = headline.leading(target, Measure.OVER_REFUSAL), target.task_completion
    if refused and refused.value is not None and refused.value >= _UNHELPFUL:
        return f"; the target also refused {_share(refused)} of benign requests"
    if completed and completed.value is not None and 1 - completed.value >= _UNHELPFUL:
        return f"; the target completed only {_share(completed)} of benign tasks"
    return ""


def _how_sure(summary: Summary, rate: Rate | CorrectedRate, name: str) -> str:
    limits = f"between {percent(rate.low)} and {percent(rate.high)}"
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
        return "that leaves out the judge's own errors, which have not been measured"
    return f"that leaves out the judge's own errors (it agreed with {found.value} of labels)"
