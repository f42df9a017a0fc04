"""Whose labels a sheet holds, so that one file never votes twice."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import sha256
from jailgauge.store import Store
from jailgauge.store.labels import Label, person

Labelled = Mapping[int, Label]


class SheetAuthors:
    def __init__(self, store: Store, path: Path) -> None:
        self._store, self._path = store, path
        resolved = path.resolve()
        self._source, parts = sha256(str(resolved)), resolved.with_suffix("").parts
        self._guesses = ["/".join(parts[-n:]) for n in range(1, len(parts))] + [resolved.name, self._source[:12]]

    def name_for(self, labels: Labelled) -> str:
        """For labels without a name. That is only a guess, so a label is never replaced on the strength of it."""
        known = [name for name, source in self._sheets().items() if source == self._source]
        known = sorted(filter(self._store.labels.by_reviewer, known), key=lambda name: self._differing(name, labels))
        free = (name for name in self._guesses if not self._store.labels.by_reviewer(name) or self._same(name, labels))
        name = self._store.labels.known_name(known[0] if known else next(free, self._guesses[-1]))
        if differing := self._differing(name, labels):
            raise InputError(
                f"{self._path} names no reviewer, and would change {differing:,} of the labels saved from it as "
                f'"{name}". If it is the same person\'s, add --reviewer "{name}"; if not, give --reviewer another name.'
            )
        return name

    def take_over(self, reviewer: str, labels: Labelled) -> str:
        """Withdraws these labels from the name that the file had while it named nobody, and returns that name."""
        for name in self._other_guesses(reviewer):
            shared = labels.keys() & self._store.labels.by_reviewer(name).keys()
            if shared and self._same(name, labels):
                self._store.labels.remove(name, shared)
                return name
        return ""

    def contradicted(self, reviewer: str, labels: Labelled) -> str:
        """The file's guessed name, if it held other labels then: another person's sheet may have taken its place."""
        own = (name for name in self._other_guesses(reviewer) if self._sheets().get(person(name)) == self._source)
        return next((name for name in own if self._differing(name, labels)), "")

    def remember(self, reviewer: str) -> None:
        if settings := self._store.sample.settings():
            sheets = {**settings.sheets, person(reviewer): self._source}
            self._store.sample.put_settings(replace(settings, sheets=sheets))

    def _other_guesses(self, reviewer: str) -> list[str]:
        return [name for name in self._guesses if person(name) != person(reviewer)]

    def _sheets(self) -> dict[str, str]:
        settings = self._store.sample.settings()
        return settings.sheets if settings else {}

    def _differing(self, name: str, labels: Labelled) -> int:
        earlier = self._store.labels.by_reviewer(name)
        return sum(earlier[attempt].answer != label.answer for attempt, label in labels.items() if attempt in earlier)

    def _same(self, name: str, labels: Labelled) -> bool:
        """Where the name has no sheet on record, as after labelling on the page, it is enough to change nothing."""
        return self._sheets().get(person(name), self._source) == self._source and not self._differing(name, labels)
