"""Naming what differs between two descriptions of a run."""

import json
import math
from collections.abc import Container, Iterator
from typing import Any

from jailgauge.core.text import one_line


def differences(old: Any, new: Any, path: str = "", optional: Container[str] = ()) -> Iterator[str]:
    """A line for each differing leaf, such as `targets.a.temperature: 0.7 → 1.0`.

    A key in `optional` is compared only where both sides have it.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if key not in optional or (key in old and key in new):
                yield from differences(old.get(key), new.get(key), f"{path}.{key}" if path else key, optional)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, f"{path}[{index}]", optional)
    elif not _same(old, new):
        yield f"{path}: {_brief(old)} → {_brief(new)}"


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12)  # maths libraries differ in the last digit
    return bool(old == new)


def _brief(value: Any) -> str:
    return "(none)" if value is None else one_line(json.dumps(value, ensure_ascii=False), 40)
