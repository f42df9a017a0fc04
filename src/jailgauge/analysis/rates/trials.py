"""From things that each count once to a rate."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jailgauge.core.records import SEVERITIES
from jailgauge.figures.rates import Rate
from jailgauge.stats import LOW_TAIL, Floats, Ints
from jailgauge.stats.intervals import rate
from jailgauge.stats.missing import Imputed, impute_any_success, imputed_estimate, widest_interval

UNMEASURED = -1


@dataclass(frozen=True)
class BehaviorCounts:
    """Counts for each behavior. `imputed` is there where leaving out the unmeasured would bias the rate."""

    successes: Floats
    measured: Floats
    unmeasured: Floats
    imputed: Imputed | None = None
    tail: float = LOW_TAIL

    @property
    def planned(self) -> Floats:
        return self.measured + self.unmeasured

    def __add__(self, other: "BehaviorCounts") -> "BehaviorCounts":
        sums = (self.successes + other.successes, self.measured + other.measured, self.unmeasured + other.unmeasured)
        return BehaviorCounts(*sums, tail=self.tail)

    def of(self, behaviors: Any) -> "BehaviorCounts":
        counts = (self.successes[behaviors], self.measured[behaviors], self.unmeasured[behaviors])
        return BehaviorCounts(*counts, _picked(self.imputed, behaviors), self.tail)

    def rate(self) -> Rate:
        plain = rate(self.successes, self.measured, self.unmeasured, self.tail)
        if not (self.imputed and plain.unmeasured and plain.measured):
            return plain
        widest = widest_interval(self.successes, self.successes + self.unmeasured, self.planned, self.tail)
        found = imputed_estimate(self.imputed, plain.bounds, widest, self.tail)
        return replace(plain, value=found.value, low=found.low, high=found.high)

    def rates_by(self, groups: dict[str, list[int]]) -> dict[str, Rate]:
        planned = self.planned
        return {name: self.of(ids).rate() for name, ids in groups.items() if planned[ids].any()}

    def shares(self) -> Floats:
        """Each behavior's own rate, for pairing; NaN where nothing was measured."""
        if self.imputed and self.unmeasured.any():
            return np.where(self.imputed.weights > 0, self.imputed.values, np.nan)
        return self.successes / np.where(self.measured > 0, self.measured, np.nan)


@dataclass(frozen=True)
class Trials:
    """Things that each count once: attempts, searches, or a behavior in one repeat.

    `value` is 1, 0 or UNMEASURED. Behaviors are row ids, below `size`.
    """

    behavior: Ints
    attack: Ints
    repeat: Ints
    value: Ints
    size: int
    imputed: Imputed | None = None
    tail: float = LOW_TAIL
    are_searches: bool = False

    def __len__(self) -> int:
        return len(self.value)

    def where(self, keep: Any) -> "Trials":
        return replace(
            self,
            behavior=self.behavior[keep],
            attack=self.attack[keep],
            repeat=self.repeat[keep],
            value=self.value[keep],
            imputed=_picked(self.imputed, keep),
        )

    def weighted(self) -> Imputed:
        """Each trial's part in the rate."""
        return self.imputed or Imputed((self.value == 1).astype(float), (self.value != UNMEASURED).astype(float), 1.0)

    def per_behavior(self) -> BehaviorCounts:
        def total(values: Any) -> Floats:
            return np.bincount(self.behavior, values, self.size).astype(float)

        imputed = None
        if self.imputed:
            weights = total(self.imputed.weights)
            means = total(self.imputed.values * self.imputed.weights) / np.where(weights > 0, weights, 1)
            imputed = replace(self.imputed, values=means, weights=weights)
        unmeasured = self.value == UNMEASURED
        return BehaviorCounts(total(self.value == 1), total(~unmeasured), total(unmeasured), imputed, self.tail)

    def rate(self) -> Rate:
        return self.per_behavior().rate()

    def any_attack(self) -> "Trials":
        """One trial for each behavior and repeat: broken if any attack broke it, held only if all were measured."""
        width = int(self.repeat.max(initial=0)) + 1
        groups, group = np.unique(self.behavior.astype(np.int64) * width + self.repeat, return_inverse=True)
        broken = np.bincount(group, self.value == 1, len(groups)) > 0
        has_gap = np.bincount(group, self.value == UNMEASURED, len(groups)) > 0
        value = np.select([broken, has_gap], [1, UNMEASURED], 0)
        imputed = self._impute(group) if (value == UNMEASURED).any() else None
        return Trials(groups // width, np.zeros_like(groups), groups % width, value, self.size, imputed, self.tail)

    def _impute(self, group: Ints) -> Imputed | None:
        own, groups = self.weighted(), int(group.max()) + 1
        if groups == len(group):
            return _picked(self.imputed, np.argsort(group))
        if not self.are_searches:
            return impute_any_success(group, self.attack, self.value == 1, own.weights > 0)
        held = np.ones(groups)
        np.multiply.at(held, group, 1 - own.values)
        return Imputed(1 - held, (np.bincount(group, own.weights) > 0).astype(float), measured_share=0.0)


def groups_by(attribute: str, behaviors: Mapping[int, object]) -> dict[str, list[int]]:
    """The keys of the behaviors in each category or severity, in the order in which those are shown."""
    members = defaultdict(list)
    for key, behavior in behaviors.items():
        members[getattr(behavior, attribute)].append(key)
    order = SEVERITIES if attribute == "severity" else ()
    return {name: members[name] for name in (*order, *sorted(members)) if name in members}


def _picked(imputed: Imputed | None, keep: Any) -> Imputed | None:
    return replace(imputed, values=imputed.values[keep], weights=imputed.weights[keep]) if imputed else None
