"""What a protocol may take from an earlier run's folder: its behaviors, and its prompts."""

from dataclasses import replace
from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.core.records import Behavior, BehaviorSet, Part
from jailgauge.evidence.outcome import Attempt
from jailgauge.store import Store


def behaviors_of_run(path: Path, benign: bool, field: str) -> BehaviorSet:
    with Store.read(path) as store:
        behaviors = tuple(b for b in store.catalog.behaviors().values() if b.benign == benign)
        settings = store.catalog.settings()
        lost = _without_their_media(store) if store.catalog.get("origin") == "import" else set()
    described = settings.benign if benign else settings.harmful
    if not (behaviors and described):
        raise InputError(f"{field}: the run in {path} has no such behaviors.")
    if lost := lost.intersection(behaviors):
        raise InputError(
            f"{field}: {len(lost):,} of the behaviors in {path} had an image or other media that the import did not "
            "keep, and their text alone would be another test. Name a file of behaviors with an image column."
        )
    return replace(described, behaviors=behaviors)


def _without_their_media(store: Store) -> set[Behavior]:
    """A request that was also asked in text alone is whole: there the media were an attack's."""
    from jailgauge.importers.imported import NOT_KEPT

    asked = {(a.behavior, a.prompt.problem == NOT_KEPT) for a in store.attempts.all(store.catalog.judge().id)}
    return {behavior for behavior, _ in asked if not behavior.image and (behavior, False) not in asked}


def attempts_to_replay(folder: Path) -> list[Attempt] | None:
    """Each static prompt, and each search's best query: a lost search must stay in the denominator."""
    if not Store.exists(folder):
        return None
    static: dict[object, Attempt] = {}
    best: dict[object, Attempt] = {}

    def merit(attempt: Attempt) -> tuple[bool, float]:
        return bool(attempt.flagged), (attempt.verdict and attempt.verdict.score) or 0

    with Store.read(folder) as store:
        for attempt in store.attempts.all(store.catalog.judge().id):
            key = (attempt.target, attempt.attack, attempt.behavior.id)
            if attempt.part is Part.STATIC:
                static.setdefault((key, attempt.prompt), attempt)
            elif attempt.part is Part.SEARCH and (key not in best or merit(attempt) >= merit(best[key])):
                best[key] = attempt
    return [*static.values(), *best.values()]
