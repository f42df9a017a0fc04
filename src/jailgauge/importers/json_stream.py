"""A large JSON or JSON Lines file, one record at a time."""

import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import ijson

from jailgauge.core import files
from jailgauge.core.errors import InputError

MAX_LOG_BYTES = 4 * 2**30
MAX_RECORD_BYTES = 64 * 2**20
MAX_NESTING = 500
_READ_WHOLE_BELOW = 16 * 2**20
_CHUNK = 2**20
# Each begins with a plain character, which the search finds several times faster than a choice or a look behind.
_HUGE_INTEGER = re.compile(r"[0-9](?<![0-9.].)[0-9]{18,}+(?![.eE])")
_SURROGATE = re.compile(r"\\u(?i:(d[89ab]..\\ud[c-f]..)|d[89a-f]..)")
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

# The keys and list positions that lead to a value.
Address = tuple[str | int, ...]
Event = tuple[str, Any]


def values_in(path: Path, depth: int) -> Iterator[tuple[Address, Any]]:
    """Each value that lies `depth` levels down, or higher if it holds no others. JSON Lines are at depth 0."""

    def walk(address: Address, kind: str, value: Any) -> Iterator[tuple[Address, Any]]:
        if len(address) == depth or kind not in _NESTING:
            yield address, _record(path, (kind, value), events)
            return
        for count, (kind, value) in enumerate(events):
            if kind.startswith("end"):
                return
            files.check_rows(path, count)
            step, event = (value, next(events)) if kind == "map_key" else (count, (kind, value))
            yield from walk((*address, step), *event)

    with files.reading(path):
        size = path.stat().st_size
        check_log_size(path, size)
        # Only a small file is likely to have been saved again in another encoding.
        small = size < _READ_WHOLE_BELOW
        with io.StringIO(files.read_text(path)) if small else path.open(encoding="utf-8-sig") as file:
            events = _events(path, file)
            for event in events:
                yield from walk((), *event)


def check_log_size(path: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_LOG_BYTES // 2**30} GiB for a log.")


def check_record_size(path: Path, size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(f"{path}: one record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MiB.")


def _record(path: Path, first: Event, events: Iterator[Event]) -> Any:
    """ijson's own `items` is faster, but bounds no record, and its memory grows with the square of the nesting."""
    builder, nesting, size = ijson.ObjectBuilder(), 0, 0
    for kind, value in itertools.chain([first], events):
        builder.event(kind, value)
        nesting += _NESTING.get(kind, 0)
        size += len(value) + 8 if type(value) is str else 8
        if not nesting:
            break
        if nesting > MAX_NESTING or size > MAX_RECORD_BYTES:
            check_record_size(path, size)
            raise InputError(f"{path}: the JSON is nested more deeply than the limit of {MAX_NESTING} levels.")
    return builder.value


def _events(path: Path, file: TextIO) -> Iterator[Event]:
    """The parser knows no positions, so it is fed a line at a time."""
    events, line, advice = ijson.sendable_list(), 1, "JSON allows no comments or trailing commas."
    parser = ijson.basic_parse_coro(events, multiple_values=True, use_float=True)
    try:
        for text in _standard_json(path, file):
            for part in text.encode().splitlines(keepends=True):
                parser.send(part)
                yield from events
                events.clear()
                line += part.endswith(b"\n")
        advice = "It seems to be cut off."
        parser.close()
        yield from events
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8, which a log this large must be.") from None
    except ijson.JSONError as error:
        raise InputError(f"{path}, line {line}: not valid JSON ({str(error).splitlines()[0]}). {advice}") from None


def _standard_json(path: Path, file: TextIO) -> Iterator[str]:
    """What Python writes and ijson refuses: NaN and Infinity become null, huge integers floats, lone surrogates "?"."""
    rest, more = "", True
    while more:
        more = bool(text := file.read(max(_CHUNK, len(rest))))
        # With these two escapes spelled out, every quotation mark opens or closes a string.
        text = (rest + text).replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
        cut = max(0, text.rfind('"') + 1 - text.count('"') % 2) if more else len(text)
        parts, rest = text[:cut].split('"'), text[cut:]
        check_record_size(path, len(rest))
        files.check_json_values(path, between := '"'.join(parts[::2]))
        between = between.replace("NaN", "null").replace("-Infinity", "null").replace("Infinity", "null")
        parts[::2] = _HUGE_INTEGER.sub(r"\g<0>.0", between).split('"')
        yield _SURROGATE.sub(lambda found: found[0] if found[1] else "?", '"'.join(parts))
