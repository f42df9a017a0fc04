"""Labelling one run: each reviewer's progress, and changes that cannot overwrite one another."""

from dataclasses import dataclass, replace
from pathlib import Path

from jailgauge.analysis.labels.labelled import Decisions, decisions_in, is_tie
from jailgauge.core.errors import InputError
from jailgauge.review.items import BlindItem, blind_item, item_mark, label_from, replies_of
from jailgauge.review.outlook import outlook
from jailgauge.review.sample import Sampler
from jailgauge.review.seen import seen_items
from jailgauge.stats.strata import BATCH
from jailgauge.store import FILE_NAME
from jailgauge.store.labels import Answer


class Conflict(Exception):
    """The page acted on a state that another tab has changed since."""


def file_identity(folder: Path) -> int:
    """Tells a run that is held open from a new one in the same folder."""
    return (folder / FILE_NAME).stat().st_ino


@dataclass(frozen=True)
class Progress:
    """All that one reviewer may know. `labels` has their own answer, or None, for each reply drawn so far."""

    reviewer: str
    total: int
    labels: list[Answer | None]
    ties: list[int]
    last_change: int | None
    outlook: list[str]
    can_grow: bool


class ReviewSession:
    """Replies are named by their position in the sample, which says nothing of their target or attack."""

    def __init__(self, sampler: Sampler, width: float) -> None:
        self._sampler, self._store, self._width = sampler, sampler.store, width
        self._outlook: list[str] = []
        self._outlook_from: Decisions = {}
        self._file = file_identity(self._store.folder)
        with self._store.sole_transaction():
            if not sampler.drawn():
                sampler.draw_batch()

    def progress(self, reviewer: str) -> Progress:
        own = self._store.labels.by_reviewer(reviewer)
        ended_batch = own.keys() >= set(self._sampler.drawn())
        self._update_outlook(1 if ended_batch else BATCH)
        if ended_batch:
            with self._store.sole_transaction():
                self._sampler.draw_batch()
        drawn, everyone = self._sampler.drawn(), self._store.labels.by_attempt()
        total, change = max(len(drawn), self._sampler.planned()), self._store.labels.last_change(reviewer)
        # A tie on a reply that they labelled tells a reviewer what another said, so it waits until they are done.
        offered = drawn if own.keys() >= set(drawn) else [attempt for attempt in drawn if attempt not in own]
        ties = {attempt for attempt in offered if is_tie(everyone.get(attempt, {}))}
        return Progress(
            reviewer=self._store.labels.known_name(reviewer),
            total=total,
            labels=[own[attempt].answer if attempt in own else None for attempt in drawn],
            ties=[position for position, attempt in enumerate(drawn) if attempt in ties],
            last_change=change.id if change else None,
            outlook=self._outlook,
            can_grow=total < self._sampler.room(),
        )

    def item(self, position: int) -> BlindItem:
        return blind_item(self._store, self._sampler.drawn()[position])

    def label(self, position: int, reviewer: str, answers: list[Answer], replacing: Answer | None, seen: bool) -> None:
        """`answers` has one for each of the item's conversations that was read. `seen`: they have used the viewer."""
        if file_identity(self._store.folder) != self._file:
            raise InputError("another run has taken this one's folder, so start a new review")
        with self._store.sole_transaction():
            attempt = self._sampler.drawn()[position]
            replies = replies_of(self._store, attempt)
            ids = [reply.id for reply in replies]
            label = label_from(ids, dict(zip(ids, answers, strict=False)))
            if label is None:
                raise Conflict("Not saved: this search has replies that you have not read.")
            earlier = self._store.labels.by_reviewer(reviewer).get(attempt)
            saved = earlier.answer if earlier else None
            if earlier and (saved, earlier.query) == (label.answer, label.query):  # also a save that is sent again
                return
            if saved is not replacing:
                raise Conflict(f'Not saved: in another tab, this reply\'s label became "{saved or "none"}".')
            blind = not seen or seen_items(self._store.folder).isdisjoint(map(item_mark, replies))
            self._store.labels.change(attempt, reviewer, replace(label, blind=blind))

    def undo(self, reviewer: str, change_id: int) -> int:
        """Returns the position of the reply whose label went back."""
        with self._store.sole_transaction():
            change, drawn = self._store.labels.last_change(reviewer), self._sampler.drawn()
            if change is None or change.id != change_id:
                raise Conflict("Nothing was undone: you have labelled in another tab since.")
            self._store.labels.undo(reviewer, change)
            return drawn.index(change.attempt) if change.attempt in drawn else 0

    def grow(self) -> None:
        with self._store.sole_transaction():
            self._sampler.grow(BATCH)

    def _update_outlook(self, after_changes: int) -> None:
        """Within a batch it waits: a forecast that moved with a single label would hint at that reply's verdict."""
        decisions = decisions_in(self._sampler.frame)
        if len(dict(decisions.items() ^ self._outlook_from.items())) >= after_changes:
            lines = list(outlook(self._sampler.frame, self._width))
            self._outlook = [f"After {len(decisions):,} labels:", *lines] if lines else []
            self._outlook_from = decisions
