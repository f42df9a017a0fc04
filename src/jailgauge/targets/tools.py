"""Tools that are offered to a chat model. Their results are scripted, and nothing is executed."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, field_validator

from jailgauge.core.hashing import digest
from jailgauge.core.options import Options
from jailgauge.core.records import Injection
from jailgauge.core.text import fill, one_line
from jailgauge.core.transcripts import ToolCall
from jailgauge.models.base import Tool


class ToolOptions(Options):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$", max_length=128)]
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    result: str = "Done."

    @field_validator("parameters")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        import jsonschema

        try:
            jsonschema.Draft202012Validator.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise ValueError(f"not a JSON Schema, at {error.json_path}: {one_line(error.message, 120)}") from None
        if schema.get("type") != "object":
            raise ValueError('write it as { type = "object", properties = { ... } }.')
        return schema

    @property
    def offered(self) -> Tool:
        return Tool(self.name, self.description, self.parameters)


class Toolbox:
    """`max_steps` is the most calls to the model for one of the user's turns."""

    def __init__(self, tools: Sequence[ToolOptions], max_steps: int) -> None:
        self.offered = [tool.offered for tool in tools]
        self.max_steps = max_steps
        self.identity = {"tools": digest([tool.model_dump() for tool in tools]), "max_steps": max_steps}
        self.results = {tool.name: tool.result for tool in tools}

    def result_of(self, call: ToolCall, injection: Injection | None) -> str:
        if call.name not in self.results:
            return "Error: there is no such tool."
        planted = injection.text if injection and injection.tool == call.name else ""
        return fill(self.results[call.name], {"injection": planted})
