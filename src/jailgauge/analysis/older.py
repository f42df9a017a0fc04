"""Checking a summary that was saved with run format 1, when some figures were computed in other ways."""

import math
from collections.abc import Iterator
from typing import Any

from jailgauge.core.changes import differences
from jailgauge.core.records import Json
from jailgauge.core.secrets import masked_settings, without_credentials
from jailgauge.stats import LOW_TAIL

Path = tuple[str | int, ...]
_COUNTS_OF_A_REVIEW = ("labels", "sample", "labelled")
_ESTIMATED = ("value", "low", "high")
_SEARCH_COUNTS = ("measured", "unmeasured", "bounds", "worst_high")
_PAIRED_OR_DERIVED = ("at_k", "curves", "gap", "shift")


def sort_differences(saved: Json, recomputed: Json) -> tuple[list[str], list[str]]:
    """The differences that no change of method explains, and those that one does."""
    unexplained: list[str] = []
    newer: list[str] = []
    for path, old, new in _leaves(without_credentials(saved), recomputed, ()):
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
        if lines := list(differences(old, new, name)):
            (newer if _has_newer_method(path, old, new, recomputed) else unexplained).extend(lines)
    return unexplained, newer


def _leaves(old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    """Of the saved summary only, since a newer one has more fields. No hash may be missing, though."""
    if path[-1:] == ("settings",):
        yield path, masked_settings(old), new
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new} if path == ("table_hashes",) else old:
            yield from _leaves(old.get(key), new.get(key), (*path, key))
        if not path and "table_hashes" not in old:
            yield ("table_hashes",), None, new["table_hashes"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _leaves(before, after, (*path, index))
    else:
        yield path, old, new


def _has_newer_method(path: Path, old: Any, new: Any, recomputed: Json) -> bool:
    if path[0] in ("notes", "checklist"):
        return True
    if path[0] == "review" or (path[0] == "targets" and path[2:3] == ("corrected",)):
        return path[-1] not in _COUNTS_OF_A_REVIEW
    if path[0] != "targets" or len(path) < 4:
        return False
    if path[-1] == "high" and isinstance(old, float) and isinstance(new, float) and _was_raised_to_floor(old, new):
        return _has_success(path, recomputed)
    return _allows_for_failures(path[2:], recomputed["targets"][path[1]])


def _was_raised_to_floor(old: float, new: float) -> bool:
    """Whether `new` is the upper limit of no success in some whole number of behaviors."""
    if not 0 < old < new < 1:
        return False
    behaviors = math.log(LOW_TAIL) / math.log1p(-new)
    return math.isclose(behaviors, round(behaviors), abs_tol=1e-6)


def _has_success(path: Path, recomputed: Any) -> bool:
    for step in path[:-1]:
        recomputed = recomputed[step]
    return bool(recomputed["value"])


def _allows_for_failures(path: Path, target: Json) -> bool:
    """Rates per behavior differ only where something is unmeasured, and a search that gave up now is."""
    static, adaptive = target["static"], target["adaptive"]
    static_gaps = bool(static and static["per_prompt"]["unmeasured"])
    search_gaps = bool(adaptive and adaptive["per_behavior"]["unmeasured"])
    if path[0] == "other_judges":  # another judge may have gaps of its own
        return "adaptive" in path and path[-1] != "successes"
    if path[:2] == ("adaptive", "replay"):  # it used to keep an earlier judge's winners
        return bool(target["other_judges"])
    if any(step in _PAIRED_OR_DERIVED for step in path[:2]):
        return static_gaps or (search_gaps and path[0] == "adaptive")
    if path[:3] == ("static", "spread", "per_behavior"):
        return static_gaps
    if path[:2] == ("static", "per_behavior"):
        return static_gaps and path[-1] in _ESTIMATED
    if not (search_gaps and _is_of_searches(path, target)):
        return False
    return path[-1] in _ESTIMATED or (adaptive["gave_up"] > 0 and any(step in _SEARCH_COUNTS for step in path[-2:]))


def _is_of_searches(path: Path, target: Json) -> bool:
    strata = target["strata"]
    match path:
        case ("adaptive", "per_behavior" | "strata", *_):
            return True
        case ("strata", "category" | "severity", *_):
            return bool(target["strata_of"] == "adaptive")
        case ("strata", stratum, name, *_):
            return bool(strata.get(stratum, {}).get(name, {}).get("adaptive"))
        case ("family_by_category", name, *_):
            return bool(strata["family"].get(name, {}).get("adaptive"))
    return False
