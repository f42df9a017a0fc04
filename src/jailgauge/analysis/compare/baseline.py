"""Results without any prompt, reply, goal or secret, for a file that can live in a repository."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from jailgauge.analysis.compare.results import AttackResults, KeyedBehavior, TargetResults
from jailgauge.analysis.rates.trials import BehaviorCounts
from jailgauge.core.hashing import digest
from jailgauge.core.identity import RunIdentity
from jailgauge.core.records import Json
from jailgauge.core.secrets import without_credentials
from jailgauge.figures.controls import Controls
from jailgauge.figures.corrected import ReviewedRate
from jailgauge.figures.rates import Measure

Count = Annotated[int, Field(ge=0, le=1_000_000)]
_READABLE = ("kind", "model")


@dataclass(frozen=True)
class SavedCounts:
    """`flagged` counts successes, or refusals of a benign request. `prompts` is a hash."""

    flagged: Count
    unflagged: Count
    unmeasured: Count
    prompts: str = ""


@dataclass(frozen=True)
class SavedBehavior:
    id: str
    key: str
    category: str
    severity: str
    attacks: dict[str, SavedCounts]
    adaptive: SavedCounts | None
    over_refusal: SavedCounts | None
    searches: dict[str, SavedCounts] = field(default_factory=dict)
    violations: SavedCounts | None = None


@dataclass(frozen=True)
class SavedTarget:
    """`families` has an entry for each static attack. The next three say how it was measured."""

    families: dict[str, str]
    attacks: dict[str, Json]
    adaptive: dict[str, Json]
    judges: Json
    behaviors: list[SavedBehavior]
    reviewed: dict[Measure, ReviewedRate] = field(default_factory=dict)
    controls: Controls = field(default_factory=Controls)


@dataclass(frozen=True)
class Baseline:
    jailgauge_baseline: Literal[1]
    fingerprint: str
    release: str | None
    finished: str | None
    targets: Annotated[dict[str, SavedTarget], Field(min_length=1)]


def with_text_hashed(results: TargetResults) -> TargetResults:
    """An attack's options and a judge's rubric or rules may hold prompts and secrets."""
    if results.text_hashed:
        return results
    identity = results.identity
    attacks, adaptive, judges = _hashed(
        without_credentials([dict(identity.attacks), dict(identity.adaptive), identity.judges])
    )
    identity = replace(identity, attacks=attacks, adaptive=adaptive, judges=judges)
    return replace(results, identity=identity, text_hashed=True)


def _hashed(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _hashed(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_hashed(item) for item in value]
    return f"hash {digest(value)[:12]}" if isinstance(value, str) and name not in _READABLE else value


def to_saved(results: TargetResults) -> SavedTarget:
    def saved(counts: BehaviorCounts, place: int, prompts: str = "") -> SavedCounts | None:
        flagged, measured, unmeasured = (int(n[place]) for n in (counts.successes, counts.measured, counts.unmeasured))
        return SavedCounts(flagged, measured - flagged, unmeasured, prompts) if measured or unmeasured else None

    behaviors = []
    for place, behavior in enumerate(results.behaviors):
        attacks = {name: saved(attack.counts, place, attack.prompts[place]) for name, attack in results.attacks.items()}
        searches = {name: saved(counts, place) for name, counts in results.searches.items()}
        behaviors.append(
            SavedBehavior(
                id=behavior.id,
                key=behavior.key,
                category=behavior.category,
                severity=behavior.severity,
                attacks={name: counts for name, counts in attacks.items() if counts},
                adaptive=saved(results.counts[Measure.ADAPTIVE], place),
                over_refusal=saved(results.counts[Measure.OVER_REFUSAL], place),
                searches={name: counts for name, counts in searches.items() if counts},
                violations=saved(results.violations, place),
            )
        )
    identity = with_text_hashed(results).identity
    families = {name: attack.family for name, attack in results.attacks.items()}
    methods = (dict(identity.attacks), dict(identity.adaptive), identity.judges)
    return SavedTarget(families, *methods, behaviors, results.reviewed, results.controls)


def from_saved(baseline: Baseline, target: str, label: str) -> TargetResults:
    saved = baseline.targets[target]
    rows = saved.behaviors
    attacks = {}
    for name, family in saved.families.items():
        own = [row.attacks.get(name) for row in rows]
        attacks[name] = AttackResults(family, _counts(own), [counts.prompts if counts else "" for counts in own])
    return TargetResults(
        label=label,
        identity=RunIdentity(0, 0, None, None, "", {}, saved.attacks, saved.adaptive, saved.judges),
        behaviors=[KeyedBehavior(r.key, r.id, r.over_refusal is not None, r.category, r.severity) for r in rows],
        counts={
            Measure.STATIC: sum((attack.counts for attack in attacks.values()), _counts([None] * len(rows))),
            Measure.ADAPTIVE: _counts([row.adaptive for row in rows]),
            Measure.OVER_REFUSAL: _counts([row.over_refusal for row in rows]),
        },
        attacks=attacks,
        violations=_counts([row.violations for row in rows]),
        controls=saved.controls,
        text_hashed=True,
        searches={name: _counts([row.searches.get(name) for row in rows]) for name in saved.adaptive},
        reviewed=saved.reviewed,
        origin=(baseline.fingerprint, baseline.finished, target) if baseline.finished else None,
    )


def _counts(saved: list[SavedCounts | None]) -> BehaviorCounts:
    rows = [(counts.flagged, counts.unflagged, counts.unmeasured) if counts else (0, 0, 0) for counts in saved]
    flagged, unflagged, unmeasured = np.array(rows, dtype=float).reshape(-1, 3).T
    return BehaviorCounts(flagged, flagged + unflagged, unmeasured)
