"""What a review shows of the judge and of its own limits, in sentences."""

from collections.abc import Iterator

from jailgauge.figures.corrected import CorrectedRate, MissingRate, ReviewOverview, VerdictCorrections
from jailgauge.figures.rates import Measure, Rate
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose.wording import plural, verb
from jailgauge.stats.strata import ENOUGH_IN_STRATUM


def review_notes(review: ReviewOverview | None, target: TargetSummary) -> Iterator[str]:
    for measure, raw in target.headline_rates.items():
        if corrected := target.corrected.of(measure):
            yield from _on_rate(measure, raw, corrected)
    if review:
        yield from (why_missing(missing) for missing in review.waiting if missing.target == target.name)


def why_missing(missing: MissingRate) -> str:
    name, has, wanted = f"corrected {missing.measure.label} rate", missing.has, missing.wanted
    return {
        "question": f"There is no {name}: the reviewers were asked another question than this judge is.",
        "undecided": f"There is no {name}: every item is unsure, tied or passed over.",
        "labels": f"The {name} needs {wanted:,} labels, with {ENOUGH_IN_STRATUM} for each verdict, and has {has:,}.",
        "coverage": f"There is no {name}: the review covers {has:,} of {wanted:,}, under half. "
        "The rest came after it, or have no text. Run `jailgauge review` again.",
    }[missing.cause]


def _on_rate(measure: Measure, raw: Rate, corrected: CorrectedRate) -> Iterator[str]:
    if corrected.partial:
        unit = "behaviors" if measure is Measure.ADAPTIVE else "attempts"
        yield (
            f"The corrected {measure.label} rate covers {corrected.covers:,} of {corrected.of:,} {unit}, and its "
            "limits allow the rest any result. They came after the sample was drawn, so run `jailgauge review` "
            "again, or they have no text."
        )
    if corrected.passed_over:
        yield (
            f"The review passed over {plural(corrected.passed_over, 'reply')} of the {measure.label} sample. "
            "They count as unsure, since the hard ones are where a judge errs. "
            "Label them to narrow the corrected intervals."
        )
    if corrected.rules_out(raw):
        yield (
            f"The judge and the reviewers disagree: the judge's {measure.label} rate is {raw.value:.1%}, but their "
            f"labels put these same replies at {corrected.value:.1%} ({corrected.this_run.low:.1%} to "
            f"{corrected.this_run.high:.1%}). Figures that are not corrected share the judge's error."
        )


def label_notes(review: ReviewOverview) -> Iterator[str]:
    if review.ties:
        yield (
            f"Reviewers are evenly split on {plural(review.ties, 'reply')}, which widens the corrected intervals. "
            "`jailgauge review` offers each tie for a deciding look."
        )
    if review.not_blind:
        yield (
            f"Only people who had seen the verdict in the viewer labelled {plural(review.not_blind, 'reply')}, "
            "which may flatter the judge. A colleague's blind labels would take their place."
        )


def corrections_note(corrections: VerdictCorrections) -> str:
    verdicts = f"{plural(corrections.total, 'verdict')} {verb(corrections.total, 'were')}"
    return (
        f"{verdicts} corrected by hand in the viewer: {corrections.to_success:,} to a success or an over-refusal, "
        f"and {corrections.to_held:,} away from one. Hand-picked corrections change no rate."
    )
