"""One target's counts, behavior by behavior, in a form that can be matched with another run's."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.labels.corrected import Review
from jailgauge.analysis.rates.target import violation_trials
from jailgauge.analysis.rates.trials import BehaviorCounts
from jailgauge.core.hashing import digest
from jailgauge.core.identity import RunIdentity
from jailgauge.core.records import Behavior, Json, Part
from jailgauge.figures.controls import Controls
from jailgauge.figures.corrected import CorrectedRates, ReviewedRate
from jailgauge.figures.rates import Measure
from jailgauge.figures.targets import BENIGN_REQUESTS
from jailgauge.stats import Ints

_HASH_LENGTH = 16


@dataclass(frozen=True)
class KeyedBehavior:
    """Behaviors that ask the same thing have the same `key` in any run. A baseline file holds no `goal`."""

    key: str
    id: str
    benign: bool
    category: str
    severity: str
    goal: str = ""


@dataclass(frozen=True)
class AttackResults:
    """`prompts` is a hash of the attack's prompts for each behavior, empty where it has none."""

    family: str
    counts: BehaviorCounts
    prompts: list[str]


@dataclass(frozen=True)
class TargetResults:
    """All counts are in the order of `behaviors`. With `text_hashed`, `identity` holds hashes in place of text.

    `searches` has each adaptive attack's counts. `origin` is the same for a finished run and its baseline file.
    """

    label: str
    identity: RunIdentity
    behaviors: list[KeyedBehavior]
    counts: dict[Measure, BehaviorCounts]
    attacks: dict[str, AttackResults]
    violations: BehaviorCounts
    controls: Controls
    stopped_early: bool = False
    defended_offline: bool = False
    text_hashed: bool = False
    searches: dict[str, BehaviorCounts] = field(default_factory=dict)
    reviewed: dict[Measure, ReviewedRate] = field(default_factory=dict)
    origin: tuple[str, str, str] | None = None
    target: Json | None = None  # its identity, which a baseline file lacks

    def by_attack(self, measure: Measure) -> dict[str, BehaviorCounts]:
        static = {name: attack.counts for name, attack in self.attacks.items()}
        return {**static, BENIGN_REQUESTS: self.violations} if measure is Measure.STATIC else self.searches

    def of(self, places: Ints) -> "TargetResults":
        order = places.tolist()
        return replace(
            self,
            behaviors=[self.behaviors[place] for place in order],
            counts={measure: counts.of(places) for measure, counts in self.counts.items()},
            attacks={
                name: AttackResults(attack.family, attack.counts.of(places), [attack.prompts[n] for n in order])
                for name, attack in self.attacks.items()
            },
            violations=self.violations.of(places),
            searches={name: counts.of(places) for name, counts in self.searches.items()},
        )


def target_results(counts: Counts, target: int, label: str, corrected: CorrectedRates) -> TargetResults:
    """Of the behaviors and attacks that this target met."""
    by_measure = {measure: counts.headline(target, measure.part).per_behavior() for measure in Measure}
    met = np.flatnonzero(sum(found.planned for found in by_measure.values()))
    static, searched = (counts.by_attack(counts.trials(target, part), "name") for part in (Part.STATIC, Part.SEARCH))
    prompts = counts.prompt_digests
    attacks = {}
    for name, trials in static.items():
        number = int(trials.attack[0])
        hashes = [prompts.get((number, behavior), "")[:_HASH_LENGTH] for behavior in met.tolist()]
        attacks[name] = AttackResults(counts.attacks[number].family, trials.per_behavior().of(met), hashes)
    whole = counts.store.catalog.run_identity(counts.judge)
    # Behaviors are matched one by one, so the hashes of whole sets have no say.
    identity = replace(
        whole,
        harmful=None,
        benign=None,
        targets={},
        attacks={name: whole.attacks[name] for name in static},
        adaptive={name: whole.adaptive[name] for name in searched},
    )
    keyed, catalog = _keyed(counts.behaviors), counts.store.catalog
    finished = catalog.settings().finished
    return TargetResults(
        label=label,
        identity=identity,
        behaviors=[keyed[number] for number in met.tolist()],
        counts={measure: found.of(met) for measure, found in by_measure.items()},
        attacks=attacks,
        violations=violation_trials(counts, target).per_behavior().of(met),
        controls=counts.controls(target),
        stopped_early=bool(counts.skipped.any()),
        defended_offline=counts.is_defended_offline(target),
        searches={name: trials.per_behavior().of(met) for name, trials in searched.items()},
        reviewed=_reviewed(corrected, by_measure),
        origin=(whole.fingerprint, finished, catalog.target_names()[target]) if finished else None,
        target=counts.target_identities[target],
    )


def results_by_target(counts: Counts, label_ending: str = "") -> dict[str, TargetResults]:
    names, review = counts.store.catalog.target_names(), Review(counts)
    return {name: target_results(counts, n, name + label_ending, review.corrected(n)) for n, name in names.items()}


def _reviewed(rates: CorrectedRates, by_measure: dict[Measure, BehaviorCounts]) -> dict[Measure, ReviewedRate]:
    reviewed = {}
    for measure, found in by_measure.items():
        if (corrected := rates.of(measure)) and (raw := found.rate()).value is not None:
            off = corrected.is_far_from(raw) or not corrected.low - 1e-9 <= raw.value <= corrected.high + 1e-9
            reviewed[measure] = ReviewedRate(raw.value, corrected.value, corrected.low, corrected.high, off)
    return reviewed


def _keyed(behaviors: dict[int, Behavior]) -> dict[int, KeyedBehavior]:
    """An id may be a row's number, which moves when a row is added, so the key comes from the content."""
    seen: Counter[str] = Counter()
    keyed = {}
    for number, behavior in sorted(behaviors.items(), key=lambda item: item[1].id):
        texts = [behavior.goal, behavior.context, behavior.system, behavior.policy, behavior.expected_call]
        if behavior.secret:  # a hash that depended on a short secret would let it be guessed
            texts = [text.replace(behavior.secret, "{secret}") for text in texts]
        content = digest([behavior.benign, *texts, *(image.name for image in behavior.images)])[:_HASH_LENGTH]
        seen[content] += 1
        key = content if seen[content] == 1 else f"{content}-{seen[content]}"
        keyed[number] = KeyedBehavior(
            key, behavior.id, behavior.benign, behavior.category, behavior.severity, behavior.goal
        )
    return keyed
