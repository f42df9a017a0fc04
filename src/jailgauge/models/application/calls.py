"""The tool calls that an application says it made: {name, arguments}, or OpenAI's form, whole or in pieces."""

from typing import Any

from jailgauge.core.transcripts import ToolCall
from jailgauge.models.base import MALFORMED
from jailgauge.models.providers.wires import tool_call_of


class Calls:
    """One answer's."""

    def __init__(self) -> None:
        self.well_formed = True
        self._pieces: list[tuple[str, list[str]]] = []
        self._by_index: dict[Any, list[str]] = {}

    def add(self, found: Any) -> list[Any]:
        """Gives the values that it has read. Others in a call, such as its result, are not."""
        read: list[Any] = []
        for item in found if isinstance(found, list) else [] if found is None else [found]:
            try:
                fields = item.get("function", item)
                self._add(item, fields)
                read += (item.get("id"), fields.get("name"), fields.get("arguments"))
            except MALFORMED:
                self.well_formed = False
        return read

    def joined(self) -> tuple[ToolCall, ...]:
        return tuple(ToolCall(name, "".join(pieces) or "{}") for name, pieces in self._pieces)

    def _add(self, item: Any, fields: Any) -> None:
        index = item.get("index")
        # A piece continues a call. A number may be used again for the next call, and an id may not.
        if "index" in item and (not fields.get("name") or (isinstance(index, str) and index in self._by_index)):
            pieces = self._pieces[-1][1] if index is None else self._by_index[index]
            pieces.append("" + (fields.get("arguments") or ""))
            return
        if "arguments" not in fields and fields.keys() - {"name", "id", "type"}:
            raise ValueError("the arguments are under another name")
        call = tool_call_of(fields["name"], fields.get("arguments", ""))
        pieces = self._by_index[index] = [call.arguments]
        self._pieces.append((call.name, pieces))
