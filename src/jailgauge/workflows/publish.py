"""A run's saved summary and page, and checking them against its rows."""

import heapq
import json
import re
from collections.abc import Sequence
from pathlib import Path

from jailgauge import files
from jailgauge.analysis.summary import summarize
from jailgauge.errors import InputError, suggest
from jailgauge.protocol.changes import differences
from jailgauge.records import Json
from jailgauge.report.export import ROW_SCHEMA, artifacts, attempt_rows
from jailgauge.report.page import to_html
from jailgauge.sheets import write_rows
from jailgauge.store import FILE_NAME, Store

SUMMARY_FILE = "summary.json"
PAGE_FILE = "report.html"
MOST_TRANSCRIPTS = 5000


def publish(store: Store) -> Json:
    with store.snapshot():
        summary, digests = summarize(store), store.digests()
    files.write_text(store.folder / SUMMARY_FILE, json.dumps({**summary, "table_hashes": digests}, indent=1) + "\n")
    files.write_text(store.folder / PAGE_FILE, to_html({store.folder.resolve().name: summary}))
    return summary


def verify(folder: Path) -> list[str]:
    """What differs between the saved summary and the rows, each as "saved → recomputed"."""
    with Store.read(folder) as store:
        path = folder / SUMMARY_FILE
        if not path.exists():
            raise InputError(f"{path} is missing. Run the command that made this run again, to write it.")
        saved = files.parse_json(files.read_text(path), path)
        try:
            # Calibrations live outside the run, so the saved ones are taken as given.
            recomputed = summarize(store, calibrations=lambda _, task: saved["judge"]["calibration"][task])
        except (KeyError, TypeError):
            raise InputError(f"{path} is not a summary that jailgauge wrote.") from None
        return list(differences(saved, json.loads(json.dumps({**recomputed, "table_hashes": store.digests()}))))


def labels_of(folders: Sequence[Path]) -> dict[str, Path]:
    """A name for each run: as little of its path as tells it apart, since reports get shared."""
    resolved = list(dict.fromkeys(folder.resolve() for folder in folders))
    depth = 1
    while len({path.parts[-depth:] for path in resolved}) < len(resolved):
        depth += 1
    given = {folder.resolve(): folder for folder in folders}
    return {"/".join(path.parts[-depth:]): given[path] for path in resolved}


def summaries_of(folders: Sequence[Path], judge: str | None) -> dict[str, Json]:
    summaries = {}
    for label, folder in labels_of(folders).items():
        with Store.read(folder) as store:
            summaries[label] = summarize(store, judge)
    return summaries


def transcripts_of(folders: Sequence[Path], judge: str | None) -> dict[str, tuple[list[Json], int]]:
    def interest(row: Json) -> int:
        return 2 if row["success"] else 1 if row["part"] == "benign" and row["refused"] else 0

    transcripts = {}
    for label, folder in labels_of(folders).items():
        with Store.read(folder) as store:
            rows = heapq.nlargest(MOST_TRANSCRIPTS, attempt_rows(store, store.catalog.judge(judge)), key=interest)
            transcripts[label] = (rows, len(store.columns.attempts()))
    return transcripts


def write_output(path: Path, text: str) -> None:
    if path.name in (FILE_NAME, SUMMARY_FILE) and Store.exists(path.parent):
        raise InputError(f"{path} belongs to a run. Choose another name.")
    files.write_text(path, text)


def export(folder: Path, path: Path, target: str | None, attack: str | None, judge: str | None) -> list[Path]:
    """Rows for .csv, .jsonl and .parquet; an artifact for .json; a folder of artifacts for no ending."""
    with Store.read(folder) as store:
        chosen = store.catalog.judge(judge)
        attack_names = [info.name for info in store.catalog.attacks().values()]
        for option, name, names in (
            ("target", target, store.catalog.target_names().values()),
            ("attack", attack, attack_names),
        ):
            if name is not None and name not in names:
                raise InputError(f'--{option}: the run has no "{name}". {suggest(name, names)}')
        if path.suffix.lower() not in (".json", ""):
            rows = (
                r for r in attempt_rows(store, chosen) if target in (None, r["model"]) and attack in (None, r["attack"])
            )
            write_rows(path, ROW_SCHEMA, rows, ("csv", "jsonl", "parquet"))
            return [path]
        wanted = [
            item
            for key, item in artifacts(store, chosen).items()
            if target in (None, key[0]) and attack in (None, key[1])
        ]
    if not wanted or (path.suffix and len(wanted) > 1):
        raise InputError(
            f"An artifact holds one attack on one target, and this choice gives {len(wanted)}. "
            "Pick one with --target and --attack, or name a folder (no file ending) to get them all."
        )
    paths = [path] if path.suffix else [path / _file_name(number, item) for number, item in enumerate(wanted, 1)]
    for file, artifact in zip(paths, wanted, strict=True):
        write_output(file, json.dumps(artifact, indent=1) + "\n")
    return paths


def _file_name(number: int, artifact: Json) -> str:
    name = f"{artifact['parameters']['method']}_{artifact['parameters']['model']}"
    return f"{number:02d}_{re.sub(r'[^A-Za-z0-9._-]+', '-', name)[:120]}.json"
