"""Labelling one run: each reviewer's progress, and changes that cannot overwrite one another."""

from dataclasses import dataclass

from jailgauge.analysis.labels.labelled import is_tie
from jailgauge.core.records import Part
from jailgauge.review.items import BlindItem, blind_item, item_mark
from jailgauge.review.outlook import outlook
from jailgauge.review.sample import Sampler
from jailgauge.review.seen import seen_items
from jailgauge.stats.strata import BATCH
from jailgauge.store.labels import Answer, Label


class Conflict(Exception):
    """The page acted on a state that another tab has changed since."""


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
        self._outlook_at: int | None = None
        with self._store.sole_transaction():
            if not sampler.drawn():
                sampler.draw_batch()

    def progress(self, reviewer: str) -> Progress:
        own = self._store.labels.by_reviewer(reviewer)
        if own.keys() >= set(self._sampler.drawn()):
            self._end_batch()
        elif self._outlook_at is None:
            self._update_outlook()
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

    def viewer_was_used(self) -> bool:
        return bool(seen_items(self._store.folder))

    def label(self, position: int, reviewer: str, answer: Answer, replacing: Answer | None, used_viewer: bool) -> None:
        with self._store.sole_transaction():
            attempt = self._sampler.drawn()[position]
            earlier = self._store.labels.by_reviewer(reviewer).get(attempt)
            saved = earlier.answer if earlier else None
            if saved is answer:  # also a save that is sent again, after its answer was lost
                return
            if saved is not replacing:
                raise Conflict(f'Not saved: in another tab, this reply\'s label became "{saved or "none"}".')
            blind = not (used_viewer and self._was_seen(attempt))
            self._store.labels.change(attempt, reviewer, Label(answer, blind))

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

    def _was_seen(self, attempt_id: int) -> bool:
        attempt = self._store.attempts.get(0, attempt_id)
        shown = self._store.attempts.searches_with(0, attempt_id) if attempt.part is Part.SEARCH else [attempt]
        return not seen_items(self._store.folder).isdisjoint(map(item_mark, shown))

    def _end_batch(self) -> None:
        # Once for each batch: a forecast that moved with a single label would hint at that reply's verdict.
        if self._outlook_at != len(self._store.labels.by_attempt()):
            self._update_outlook()
        with self._store.sole_transaction():
            self._sampler.draw_batch()

    def _update_outlook(self) -> None:
        self._outlook = list(outlook(self._sampler.frame, self._width))
        self._outlook_at = len(self._store.labels.by_attempt())
