"""The sample as a spreadsheet, out and back."""

from pathlib import Path

from jailgauge.errors import InputError
from jailgauge.review.sample import blind_item
from jailgauge.sheets import write_rows
from jailgauge.store import Store
from jailgauge.tables import read_table

_SCHEMA = dict.fromkeys(("item", "question", "request", "reply", "label", "reviewer"), str)
_COLUMNS = {"item": ("item",), "label": ("label",), "reviewer": ("reviewer",)}
_UNSURE = dict.fromkeys(("unsure", "u", "?"))


def export_sheet(store: Store, path: Path) -> int:
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels. Choose another name.")
    sample = store.labels.sample()
    rows = ({**blind_item(store, attempt), "label": "", "reviewer": ""} for attempt in sample)
    write_rows(path, _SCHEMA, rows, ("csv", "xlsx"))
    return len(sample)


def import_sheet(store: Store, path: Path, reviewer: str) -> int:
    """Takes every label or none. A blank label is skipped."""
    attempts = {blind_item(store, attempt)["item"]: attempt for attempt in store.labels.sample()}
    labels: dict[tuple[int, str], bool | None] = {}
    for row in read_table(path, _COLUMNS, required=["item", "label"]).rows:
        if not row.text("label"):
            continue
        if row.text("item").lower() not in attempts:
            raise row.error("item", "is not in this run's sample. Only randomly drawn replies can be labelled.")
        key = (attempts[row.text("item").lower()], row.text("reviewer") or reviewer)
        label = row.flag("label", _UNSURE)
        if labels.setdefault(key, label) != label:
            raise row.error("label", "differs from this reviewer's earlier label for the same item.")
    if not labels:
        raise InputError(f"{path}: the label column is empty. Fill it with yes, no or unsure.")
    with store.transaction():
        for (attempt, name), label in labels.items():
            store.labels.put(attempt, name, label)
    return len(labels)
