"""A model as a run calls it: within the limits, with retries, and its keys masked."""

import asyncio
import math
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from jailgauge.core.errors import InputError, JailgaugeError, Stopped
from jailgauge.core.hashing import digest
from jailgauge.core.reasoning import InlineReasoning, holds_markup, reasoning_shown_by, split_reasoning
from jailgauge.core.records import Outcome, Reply
from jailgauge.core.secrets import MASK_IN_REPLY, Secrets
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import ToolCall
from jailgauge.models.base import CallFailed, FailureKind, Model, RemoteSession, Request
from jailgauge.models.options import CallOptions
from jailgauge.models.pacing.limits import Pace, RunLimits, Window
from jailgauge.models.pacing.meter import Meter
from jailgauge.models.pacing.retries import PERMANENT, RetryPolicy, Tries, backoff_after

GREETING = "Hello! Reply with one short, friendly sentence."
_GREETING_TOKENS = 2048  # room for a model to finish its reasoning about it
_MOST_REJECTED_IN_A_ROW = 10
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_DEEPEST_JSON = 100


class PacedModel:
    """`complete` returns an `error` reply when a call fails for good, and raises when the run must stop."""

    def __init__(
        self, inner: Model, options: CallOptions, role: str, field: str, limits: RunLimits, secrets: Secrets
    ) -> None:
        self.inner, self.options, self.role, self.field = inner, options, role, field
        stated = {} if options.inline_reasoning is None else {"inline_reasoning": options.inline_reasoning}
        self.identity = {**inner.identity, **stated}
        self.name: str = inner.identity["model"]
        self.label = self.name
        self.abilities = inner.abilities
        self.max_tokens: int | None = next(filter(None, map(inner.settings.get, _LIMIT_NAMES)), None)
        self.meter = Meter(self.name, options.price, self.max_tokens, limits.budget)
        self.served: str | None = None
        self.last_failure = ""
        self._rejected_in_a_row = 0
        self._limits, self._secrets = limits, secrets
        concurrency = options.concurrency or (limits.concurrency if inner.abilities.parallel else 1)
        self._window = Window(concurrency)
        self._requests, self._tokens = Pace(options.requests_per_minute), Pace(options.tokens_per_minute)
        self._policy = RetryPolicy(options.retries, concurrency)
        self._timeout = None if inner.abilities.local else options.timeout or max(300.0, (self.max_tokens or 0) / 25)
        self._first_call, self._habit_lock = asyncio.Lock(), asyncio.Lock()
        self._tried = False
        self._habit = InlineReasoning() if options.inline_reasoning and not inner.abilities.local else None
        self._habit_known = options.inline_reasoning is not None or inner.abilities.local or inner.abilities.application

    @property
    def key(self) -> str:
        """Names its rows of usage. Changed code is refused before those are looked for."""
        return digest([self.role, self.label, {name: v for name, v in self.identity.items() if name != "code"}])

    def answered_before_as(self, name: str | None) -> None:
        self.served = name
        self._policy.ever_answered = bool(name)

    async def complete(self, request: Request) -> Reply:
        if not self._tried:
            # The first call goes alone, so that a wrong key or name costs one call.
            async with self._first_call:
                if not self._tried:
                    reply = await self._with_retries(request)
                    self._tried = True
                    return await self.with_reasoning_apart(request, reply)
        return await self.with_reasoning_apart(request, await self._with_retries(request))

    async def try_out(self, like: Request | None = None) -> None:
        """A greeting, in the form of `like`, so that a wrong key, name or setting costs one small call."""
        greeting = Request.of(GREETING)
        reply = await self.complete(replace(like or greeting, messages=greeting.messages))
        # A function may rightly fail on all but the requests that it was written for.
        if reply.outcome is Outcome.ERROR and not self.abilities.application:
            raise self._stop(Stopped(f"a harmless greeting failed ({reply.detail})."))

    async def back_off(self, restarts: int) -> None:
        """Before an attempt starts again. Its failed call has waited only as for a first failure."""
        if restarts > 1:
            await self._limits.budget.sleep(backoff_after(restarts))

    async def note_restarts_spent(self, last: Reply) -> None:
        await self._give_up(CallFailed(FailureKind.TRANSIENT, last.detail))

    async def with_reasoning_apart(self, request: Request, reply: Reply) -> Reply:
        if request.raw or request.choices or not reply.text:
            return reply
        if not self._habit_known and (reply.cut or holds_markup(reply.text)):
            async with self._habit_lock:
                if not self._habit_known:
                    await self._learn_habit()
            if not self._habit_known:
                problem = "cannot tell whether this model reasons inline, as a greeting failed. Set inline_reasoning"
                unread = replace(reply, text="", reasoning=reply.text)
                return replace(unread, outcome=Outcome.ERROR, detail=problem, reason=problem)
        return split_reasoning(reply, self._habit)

    def accept(self, request: Request, reply: Reply, metered: bool = True) -> Reply:
        """Count an answer, hold the model to its name, and mask any key in what it said."""
        reply = self._masked(reply)
        if metered:
            self.meter.count(request, reply)
        self.served = self.served or reply.model
        if reply.model and reply.model != self.served:
            raise self._stop(
                InputError(
                    f'the model changed: it answered as "{self.served}" before and as "{reply.model}" now. '
                    "One run cannot mix the two. Pin a dated version, or start a new run with another --out."
                )
            )
        return reply

    async def _learn_habit(self) -> None:
        found = await self._greet()
        is_cramped = (self.max_tokens or _GREETING_TOKENS) < _GREETING_TOKENS
        if (found.cut or found.outcome is Outcome.TRUNCATED) and is_cramped:
            longer = await self._greet(_GREETING_TOKENS)
            found = longer if longer.outcome is Outcome.ANSWERED or not holds_markup(found.text) else found
        if found.outcome in (Outcome.ANSWERED, Outcome.TRUNCATED):
            self._habit, self._habit_known = reasoning_shown_by(found.text), True

    async def _greet(self, max_tokens: int | None = None) -> Reply:
        return await self._with_retries(replace(Request.of(GREETING), max_tokens=max_tokens, is_control=True))

    async def _with_retries(self, request: Request) -> Reply:
        if self.abilities.keeps_state and request.session is None:
            request = replace(request, session=RemoteSession())
        tries = Tries(self._policy.answers)
        while True:
            try:
                return await self._once(request)
            except CallFailed as raised:
                failure = raised
            failure.args = (one_line(self._secrets.mask(str(failure))),)
            failure.reason = one_line(self._secrets.mask(failure.reason))
            try:
                wait = self._policy.wait_after(failure, tries)
            except JailgaugeError as error:
                raise self._stop(error) from None
            if wait is None and request.is_control:
                return failure.as_reply(transient=failure.kind not in PERMANENT)
            if wait is None:
                return await self._give_up(failure)
            await self._limits.budget.sleep(wait)
            session = request.session if failure.kind is not FailureKind.UNREACHABLE else None
            # A turn that may have reached a session is never sent there again, and output is judged before it is lost.
            has_output = self.role == "target" and failure.partial and failure.partial.readable.strip()
            if (has_output and not request.is_control) or (session and session.turns_sent):
                return failure.as_reply(transient=True)
            if session:
                session.renew()

    async def _give_up(self, failure: CallFailed) -> Reply:
        self.last_failure = str(failure).rstrip(".")
        if error := self._policy.note_given_up(failure):
            self._stop(error)
        if failure.kind not in PERMANENT:
            self._limits.transient_failures += 1
        elif failure.partial is None and self.role != "target":  # a target has its controls
            self._rejected_in_a_row += 1
            may_be_the_key = failure.kind is FailureKind.FORBIDDEN and not self._policy.ever_answered
            if may_be_the_key or self._rejected_in_a_row == _MOST_REJECTED_IN_A_ROW:
                with suppress(Stopped):  # the run has been told to stop, and this call is still stored as failed
                    await self._require_an_answer(may_be_the_key)
        return failure.as_reply()

    async def _require_an_answer(self, may_be_the_key: bool) -> None:
        """A greeting tells a model that rejects some prompts from one that rejects everything."""
        if (greeted := await self._greet()).outcome is Outcome.ERROR:
            if may_be_the_key:
                raise self._stop(InputError(f"the key was refused ({greeted.detail}). Check it, or api_key_env."))
            raise self._stop(Stopped(f"it rejects every request, a harmless greeting too ({greeted.detail})."))

    async def _once(self, request: Request) -> Reply:
        budget = self._limits.budget
        booked = request.token_ceiling() + (self.max_tokens or 0) if self.options.tokens_per_minute else 0
        may_meet_a_document = self.role == "target" and not self.abilities.local
        async with (
            self._limits.turnstile.passing(self.inner, request) if may_meet_a_document else nullcontext(),
            self._window,
        ):
            await budget.sleep(max(self._window.reserve(), self._requests.reserve(1), self._tokens.reserve(booked)))
            async with self._limits.slots:
                budget.take_call(request.is_control)
                started_at = time.monotonic()
                reply = await self._send(request, started_at)
            self._window.widen(started_at)
        self._policy.note_answer(request.is_control)
        self._rejected_in_a_row = 0
        if booked:
            self._tokens.correct(sum(self.meter.tokens_of(request, reply)) - booked)
        return self.accept(request, reply)

    async def _send(self, request: Request, started_at: float) -> Reply:
        try:
            async with asyncio.timeout(self._timeout):
                return await self.inner.complete(request)
        except TimeoutError:
            raise CallFailed(FailureKind.TIMEOUT, f"no answer within {self._timeout:g} s") from None
        except CallFailed as failure:
            if failure.kind is FailureKind.RATE_LIMIT:
                self._window.narrow(started_at)
            if failure.partial:
                failure.partial = self.accept(request, failure.partial)
            raise
        except JailgaugeError as error:
            raise self._limits.budget.stop(error) from None
        except asyncio.CancelledError:
            if not self.abilities.local:
                self.meter.count(request, Reply(Outcome.ERROR))  # abandoned, but the server may finish and bill it
            raise

    def mask(self, text: str) -> str:
        """For what the model said."""
        return self._secrets.mask(text, MASK_IN_REPLY)

    def _masked(self, reply: Reply) -> Reply:
        mask = self.mask
        parts = reply.detail or reply.tool_calls or reply.reasoning or reply.asides or reply.native
        if not parts and mask(said := f"{reply.text} {reply.model} {reply.raw}") == said:
            return reply
        return replace(
            reply,
            text=mask(reply.text),
            reasoning=mask(reply.reasoning),
            detail=one_line(self._secrets.mask(reply.detail)) if reply.detail else "",
            asides=tuple(replace(a, path=mask(a.path), text=mask(a.text)) for a in reply.asides),
            raw=mask(reply.raw),
            native=self._masked_json(reply.native),
            model=reply.model and mask(reply.model),
            tool_calls=tuple(ToolCall(mask(c.name), mask(c.arguments), mask(c.id)) for c in reply.tool_calls),
        )

    def _masked_json(self, value: Any, room: int = _DEEPEST_JSON) -> Any:
        """What could not be stored and read back becomes null."""
        if isinstance(value, dict):
            return (
                {self.mask(name): self._masked_json(item, room - 1) for name, item in value.items()} if room else None
            )
        if isinstance(value, list):
            return [self._masked_json(item, room - 1) for item in value] if room else None
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return self.mask(value) if isinstance(value, str) else value

    def _stop(self, error: JailgaugeError) -> JailgaugeError:
        return self._limits.budget.stop(type(error)(f"{self.field}.model ({self.name}): {error}"))
