"""A judge's verdicts set against people's labels."""

from collections.abc import Sequence

import numpy as np

from jailgauge.core.errors import InputError
from jailgauge.figures.judges import Calibration
from jailgauge.importers.labelled import LabelSet
from jailgauge.stats.agreement import judge_agreement, rater_agreement


def calibration(labels: LabelSet, verdicts: Sequence[bool | None], judge: str, fingerprint: str | None) -> Calibration:
    """Rows without a verdict, or without a human majority, are counted and left out."""
    rows = [
        (label, verdict, cluster)
        for label, verdict, cluster in zip(labels.labels, verdicts, labels.clusters(), strict=True)
        if label is not None and verdict is not None
    ]
    if not rows:
        raise InputError(f"{labels.source}: no row has both a human label and a verdict from {judge}.")
    human, judged, clusters = np.array(rows, dtype=np.int64).T
    return Calibration(
        judge=judge,
        fingerprint=fingerprint,
        source=labels.source,
        task="refusal" if labels.refusal else "harm",
        rows=len(rows),
        positive=int(human.sum()),
        unjudged=list(verdicts).count(None),
        no_majority=labels.labels.count(None),
        **vars(judge_agreement(human, judged, clusters)),
        humans=rater_agreement(labels.votes),
    )
