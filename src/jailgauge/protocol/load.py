"""Reading a protocol, and saying what is wrong with one."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from jailgauge import files
from jailgauge.errors import InputError, suggest
from jailgauge.protocol.schema import Protocol, Section, TargetSpec

S = TypeVar("S", bound=Section)


def load_protocol(path: Path) -> Protocol:
    try:
        document = tomllib.loads(files.read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    try:
        json.dumps(document)
    except TypeError:
        raise InputError(f"{path}: put quotation marks around each date or time.") from None
    return parse_protocol(document, path.parent, str(path))


def parse_protocol(document: Mapping[str, Any], folder: Path, source: str = "protocol") -> Protocol:
    protocol = parse_section(Protocol, document, source)
    protocol._folder = folder
    return protocol


def parse_section(section: type[S], document: Mapping[str, Any], source: str) -> S:
    try:
        return section.model_validate(dict(document))
    except ValidationError as error:
        problems = [f"{source}: {_explain(section, problem)}" for problem in error.errors()[:10]]
        raise InputError("\n".join(problems)) from None


def system_prompt_of(target: TargetSpec, folder: Path) -> str:
    return files.read_text(folder / target.system_file).strip() if target.system_file else target.system or ""


def _explain(root: type[Section], problem: Any) -> str:
    """One mistake with its field. The value is never repeated, since it might be a key."""
    location = problem["loc"]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
    match problem["type"]:
        case "extra_forbidden" if location[-1] == "api_key":
            message = "keys stay out of the protocol. Name the key's variable with api_key_env."
        case "extra_forbidden":
            known = [name for name in _section_at(root, location[:-1]).model_fields if name != "function"]
            message = f"unknown field. {suggest(location[-1], known)}"
        case "literal_error":
            known = re.findall(r"'([^']+)'", problem["ctx"]["expected"])
            message = f"unknown value. {suggest(str(problem['input']), known)}"
        case "missing":
            message = "this field is required."
        case "list_type":
            message = f"write each entry under [[{field}]], with double brackets."
        case "model_type":
            message = 'this must be a table of settings, such as { model = "provider/name" }.'
        case _:
            message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{field}: {message}" if field else message


def _section_at(section: type[Section], location: tuple[int | str, ...]) -> type[Section]:
    for step in location:
        if isinstance(step, str):
            annotation = section.model_fields[step].annotation
            inner = (annotation, *get_args(annotation))
            section = next((t for t in inner if isinstance(t, type) and issubclass(t, Section)), section)
    return section
