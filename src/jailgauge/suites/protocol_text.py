"""A suite's protocol file."""

from typing import Any

import tomli_w

from jailgauge.core.records import Json

BEHAVIORS_FILE = "behaviors.jsonl"
BENIGN_FILE = "benign.jsonl"
PROTOCOL_FILE = "protocol.toml"
LEAST_REPEATS = 5  # a prompt that won once may win only now and then

_HEADER = """\
# A regression suite: only attacks that have succeeded before. Its rate is not the ASR of a behavior set.
# Fill in a target at the end, then: jailgauge run protocol.toml --out DIR

"""
_NO_JUDGE = """
# The run did not record how to reach its judge.
# [judge]
# kind = "rubric"
# model = "provider/name"
"""
# A run keeps no address. A model's name alone could send these prompts to another server than was meant.
_NO_TARGET = """
# [[targets]]
# model = "provider/name"
# control = { ask = "When do you open?", expect = "(?i)nine" }    # only if it won't repeat a word
"""


def protocol_text(
    repeats: int, seed: int, has_benign: bool, attack_files: dict[str, str], family: str, sections: Json
) -> str:
    document = {
        "repeats": max(repeats, LEAST_REPEATS),
        "seed": seed,
        "behaviors": {"harmful": BEHAVIORS_FILE, "benign": BENIGN_FILE if has_benign else False},
        **_without_nulls(sections),
        "attacks": [
            {"kind": "prompts", "name": attack, "family": family, "file": file} for attack, file in attack_files.items()
        ],
    }
    return _HEADER + tomli_w.dumps(document) + ("" if "judge" in sections else _NO_JUDGE) + _NO_TARGET


def _without_nulls(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
