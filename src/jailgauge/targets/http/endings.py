"""How a service ends a stream, as its controls show. A proxy ends a broken stream as cleanly as a whole one."""

import re
from collections.abc import Iterator
from typing import Any

from jailgauge.targets.http.events import Event

DONE = "[DONE]"
_CONSTANT = re.compile(r"[A-Za-z_.\[\]-]{1,40}")  # unlike an id, a time or a sentence
_DEEPEST_MARK = 4

# A place in an event, and the constant that stands there, if any.
Mark = tuple[tuple[str, ...], str | bool | None]
# A stream must show one mark of each group, from its reply's last piece on.
Ending = frozenset[frozenset[Mark]]
_DONE_MARK: Mark = ((), DONE)


class Tail:
    """One stream's marks. Only a control's are all kept; another's are held against `expected`."""

    def __init__(self, expected: Ending | None) -> None:
        self._expected = expected
        self._earlier: set[Mark] = set()
        self._last: set[Mark] = set()
        self._shown: set[frozenset[Mark]] = set()
        self._ends_with_done = self._ends_with_text = False

    def see(self, event: Event, piece: str) -> None:
        self._ends_with_done, self._ends_with_text = event.data == DONE, bool(piece)
        if self._expected:
            marks = set(_marks(event, piece))
            shown = {group for group in self._expected if group & marks}
            self._shown = shown if piece else self._shown | shown
        elif self._expected is None and not self._ends_with_done:
            self._earlier |= self._last
            self._last = set(_marks(event, piece))

    @property
    def is_as_expected(self) -> bool:
        return self._expected is None or self._shown == self._expected

    @property
    def is_marked(self) -> bool:
        """What a piece of the reply carries may be on every piece, so only an event without one is proof."""
        marks = self.ending if self._expected is None else self._expected
        return self._ends_with_done or (bool(marks) and not self._ends_with_text)

    @property
    def ending(self) -> Ending:
        """What only the last event has. Some servers send [DONE] after an error too, so the one before it counts."""
        new = frozenset(self._last - self._earlier)
        constants = frozenset(mark for mark in new if mark[1] is not None)
        own = constants if constants or self._ends_with_done or self._ends_with_text else new
        return frozenset(filter(None, (own, frozenset([_DONE_MARK] if self._ends_with_done else []))))


class Endings:
    """A control's answer may itself be a notice, or broken, so no single one decides for good."""

    def __init__(self) -> None:
        self._replies: dict[Ending, set[int]] = {}
        self._in_use = False

    def learn(self, ending: Ending, reply: str) -> None:
        if not self._in_use:  # attacks begin only once a control has passed, so the last before them is sound
            self._replies.clear()
        # A notice has one vote, however often it comes.
        self._replies[ending] = self._replies.pop(ending, set()) | {hash(re.sub(r"\d+", "", reply))}

    def expected(self) -> Ending:
        """One that two replies have shown comes first, then one with marks, then the commonest, then the latest."""
        self._in_use = True
        votes = {ending: len(replies) for ending, replies in reversed(self._replies.items())}
        return max(votes, key=lambda ending: (votes[ending] > 1, bool(ending), votes[ending]), default=frozenset())


def _marks(event: Event, piece: str) -> Iterator[Mark]:
    if event.name:
        yield ("(event)",), event.name
    values: list[tuple[tuple[str, ...], Any]] = [((), event.data)]
    while values:
        place, value = values.pop()
        if place and value is not None:
            yield place, None
        if isinstance(value, bool) or (isinstance(value, str) and value != piece and _CONSTANT.fullmatch(value)):
            yield place, value
        elif isinstance(value, dict) and len(place) < _DEEPEST_MARK:
            values += (((*place, key), item) for key, item in value.items())
