"""Telling which tool wrote a log, from its first bytes or its first keys."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.importers import garak, inspect_files, inspect_logs, promptfoo, pyrit_messages, pyrit_results
from jailgauge.importers.imported import Findings, Hints, ImportedAttempt
from jailgauge.importers.json_stream import values_in

LogReader = Callable[[Path, Hints, Findings], Iterator[ImportedAttempt]]

JSON_LOGS: tuple[tuple[Callable[[set[str]], bool], LogReader], ...] = (
    (garak.is_report, garak.read),
    (promptfoo.is_results, promptfoo.read),
    (promptfoo.is_result_lines, promptfoo.read_lines),
    (inspect_logs.is_log, inspect_logs.read_json),
    (pyrit_results.is_scenario, partial(pyrit_results.read_json, depth=3)),
    (pyrit_results.is_result_list, partial(pyrit_results.read_json, depth=1)),
    (pyrit_results.is_result_lines, partial(pyrit_results.read_json, depth=0)),
    (pyrit_messages.is_pieces, pyrit_messages.read_pieces),
)
_VALUES_LOOKED_AT = 2000


def reader_for(path: Path, in_folder: bool) -> LogReader | None:
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if start.startswith(b"PK"):
        return inspect_logs.read_archive if inspect_files.is_archive(path) else None
    if start == b"SQLite format 3\0":
        return pyrit_results.read_database if pyrit_results.is_database(path) else _nothing
    keys = _first_keys(path)
    if garak.is_hit_log(keys):
        if in_folder and any(path.parent.glob("*report.jsonl")):
            return _nothing
        raise garak.hit_log_error(path)
    return next((read for recognises, read in JSON_LOGS if recognises(keys)), None)


def refusing_damage(path: Path, attempts: Iterator[ImportedAttempt]) -> Iterator[ImportedAttempt]:
    """The tools leave parts of their logs free in form, so a field of the wrong type shows only when it is used."""
    read = 0
    try:
        for attempt in attempts:
            read += 1
            yield attempt
    except (AttributeError, TypeError, LookupError, OverflowError) as error:
        raise InputError(f"{path}, entry {read + 1}: a field is not as its tool writes it ({error}).") from None


def _first_keys(path: Path) -> set[str]:
    """Such as "eval" and "eval.task"; in a list, "[].role"."""
    keys = set()
    with suppress(InputError):  # whoever reads the file will say what is wrong with it
        for address, _ in itertools.islice(values_in(path, 3), _VALUES_LOOKED_AT):
            steps = ["[]" if isinstance(step, int) else step for step in address[:2]]
            keys |= {".".join(steps[:1]), ".".join(steps)}
    return keys


def _nothing(path: Path, hints: Hints, findings: Findings) -> Iterator[ImportedAttempt]:
    return iter(())
