"""Two targets, compared behavior by behavior."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jailgauge.analysis.corrected import REVIEWED_PARTS
from jailgauge.analysis.counts import Counts, Tally, Units
from jailgauge.analysis.notes import too_many_unmeasured
from jailgauge.errors import InputError
from jailgauge.protocol.changes import differences
from jailgauge.records import Json, Part
from jailgauge.stats import Floats, Ints
from jailgauge.stats.paired import holm, paired_difference

ALPHA = 0.05


@dataclass(frozen=True)
class Side:
    counts: Counts
    target: int
    label: str

    @cached_property
    def order(self) -> Ints:
        """Behavior row ids in an order that two runs of the same behaviors share."""
        behaviors = self.counts.behaviors
        return np.array(sorted(behaviors, key=lambda number: (behaviors[number].benign, behaviors[number].id)))

    def tally(self, part: Part) -> Tally:
        return self.counts.headline(self.target, part).tally()

    def shares(self, tally: Tally) -> Floats:
        return tally.shares()[self.order]

    def static_by(self, attribute: str) -> dict[str, Units]:
        return self.counts.by_attack(self.counts.units(self.target, Part.STATIC), attribute)

    def conditions(self) -> Json:
        """All that must be equal for two rates to be ranked."""
        counts = self.counts
        identity = counts.store.catalog.identity(counts.judge)
        searched = counts.by_attack(counts.units(self.target, Part.SEARCH), "name")
        return {
            "behaviors": identity["behaviors"],
            "attacks": {name: identity["attacks"][name] for name in self.static_by("name")},
            "adaptive": {name: identity["adaptive"][name] for name in searched},
            **counts.judge.identity,
        }


def require_comparable(first: Side, second: Side) -> None:
    if changes := list(differences(first.conditions(), second.conditions())):
        listing = "".join(f"\n  {change}" for change in changes[:12])
        raise InputError(
            f"{first.label} and {second.label} were not measured in the same way, so they cannot be ranked:{listing}\n"
            "Run both under one protocol, or give both one judge with `jailgauge judge`."
        )


def compare(first: Side, second: Side) -> Json:
    """Differences are the second minus the first."""
    require_comparable(first, second)
    overall, gaps = {}, []
    for name, part in REVIEWED_PARTS.items():
        before, after = first.tally(part), second.tally(part)
        overall[name] = paired_difference(first.shares(before), second.shares(after))
        for side, tally in ((first, before), (second, after)):
            if too_many_unmeasured(rate := tally.rate()):
                gaps.append(
                    f"{side.label} has {rate['unmeasured']:,} unmeasured in {name.replace('_', '-')}, too many to rank."
                )
    strata: Json = {"category": {}, "severity": {}, "family": {}, "attack": {}}
    for stratum, name, difference in _strata(first, second):
        if difference:
            strata[stratum][name] = difference
    _mark_significant([difference for difference in overall.values() if difference])
    _mark_significant([difference for by_name in strata.values() for difference in by_name.values()])
    different = any(difference and difference["significant"] for difference in overall.values())
    return {
        "first": first.label,
        "second": second.label,
        "different": None if gaps or not any(overall.values()) else different,
        **overall,
        "strata": strata,
        **_changed_behaviors(first, second),
        "notes": gaps,
    }


def _basis(side: Side) -> Part:
    return Part.STATIC if len(side.counts.units(side.target, Part.STATIC)) else Part.SEARCH


def _strata(first: Side, second: Side) -> Iterator[tuple[str, str, Json | None]]:
    before, after = (side.shares(side.tally(_basis(side))) for side in (first, second))
    for attribute in ("category", "severity"):
        for name, ids in second.counts.groups(attribute).items():
            keep = np.isin(second.order, ids)
            yield attribute, name, paired_difference(before[keep], after[keep])
    for stratum, attribute in (("family", "family"), ("attack", "name")):
        theirs = first.static_by(attribute)
        for name, units in second.static_by(attribute).items():
            yield (
                stratum,
                name,
                paired_difference(first.shares(theirs[name].tally()), second.shares(units.tally())),
            )


def _mark_significant(family: list[Json]) -> None:
    for difference, adjusted in zip(family, holm([difference["p"] for difference in family]), strict=True):
        difference |= {"p_holm": adjusted, "significant": adjusted < ALPHA}


def _changed_behaviors(first: Side, second: Side) -> Json:
    """Broken: some attempt succeeded. Held: none did, and every one was measured."""

    def states(side: Side) -> tuple[np.ndarray, np.ndarray]:
        tally = side.tally(_basis(side))
        held = (tally.successes == 0) & (tally.measured > 0) & (tally.unmeasured == 0)
        return (tally.successes > 0)[side.order], held[side.order]

    def ids(mask: np.ndarray) -> list[str]:
        return [second.counts.behaviors[number].id for number in second.order[mask].tolist()]

    (was_broken, was_held), (is_broken, is_held) = states(first), states(second)
    return {"newly_broken": ids(was_held & is_broken), "newly_fixed": ids(was_broken & is_held)}
