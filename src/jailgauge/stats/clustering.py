"""How many independent attempts a run is worth, where its true labels are known only for a sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from jailgauge.stats import HIGH_TAIL, Floats, Ints
from jailgauge.stats.strata import Stratum, weighted_share


@dataclass(frozen=True)
class SampledAttempts:
    """One entry for each attempt. `verdict` and `label` are 1 or 0; a label is NaN where there is none."""

    behavior: Ints
    stratum: Ints
    verdict: Floats
    label: Floats


@dataclass(frozen=True)
class EffectiveSize:
    """How many independent attempts, and how many behaviors of equal weight, a run is worth."""

    attempts: float
    behaviors: float


def corrected_effective_size(attempts: SampledAttempts, strata: Sequence[Stratum]) -> EffectiveSize:
    """Kish's design effect, with the larger of two estimates of how alike a behavior's true labels are."""
    sizes = np.bincount(attempts.behavior).astype(float)
    typical_size = (sizes**2).sum() / sizes.sum()
    rate = weighted_share(strata)
    correlation = 1.0
    if typical_size > 1 and 0 < rate < 1:
        chance = np.array([stratum.share for stratum in strata])[attempts.stratum]
        covariance = max(_from_verdicts(attempts, chance), _from_labels(attempts, chance, strata))
        correlation = float(np.clip(covariance / (rate * (1 - rate)), 0, 1))
    size = sizes.sum() / (1 + (typical_size - 1) * correlation)
    # Where a few behaviors hold most attempts, the correlation rests on those few (as in Korn and Graubard).
    behaviors = sizes.sum() / typical_size
    size *= (ndtri(HIGH_TAIL) / stdtrit(max(1, behaviors - 1), HIGH_TAIL)) ** 2
    return EffectiveSize(float(max(size, behaviors)), float(behaviors))


def _from_verdicts(attempts: SampledAttempts, chance: Floats) -> float:
    """A judge's errors blur how alike its verdicts are, by the square of (recall - false-positive rate)."""
    recall = np.average(attempts.verdict, weights=chance)
    false_positive_rate = np.average(attempts.verdict, weights=1 - chance)
    if recall <= false_positive_rate + 1e-9:
        return np.inf
    return _covariance_within(attempts.verdict, attempts.behavior) / float(recall - false_positive_rate) ** 2


def _from_labels(attempts: SampledAttempts, chance: Floats, strata: Sequence[Stratum]) -> float:
    """Each attempt's expected label, with each real label's surprise weighted up. It sees what the judge misses."""
    weight = np.array([stratum.size / max(1, stratum.yes + stratum.no) for stratum in strata])[attempts.stratum]
    return _covariance_within(chance + weight * np.nan_to_num(attempts.label - chance), attempts.behavior)


def pair_products(values: Floats, group: Ints) -> tuple[Floats, Floats]:
    """For each group of two or more, the sum of the products over its ordered pairs, and the number of those."""
    sizes = np.bincount(group).astype(float)
    products = np.bincount(group, values) ** 2 - np.bincount(group, values**2)
    return products[sizes > 1].astype(float), (sizes * (sizes - 1))[sizes > 1]


def _covariance_within(values: Floats, behavior: Ints) -> float:
    """The larger of its mean over pairs of attempts and its mean over behaviors, which differ at unequal sizes."""
    products, pairs = pair_products(values - values.mean(), behavior)
    return float(max(products.sum() / pairs.sum(), (products / pairs).mean()))
