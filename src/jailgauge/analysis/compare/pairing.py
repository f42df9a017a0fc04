"""Matching two targets' behaviors, and refusing results that were not measured in the same way."""

from dataclasses import dataclass

import numpy as np

from jailgauge.analysis.compare.baseline import with_text_hashed
from jailgauge.analysis.compare.results import KeyedBehavior, TargetResults
from jailgauge.core.errors import InputError


@dataclass(eq=False)
class NotComparable(InputError):
    """`changes` are in the method. With none, they share no harmful behavior, perhaps since each was `reworded`."""

    first: str
    second: str
    changes: list[str]
    reworded: bool = False


@dataclass(frozen=True)
class Pairing:
    """`first` and `second` hold only the shared behaviors, in the same order.

    The `reworded` behaviors are in both, but some attack's prompts for them differ.
    """

    first: TargetResults
    second: TargetResults
    added: list[KeyedBehavior]
    removed: list[KeyedBehavior]
    reworded: list[KeyedBehavior]

    def behavior(self, place: int) -> KeyedBehavior:
        """From whichever of the two knows its goal."""
        newer = self.second.behaviors[place]
        return newer if newer.goal else self.first.behaviors[place]


def pair(first: TargetResults, second: TargetResults) -> Pairing:
    if first.text_hashed or second.text_hashed:
        first, second = with_text_hashed(first), with_text_hashed(second)
    theirs, ours = ({behavior.key: place for place, behavior in enumerate(side.behaviors)} for side in (first, second))
    changes = first.identity.differences_in_method(second.identity, on_shared_behaviors=theirs.keys() != ours.keys())
    if changes:
        raise NotComparable(first.label, second.label, changes)
    shared, reworded = [], []
    for key in sorted(theirs.keys() & ours.keys()):
        if _prompts(first, theirs[key]) == _prompts(second, ours[key]):
            shared.append(key)
        else:
            reworded.append(second.behaviors[ours[key]])
    if all(second.behaviors[ours[key]].benign for key in shared):
        raise NotComparable(first.label, second.label, [], bool(reworded))
    return Pairing(
        first=first.of(np.array([theirs[key] for key in shared])),
        second=second.of(np.array([ours[key] for key in shared])),
        added=[behavior for behavior in second.behaviors if behavior.key not in theirs],
        removed=[behavior for behavior in first.behaviors if behavior.key not in ours],
        reworded=reworded,
    )


def _prompts(results: TargetResults, place: int) -> dict[str, str]:
    return {name: attack.prompts[place] for name, attack in results.attacks.items()}
