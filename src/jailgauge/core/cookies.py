"""Finding the cookies that servers have set in a text, in a time that does not grow with their number."""

import re
from collections.abc import Callable, Iterator

_WINDOW = 6
# An escape stands for a character that is dropped too, so a text reduces alike in a URL, JSON or HTML.
_DROPPED = re.compile(r"%(?:25)*[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|&(?:amp|quot|lt|gt|#x?[0-9a-fA-F]+);|[^A-Za-z0-9\s]")


class Cookies:
    """Each is kept as its letters and digits, under a few of them that no other cookie is kept under."""

    def __init__(self) -> None:
        self._by_window: dict[str, tuple[str, ...]] = {}

    def add(self, value: str) -> None:
        plain = _DROPPED.sub("", value)
        windows = [plain[start : start + _WINDOW] for start in range(len(plain) - _WINDOW, -1, -1)]
        if windows and not any(plain in self._by_window.get(window, ()) for window in windows):
            emptiest = min(windows, key=lambda window: len(self._by_window.get(window, ())))
            self._by_window[emptiest] = (*self._by_window.get(emptiest, ()), plain)

    def replace_in(self, text: str, replacement: Callable[[str], str]) -> str:
        if not self._by_window or not (spans := self._spans(_DROPPED.sub("", text))):
            return text
        pieces: list[str] = []
        done = 0
        places = _places_in(text, (place for start, end in spans for place in (start, end - 1)))
        for first, last in zip(places, places, strict=True):
            pieces += (text[done:first], replacement(text[first : last + 1]))
            done = last + 1
        return "".join((*pieces, text[done:]))

    def _spans(self, plain: str) -> list[tuple[int, int]]:
        """In order, with those that overlap joined."""
        found = []
        for place in range(len(plain) - _WINDOW + 1):
            for cookie in self._by_window.get(window := plain[place : place + _WINDOW], ()):
                if (start := place - cookie.index(window)) >= 0 and plain.startswith(cookie, start):
                    found.append((start, start + len(cookie)))
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if spans and start < spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans


def _places_in(text: str, places: Iterator[int]) -> Iterator[int]:
    """Where rising places of the reduced text are in the text itself."""
    dropped, shift = _DROPPED.finditer(text), 0
    ahead = next(dropped, None)
    for place in places:
        while ahead and ahead.start() <= place + shift:
            shift += len(ahead[0])
            ahead = next(dropped, None)
        yield place + shift
