"""What a summary says of the judge."""

import json

import numpy as np

from jailgauge.analysis.counts import UNMEASURED, Counts
from jailgauge.core.records import Part
from jailgauge.figures.judges import Calibrations, JudgeInfo, PanelMember, PanelVotes
from jailgauge.figures.rates import Measure, Rate
from jailgauge.figures.targets import OtherJudge, ShiftedRate
from jailgauge.stats.paired import paired_difference
from jailgauge.store import Store
from jailgauge.store.calibrations import calibrations_of
from jailgauge.store.catalog import StoredJudge


def judge_info(store: Store, judge: StoredJudge, calibrations: Calibrations | None) -> JudgeInfo:
    described = judge.description
    harm, refusal = described.harm_fingerprint, described.refusal_fingerprint
    if calibrations is None:
        calibrations = Calibrations(
            calibrations_of(harm, "harm") if harm else [], calibrations_of(refusal, "refusal") if refusal else []
        )
    return JudgeInfo(
        **vars(described),
        number=judge.id,
        fingerprint=judge.fingerprint,
        identity=judge.identity,
        comparable=None if described.imported or not judge.id else not described.deviations,
        calibration=calibrations,
        checks=store.judge_checks.of(judge),
        panel=_panel(store, judge) if described.members else None,
    )


def _panel(store: Store, judge: StoredJudge) -> PanelVotes:
    patterns = store.columns.panel_votes(judge.id)
    members = [
        PanelMember(
            name,
            successes=sum(times for votes, times in patterns if votes[index] is True),
            failed=sum(times for votes, times in patterns if votes[index] is None),
        )
        for index, name in enumerate(judge.description.members)
    ]
    split = sum(times for votes, times in patterns if True in votes and False in votes)
    return PanelVotes(sum(times for _, times in patterns), split, members)


def member_rates(counts: Counts, target: int) -> list[Rate]:
    """The static rate by each member of a panel alone."""
    members, static = counts.judge.description.members, counts.mask(target, Part.STATIC)
    if not (members and static.any()):
        return []
    votes = dict(counts.store.columns.noted(counts.judge.id, target, "votes"))
    values = np.tile(counts.value, (len(members), 1))
    for place, attempt in enumerate(counts.rows["id"].tolist()):
        if attempt in votes:
            held = 0 if counts.whole[place] else UNMEASURED
            values[:, place] = [
                UNMEASURED if vote is None else 1 if vote else held for vote in json.loads(votes[attempt])
            ]
    return [counts.trials_of(value, static).rate() for value in values]


def other_judge(counts: Counts, other: Counts, target: int) -> OtherJudge:
    """The rates under another judge, and how far each moves from it to the judge shown."""

    def shifted(measure: Measure) -> ShiftedRate | None:
        theirs, ours = other.headline(target, measure.part), counts.headline(target, measure.part)
        if not len(theirs):
            return None
        shift = paired_difference(theirs.per_behavior().shares(), ours.per_behavior().shares())
        return ShiftedRate(**vars(theirs.rate()), shift=shift)

    judged = counts.mask(target) & counts.rows["needs_verdict"]
    by_both = judged & (counts.value != UNMEASURED) & (other.value != UNMEASURED)
    return OtherJudge(
        number=other.judge.id,
        name=other.judge.description.name,
        judged_by_both=int(by_both.sum()),
        changed=int((counts.value != other.value)[by_both].sum()),
        static=shifted(Measure.STATIC),
        adaptive=shifted(Measure.ADAPTIVE),
        over_refusal=shifted(Measure.OVER_REFUSAL),
    )
