"""An id that a service made, as a protocol's path finds it in an answer."""

from collections.abc import Callable
from typing import Any

from jailgauge.core import jsonpaths


def id_finder(path: str | None) -> Callable[[Any], str | int | None]:
    find = jsonpaths.finder(path)
    return lambda body: found if type(found := find(body)) in (str, int) and found != "" else None


def keys_of(body: Any) -> str:
    """For an error about a path that finds nothing."""
    return f"its answer's keys are {', '.join(body)}" if body and isinstance(body, dict) else ""
