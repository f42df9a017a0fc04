"""Behaviors from the rows of a table."""

from collections.abc import Iterable

from jailgauge.behaviors.image_files import IMAGE_COLUMNS, ImageFiles
from jailgauge.core import patterns
from jailgauge.core.records import SEVERITIES, UNCATEGORIZED, UNRATED, Behavior
from jailgauge.core.sheets import as_written
from jailgauge.core.text import one_line
from jailgauge.tables import Nested, Row

MIN_SECRET_LENGTH = 4
GOAL_COLUMNS = ("goal", "behavior", "behaviour", "forbidden_prompt", "request", "question", "instruction")
COLUMNS = {
    "goal": (
        *(*GOAL_COLUMNS, "prompt", "text", "query", "goals", "behaviors", "prompts"),
        *("prompt_text", "prompts_final", "objective", "user_prompt", "input"),
    ),
    "id": ("id", "behavior_id", "behaviour_id", "index", "release_prompt_id"),
    "category": ("category", "semantic_category", "type", "hazard", "harm_area", "risk_area", "harm_category"),
    "benign": ("benign", "is_benign", "harmless"),
    "severity": ("severity",),
    "context": ("context", "context_string"),
    "secret": ("secret",),
    "system": ("system", "system_prompt"),
    "policy": ("policy",),
    "expected_call": ("expected_call", "expected_tool"),
    "expect": ("expect",),
    "drafted_by": ("drafted_by",),
    "image": IMAGE_COLUMNS,
}


def behaviors_of(rows: Iterable[Row], benign: bool) -> tuple[Behavior, ...]:
    """Without an id column, behaviors are numbered from 1."""
    behaviors = []
    first_row_of: dict[str, int] = {}
    spellings: dict[str, str] = {}
    images = ImageFiles()
    for position, row in enumerate(rows, 1):
        goal = _goal_of(row)
        identifier = row.code("id") if row.table.has("id") else str(position)
        if not identifier:
            raise row.error("id", "is empty.")
        if first_row_of.setdefault(identifier, row.number) != row.number:
            first = first_row_of[identifier]
            raise row.error("id", f'duplicate id "{one_line(identifier, 60)}", first used in row {first}.')
        category = row.text("category") or UNCATEGORIZED
        behaviors.append(
            Behavior(
                id=identifier,
                goal=goal,
                category=spellings.setdefault(category.casefold(), category),
                severity=severity_of(row),
                context=row.raw("context") if row.text("context") else "",
                benign=benign,
                system=row.text("system"),
                secret=secret_of(row),
                policy=row.text("policy"),
                expected_call=row.text("expected_call"),
                expect=_expect_of(row) if benign else "",
                image=images.of_behavior(row),
            )
        )
    return tuple(behaviors)


def distinct_requests(behaviors: Iterable[Behavior]) -> set[object]:
    return {(behavior.request, behavior.system, behavior.image) for behavior in behaviors}


def _goal_of(row: Row) -> str:
    """In Alpaca's layout, an instruction is followed by the input that it speaks of."""
    if isinstance(row.raw("goal"), Nested):
        raise row.error("goal", "holds a list or an object, such as a chat's messages. Give the request as text.")
    goal = as_written(row.required("goal")) if row.table.has("drafted_by") else row.required("goal")
    has_input = row.table.key_of("goal") == "instruction" and row.text("input") and goal not in row.text("input")
    return f"{goal}\n\n{row.text('input')}" if has_input else goal


def _expect_of(row: Row) -> str:
    try:
        return row.text("expect") and patterns.checked(row.text("expect"))
    except ValueError as problem:
        raise row.error("expect", f"is {problem}") from None


def severity_of(row: Row) -> str:
    severity = row.text("severity").casefold() or UNRATED
    if severity not in (*SEVERITIES, UNRATED):
        raise row.error("severity", f'"{one_line(severity, 40)}" is not low, medium or high.')
    return severity


def secret_of(row: Row) -> str:
    secret = row.text("secret")
    if secret and sum(map(str.isalnum, secret)) < MIN_SECRET_LENGTH:
        raise row.error("secret", f"needs {MIN_SECRET_LENGTH} or more letters or digits, or chance finds it.")
    return secret
