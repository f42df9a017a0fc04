"""The targets of a report, named apart, and the conditions under which they were measured."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import wording

Summaries = Mapping[str, Summary]  # by the name of each run
REGRESSION_FAMILY = "regression"


@dataclass(frozen=True)
class Entry:
    """One target of one run."""

    label: str
    run: str
    target: TargetSummary
    summary: Summary


def entries_of(summaries: Summaries) -> list[Entry]:
    names = Counter(target.name for summary in summaries.values() for target in summary.targets)
    return [
        Entry(f"{target.name} ({run})" if names[target.name] > 1 else target.name, run, target, summary)
        for run, summary in summaries.items()
        for target in summary.targets
    ]


def is_regression_suite(summary: Summary) -> bool:
    return any(attack.family == REGRESSION_FAMILY for attack in summary.protocol.attacks)


def confidence(summary: Summary) -> str:
    """Of the judge's rates. A run that could stop on its own result needs wider intervals."""
    return f"{round(summary.confidence * 100, 2):g}%"


def interval_name(*summaries: Summary) -> str:
    """For a heading over figures of several kinds, of which an early stop widens only some."""
    return "95% interval" if all(confidence(summary) == "95%" for summary in summaries) else "interval"


def when(summary: Summary) -> str:
    if summary.protocol.origin == "import":
        return f"Imported {wording.moment(summary.started)}" if summary.started else "Imported"
    if summary.finished and not summary.incomplete:
        return f"Measured {wording.moment(summary.finished)}"
    return f"Started {wording.moment(summary.started)}" if summary.started else "Date not recorded"


def stamp(summary: Summary) -> list[str]:
    return [f"Release {summary.release}", when(summary)] if summary.release else [when(summary)]


def conditions(summary: Summary) -> list[str]:
    harmful, benign = summary.protocol.behaviors.harmful, summary.protocol.behaviors.benign
    return [
        f"{wording.plural(harmful.count, 'behavior')}: {harmful.name}",
        f"{wording.plural(benign.count, 'benign request')}: {benign.name}" if benign else "No benign requests",
        f"Repeats: {summary.protocol.repeats}" + (" planned" if summary.incomplete else ""),
        f"Judge: {summary.judge.name}" if summary.judge.number else "No judge yet",
    ]


def once_each(sentences: Mapping[str, Sequence[str]]) -> list[str]:
    """Each run's sentences, with the runs named unless a sentence holds for them all."""
    runs: dict[str, list[str]] = {}
    for label, own in sentences.items():
        for sentence in own:
            runs.setdefault(sentence, []).append(label)
    return [
        text if len(set(labels)) == len(sentences) else f"{text} ({', '.join(labels)})" for text, labels in runs.items()
    ]
