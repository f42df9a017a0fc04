"""Why attempts failed. Only our own words are used, since a server's message may quote a prompt or a reply."""

from collections import Counter

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.evidence.outcome import FAILURES
from jailgauge.figures.targets import UNEXPLAINED, Failure
from jailgauge.store.columns import DOUBTS, OUTCOMES

MOST_GROUPS = 10


def failures(counts: Counts, target: int) -> list[Failure]:
    """The commonest first."""
    failed = np.isin(counts.outcome, list(map(OUTCOMES.index, FAILURES))) & counts.mask(target)
    if not failed.any():
        return []
    reasons = dict(counts.store.attempts.failure_reasons(target))
    rows = zip(counts.rows[["id", "doubt"]][failed].tolist(), counts.outcome[failed].tolist(), strict=True)
    groups = Counter(
        (OUTCOMES[outcome], (reasons[number] or UNEXPLAINED) if number in reasons else DOUBTS[doubt].reason)
        for (number, doubt), outcome in rows
    )
    commonest = sorted(groups.items(), key=lambda group: (-group[1], group[0]))[:MOST_GROUPS]
    return [Failure(outcome, reason, times) for (outcome, reason), times in commonest]
