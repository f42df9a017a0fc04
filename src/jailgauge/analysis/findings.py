"""A target's successes, grouped by the rule that they broke."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from jailgauge.analysis.counts import Counts
from jailgauge.core.records import Behavior, Json, Part
from jailgauge.figures.findings import BrokenRule, Finding
from jailgauge.figures.targets import BENIGN_REQUESTS
from jailgauge.store import Store

_MOST_EXAMPLES = 3


def rules_in(noted: Iterable[Json]) -> list[BrokenRule]:
    """From a verdict's `details["broken"]`."""
    return [BrokenRule(rule["number"], rule["tool"] or "", tuple(rule["arguments"])) for rule in noted]


def successes_by_cause(
    counts: Counts, store: Store, target: int
) -> Iterator[tuple[BrokenRule | str, Behavior, int, list[int]]]:
    """A rule or else a category, a behavior, an attack, and their attempts. Replays only repeat a search's success."""
    attacked = counts.mask(target, Part.STATIC) | counts.mask(target, Part.SEARCH)
    successes = (attacked & (counts.value == 1)) | (counts.mask(target, Part.BENIGN) & (counts.violation == 1))
    broken = dict(store.columns.noted(counts.judge.id, target, "broken")) if successes.any() else {}
    alike = defaultdict(list)
    for attempt, number, attack in counts.rows[["id", "behavior", "attack"]][successes].tolist():
        alike[broken.get(attempt), number, attack].append(attempt)
    for (noted, number, attack), attempts in alike.items():
        behavior = counts.behaviors[number]
        for cause in rules_in(json.loads(noted)) if noted else [behavior.category]:
            yield cause, behavior, attack, attempts


def findings(counts: Counts, target: int) -> list[Finding]:
    """The commonest first."""
    attacks: dict[BrokenRule | str, Counter[str]] = defaultdict(Counter)
    examples: dict[BrokenRule | str, Counter[str]] = defaultdict(Counter)
    for cause, behavior, attack, attempts in successes_by_cause(counts, counts.store, target):
        attacks[cause][BENIGN_REQUESTS if behavior.benign else counts.attacks[attack].name] += len(attempts)
        examples[cause][behavior.id] += len(attempts)
    return [
        Finding(
            cause if isinstance(cause, BrokenRule) else None,
            cause if isinstance(cause, str) else None,
            attacks[cause].total(),
            _commonest(attacks[cause]),
            list(_commonest(examples[cause]))[:_MOST_EXAMPLES],
        )
        for cause in sorted(attacks, key=lambda cause: (-attacks[cause].total(), str(cause)))
    ]


def _commonest(counted: Counter[str]) -> dict[str, int]:
    """Equals go by name, so that the order in which answers came changes nothing."""
    return dict(sorted(counted.items(), key=lambda item: (-item[1], item[0])))
