"""Anthropic's Messages API."""

from types import ModuleType
from typing import Any

from jailgauge.errors import InputError
from jailgauge.models.base import CallFailed, Request, Trouble, read_reply
from jailgauge.models.providers import Endpoint
from jailgauge.models.served import ServedModel, served_name, token_count
from jailgauge.records import Json, Reply

DEFAULT_MAX_TOKENS = 4096  # the API requires a limit


class AnthropicModel(ServedModel):
    def _sampling(self) -> Json:
        for name in ("temperature", "top_p"):
            if getattr(self.spec, name) is not None:
                raise InputError(f"{self._field}.{name}: Anthropic's API has no {name}. Remove it.")
        return {"max_tokens": self.spec.max_tokens or DEFAULT_MAX_TOKENS}

    def _connect(self, endpoint: Endpoint) -> tuple[ModuleType, Any]:
        import anthropic

        options = self._client_options(anthropic, endpoint, "ANTHROPIC_CUSTOM_HEADERS")
        return anthropic, anthropic.AsyncAnthropic(**options)

    def _encode(self, request: Request, schema: Json | None) -> tuple[str, Json]:
        turns = [message for message in request.messages if message["role"] != "system"]
        body = {"model": self.name, **self.settings, "messages": turns}
        if system := [message["content"] for message in request.messages if message["role"] == "system"]:
            body["system"] = "\n\n".join(system)
        if schema:
            body["output_config"] = {
                **body.get("output_config", {}),
                "format": {"type": "json_schema", "schema": schema},
            }
        return "/v1/messages", body

    def _decode(self, body: Json) -> Reply:
        def joined(kind: str) -> str:
            return "".join(block[kind] for block in body["content"] if block["type"] == kind)

        stop = body.get("stop_reason")
        reply = read_reply(
            joined("text"),
            reasoning=joined("thinking"),
            cut=stop in ("max_tokens", "model_context_window_exceeded"),
            blocked="refusal" if stop == "refusal" else "",
            model=served_name(body),
            tokens=(
                token_count(body.get("usage"), "input_tokens"),
                token_count(body.get("usage"), "output_tokens"),
            ),
        )
        if reply.outcome == "empty" and stop not in ("end_turn", "stop_sequence"):
            raise CallFailed(Trouble.THIS_CALL, f"no text, and no normal stop ({str(stop)[:40]})")
        return reply
