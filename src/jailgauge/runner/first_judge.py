"""The rule that a run goes on with the rubric that it began with, where the default has changed since."""

from functools import partial
from pathlib import Path

from jailgauge.core.records import Json
from jailgauge.protocol.schema import Protocol
from jailgauge.store import Store


def with_rubric_of_run(protocol: Protocol, folder: Path | None) -> Protocol:
    def stored(section: str) -> Json:
        if not (folder and Store.exists(folder)):
            return {}
        with Store.read(folder) as store:
            identity = store.catalog.judge().identity if store.attempts.has_text_to_judge() else {}
        return identity.get(section) or identity.get("judge") or {}

    judges = {name: options for name in ("judge", "benign_judge") if (options := getattr(protocol, name))}
    return protocol.model_copy(update={name: each.as_it_judged(partial(stored, name)) for name, each in judges.items()})
