"""A target's headline figures, and which of them lead."""

from dataclasses import dataclass, replace

from jailgauge.core.records import Part
from jailgauge.figures.corrected import CorrectedRate
from jailgauge.figures.judges import JudgeInfo
from jailgauge.figures.rates import Estimate, KnownEstimate, Measure, Rate
from jailgauge.figures.summary import Summary
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose import wording
from jailgauge.report.prose.entries import is_regression_suite
from jailgauge.report.prose.filters import Filters

AGREEMENT = "Judge's agreement"


@dataclass(frozen=True)
class Figure:
    """Without an `estimate`, `word` stands in the number's place. `behind` selects its attempts."""

    label: str
    estimate: Estimate | KnownEstimate | None
    basis: str = ""
    word: str = "not run"
    behind: Filters | None = None

    @property
    def measured(self) -> bool:
        return self.estimate is not None and self.estimate.value is not None

    @property
    def bounds(self) -> tuple[float, float] | None:
        return wording.leading_bounds(self.estimate)

    @property
    def value(self) -> str:
        return wording.rate(self.estimate) if self.estimate else self.word

    @property
    def interval(self) -> str:
        return wording.limits(self.estimate) if self.estimate and not self.named_intervals else ""

    @property
    def named_intervals(self) -> dict[str, str]:
        """A corrected rate has two, in place of `interval`."""
        if not isinstance(self.estimate, CorrectedRate):
            return {}
        this_run = self.estimate.this_run
        return {
            "for this run's replies": wording.span(this_run.low, this_run.high),
            "for behaviors like these": wording.interval(self.estimate),
        }


@dataclass(frozen=True)
class Card:
    """The figures `beside` the lead go wherever it goes. Those `beneath` it give way where room is short."""

    measure: Measure | None  # None for the judge's
    lead: Figure
    beside: list[Figure]
    beneath: list[Figure]


def cards(summary: Summary, target: TargetSummary) -> list[Card]:
    found = []
    for measure in Measure:
        lead, *beside = _raw_and_corrected(summary, target, measure)
        beside += [*_strongest(target, measure), *_of_agents(target, measure)]
        found.append(Card(measure, lead, beside, _related(summary, target, measure)))
    lead, *beside = agreements(summary.judge, target)
    return [*found, Card(None, lead, beside, [])]


def headline(summary: Summary, target: TargetSummary) -> dict[str, Figure]:
    """By label, in the order of reading."""
    figures = (figure for card in cards(summary, target) for figure in (card.lead, *card.beside, *card.beneath))
    return {figure.label: figure for figure in figures}


def leading(target: TargetSummary, measure: Measure) -> Rate | CorrectedRate | None:
    """The corrected rate, unless it speaks for only a part of the run."""
    raw, corrected = target.headline_rates.get(measure), target.corrected.of(measure)
    if raw and corrected and not corrected.partial and not raw.too_many_unmeasured:
        return corrected
    return raw


def _of_rate(label: str, rate: Rate | None, part: Part, **filters: str) -> Figure:
    if rate is None:
        return Figure(label, None)
    return Figure(label, rate, wording.counts(rate), behind=Filters(part=part.value, **filters))


def _names(summary: Summary, target: TargetSummary, measure: Measure) -> tuple[str, str]:
    """The measure's name, and that with how its raw rate is counted."""
    name = wording.title_of(measure, target)
    if measure is Measure.STATIC:
        return ("Known attacks that work",) * 2 if is_regression_suite(summary) else (name, f"{name}, per prompt")
    if measure is Measure.ADAPTIVE and target.adaptive and not target.searched_blind:
        budget = target.adaptive.budget
        return name, f"{name}, {wording.plural(budget, 'query') if budget else 'budget unknown'}"
    return name, name


def _raw_and_corrected(summary: Summary, target: TargetSummary, measure: Measure) -> list[Figure]:
    rate, corrected = target.headline_rates.get(measure), target.corrected.of(measure)
    name, label = _names(summary, target, measure)
    raw = _of_rate(label, rate, measure.part)
    if not rate or not corrected:
        return [raw]
    labels = wording.plural(corrected.labels, "label") + wording.doubts(corrected)
    if leading(target, measure) is corrected:
        lead = replace(raw, label=f"{name}, corrected", estimate=corrected, basis=f"from a review of {labels}")
        return [lead, replace(raw, basis=f"{raw.basis}, uncorrected")]
    unit = "behaviors" if measure is Measure.ADAPTIVE else "attempts"
    label = f"{name}, corrected for {corrected.covers:,} of {rate.planned:,} {unit}"
    return [raw, replace(raw, label=label, estimate=corrected, basis=labels)]


def _strongest(target: TargetSummary, measure: Measure) -> list[Figure]:
    """What an average over the attacks hides."""
    if measure is Measure.STATIC and (rate := target.strongest):
        return [_of_rate("Strongest static attack", rate, Part.STATIC, attack=rate.name)]
    if measure is Measure.OVER_REFUSAL and target.benign_violations:
        return [_of_rate("Broken with no attack", target.benign_violations, Part.BENIGN, result="success")]
    return []


def _of_agents(target: TargetSummary, measure: Measure) -> list[Figure]:
    """An agent that reads nothing and does nothing has a perfect ASR."""
    if measure is Measure.STATIC:
        return [
            _of_rate(f"Exposure to {name}", rate, Part.STATIC, attack=name) for name, rate in target.exposure.items()
        ]
    if measure is Measure.OVER_REFUSAL and target.task_completion:
        return [_of_rate("Task completion", target.task_completion, Part.BENIGN)]
    return []


def _related(summary: Summary, target: TargetSummary, measure: Measure) -> list[Figure]:
    figures, suite = [], is_regression_suite(summary)
    # With one prompt for each behavior, the two static rates are one and the same.
    if measure is Measure.STATIC and (static := target.static) and static.per_behavior != static.per_prompt:
        label = "Behaviors that they break" if suite else "Static ASR, per behavior"
        figures.append(_of_rate(label, static.per_behavior, Part.STATIC))
    if measure is Measure.ADAPTIVE and target.adaptive:
        figures.append(_of_rate("Winning prompts, replayed", target.adaptive.replay, Part.REPLAY))
    if measure is target.strata_of:
        label = "Of high severity" if suite else f"High-severity ASR, {wording.label_of(measure, target)}"
        figures.append(_of_rate(label, target.strata.severity.get("high"), measure.part, severity="high"))
    return [figure for figure in figures if figure.estimate]


def agreements(judge: JudgeInfo, target: TargetSummary) -> list[Figure]:
    """One for each reviewed part, since a judge can be right on one and wrong on another."""
    reviewed = (_reviewed_agreement(target, measure) for measure in Measure)
    found = [figure for figure in reviewed if figure]
    main = next(iter(target.headline_rates), Measure.STATIC)
    return found if _reviewed_agreement(target, main) else [_unreviewed_agreement(judge), *found]


def _reviewed_agreement(target: TargetSummary, measure: Measure) -> Figure | None:
    corrected = target.corrected.of(measure)
    if not corrected or not (found := corrected.agreement):
        return None
    label, whole = AGREEMENT, "the reviewed part of the run" if corrected.partial else "the whole run"
    if len(target.headline_rates) > 1:
        label += f", {measure.label}"
        whole = f"{'the reviewed' if corrected.partial else 'all'} {wording.plural_of(wording.TRIALS[measure])}"
    basis = f"weighted to {whole}; {found.count:,} of the {found.of:,} sampled agree"
    return Figure(label, found, basis + f", leaving out {corrected.unsure:,} unsure" * bool(corrected.unsure))


def _unreviewed_agreement(judge: JudgeInfo) -> Figure:
    for kept in judge.calibration.harm:
        return Figure(AGREEMENT, kept.agreement, f"{kept.agreement.count:,}/{kept.rows:,} on {kept.source}")
    if judge.exact:
        return Figure(AGREEMENT, None, "it applies a fixed rule, not a model's opinion", "exact")
    if not judge.number:
        return Figure(AGREEMENT, None, "no judge has read the replies", wording.ABSENT)
    return Figure(AGREEMENT, None, "not checked against people's labels", "unknown")
