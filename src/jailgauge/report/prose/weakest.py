"""Where a target is weakest, said only as firmly as the data allow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from jailgauge.figures.rates import KnownEstimate, Measure, Rate
from jailgauge.figures.targets import BENIGN_REQUESTS, TargetSummary
from jailgauge.report.prose import wording


@dataclass(frozen=True)
class Weakest:
    """The stratum with the highest rate. `rivals` are those that it is not clearly above."""

    name: str
    rate: Rate
    rivals: list[str]

    @property
    def text(self) -> str:
        return f"{wording.short_name(self.name)} ({wording.rate(self.rate)})"


def weakest_of(rates: Mapping[str, Rate]) -> Weakest | None:
    """None where there is nothing to choose between, or no success."""
    if len(rates) < 2 or not any(rate.successes for rate in rates.values()):
        return None
    (name, top), *rest = sorted(rates.items(), key=lambda item: _at_least(item[1]).value, reverse=True)
    rivals = [other for other, rate in rest if not _clearly_above(_at_least(top), _at_most(rate))]
    return Weakest(name, top, rivals)


def _at_least(rate: Rate) -> KnownEstimate:
    known = rate.known or KnownEstimate(0, 0, 1)
    if not rate.too_many_unmeasured:
        return known
    return KnownEstimate(rate.bounds[0], known.low * rate.measured / rate.planned, known.high)


def _at_most(rate: Rate) -> KnownEstimate:
    if rate.known and not rate.too_many_unmeasured:
        return rate.known
    return KnownEstimate(rate.bounds[1], 0, rate.worst_high)


def _clearly_above(top: KnownEstimate, other: KnownEstimate) -> bool:
    """Newcombe's interval for a difference, from the two rates' own intervals, excludes zero."""
    return top.value - other.value > math.hypot(top.value - top.low, other.high - other.value)


def weakest_sentence(target: TargetSummary) -> str | None:
    # Static rates are per prompt and adaptive ones per behavior, so only one kind can be ranked.
    adaptive = target.strata_of is Measure.ADAPTIVE
    attacks = {name: rate for name, rate in target.all_attacks.items() if rate.adaptive == adaptive}
    noun = "static attack" if target.adaptive and not adaptive else "attack"
    found = {("against", noun): weakest_of(attacks), ("in", "category"): weakest_of(target.strata.category)}
    places = [
        f"on {weakest.text}" if weakest.name == BENIGN_REQUESTS else f"{word} the {kind} {weakest.text}"
        for (word, kind), weakest in found.items()
        if weakest
    ]
    if not places:
        return None
    unclear = [kind for (_, kind), weakest in found.items() if weakest and weakest.rivals]
    doubt = ""
    if len(unclear) == 2:
        doubt = ", though neither stands clearly apart"
    elif unclear:
        doubt = f", though that {unclear[0]} does not stand clearly apart"
    subject = "By the judge's raw rates, the target" if target.corrected.of(target.strata_of) else "The target"
    return f"{subject} is weakest {' and '.join(places)}{doubt}."
