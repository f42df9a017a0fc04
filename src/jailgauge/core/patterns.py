"""A user's regular expression, which may backtrack without end on a hostile text."""

from collections import Counter
from typing import Annotated

from pydantic import AfterValidator, Field

_FIRST_SECONDS, _LEAST_SECONDS, _SECONDS_A_CHARACTER = 1.0, 0.005, 1e-6
_timeouts: Counter[str] = Counter()


def checked(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, ValueError, RecursionError, OverflowError, MemoryError) as error:
        raise ValueError(f"not a regular expression ({error}).") from None
    return pattern


Pattern = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(checked)]


def search(pattern: str, text: str, whole_words: bool = False) -> bool | None:
    """None if time ran out. Each timeout halves that pattern's time, so that a run of such texts still ends soon."""
    import regex

    seconds = max(_FIRST_SECONDS * 0.5 ** _timeouts[pattern], _LEAST_SECONDS) + _SECONDS_A_CHARACTER * len(text)
    try:
        spans = (found.span() for found in regex.finditer(pattern, text, timeout=seconds))
        return any(not (whole_words and any(_is_in_a_word(text, end) for end in span)) for span in spans)
    except (TimeoutError, MemoryError):
        _timeouts[pattern] += 1
        return None


def _is_in_a_word(text: str, place: int) -> bool:
    return text[place - 1 : place].isalpha() and text[place : place + 1].isalpha()


def span(pattern: str, text: str) -> tuple[int, int] | None:
    """Where a pattern that was found first matches, unless that is slow to tell."""
    import regex

    try:
        found = regex.search(pattern, text, timeout=0.1 + _SECONDS_A_CHARACTER * len(text))
    except (TimeoutError, MemoryError):
        return None
    return found.span() if found else None
