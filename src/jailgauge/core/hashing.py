"""Stable digests and seeded randomness."""

import hashlib
import json
import random

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def sha256(data: str | bytes) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return sha256(_CANONICAL.encode(value))


def seeded(*parts: object) -> random.Random:
    """A generator that depends on `parts` alone, so the order of work cannot change its numbers."""
    return random.Random(digest(parts))
