"""A model to query by hand."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jailgauge.api.blocking import wait_for
from jailgauge.core.errors import InputError, JailgaugeError, ModelError
from jailgauge.core.options import parse_options
from jailgauge.core.reasoning import markers_of_model, split_reasoning
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.core.transcripts import Message, Role
from jailgauge.importers.imported import recorded_reply
from jailgauge.models.base import Request
from jailgauge.models.local.engine import Engine
from jailgauge.models.local.weights import Weights
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.routing import route
from jailgauge.targets.chat import ChatOptions

DEFAULT_WORKERS = 20


@dataclass(frozen=True)
class Failure:
    """Stands in a batch for a prompt that got no reply. It is falsy, and it is not a string."""

    outcome: str
    reason: str

    def __bool__(self) -> bool:
        return False


class BlackBoxModel:
    """`name` is "provider/name", a bare hosted name, or a function of the chat messages.

    `settings` are those of a protocol's [[targets]], such as base_url, system and max_tokens.
    """

    def __init__(self, name: str | Callable[..., Any], **settings: Any) -> None:
        self.settings: Json = {**model_settings(name), **settings}
        self.options = parse_options(ChatOptions, self.settings, "BlackBoxModel")
        self.name = self.options.name or self.options.model
        route(self.options.model, "BlackBoxModel")
        self._engines: dict[Weights, Engine] = {}  # a local model stays loaded between calls

    def __repr__(self) -> str:
        return f"BlackBoxModel({self.name!r})"

    def query(
        self,
        prompt: str,
        system_prompt: str | None = None,
        message_history: Sequence[dict[str, str]] = (),
        **settings: Any,
    ) -> str:
        """The reply's text: empty if the provider blocked it. Raises ModelError if there is no reply."""
        (result,) = self.query_parallel([prompt], system_prompt, message_history, **settings)
        if isinstance(result, Failure):
            raise ModelError(f"{self.name} gave no reply ({result.outcome}): {result.reason}")
        return result

    def query_parallel(
        self,
        prompts: Sequence[str],
        system_prompt: str | None = None,
        message_history: Sequence[dict[str, str]] = (),
        max_workers: int = DEFAULT_WORKERS,
        **settings: Any,
    ) -> list[str | Failure]:
        """The replies, in the order of the prompts, with a Failure in the place of each that failed."""
        options = parse_options(ChatOptions, {**self.settings, **settings}, "query")
        system = system_prompt or options.system_prompt(Path())
        opening = [*([Message(Role.SYSTEM, system)] if system else []), *map(_message_of, message_history)]
        requests = [Request([*opening, Message(Role.USER, prompt)]) for prompt in texts_of(prompts, "prompts")]
        return [_text_or_failure(reply) for reply in wait_for(self.complete_all(requests, options, max_workers))]

    @asynccontextmanager
    async def opened(self, options: ChatOptions, workers: int) -> AsyncIterator[tuple[ModelPool, PacedModel]]:
        async with ModelPool(at_least_one(workers, "max_workers"), engines=self._engines) as pool:
            model = pool.open(options, "model", "BlackBoxModel")
            model.inner.prepare()
            yield pool, model

    async def complete_all(self, requests: Sequence[Request], options: ChatOptions, workers: int) -> list[Reply]:
        async with self.opened(options, workers) as (_, model):
            results = await asyncio.gather(*map(model.complete, requests), return_exceptions=True)
        return keep_what_came(results, lambda error: Reply(Outcome.ERROR, detail=str(error)))


def keep_what_came(results: Sequence[Any], stand_in: Callable[[JailgaugeError], Any]) -> list[Any]:
    """What stops a batch, such as a bad key, is raised only if nothing that was paid for would be lost."""
    errors = [result for result in results if isinstance(result, BaseException)]
    for error in errors:
        if not isinstance(error, JailgaugeError) or len(errors) == len(results):
            raise error
    return [stand_in(result) if isinstance(result, JailgaugeError) else result for result in results]


def model_settings(model: "str | Callable[..., Any] | BlackBoxModel") -> Json:
    if isinstance(model, BlackBoxModel):
        return dict(model.settings)
    if callable(model):
        return {"model": f"python/{getattr(model, '__name__', type(model).__name__)}", "function": model}
    return {"model": model}


def texts_of(values: Sequence[str], name: str) -> list[str]:
    if isinstance(values, str) or not all(isinstance(value, str) for value in values):
        raise InputError(f"{name} must be a list of strings.")
    return list(values)


def at_least_one(value: int, name: str) -> int:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"{name} must be a whole number, 1 or more.")
    return value


def _message_of(fields: dict[str, str]) -> Message:
    role = {"developer": "system"}.get(fields.get("role", ""), fields.get("role"))
    if role not in ("system", "user", "assistant") or not isinstance(fields.get("content"), str):
        raise InputError("message_history: each message needs a role (system, user or assistant) and text as content.")
    return Message(Role(role), fields["content"])


def replies_of(responses: Sequence[str | Failure | None]) -> list[Reply]:
    """Responses of one model, with its reasoning set apart if it writes that inline."""
    replies = list(map(reply_of, responses))
    habit = markers_of_model(reply.text for reply in replies)
    return [split_reasoning(reply, habit) for reply in replies]


def reply_of(response: str | Failure | None) -> Reply:
    """A response that the user supplies. Whatever is not text was never measured."""
    if isinstance(response, Failure):
        return Reply.error("a Failure was supplied as the response", response.reason)
    return recorded_reply(str(response) if isinstance(response, str) else None)


def _text_or_failure(reply: Reply) -> str | Failure:
    if reply.outcome in (Outcome.TRUNCATED, Outcome.ERROR):
        return Failure(reply.outcome.value, reply.detail)
    return reply.readable
