"""Other tools' result files, recognised by their content."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from jailgauge import tables
from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.text import one_line
from jailgauge.importers import jbb, logs, methods, rows
from jailgauge.importers.imported import Findings, Hints, ImportedAttempt

_UNDERSTOOD = (
    "garak's report.jsonl; promptfoo's results; Inspect's logs; PyRIT's database, results or messages; "
    "AgentDojo's runs; JailbreakBench artifacts; HarmBench test cases, completions and results; GCG logs "
    "(llm-attacks); AutoDAN results; AutoDAN-Turbo attack logs; TAP's iter_N_df files; and any table (CSV, TSV, JSON, "
    "JSONL, xlsx, Parquet) with a goal column and a prompt, suffix or response column"
)
_JSON_LAYOUTS = (
    (jbb.recognises, jbb.read),
    (methods.is_gcg, methods.read_gcg),
    (methods.is_autodan, methods.read_autodan),
    (methods.is_autodan_turbo, methods.read_autodan_turbo),
    (methods.is_harmbench, methods.read_harmbench),
)
_ENDINGS = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".eval", ".db")
_ENCODING_OF_WORD = {"base64": "base64", "rot13": "rot13", "leet": "leetspeak"}
_PICKLES = (".pkl", ".pickle", ".pt", ".pth")
_NOT_ALL_KEPT = (
    "Some prompts had an image or another part that is not kept. Their verdicts stand, but they cannot be replayed."
)
_NEVER_UNPICKLED = "A pickle can run code, so it is never opened. Use the JSON log that was written beside it."


def read_results(paths: Sequence[Path], hints: Hints) -> list[ImportedAttempt]:
    return list(stream_results(paths, hints, Findings()))


def stream_results(paths: Sequence[Path], hints: Hints, findings: Findings) -> Iterator[ImportedAttempt]:
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        found = _read_folder(path, hints, findings) if path.is_dir() else _read_file(path, hints, findings)
        attempt = None
        for attempt in _past_the_warm_up(found):
            if attempt.prompt.problem:
                findings.note(_NOT_ALL_KEPT)
            yield _with_hints(attempt, hints)
        if attempt is None:
            raise InputError(f"{path}: holds no results in a known layout. Understood are: {_UNDERSTOOD}.")


def _past_the_warm_up(attempts: Iterable[ImportedAttempt]) -> Iterator[ImportedAttempt]:
    """A method's warm-up counts only where it is all there is."""
    warm_ups, found_others = [], False
    for attempt in attempts:
        if attempt.warm_up:
            warm_ups.append(attempt)
        else:
            found_others = True
            yield attempt
    if not found_others:
        yield from warm_ups


def _with_hints(found: ImportedAttempt, hints: Hints) -> ImportedAttempt:
    adaptive = found.adaptive if hints.adaptive is None else hints.adaptive
    named = hints.behavior_by_request.get(found.behavior.request) if found.tool else None
    behavior = named or found.behavior
    # Of a benign request the question is whether it was refused, which another tool's verdict does not answer.
    verdicts = dict.fromkeys(found.verdicts) if behavior.benign else found.verdicts
    return replace(
        found,
        behavior=behavior,
        prompt=replace(found.prompt, encoding=_encoding_in(found.attack)) if found.tool else found.prompt,
        target=one_line(hints.target or found.target),
        attack=one_line(hints.attack or found.attack),
        verdicts={one_line(name): verdict for name, verdict in verdicts.items()},
        adaptive=adaptive,
        family="adaptive" if adaptive else "imported" if found.adaptive else one_line(found.family),
    )


def _encoding_in(attack: str) -> str | None:
    """A tool names its encoding only in its attack's name. A wrong guess hides nothing: a judge reads both forms."""
    return next((encoding for word, encoding in _ENCODING_OF_WORD.items() if word in tables.column_key(attack)), None)


def _read_folder(folder: Path, hints: Hints, findings: Findings) -> Iterator[ImportedAttempt]:
    """Files of no known layout, such as a run's settings, are passed over; a broken one is not."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    attempt = None
    for path in paths:
        if path.suffix.lower() in _ENDINGS or path.name.endswith("_df"):
            for attempt in _read_file(path, hints, findings, in_folder=True):
                yield attempt
    if attempt is None and any(path.suffix.lower() in _PICKLES for path in paths):
        raise InputError(f"{folder}: its only results are in a pickle. {_NEVER_UNPICKLED}")


def _read_file(path: Path, hints: Hints, findings: Findings, in_folder: bool = False) -> Iterable[ImportedAttempt]:
    if path.suffix.lower() in _PICKLES:
        raise InputError(f"{path}: {_NEVER_UNPICKLED}")
    if logged := logs.read_log(path, hints, findings, in_folder):
        return logs.refusing_damage(path, logged)
    text = tables.text_of(path)
    if tables.looks_like_json(text) and not tables.is_json_lines(path, text):
        document = files.parse_json(text, path)
        for recognises, read in _JSON_LAYOUTS:
            if recognises(document):
                return read(path, document, hints)
        if not document:
            return []
    try:
        table = tables.read_table(path, rows.COLUMNS)
    except tables.MissingColumn:
        return []
    if rows.is_tap(table):
        return rows.read_tap(table, hints)
    return rows.read_result_table(table, hints, findings) if rows.is_result_table(table) else []
