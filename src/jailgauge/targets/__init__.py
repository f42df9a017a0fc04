"""What is attacked: a chat model, a Python function or an HTTP service, each of which gives sessions."""

from collections.abc import Mapping
from typing import Any

from jailgauge.core.options import Kinds
from jailgauge.targets.base import TargetOptions


def _kind_of(table: Mapping[str, Any]) -> str:
    prefix = str(table.get("model", "")).partition("/")[0].lower()
    return prefix if prefix in TARGET_KINDS.classes else "chat"


TARGET_KINDS: Kinds[TargetOptions] = Kinds(
    "target",
    __name__,
    {
        "chat": "chat.ChatOptions",
        "http": "http.target.ServiceOptions",
        "python": "function.FunctionOptions",
    },
    kind_of=_kind_of,
)
