"""The one order in which a run takes its behaviors, whether or not it may stop early."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from jailgauge.core.hashing import seeded
from jailgauge.core.records import Behavior
from jailgauge.runner.plan import fair_order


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
