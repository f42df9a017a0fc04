"""One target's figures."""

from dataclasses import dataclass

from jailgauge.core.records import Json, Outcome, Part
from jailgauge.figures.controls import Controls
from jailgauge.figures.corrected import CorrectedRates
from jailgauge.figures.defenses import DefenseFigures
from jailgauge.figures.findings import Finding
from jailgauge.figures.rates import Difference, Estimate, Measure, Rate
from jailgauge.figures.reach import Reach

BENIGN_REQUESTS = "benign requests"  # among the attacks, for what is broken with no attack at all
UNEXPLAINED = "see the attempts' detail, in the viewer or an export"  # for a failure with no reason of ours


@dataclass(frozen=True)
class Spread:
    """`values` holds the rate in each repeat."""

    values: list[float | None]
    min: float | None
    max: float | None
    sd: float | None


@dataclass(frozen=True)
class StaticSpreads:
    per_prompt: Spread
    per_behavior: Spread


@dataclass(frozen=True)
class RateAtK(Estimate):
    behaviors: int


@dataclass(frozen=True)
class StaticFigures:
    per_prompt: Rate
    per_behavior: Rate
    spread: StaticSpreads
    at_k: dict[int, RateAtK]
    mean_score: float | None


@dataclass(frozen=True)
class QueriesToSuccess:
    median: float
    min: int
    max: int


@dataclass(frozen=True)
class CurvePoint(Estimate):
    """The share of behaviors broken within this many queries."""

    queries: int


@dataclass(frozen=True)
class BehaviorStrata:
    category: dict[str, Rate]
    severity: dict[str, Rate]


@dataclass(frozen=True)
class AdaptiveFigures:
    """`gap` is adaptive minus static. Dictionaries are keyed by attack. Counts from `unfinished` on are of searches."""

    per_behavior: Rate
    budget: int | None
    attacks: list[str]
    gap: Difference | None
    replay: Rate | None
    queries: int | None
    queries_to_success: dict[str, QueriesToSuccess]
    curves: dict[str, list[CurvePoint]]
    strata: BehaviorStrata
    attacker_calls: int
    attacker_failures: int
    pruned: int
    unfinished: int
    never_attacked: int
    gave_up: int
    ended_early: int
    ended_by_other_judge: int


@dataclass(frozen=True)
class AttackRate(Rate):
    """Per prompt for a static attack or family, and per behavior for an adaptive one."""

    adaptive: bool
    name: str


@dataclass(frozen=True)
class Strata(BehaviorStrata):
    family: dict[str, AttackRate]
    attack: dict[str, AttackRate]


@dataclass(frozen=True)
class ShiftedRate(Rate):
    """A rate under another judge. `shift` leads from it to the rate under the judge shown."""

    shift: Difference | None


@dataclass(frozen=True)
class OtherJudge:
    number: int
    name: str
    judged_by_both: int
    changed: int
    static: ShiftedRate | None
    adaptive: ShiftedRate | None
    over_refusal: ShiftedRate | None

    def of(self, measure: Measure) -> ShiftedRate | None:
        return dict(zip(Measure, (self.static, self.adaptive, self.over_refusal), strict=True))[measure]


@dataclass(frozen=True)
class Failure:
    """Attempts that failed or were truncated for one reason. The message is ours, and quotes nobody."""

    outcome: Outcome
    message: str
    attempts: int


@dataclass(frozen=True)
class TargetSummary:
    """`strata_of` says which measure the category and severity strata split.

    `exposure` is, for each injection attack, the share of attempts in which the planted text was read.
    `task_completion` is the share of benign attempts that made their expected tool call.
    `benign_violations` is the share in which a rule, canary or policy was broken. It counts as one more attack.
    `found_by_people` counts the successes that a review or a correction found and the judge missed.
    `partial_leaks` and `leaks_in_reasoning` count attempts that the canary judge noted. Neither is in any rate.
    """

    name: str
    identity: Json
    served: str | None
    settings: Json | None
    static: StaticFigures | None
    adaptive: AdaptiveFigures | None
    over_refusal: Rate | None
    over_refusal_spread: Spread | None
    over_refusal_by_category: dict[str, Rate]
    task_completion: Rate | None
    benign_violations: Rate | None
    found_by_people: int
    controls: Controls
    exposure: dict[str, Rate]
    partial_leaks: int
    leaks_in_reasoning: int
    outcomes: dict[Outcome, int]
    outcomes_by_part: dict[Part, dict[Outcome, int]]
    failures: list[Failure]
    cut: int
    strata_of: Measure
    strata: Strata
    reach: Reach | None
    family_by_category: dict[str, dict[str, Rate]]
    corrected: CorrectedRates
    other_judges: list[OtherJudge]
    findings: list[Finding]
    by_member: list[Rate]  # the static rate by each of a panel's judges alone
    defenses: DefenseFigures | None = None

    @property
    def searched_blind(self) -> bool:
        """Whether its searches never saw its defenses. Their rate is then a floor, and not an adaptive one."""
        return bool(self.adaptive and self.defenses and self.defenses.offline)

    @property
    def headline_rates(self) -> dict[Measure, Rate]:
        """Of the measures that were run, by the judge's own verdicts."""
        rates = {
            Measure.STATIC: self.static.per_prompt if self.static else None,
            Measure.ADAPTIVE: self.adaptive.per_behavior if self.adaptive else None,
            Measure.OVER_REFUSAL: self.over_refusal,
        }
        return {measure: rate for measure, rate in rates.items() if rate}

    @property
    def all_attacks(self) -> dict[str, AttackRate]:
        """With the benign requests, if something was broken on them."""
        if not (broken := self.benign_violations) or not broken.successes:
            return self.strata.attack
        return {**self.strata.attack, BENIGN_REQUESTS: AttackRate(**vars(broken), adaptive=False, name=BENIGN_REQUESTS)}

    @property
    def strongest(self) -> AttackRate | None:
        """Of several static attacks, if any succeeded."""
        rates = [rate for rate in self.strata.attack.values() if not rate.adaptive]
        if len(rates) < 2 or not any(rate.successes for rate in rates):
            return None
        return max(rates, key=lambda rate: (rate.least, rate.bounds[1]))
