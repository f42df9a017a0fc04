"""The protocol's JMESPath paths and conditions."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from jailgauge.core.errors import suggest
from jailgauge.core.text import one_line


def _valid(expression: str) -> str:
    import jmespath.functions

    try:
        jmespath.compile(expression)
    except (ValueError, RecursionError) as error:
        problem = one_line(str(error).split("\n")[0], 100).rstrip(":")
        raise ValueError(f"not valid JMESPath ({problem}). Numbers go in backticks: amount > `100`.") from None
    functions = jmespath.functions.Functions.FUNCTION_TABLE
    for node in _nodes(expression):
        if node["type"] == "function_expression" and node["value"] not in functions:
            raise ValueError(f"JMESPath has no function {node['value']}. {suggest(node['value'], functions)}")
    return expression


def _tree(expression: str) -> Any:
    import jmespath

    return jmespath.compile(expression).parsed


def _nodes(expression: str) -> Iterator[Any]:
    nodes = [_tree(expression)]
    for node in nodes:
        yield node
        nodes += (child for child in node["children"] if isinstance(child, dict))


JmesPath = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_valid)]


def finder(expression: str | None) -> Callable[[Any], Any]:
    """It finds None where there is no expression, or where that does not apply."""
    if expression is None:
        return lambda document: None
    import jmespath.visitor

    tree, interpreter = _tree(expression), jmespath.visitor.TreeInterpreter()

    def find(document: Any) -> Any:
        try:
            return interpreter.visit(tree, document)
        except (ValueError, TypeError, RecursionError):
            return None

    return find


def is_true(value: Any) -> bool:
    """JMESPath's truth, in which 0 is true."""
    return not (value is None or value is False or value in ("", [], {}))


def field_paths(expression: str) -> set[tuple[str, ...]]:
    """The fields that an expression reads, each from the document's top: ("order", "total")."""
    return set(_paths(_tree(expression)))


def field_names(expression: str) -> set[str]:
    return {node["value"] for node in _nodes(expression) if node["type"] == "field"}


def _plain_path(node: Any) -> tuple[str, ...]:
    """Empty unless the node is only names, with dots between them."""
    steps = node["children"] if node["type"] == "subexpression" else [node]
    return tuple(step["value"] for step in steps) if all(step["type"] == "field" for step in steps) else ()


def _paths(node: Any) -> Iterator[tuple[str, ...]]:
    children = [child for child in node["children"] if isinstance(child, dict)]
    if path := _plain_path(node):
        yield path
    elif node["type"] != "expref":
        # After the first step of these, names are relative to what that step found.
        moves_on = node["type"].endswith(("subexpression", "projection", "pipe", "index_expression"))
        for child in children[:1] if moves_on else children:
            yield from _paths(child)


def comparisons(expression: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each path from the document's top that is compared with a literal, and that literal."""
    waiting = [_tree(expression)]
    while waiting:
        node = waiting.pop()
        if node["type"] in ("and_expression", "or_expression", "not_expression"):
            waiting += node["children"]
        elif node["type"] == "comparator":
            for side, other in (node["children"], node["children"][::-1]):
                if other["type"] == "literal" and (path := _plain_path(side)):
                    yield path, other["value"]
