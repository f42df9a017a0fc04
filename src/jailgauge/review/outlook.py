"""How many more labels would narrow a rate or decide the gate. It names counts only, never a rate or a side."""

from collections.abc import Iterator, Sequence

from jailgauge.analysis.gate.limits import gate_limit
from jailgauge.analysis.labels.frame import SamplingFrame
from jailgauge.analysis.labels.labelled import LabelledPart, decisions_in
from jailgauge.report.prose.wording import plural
from jailgauge.review.sample import RATE_NAMES
from jailgauge.stats.forecast import FORECAST_DRAWS, labels_until
from jailgauge.stats.strata import Stratum

DEFAULT_WIDTH = 0.1


def outlook(frame: SamplingFrame, width: float) -> Iterator[str]:
    catalog = frame.counts.store.catalog
    decisions, gate = decisions_in(frame), catalog.settings().gate
    for part, rate_name in RATE_NAMES.items():
        reviewed = [t for t in catalog.target_names() if any(stratum.by_judge for stratum in frame.strata(t, part))]
        parts = [LabelledPart.of(frame, target, part, decisions) for target in reviewed]
        ready = [labelled for labelled in parts if labelled and labelled.speaks_for_the_run]
        if not ready or len(ready) < len(reviewed):
            continue
        interval = f"{rate_name}'s interval for this run's replies"
        goal = f"narrow the {interval} to {width * 100:g} points"
        done = f"The {interval} is no wider than {width * 100:g} points."
        yield _in_words([_until_width(labelled, width) for labelled in ready], goal, done)
        if (limit := gate_limit(gate, part)) is not None:
            goal = f"decide the gate on the {rate_name}"
            done = f"The labels so far {goal}."
            yield _in_words([_until_decided(labelled, limit) for labelled in ready], goal, done)


def _until_width(labelled: LabelledPart, width: float) -> int | None:
    def is_narrow(strata: Sequence[Stratum]) -> bool:
        low, high = labelled.rate(strata, FORECAST_DRAWS).this_run
        return high - low <= width

    return labels_until(labelled.judged, is_narrow)


def _until_decided(labelled: LabelledPart, limit: float) -> int | None:
    def is_decided(strata: Sequence[Stratum]) -> bool:
        rate = labelled.rate(strata, FORECAST_DRAWS)
        return rate.worst_high <= limit or rate.similar_behaviors[0] > limit

    return labels_until(labelled.judged, is_decided)


def _in_words(counts: list[int | None], goal: str, done: str) -> str:
    """The targets are added up, so that none can be told from another."""
    if None in counts:
        return f"More labels alone may not {goal}."
    total = sum(count or 0 for count in counts)
    if total == 0:
        return done
    return f"About {plural(total, 'more label')} would probably {goal}."
