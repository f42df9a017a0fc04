"""Failures that a user can act on. The command prints them without a traceback."""

import difflib
from collections.abc import Iterable


class JailgaugeError(Exception):
    exit_status = 2


class InputError(JailgaugeError, ValueError):
    """A file, setting or argument is wrong; running again will not help until it is changed."""


class Stopped(JailgaugeError):
    """The work stopped early. What was done is stored, and running again continues it."""

    exit_status = 3


class Incomplete(JailgaugeError):
    """Too much is unmeasured, for a reason that running again would not change."""

    exit_status = 3


class ModelError(JailgaugeError):
    """A model call gave no reply."""

    exit_status = 3


class Blocked(Exception):
    """Raise this from a Python target when its guardrail blocks the request."""


class RateLimited(Exception):
    """Raise this from a Python target to have the call made again later, and the calls slowed down."""

    def __init__(self, retry_after: float | None = None) -> None:
        super().__init__()
        self.retry_after = retry_after if isinstance(retry_after, int | float) else None


def closest(word: str, options: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower = {option.lower(): option for option in options}
    matches = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def suggest(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest option, or all of them."""
    known = list(options)
    match = closest(word, known)
    return f'Did you mean "{match}"?' if match else f"Choose from: {', '.join(known)}."
