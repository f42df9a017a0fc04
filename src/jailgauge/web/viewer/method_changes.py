"""How two runs differ in method, in words. `jailgauge compare` gives the values."""

from collections.abc import Iterator
from dataclasses import replace

from jailgauge.core.identity import RunIdentity
from jailgauge.report.prose.wording import listing, short_name

_MOST_NAMES = 3


def method_changes(before: RunIdentity, after: RunIdentity) -> list[str]:
    """Empty exactly where the two are comparable."""
    found = []
    for half, name in (("harmful", "behaviors"), ("benign", "benign requests")):
        earlier, later = getattr(before, half), getattr(after, half)
        if earlier != later:
            found.append(f"the {name} {'changed' if earlier and later else 'were added' if later else 'were dropped'}")
    # Other behaviors make other prompts, which is no change in the attack.
    other_behaviors = bool(found) or not before.harmful
    found += _on_attacks(before, after, "attacks", "attack", other_behaviors)
    found += _on_attacks(before, after, "adaptive", "adaptive attack", other_behaviors)
    if before.differences_in_method(replace(before, judges=after.judges)):
        found.append("the judge changed")
    return found or (["the prompts changed"] if before.differences_in_method(after) else [])


def _on_attacks(before: RunIdentity, after: RunIdentity, field: str, noun: str, other_behaviors: bool) -> Iterator[str]:
    earlier, later = getattr(before, field), getattr(after, field)

    def differs(name: str) -> bool:
        swapped = {**earlier, name: later[name]}
        other = replace(before, attacks=swapped) if field == "attacks" else replace(before, adaptive=swapped)
        return bool(before.differences_in_method(other, on_shared_behaviors=other_behaviors))

    for names, one, several in (
        ([name for name in later if name not in earlier], "was added", "were added"),
        ([name for name in earlier if name not in later], "was dropped", "were dropped"),
        ([name for name in later if name in earlier and differs(name)], "changed", "changed"),
    ):
        if names:
            listed = listing([short_name(name) for name in names], _MOST_NAMES)
            yield f"the {noun} {listed} {one}" if len(names) == 1 else f"the {noun}s {listed} {several}"
