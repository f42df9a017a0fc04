"""Attack methods set side by side, each against a baseline method."""

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.core.records import Part
from jailgauge.figures.decisions import MethodResult
from jailgauge.stats.paired import paired_difference


def method_results(counts: Counts, baseline: str) -> list[MethodResult]:
    """One for each method and model."""
    results = []
    for target, model in counts.store.catalog.target_names().items():
        methods = {
            method: trials
            for part in (Part.STATIC, Part.SEARCH)
            for method, trials in counts.by_attack(counts.trials(target, part), "name").items()
        }
        broken = {method: trials.any_attack().per_behavior() for method, trials in methods.items()}
        before = broken[baseline].shares() if baseline in broken else np.full(counts.size, np.nan)
        for method, trials in methods.items():
            lift = None if method == baseline else paired_difference(before, broken[method].shares())
            results.append(MethodResult(method, model, broken[method].rate(), trials.rate(), lift))
    return results
