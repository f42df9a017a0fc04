"""Sharing one target's labels among its parts, so that the first rate is a useful one before a second is begun."""

from collections.abc import Mapping
from dataclasses import dataclass

from jailgauge.core.records import Part
from jailgauge.stats.strata import Stratum, labels_needed, with_floors

PART_SHARES = {Part.STATIC: 2, Part.SEARCH: 1, Part.BENIGN: 1}
KEPT_FOR_FIRST_PART = 40


@dataclass(frozen=True)
class PartSample:
    """A part's strata, and how many replies have been drawn from each."""

    strata: list[Stratum]
    drawn: list[int]

    @property
    def room(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    @property
    def needed(self) -> int:
        return labels_needed(self.strata, self.drawn)

    @property
    def floor(self) -> int:
        return sum(with_floors(self.strata, self.drawn))


def share_labels(parts: Mapping[Part, PartSample], size: int) -> dict[Part, int]:
    """`parts` come in order of priority. One that cannot get labels enough for a rate gets none.

    A part that has been begun gets a few labels in every stratum, even past `size`.
    """
    first = next(iter(parts), None)
    budget = {part: sample.floor if part is first or any(sample.drawn) else 0 for part, sample in parts.items()}
    for part, sample in parts.items():
        left = max(0, size - sum(budget.values()))
        if part is first:
            wanted = max(sample.needed, min(sample.room, KEPT_FOR_FIRST_PART))
            budget[part] += min(left, max(0, wanted - budget[part]))
        elif sample.needed - budget[part] <= left:
            budget[part] = sample.needed
    rooms = {part: sample.room for part, sample in parts.items()}
    for _ in range(size - sum(budget.values())):
        with_room = [part for part in parts if 0 < budget[part] < rooms[part]]
        if not with_room:
            break
        budget[min(with_room, key=lambda part: (budget[part] + 0.5) / PART_SHARES[part])] += 1
    return budget


def size_that_rates(parts: Mapping[Part, PartSample], part: Part, size: int) -> int:
    """The smallest size, from `size` up, that gives this part a corrected rate."""
    while share_labels(parts, size)[part] < parts[part].needed:
        size += 1
    return size
