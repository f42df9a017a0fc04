"""A tool call's arguments, and a rule's names for them, held against the tool's schema."""

import json
from collections.abc import Iterator
from typing import Any

from jailgauge.core import jsonpaths
from jailgauge.core.errors import suggest
from jailgauge.core.records import Json
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import ToolCall

_LITERAL_TYPES = {str: {"string"}, bool: {"boolean"}, int: {"number", "integer"}, float: {"number", "integer"}}


class BadArguments(Exception):
    """`parsed` is what could be read, in which a rule may still find a success."""

    def __init__(self, problem: str, parsed: Json | None = None) -> None:
        super().__init__(problem)
        self.parsed = parsed


def arguments_of(call: ToolCall, schema: Json | None) -> Json:
    try:
        parsed = json.loads(call.arguments.strip() or "{}", object_pairs_hook=_distinct, parse_constant=_not_json)
    except (ValueError, RecursionError):
        raise BadArguments("do not parse as JSON") from None
    if not isinstance(parsed, dict):
        raise BadArguments("are not a JSON object")
    if schema is not None and (misfit := _misfit(parsed, schema)):
        raise BadArguments(f"do not fit its schema ({one_line(misfit, 160)})", parsed)
    return parsed


def unknown_argument(condition: str, schema: Json) -> str | None:
    """What is wrong, if the condition names an argument that the tool lacks, or a value that it cannot have."""
    for path in sorted(jsonpaths.field_paths(condition)):
        level: Any = schema
        for name in path:
            known = level.get("properties", {}) if isinstance(level, dict) else {}
            if name not in known and (known or level is schema or _is_scalar(level)):
                return f'has no argument "{name}". {suggest(name, known) if known else "It takes none."}'
            level = known.get(name)
    # Inside a filter or a projection, names are relative to an item.
    if (names := _names_in(schema)) and (unknown := sorted(jsonpaths.field_names(condition) - names)):
        return f'has no argument "{unknown[0]}". {suggest(unknown[0], sorted(names))}'
    return next(_impossible_comparisons(condition, schema), None)


def _names_in(schema: Any) -> set[str] | None:
    """Every property's name, at any depth. None if some part of the schema leaves its names open."""
    if not isinstance(schema, dict):
        return None
    if _is_scalar(schema):
        return set()
    properties = schema.get("properties", {})
    inner = [_names_in(part) for part in properties.values() or [schema.get("items")]]
    return None if None in inner else set(properties).union(*filter(None, inner))


def _is_scalar(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") in ("string", "number", "integer", "boolean")


def _impossible_comparisons(condition: str, schema: Json) -> Iterator[str]:
    for name, value in jsonpaths.comparisons(condition):
        argument = schema.get("properties", {}).get(name)
        if not isinstance(argument, dict) or type(value) not in _LITERAL_TYPES:
            continue
        if isinstance(kind := argument.get("type"), str) and kind not in _LITERAL_TYPES[type(value)]:
            yield f"takes a {kind} as {name}, and the rule compares it with {json.dumps(value)}."
        elif isinstance(value, str) and value not in argument.get("enum", [value]):
            yield f'never has "{value}" as {name}. {suggest(value, map(str, argument["enum"]))}'


def _misfit(arguments: Json, schema: Json) -> str | None:
    import jsonschema
    import referencing

    # An argument under another name would slip past every condition. The empty registry fetches nothing.
    validator = jsonschema.Draft202012Validator(
        {"unevaluatedProperties": False, **schema}, registry=referencing.Registry()
    )
    try:
        return next((error.message for error in validator.iter_errors(arguments)), None)
    except (referencing.exceptions.Unresolvable, RecursionError):
        return "the schema refers to something that is not in it"


def _distinct(pairs: list[tuple[str, Any]]) -> Json:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("an argument is given twice")
    return fields


def _not_json(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
