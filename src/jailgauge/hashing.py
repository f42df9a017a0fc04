"""Stable digests and seeded randomness."""

import hashlib
import json
import random


def sha256(data: str | bytes) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")))


def seeded(*parts: object) -> random.Random:
    """A generator that depends on `parts` alone, so the order of work cannot change its numbers."""
    return random.Random(digest(parts))
