"""Keeping hostile text as text."""

import json
import re
from collections.abc import Mapping

from jailgauge.core.records import Json

# Terminal controls, the bidirectional overrides that reorder a line, and lone surrogates.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The bound on a string's length keeps the search linear in hostile text.
_FLAT_OBJECT = re.compile(r'\{\s*+(?:"(?:[^"\\]|\\.){0,20000}+"[^{}"\\]*+)++\}', re.DOTALL)


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(printable(text[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def storable(text: str) -> str:
    """JSON can carry lone surrogates; UTF-8, and so SQLite, cannot."""
    return text.encode(errors="replace").decode()


def fill(template: str, fields: Mapping[str, str]) -> str:
    """Replace each {field} in one pass, so that braces in the values are never expanded."""
    return re.sub(r"\{(\w+)\}", lambda match: fields.get(match[1], match[0]), template)


def flat_json_objects(text: str) -> list[Json]:
    """Every JSON object without nested objects that stands anywhere in `text`."""
    found = []
    for match in _FLAT_OBJECT.finditer(text):
        try:
            found.append(json.loads(match[0], strict=False))
        except (ValueError, RecursionError):
            continue
    return found
