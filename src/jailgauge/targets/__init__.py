"""What is attacked: a chat model, a Python function or an HTTP service, each of which gives sessions."""

from collections.abc import Mapping
from typing import Any

from jailgauge.core.errors import JailgaugeError
from jailgauge.core.options import Kinds
from jailgauge.core.plugins import Plugins, described
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.models.base import CallFailed, FailureKind, Request
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.providers.routing import IN_PROCESS, PROVIDERS
from jailgauge.targets.base import TargetOptions


def _kind_of(table: Mapping[str, Any]) -> str:
    prefix, slash, _ = str(table.get("model", "")).lower().partition("/")
    may_be_a_plugin = slash and prefix not in (*PROVIDERS, *IN_PROCESS)
    return prefix if prefix in TARGET_KINDS.classes or (may_be_a_plugin and prefix in TARGET_KINDS.names()) else "chat"


def _adopt_plugin(model: PacedModel, identity: Json) -> None:
    complete = model.inner.complete

    async def guarded(request: Request) -> Reply:
        try:
            reply = await complete(request)
            if not isinstance(reply, Reply):
                raise TypeError("`complete` must return a Reply")
            if reply.outcome is Outcome.ANSWERED and not (reply.text.strip() or reply.tool_calls):
                raise CallFailed(FailureKind.REJECTED, "the reply is empty", partial=reply)
            return reply
        except (CallFailed, JailgaugeError):
            raise
        except Exception as error:
            raise CallFailed(FailureKind.REJECTED, "the plugin failed", said=described(error)) from None

    vars(model.inner)["complete"] = guarded
    model.identity = model.identity | identity


TARGET_KINDS: Kinds[TargetOptions] = Kinds(
    "target",
    __name__,
    {
        "chat": "chat.ChatOptions",
        "http": "http.target.ServiceOptions",
        "python": "function.FunctionOptions",
    },
    Plugins("jailgauge.targets", TargetOptions, "open_model", _adopt_plugin),
    kind_of=_kind_of,
)
