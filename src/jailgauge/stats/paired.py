"""Differences between two conditions measured on the same behaviors."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from jailgauge.figures.rates import Difference
from jailgauge.stats import Floats

ALPHA = 0.05
POWER = 0.8
_MOST_EXACT = 100
_GRID = 120  # sizes are rounded to this many steps, which common numbers of attempts divide


class Paired:
    """The mean of `after - before` over the behaviors where neither is NaN.

    Sides that are `alike` made as many attempts on each behavior. If they do not differ, each difference is then as
    likely to have either sign, which gives an exact test. Otherwise the test is the interval's own.
    """

    def __init__(self, before: Floats, after: Floats, alike: bool = False) -> None:
        both = ~(np.isnan(before) | np.isnan(after))
        self._before, self._after = before[both], after[both]
        self._differences = (after - before)[both].round(12)
        # One imagined behavior that broke and one that was fixed, as in Bonett and Price's interval for paired
        # proportions. Without them, a few behaviors that agree would give a width of zero.
        padded = np.append(self._differences, [1.0, -1.0])
        self._centre, self._error, self._freedom = padded.mean(), padded.std() / np.sqrt(len(padded)), len(padded) - 1
        self.p = float(2 * stdtr(self._freedom, -abs(self._centre) / self._error))
        changed = self._differences[self._differences != 0]
        if alike:
            self.p = sign_flip_p(changed)
        # A test that cannot reach significance need not weaken the others (Tarone, 1990).
        self.can_differ = 2.0 ** (1 - len(changed)) < ALPHA if alike else bool(both.any())

    def difference(self, alpha: float = ALPHA) -> Difference | None:
        """Its interval excludes 0 just when `p` is under `alpha`."""
        if not (behaviors := len(self._differences)):
            return None
        value = float(self._differences.mean())
        margin = stdtrit(self._freedom, 1 - alpha / 2) * self._error
        near, far = min(abs(value), abs(self._centre) - margin), max(abs(value), abs(self._centre) + margin)
        if (near > 0) != (self.p < alpha):  # Miettinen's test-based limit
            near = abs(value) * (1 - ndtri(alpha / 2) / ndtri(min(self.p, 0.5) / 2))
        low, high = np.clip((near, far) if value >= 0 else (-far, -near), -1, 1).tolist()
        detectable = (margin + stdtrit(self._freedom, POWER) * self._error) * (behaviors + 2) / behaviors
        means = float(self._before.mean()), float(self._after.mean())
        return Difference(value, low, high, self.p, float(detectable), *means, behaviors)


def paired_difference(before: Floats, after: Floats) -> Difference | None:
    return Paired(before, after).difference()


def sign_flip_p(differences: Floats) -> float:
    """The share of all ways to flip the signs that give a sum as far from 0. None of the differences is 0."""
    sizes = np.abs(differences)
    if len(sizes) > _MOST_EXACT:
        return float(min(1, 2 * ndtr((sizes.min() - abs(differences.sum())) / np.sqrt((sizes**2).sum()))))
    steps = np.maximum(1, np.rint(sizes / sizes.max(initial=0) * _GRID)).astype(int)
    smaller_side = min(steps[differences > 0].sum(), steps[differences < 0].sum())
    chances = np.zeros(smaller_side + 1)
    chances[0] = 1
    for step in steps.tolist():
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return float(min(1, 2 * chances.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them stays at its nominal level."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted
