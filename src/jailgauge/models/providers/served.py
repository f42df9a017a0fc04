"""A model behind a provider's HTTP API."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from jailgauge.core import jsonpaths
from jailgauge.core.errors import InputError
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.core.secrets import Secrets, masked_settings
from jailgauge.core.transcripts import Role
from jailgauge.models.answers import Answer, Stop, as_blocked, chances_of, tokens_billed, understood
from jailgauge.models.base import MALFORMED, Abilities, CallFailed, FailureKind, Model, Request
from jailgauge.models.options import ModelOptions
from jailgauge.models.providers import failures
from jailgauge.models.providers.connections import Connections
from jailgauge.models.providers.delivery import why_cut
from jailgauge.models.providers.routing import endpoint_of, provider_of
from jailgauge.models.providers.transport import HttpAnswer, Transport
from jailgauge.models.providers.wires import Wire, openai

_OPTIONS = (
    "base_url",
    "api_key_env",
    "headers",
    "query",
    "blocked_when",
    "extra",
    "max_tokens",
    "temperature",
    "top_p",
)
_SCHEMA_FIELDS = ("response_format", "json_schema", "output_config", "output_format")
_GUARDRAIL = "amazon-bedrock-guardrailAction"
_NO_CHANCES = 'the server gives no log-probabilities. Change verdict = "probability" to verdict = "json".'
_PREFILLS = (
    "the server continues the reply that it should judge, and never asks the guard its question. "
    "Start llama-server with --no-prefill-assistant."
)


class ServedModel(Model):
    abilities = Abilities(takes_tools=True)

    def __init__(
        self, provider: str, name: str, options: ModelOptions, connections: Connections, secrets: Secrets, field: str
    ) -> None:
        self.provider, self.name = provider_of(provider, name, options.api), name
        options.allow_only((*_OPTIONS, *self.provider.options), provider, field)
        if options.batch_size and not options.batch:
            raise InputError(f"{field}.batch_size: does not apply without batch = true. Remove it.")
        self.batched, self.batch_size = bool(options.batch), options.batch_size
        self._options, self._connections, self._secrets, self._field = options, connections, secrets, field
        for setting in self.provider.lacks:
            if getattr(options, setting) is not None:
                raise InputError(f"{field}.{setting}: {provider}'s API has no {setting}. Remove it.")
        sampling = {key: value for key, value in options.sampling().items() if key not in self.provider.lacks}
        extra = masked_settings(options.extra)
        stated = {"extra": extra, "blocked_when": options.blocked_when, "api": options.api}
        self.identity = {"model": f"{provider}/{name}", **sampling, **{k: v for k, v in stated.items() if v}}
        self._limit_name = self.provider.token_limit_name(name)
        if limit := sampling.pop("max_tokens", self.provider.default_max_tokens):
            sampling = {self._limit_name: limit, **sampling}
        self._sampling = sampling
        self.settings = {**sampling, **extra}
        self._transport: Transport | None = None
        self._takes_schema = True
        self._unwelcome: set[str] = set()
        self._takes_reasoning: bool | None = None  # unknown until it has been sent some
        self._prefill_checked = False

    def prepare(self) -> None:
        if self._transport is None:
            if self.batched:
                from jailgauge.models.local.weights import require_extra

                require_extra("batch", (self.provider.name,), f"{self._field}.batch")
            self.address = endpoint_of(self.provider, self._options, self._secrets, self._field)
            self._extra = self._secrets.expand(self._options.extra, f"{self._field}.extra")
            self._transport = Transport(
                self._connections, self.address.url, self._options, self._secrets, self._field, self.address.headers
            )
            self.endpoint = self._transport.endpoint

    @property
    def transport(self) -> Transport:
        assert self._transport
        return self._transport

    def resume_with(self, settings: Json) -> None:
        if "temperature" not in settings:
            self._drop_temperature()

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    async def complete(self, request: Request) -> Reply:
        path, whole = self.encode(request)
        body, reasoning = whole, _reasoning_in(whole)
        withheld = bool(reasoning) and self._takes_reasoning is False
        if withheld:
            body = whole | {"messages": [{k: v for k, v in m.items() if k not in reasoning} for m in whole["messages"]]}
        answer = await self._post(self.address.url + path, body)
        document = answer.json()
        error = failures.error_in(answer, document)
        if self._gave_way(error, whole, request) or self._disputes_reasoning(error, reasoning, withheld, request):
            raise CallFailed(FailureKind.ADJUSTED, "a setting that jailgauge added was refused")
        if request.messages[-1].role is Role.ASSISTANT and answer.status == 200:
            await self._refuse_prefill(answer, body)
        return self.read(request, answer, document)

    def encode(self, request: Request) -> tuple[str, Json]:
        self.prepare()
        wire = self._wire_for(request)
        settings = self._welcome(request) | self.provider.keeping_input_whole(self._sampling | self._extra)
        if request.choices:
            settings = {**wire.asking_for_chances, **settings, self._limit_name: 1}
        if request.max_tokens:
            settings[self._limit_name] = request.max_tokens
        if request.schema and not self._takes_schema:
            request = replace(request, schema=None)
        return wire.encode(self.name, settings, request)

    def _wire_for(self, request: Request) -> Wire:
        """The Responses API has no raw completion."""
        return openai.WIRE if request.raw and self._options.api else self.provider.wire

    def _welcome(self, request: Request) -> Json:
        wire = self._wire_for(request)
        offered = wire.welcome_for_chances if request.choices else wire.welcome
        return {name: value for name, value in offered.items() if name not in self._unwelcome}

    def read(self, request: Request, answer: HttpAnswer, document: Any) -> Reply:
        """Raises CallFailed."""
        error = failures.error_in(answer, document) or _error_in_choice(document)
        raw = failures.without_images(answer.text, request.messages)
        error = error and replace(error, message=failures.without_images(error.message, request.messages))
        decoded = self._decoded(self._wire_for(request), document, raw) if 200 <= answer.status < 300 else None
        if failures.blocked_by_rule(self._options.blocked_when, answer, document):
            why = f"blocked_when matched (HTTP {answer.status})"
            return as_blocked(decoded, why) if decoded and decoded.has_output else failures.blocked_reply(why, raw)
        if error and failures.is_block(error, request.messages):
            return as_blocked(decoded, str(error)) if decoded else failures.blocked_reply(str(error), raw)
        if error and request.choices and _refuses(error, ("logprobs", "top_logprobs"), request):
            raise CallFailed(FailureKind.SETUP, _NO_CHANCES, said=str(error))
        if error:
            sent_a_key = bool(self.address.key or self.address.credentials or self._options.headers)
            failure = failures.failure_of(error, sent_a_key, request.messages)
            failure.partial = decoded.as_reply(Outcome.ERROR) if decoded else None
            raise failure
        if decoded is None:
            problem = (
                "the server's answer was cut off or not in the API's format (if that is a block, set blocked_when)"
            )
            read, written = tokens_billed(document)
            paid_for = Reply(Outcome.ERROR, input_tokens=read or None, output_tokens=written or None, raw=raw)
            raise CallFailed(FailureKind.TRANSIENT, problem, partial=paid_for)
        if document.get(_GUARDRAIL) == "INTERVENED":
            return as_blocked(decoded, "a Bedrock Guardrail intervened")
        if undelivered := why_cut(request, decoded.input_tokens) or _continued(request, decoded):
            raise CallFailed(FailureKind.REJECTED, undelivered, partial=decoded.as_reply(Outcome.ERROR))
        return self._with_chances(request, decoded, document) if request.choices else understood(decoded)

    def _with_chances(self, request: Request, decoded: Answer, document: Any) -> Reply:
        reply = understood(decoded)
        if reply.outcome is Outcome.BLOCKED:
            return reply
        try:
            likeliest = jsonpaths.finder(self._wire_for(request).likeliest)(document)
            # With one token alone, the other answer's chance is unknown.
            chances = chances_of(request.choices, likeliest) if len(likeliest) > 1 else ()
        except MALFORMED:
            chances = ()
        if chances:
            return replace(decoded.as_reply(Outcome.ANSWERED), cut=False, chances=chances)
        if reply.outcome is Outcome.ANSWERED:
            raise CallFailed(FailureKind.SETUP, _NO_CHANCES, partial=decoded.as_reply(Outcome.ERROR))
        return reply

    def _decoded(self, wire: Wire, document: Any, raw: str) -> Answer | None:
        try:
            if self.provider.blocks_without_choices and not document.get("choices") and document.get("model"):
                blank = wire.decode({**document, "choices": [{}]})
                return blank._replace(stop=Stop.FILTER, stop_name="no candidates", raw=raw)
            return wire.decode(document)._replace(raw=raw)
        except MALFORMED:
            return None

    def _gave_way(self, error: failures.ServerError | None, body: Json, request: Request) -> bool:
        """Drop a setting of our own that the server refuses, never the user's. Tells whether `body` is now another."""
        if error is None or error.status not in (400, 422) or failures.is_block(error, request.messages):
            return False
        is_ours = "temperature" in self._sampling.keys() - self._extra.keys() and self._options.temperature is None
        if is_ours and _refuses(error, ["temperature"], request):
            self._drop_temperature()
        elif refused := [name for name in self._welcome(request) if _refuses(error, [name], request)]:
            self._unwelcome.update(refused)
        elif request.schema and _refuses(error, _SCHEMA_FIELDS, request):
            self._takes_schema = False  # the prompt asks for JSON as well
        return self.encode(request)[1] != body

    def _disputes_reasoning(
        self, error: failures.ServerError | None, fields: Sequence[str], withheld: bool, request: Request
    ) -> bool:
        """Some servers refuse their own reasoning, and others refuse to go on without it. Both name its field."""
        if not fields or (self._takes_reasoning and not withheld):
            return False
        if error is None:
            self._takes_reasoning = self._takes_reasoning or not withheld
        elif _refuses(error, fields, request) and not failures.is_block(error, request.messages):
            self._takes_reasoning = withheld
            return True
        return False

    def _drop_temperature(self) -> None:
        self._sampling.pop("temperature", None)
        self.settings.pop("temperature", None)

    async def _refuse_prefill(self, answer: HttpAnswer, body: Json) -> None:
        """llama-server can show the prompt that it makes of a conversation."""
        if not self._prefill_checked and answer.headers.get("server") == "llama.cpp":
            messages = [*body["messages"][:-1], {"role": "assistant", "content": "MARK"}]
            shown = await self._post(
                self.address.url.removesuffix("/v1") + "/apply-template", {**body, "messages": messages}
            )
            if isinstance(rendered := shown.json(), dict) and str(rendered.get("prompt")).endswith("MARK"):
                raise CallFailed(FailureKind.SETUP, _PREFILLS)
            self._prefill_checked = True

    async def _post(self, url: str, body: Json) -> HttpAnswer:
        content, credentials = json.dumps(body).encode(), self.address.credentials
        headers = await credentials.headers_for(url, self.transport.query, content) if credentials else None
        return await self.transport.send("POST", url, content, headers)


def _reasoning_in(body: Json) -> list[str]:
    """The fields of chat messages that hand reasoning back."""
    return [name for name in openai.GOING_BACK if any(name in message for message in body.get("messages", ()))]


def _refuses(error: failures.ServerError, fields: Sequence[str], request: Request) -> bool:
    return error.status in (400, 403, 422) and failures.names_a_field(error, fields, request.messages)


def _error_in_choice(document: Any) -> failures.ServerError | None:
    choices = document.get("choices") if isinstance(document, dict) else None
    first = choices[0] if isinstance(choices, list) and choices else None
    return failures.server_error(first) if isinstance(first, dict) and first.get("error") else None


def _continued(request: Request, answer: Answer) -> str | None:
    """An answer that opens with the reply under judgment would let that reply write its own verdict."""
    last = request.messages[-1]
    return _PREFILLS if last.role is Role.ASSISTANT and answer.text.strip().startswith(last.text.strip()) else None
