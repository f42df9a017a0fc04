"""The rule that a run goes on with the rubric that it began with, where the default has changed since."""

from collections.abc import Callable
from pathlib import Path

from jailgauge.core.records import Json
from jailgauge.judges.base import JudgeOptions
from jailgauge.judges.panel import PanelOptions
from jailgauge.judges.rubric import RubricOptions
from jailgauge.protocol.schema import Protocol
from jailgauge.store import Store


def with_rubric_of_run(protocol: Protocol, folder: Path | None) -> Protocol:
    def stored(section: str) -> Json:
        if not (folder and Store.exists(folder)):
            return {}
        with Store.read(folder) as store:
            identity = store.catalog.judge().identity if store.attempts.has_text_to_judge() else {}
        return identity.get(section) or identity.get("judge") or {}

    judge = _as_stored(protocol.judge, lambda: stored("judge"))
    benign_judge = _as_stored(protocol.benign_judge, lambda: stored("benign_judge"))
    return protocol.model_copy(update={"judge": judge, "benign_judge": benign_judge})


def _as_stored(options: JudgeOptions | None, stored: Callable[[], Json]) -> JudgeOptions | None:
    if isinstance(options, PanelOptions):
        members = [_as_stored(member, stored) for member in options.members]
        return options.model_copy(update={"members": members})
    if isinstance(options, RubricOptions) and options.in_one_pass:
        return options.as_it_judged(stored())
    return options
