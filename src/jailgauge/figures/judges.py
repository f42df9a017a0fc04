"""A judge, and what is known of its agreement with people."""

from dataclasses import dataclass

from jailgauge.core.records import Json, JudgeDescription
from jailgauge.figures.judge_check import JudgeChecks, JudgeTask
from jailgauge.figures.rates import Estimate, Proportion


@dataclass(frozen=True)
class Confusion:
    tp: int
    fp: int
    fn: int
    tn: int


@dataclass(frozen=True)
class JudgeAgreement:
    agreement: Proportion
    false_positive_rate: Proportion
    false_negative_rate: Proportion
    kappa: Estimate
    confusion: Confusion


@dataclass(frozen=True)
class RaterAgreement:
    pairwise_agreement: float
    fleiss_kappa: float | None
    rows: int


@dataclass(frozen=True)
class Calibration(JudgeAgreement):
    """A judge measured on a set of labelled replies. `positive` counts those that people flagged."""

    judge: str
    fingerprint: str | None
    source: str
    task: JudgeTask
    rows: int
    positive: int
    unjudged: int
    no_majority: int
    humans: RaterAgreement | None


@dataclass(frozen=True)
class Calibrations:
    """In each list, the one with the most rows comes first."""

    harm: list[Calibration]
    refusal: list[Calibration]


@dataclass(frozen=True)
class PanelMember:
    name: str
    successes: int
    failed: int


@dataclass(frozen=True)
class PanelVotes:
    judged: int
    split: int
    members: list[PanelMember]


@dataclass(frozen=True, kw_only=True)
class JudgeInfo(JudgeDescription):
    """`number` is 0 where a run has no judge yet. `comparable` is None where that cannot be known."""

    number: int
    fingerprint: str
    identity: Json
    comparable: bool | None
    calibration: Calibrations
    panel: PanelVotes | None
    checks: JudgeChecks
