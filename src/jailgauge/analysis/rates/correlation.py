"""How alike the attempts on one behavior are: repeats of one prompt, and different prompts."""

from dataclasses import dataclass

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.rates.trials import UNMEASURED
from jailgauge.core.records import Part
from jailgauge.stats.clustering import pair_products

ASSUMED_CORRELATION = 0.5


@dataclass(frozen=True)
class Correlations:
    """Each is None where the run cannot tell."""

    repeats: float | None = None
    prompts: float | None = None

    def overall(self, prompts: float, repeats: int) -> float:
        """Between any two attempts, in a run with so many prompts for each behavior, and repeats of each."""
        # Two draws for one prompt are at least as alike as those for two prompts.
        of_repeats = max(ASSUMED_CORRELATION, self.prompts or 0) if self.repeats is None else self.repeats
        of_prompts = of_repeats if self.prompts is None else self.prompts
        others = prompts * repeats - 1
        share = (repeats - 1) / others if others else 1
        return float(np.clip(share * of_repeats + (1 - share) * of_prompts, 0, 1))

    def cover(self, prompts: float, repeats: int) -> bool:
        """Whether they speak for such a run, with nothing assumed."""
        return self.repeats is not None or (self.prompts is not None and repeats == 1 and prompts > 1)


def correlations(counts: Counts, target: int, part: Part) -> Correlations:
    measured = counts.mask(target, part) & (counts.value != UNMEASURED)
    rows, value = counts.rows[measured], counts.value[measured]
    if part is Part.SEARCH or not value.any() or value.all():
        return Correlations()
    scores = (value - value.mean()) / value.std()
    _, prompt = np.unique(rows[["behavior", "attack", "query_number"]], return_inverse=True)
    within, same = (float(each.sum()) for each in pair_products(scores, prompt))
    overall, pairs = (float(each.sum()) for each in pair_products(scores, rows["behavior"]))
    return Correlations(within / same if same else None, (overall - within) / (pairs - same) if pairs > same else None)
