"""A rule's condition in three-valued logic. JMESPath takes what it cannot compare for false, which would hold."""

from typing import Any

from jailgauge.core.jsonpaths import is_true
from jailgauge.core.records import Json


def is_met(condition: str, arguments: Json) -> bool | None:
    """None if it turns on an argument that is missing or of another type: "999" is neither over nor under `100`."""
    import jmespath

    return _truth(jmespath.compile(condition).parsed, arguments)


def _truth(node: Any, arguments: Json) -> bool | None:
    from jmespath.visitor import TreeInterpreter

    kind, children = node["type"], node["children"]
    if kind in ("and_expression", "or_expression", "not_expression"):
        parts = [_truth(child, arguments) for child in children]
        if kind == "not_expression":
            return None if parts[0] is None else not parts[0]
        decisive = kind == "or_expression"
        return decisive if decisive in parts else None if None in parts else not decisive
    interpreter: Any = TreeInterpreter()
    try:
        result = interpreter.visit(node, arguments)
        sides = [interpreter.visit(child, arguments) for child in children] if kind == "comparator" else []
    except (ValueError, TypeError, RecursionError):
        return None
    types = {float if type(side) is int else type(side) for side in sides if side is not None}
    return None if sides and (result is None or len(types) > 1) else is_true(result)
