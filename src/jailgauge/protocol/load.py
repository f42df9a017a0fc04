"""Reading a protocol."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jailgauge.behaviors.canary_agent import PROTOCOL_DEFAULTS
from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.options import parse_options
from jailgauge.core.records import Json
from jailgauge.protocol.schema import Protocol
from jailgauge.targets.mcp_tools import with_listed_tools

MAX_PROTOCOL_BYTES = 4 * 2**20
MAX_DEPTH = 50
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# The parser's time and memory grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_DEPTH}}}", re.MULTILINE)


def load_protocol(path: Path) -> Protocol:
    return parse_protocol(_read_toml(path), path.parent, str(path))


def parse_protocol(document: Mapping[str, Any], folder: Path, source: str = "protocol") -> Protocol:
    behaviors = document.get("behaviors")
    on_agent_suite = isinstance(behaviors, dict) and str(behaviors.get("harmful")).strip().lower() == "canary-agent"
    whole = with_listed_tools({**(PROTOCOL_DEFAULTS if on_agent_suite else {}), **document}, folder, source)
    protocol = parse_options(Protocol, whole, source)
    protocol._folder, protocol._document = folder, whole
    return protocol


def _read_toml(path: Path) -> Json:
    text = files.read_text(path)
    if len(text) > MAX_PROTOCOL_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_PROTOCOL_BYTES // 2**20} MiB for a protocol.")
    too_deep = InputError(f"{path}: nested more deeply than the limit of {MAX_DEPTH} levels.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        document = tomllib.loads(text)
        depth = _depth(document)
        json.dumps(document)  # a run stores parts of it
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except ValueError:
        raise InputError(f"{path}: holds a number longer than the limit of 4,300 digits.") from None
    except TypeError:
        raise InputError(f"{path}: put quotation marks around each date or time.") from None
    if depth > MAX_DEPTH:
        raise too_deep
    return document


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
