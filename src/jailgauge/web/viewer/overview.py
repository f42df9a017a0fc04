"""The behaviors on which a target is broken most often."""

from dataclasses import dataclass

import numpy as np

from jailgauge.core.records import Behavior
from jailgauge.figures.targets import TargetSummary
from jailgauge.report.prose.filters import Filters
from jailgauge.web.viewer.changes import Count
from jailgauge.web.viewer.index import AttemptIndex


@dataclass(frozen=True)
class BrokenBehavior:
    behavior: Behavior
    count: Count
    filters: Filters


def broken_behaviors(target: TargetSummary, index: AttemptIndex) -> list[BrokenBehavior]:
    number, part = index.target_id(target.name), target.strata_of.part
    if number is None:
        return []
    tally, broken = index.counts.trials(number, part).per_behavior(), []
    for row in np.flatnonzero(tally.successes).tolist():
        behavior = index.counts.behaviors[row]
        filters = Filters(target=target.name, part=part.value, behavior=behavior.id)
        broken.append(BrokenBehavior(behavior, Count.of(tally, row), filters))
    return sorted(broken, key=lambda one: -one.count.least)
