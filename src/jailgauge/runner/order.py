"""The one order in which a run takes its behaviors, whether or not it may stop early."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from jailgauge.core.hashing import seeded
from jailgauge.core.records import Behavior


def fair_order(behaviors: Sequence[Behavior], seed: int) -> list[Behavior]:
    """A seeded shuffle in which every opening stretch holds each half and category in proportion."""
    groups = defaultdict(list)
    for behavior in sorted(behaviors, key=lambda behavior: behavior.id):
        groups[behavior.benign, behavior.category].append(behavior)
    places: dict[Behavior, float] = {}
    for key, members in groups.items():
        generator = seeded(seed, "order", key)
        generator.shuffle(members)
        places |= {member: (rank + generator.random()) / len(members) for rank, member in enumerate(members)}
    return sorted(places, key=places.__getitem__)


def places_in_run(behaviors: Iterable[Behavior], searched: Collection[Behavior], seed: int) -> dict[Behavior, float]:
    """Each behavior's place from 0 to 1, in order. Any stretch has its share of all that a limit can apply to."""
    groups = defaultdict(list)
    for behavior in behaviors:
        groups[behavior.benign, behavior in searched, behavior.severity].append(behavior)
    places: dict[Behavior, float] = {}
    for key, members in groups.items():
        offset = seeded(seed, "waves", *key).random()
        places |= {member: (rank + offset) / len(members) for rank, member in enumerate(fair_order(members, seed))}
    return dict(sorted(places.items(), key=lambda item: item[1]))
