"""How far a run that may stop early went."""

from dataclasses import dataclass

from jailgauge.store import Store

META_KEY = "early_stop"


@dataclass(frozen=True)
class Look:
    """The gate was last looked at after this many `waves`. `skipped` holds the row ids of behaviors never run."""

    waves: int
    skipped: tuple[int, ...] = ()


def last_look(store: Store) -> Look | None:
    saved = store.catalog.get(META_KEY)
    return Look(saved["waves"], tuple(saved["skipped"])) if saved else None
