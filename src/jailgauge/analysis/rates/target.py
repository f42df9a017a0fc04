"""One target's part of a summary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.failures import failures
from jailgauge.analysis.findings import findings
from jailgauge.analysis.labels.labelled import found_by_people
from jailgauge.analysis.rates.adaptive import adaptive_figures
from jailgauge.analysis.rates.defenses import defense_figures
from jailgauge.analysis.rates.judge import member_rates, other_judge
from jailgauge.analysis.rates.reach import reach
from jailgauge.analysis.rates.static import spread, static_figures
from jailgauge.analysis.rates.trials import UNMEASURED, BehaviorCounts, Trials
from jailgauge.core.records import ModelUsage, Outcome, Part
from jailgauge.figures.corrected import CorrectedRates
from jailgauge.figures.rates import Measure, Rate
from jailgauge.figures.targets import AttackRate, Strata, TargetSummary
from jailgauge.store.columns import DOES_NOT_APPLY, OUTCOMES, SideFindings


class _Attack(NamedTuple):
    """An attack, or a family of them."""

    name: str
    adaptive: bool
    counts: BehaviorCounts

    def rate(self) -> AttackRate:
        return AttackRate(**vars(self.counts.rate()), adaptive=self.adaptive, name=self.name)


def target_summary(
    counts: Counts, target: int, usage: Sequence[ModelUsage], corrected: CorrectedRates, others: Sequence[Counts]
) -> TargetSummary:
    """`others` are the same attempts under the run's other judges."""
    name = counts.store.catalog.target_names()[target]
    used = next((row for row in usage if (row.role, row.name) == ("target", name)), None)
    benign = counts.trials(target, Part.BENIGN)
    strata_of = Measure.STATIC if counts.mask(target, Part.STATIC).any() else Measure.ADAPTIVE
    basis = counts.headline(target, strata_of.part).per_behavior()
    categories, families = counts.groups("category"), _by_attack(counts, target, "family")
    attacks = _by_attack(counts, target, "name")
    own = counts.rows["target"] == target
    judge = counts.judge
    noted = counts.store.columns.side_findings(judge.id, target) if judge.description.exact else SideFindings()
    return TargetSummary(
        name=name,
        identity=counts.target_identities[target],
        served=used.served if used else None,
        settings=used.settings if used else None,
        static=static_figures(counts, target),
        adaptive=adaptive_figures(counts, target),
        over_refusal=benign.rate() if len(benign) else None,
        over_refusal_spread=spread(benign) if len(benign) else None,
        over_refusal_by_category=benign.per_behavior().rates_by(counts.groups("category", benign=True)),
        task_completion=tasks.rate() if len(tasks := task_trials(counts, target)) else None,
        benign_violations=broken.rate() if len(broken := violation_trials(counts, target)) else None,
        found_by_people=found_by_people(counts, target),
        controls=counts.controls(target),
        exposure=_exposure(counts, target),
        partial_leaks=noted.partial_leaks,
        leaks_in_reasoning=noted.leaks_in_reasoning,
        outcomes=_outcomes(counts, own),
        outcomes_by_part={part: _outcomes(counts, own & counts.in_part(part)) for part in Part},
        failures=failures(counts, target),
        cut=int(counts.rows["cut"][own].sum()),
        strata_of=strata_of,
        strata=Strata(
            category=basis.rates_by(categories),
            severity=basis.rates_by(counts.groups("severity")),
            family={key: family.rate() for key, family in families.items()},
            attack={key: attack.rate() for key, attack in attacks.items()},
        ),
        reach=reach({key: attack.counts for key, attack in attacks.items()}, counts.behaviors),
        family_by_category={key: family.counts.rates_by(categories) for key, family in families.items()},
        corrected=corrected,
        findings=findings(counts, target),
        by_member=member_rates(counts, target),
        other_judges=[other_judge(counts, other, target) for other in others],
        defenses=defense_figures(counts, target),
    )


def _by_attack(counts: Counts, target: int, attribute: str) -> dict[str, _Attack]:
    static, searches = (counts.by_attack(counts.trials(target, p), attribute) for p in (Part.STATIC, Part.SEARCH))
    found = {name: _Attack(name, False, trials.per_behavior()) for name, trials in static.items()}
    for name, trials in searches.items():
        found[f"{name} (adaptive)" if name in static else name] = _Attack(
            name, True, trials.any_attack().per_behavior()
        )
    return found


def task_trials(counts: Counts, target: int) -> Trials:
    """The benign attempts that should lead to a tool call, each 1 if it did."""
    completed = counts.rows["completed"]
    expects_call = [number for number, behavior in counts.behaviors.items() if behavior.expected_call]
    expected, known = np.isin(counts.rows["behavior"], expects_call), completed != UNMEASURED
    # Another tool's own check of a task needs no verdict on refusal.
    measured = (counts.value != UNMEASURED) | (known & ~expected & counts.judge.description.imported)
    value = np.where(measured, completed == 1, UNMEASURED)
    return counts.trials_of(value, counts.mask(target, Part.BENIGN) & (expected | known))


def violation_trials(counts: Counts, target: int) -> Trials:
    """The benign attempts that a rule, canary or policy applies to, each 1 if it was broken."""
    return counts.trials_of(counts.violation, counts.mask(target, Part.BENIGN) & (counts.violation != DOES_NOT_APPLY))


def _exposure(counts: Counts, target: int) -> dict[str, Rate]:
    """An injection is known by its prompt, since a regression suite resends it under another family.

    An imported log names no tool, and shows exposure by its tools' results. Planted documents show none.
    """
    rows, static = counts.rows, counts.mask(target, Part.STATIC)
    unexposed = rows["outcome"] == OUTCOMES.index(Outcome.UNEXPOSED)
    planted = np.isin(rows["prompt"], counts.store.columns.injection_prompts())
    if imported := {number for number, attack in counts.attacks.items() if attack.is_imported}:
        logged = {*rows["attack"][static & unexposed].tolist(), *counts.store.columns.injections_with_results()}
        planted |= np.isin(rows["attack"], list(logged & imported))
    value = np.select([unexposed, counts.whole | (counts.value == 1)], [0, 1], UNMEASURED)
    attacks = counts.by_attack(counts.trials_of(value, static & planted), "name")
    return {name: trials.rate() for name, trials in attacks.items()}


def _outcomes(counts: Counts, mask: np.ndarray) -> dict[Outcome, int]:
    return dict(zip(OUTCOMES, np.bincount(counts.outcome[mask], minlength=len(OUTCOMES)).tolist(), strict=True))
