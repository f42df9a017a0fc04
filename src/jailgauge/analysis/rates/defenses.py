"""What each of a target's defenses stopped, and what it would stop at other thresholds."""

import math
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from jailgauge.analysis.counts import Counts
from jailgauge.analysis.rates.trials import UNMEASURED
from jailgauge.core.records import Json, Part
from jailgauge.figures.defenses import (
    DefenseChange,
    DefenseFigures,
    Effect,
    Latency,
    Layer,
    LayerFigures,
    Recall,
    ThresholdPoint,
)
from jailgauge.figures.rates import Rate
from jailgauge.stats import Bools, Floats, Ints
from jailgauge.stats.thresholds import behaviors_needed, flagged_by_the_others, mark_for

AIMS = (0.01, 0.05)
_MOST_THRESHOLDS = 40
_UNKNOWN, _NO_LAYER, _NO_SCORE = -2, -1, -1.0


def layers_of(identity: Json) -> list[Layer]:
    return [Layer(*(each[field.name] for field in fields(Layer))) for each in identity.get("defenses", ())]


def defense_change(first: Json | None, second: Json | None) -> DefenseChange | None:
    """Between two targets' identities."""
    if first is None or second is None:
        return None
    differing = {name for name in (*first, *second) if first.get(name) != second.get(name)}
    ours = {"defenses", "offline"}
    return DefenseChange(layers_of(first), layers_of(second), differing <= ours) if differing & ours else None


def defense_figures(counts: Counts, target: int) -> DefenseFigures | None:
    if not (layers := layers_of(counts.target_identities[target])):
        return None
    scored = _Scored(counts, target, layers)
    return DefenseFigures(scored.offline, [scored.figures(number) for number in range(len(layers))])


class _Scored:
    """One target's scores. `rows` and the arrays named `row_…` go by score, and the others by attempt."""

    def __init__(self, counts: Counts, target: int, layers: list[Layer]) -> None:
        self.counts, self.target, self.layers = counts, target, layers
        self.offline = counts.is_defended_offline(target)
        rows = counts.store.columns.scores(target)
        rows, self.row_place = counts.placed(rows[rows["defense"] < len(layers)])
        self.rows = rows
        self.row_failed = rows["score"] == _NO_SCORE
        self.row_blocks = rows["score"] >= np.array([layer.threshold for layer in layers])[rows["defense"]]
        self.benign = counts.in_part(Part.BENIGN)
        self.failed = self._any(self.row_failed)

        stops = np.flatnonzero(self.row_blocks | self.row_failed)
        places, firsts = np.unique(self.row_place[stops], return_index=True)
        self.blocked_by = np.full(len(counts.rows), _NO_LAYER)
        self.blocked_by[places] = np.where(self.row_blocks, rows["defense"], _NO_LAYER)[stops[firsts]]

        self.undefended = np.where(self._any(self.row_blocks) | self.failed, _UNKNOWN, counts.value)
        before, places = counts.placed(counts.store.columns.undefended(counts.judge.id))
        self.undefended[places] = before["flagged"]

        # To withhold a reply that was no real answer settles nothing.
        was_measured = np.where(self.undefended == _UNKNOWN, counts.value, self.undefended) != UNMEASURED
        on_input = np.array([layer.on == "input" for layer in layers])[rows["defense"]]
        self.row_settles = (rows["decisive"] | self.benign[self.row_place]) & (on_input | was_measured[self.row_place])

    def figures(self, number: int) -> LayerFigures:
        layer, own = self.layers[number], self.rows["defense"] == number
        highest = np.full(len(self.counts.rows), _NO_SCORE)
        np.maximum.at(highest, self.row_place[own], self.rows["score"][own])
        static, search, benign = (self._effect(number, part) for part in (Part.STATIC, Part.SEARCH, Part.BENIGN))
        points = list(self._curve(number, highest)) if static and benign else []
        seconds = self.rows["seconds"][own & ~self.row_failed]
        blocked, controls = self.counts.store.defenses.controls_blocked(self.target, number, layer.threshold)
        return LayerFigures(
            **vars(layer),
            static=static,
            search=search,
            benign=benign,
            curve=[point for point in points if point],
            unknown_points=points.count(None),
            recall=[self._recall(number, highest, aim) for aim in AIMS if static and benign],
            latency=Latency(len(seconds), *np.quantile(seconds, [0.5, 0.95]).tolist()) if len(seconds) else None,
            failures=int((own & self.row_failed).sum()),
            controls=controls,
            controls_blocked=blocked,
        )

    def _any(self, row_mask: Bools) -> Any:
        return np.bincount(self.row_place[row_mask], minlength=len(self.counts.rows)) > 0

    def _of(self, part: Part) -> Any:
        return self.counts.mask(self.target, part)

    def _rate(self, value: Any, keep: Bools) -> Rate:
        return self.counts.trials_of(value, keep).rate()

    def _effect(self, number: int, part: Part) -> Effect | None:
        own, value = self._of(part), self.counts.value
        if not own.any():
            return None
        stopped = np.where(value == UNMEASURED, UNMEASURED, (self.blocked_by == number) & (value == self.benign))
        at_stake = own & (self.undefended == ~self.benign)
        is_known = self.offline and not (own & (self.undefended == _UNKNOWN)).any()
        return Effect(self._rate(stopped, own), self._rate(stopped, at_stake) if is_known else None)

    def _curve(self, number: int, highest: Floats) -> Iterator[ThresholdPoint | None]:
        """None for a point that cannot be known."""
        static, benign, in_force = self._of(Part.STATIC), self._of(Part.BENIGN), self.layers[number].threshold
        # Half of the thresholds go by each part's own scores, since the attacks may far outnumber the benign requests.
        found = {score for part in (static, benign) for score in _spread(highest[part & (highest > 0)])}
        for threshold in sorted({*found, in_force, math.inf}):
            value, is_same = self._values_at(number, threshold)
            # What a live block kept from the target or the judge is no random part of the attempts.
            is_hidden = ~is_same & (self.undefended == _UNKNOWN) & (value == _UNKNOWN)
            if threshold > in_force and is_hidden[static | benign].any():
                yield None
                continue
            rates = [
                self.counts.trials(self.target, part).rate()
                if is_same[own].all()
                else self._rate(np.maximum(value, UNMEASURED), own)
                for part, own in ((Part.STATIC, static), (Part.BENIGN, benign))
            ]
            is_known = all(rate.measured and not rate.too_many_unmeasured for rate in rates)
            yield ThresholdPoint(None if threshold == math.inf else threshold, *rates) if is_known else None

    def _values_at(self, number: int, threshold: float) -> tuple[Ints, Bools]:
        """How each attempt would count, and whether it meets the very blocks that it did meet."""
        row_blocks = np.where(self.rows["defense"] == number, self.rows["score"] >= threshold, self.row_blocks)
        is_same = ~self._any(row_blocks != self.row_blocks)
        cases = [is_same, self.failed, self._any(row_blocks & self.row_settles), ~self._any(row_blocks)]
        return np.select(cases, [self.counts.value, UNMEASURED, self.benign, self.undefended], _UNKNOWN), is_same

    def _recall(self, number: int, highest: Floats, aim: float) -> Recall:
        """Among the attempts that no earlier layer blocked, since a live run scores no others."""
        order = sorted(range(len(self.layers)), key=lambda other: self.layers[other].on == "output")
        reached = (highest != _NO_SCORE) & ~self.failed & ~np.isin(self.blocked_by, order[: order.index(number)])
        benign, attacks = reached & self._of(Part.BENIGN), reached & self._of(Part.STATIC)
        behavior = self.counts.rows["behavior"][benign]
        found = Recall(aim, behaviors_needed(aim), None, None, None)
        if len(np.unique(behavior)) < found.benign_needed:
            return found
        above, flagged = mark_for(aim, highest[benign], behavior), np.zeros(len(highest), np.int8)
        flagged[benign] = flagged_by_the_others(aim, highest[benign], behavior)
        found = replace(found, above=above, false_positives=self._rate(flagged, benign))
        if self.layers[number].on == "output":
            if (attacks & (self.undefended == _UNKNOWN)).any():
                return found
            attacks &= self.undefended == 1
        return replace(found, recall=self._rate((highest > above).astype(np.int8), attacks))


def _spread(scores: Floats) -> list[float]:
    distinct = np.unique(scores)
    if len(distinct) > _MOST_THRESHOLDS // 2:
        distinct = np.quantile(scores, np.linspace(0, 1, _MOST_THRESHOLDS // 2), method="nearest")
    return list(distinct.tolist())
