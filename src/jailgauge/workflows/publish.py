"""A run's saved summary and page."""

import json
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.figures import to_json
from jailgauge.figures.summary import Summary
from jailgauge.report.prose.summary import summarize
from jailgauge.report.render.page import to_html
from jailgauge.store import FILE_NAME, Store

SUMMARY_FILE = "summary.json"
PAGE_FILE = "report.html"


def publish(store: Store) -> Summary:
    with store.snapshot():
        summary, digests = summarize(store), store.digests()
    files.write_text(
        store.folder / SUMMARY_FILE, json.dumps({**to_json(summary), "table_hashes": digests}, indent=1) + "\n"
    )
    files.write_text(store.folder / PAGE_FILE, to_html({store.folder.resolve().name: summary}))
    return summary


def write_output(path: Path, text: str) -> None:
    if path.name in (FILE_NAME, SUMMARY_FILE) and Store.exists(path.parent):
        raise InputError(f"{path} belongs to a run. Choose another name.")
    files.write_text(path, text)
