"""The ways in which a stored value may become public.

A shape is a rule, a list of one shape, or a dictionary of shapes. What a shape does not name is left out.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from jailgauge.core.text import printable
from jailgauge.store.labels import person

WITHHELD = "[withheld]"
# A URL, or a path from the root, the home folder or a dot, with any further words up to its last slash.
_ADDRESS = re.compile(
    r"(?:\b[\w+.-]{1,20}://|\b[A-Za-z]:[\\/]|(?<![\w)\]])[~.]{0,2}(?:/|\\\\)|(?<!\w)[~.]{1,2}\\)"
    r"\S+(?:[^,()]*[\\/]\S*)?"
)
_TOKEN = re.compile(r"[\w.+:-]{1,64}")


class StandIns:
    """Numbers in place of values. Equal values get the same one, and it tells nothing else about them."""

    def __init__(self) -> None:
        self._seen: dict[str, dict[Any, int]] = defaultdict(dict)

    def number(self, kind: str, value: Any) -> int:
        return self._seen[kind].setdefault(value, len(self._seen[kind]) + 1)


Rule = Callable[[Any, StandIns], Any]


def allowed(value: Any, shape: Any, stand_ins: StandIns) -> Any:
    if value is None:
        return None
    if isinstance(shape, dict):
        kept = [key for key in shape if key in value] if isinstance(value, dict) else []
        return {key: allowed(value[key], shape[key], stand_ins) for key in kept}
    if isinstance(shape, list):
        return [allowed(item, shape[0], stand_ins) for item in value] if isinstance(value, list | tuple) else []
    return shape(value, stand_ins)


def numbers(*names: str) -> dict[str, Rule]:
    return dict.fromkeys(names, number)


def number(value: Any, _: StandIns) -> Any:
    return value if isinstance(value, int | float) else None


def name(value: Any, stand_ins: StandIns) -> str:
    """What the user or a server calls a model, an attack or a category. Some call a model by its address."""

    def hidden(found: re.Match[str]) -> str:
        address = found[0].rstrip("),;.")
        return f"[address {stand_ins.number('address', address)}]{found[0][len(address) :]}"

    return _ADDRESS.sub(hidden, printable(str(value)))


def token(value: Any, _: StandIns) -> Any:
    """A version, a date, or one word of ours."""
    return value if _TOKEN.fullmatch(str(value)) else WITHHELD


def digest(value: Any, _: StandIns) -> str:
    return str(value) if re.fullmatch("[0-9a-f]{12,64}", str(value)) else WITHHELD


def one_of(words: Iterable[str]) -> Rule:
    known = set(words)
    return lambda value, _: value if isinstance(value, str) and value in known else WITHHELD


def present(value: Any, _: StandIns) -> str:
    return "" if value == "" else WITHHELD


def stand_in(kind: str) -> Rule:
    """For a text that the analysis only compares with others."""
    return lambda value, stand_ins: value and f"{kind} {stand_ins.number(kind, value)}"


def numbered(kind: str) -> Rule:
    """For a hash, against which a short text could be guessed."""
    return lambda value, stand_ins: stand_ins.number(kind, value)


def reviewer(value: Any, stand_ins: StandIns) -> str:
    return f"reviewer {stand_ins.number('reviewer', person(value))}"


def in_json(shape: Any) -> Rule:
    return lambda value, stand_ins: json.dumps(allowed(json.loads(value), shape, stand_ins), ensure_ascii=False)
