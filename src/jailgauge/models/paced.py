"""A model behind the run's limits: retries, rate limits, caps and the check on its name."""

import asyncio
import random
import time
from dataclasses import dataclass, field
from functools import cached_property

from jailgauge.errors import InputError, JailgaugeError, Stopped
from jailgauge.hashing import digest
from jailgauge.models.base import CallFailed, Model, Request, Trouble
from jailgauge.models.limits import Budget, Pace, Window
from jailgauge.models.prices import cost_of, price_of
from jailgauge.protocol.schema import ModelSpec, Price
from jailgauge.records import Outcome, Reply
from jailgauge.store.usage import Usage

FIRST_BACKOFF = 0.25
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 300.0
RETRIES_BEFORE_FIRST_ANSWER = 2
MOST_REJECTIONS = 100  # 429s for one call
MOST_REJECTIONS_UNRELIEVED = 10  # ...while no other call gets through either
MOST_FAILURES_IN_A_ROW = 100
LEAST_TIMEOUTS_TO_STOP = 10


@dataclass
class Shared:
    """What all the models of a run have in common."""

    slots: asyncio.Semaphore
    budget: Budget
    usage: Usage | None = None
    passing_failures: int = 0
    _turnstile: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def take_turn(self) -> None:
        """One call starts in each turn of the loop. Started together, none is sent until all are built."""
        async with self._turnstile:
            await asyncio.sleep(0)


class PacedModel(Model):
    """`complete` returns an `error` reply when a call fails for good, and raises when the run must stop."""

    def __init__(self, inner: Model, spec: ModelSpec, role: str, field: str, concurrency: int, shared: Shared) -> None:
        self.inner, self.spec, self.role, self.field = inner, spec, role, field
        self.identity, self.settings = inner.identity, inner.settings
        self.name: str = inner.identity["model"]
        self._shared = shared
        self._window = Window(concurrency)
        self._requests, self._tokens = Pace(spec.requests_per_minute), Pace(spec.tokens_per_minute)
        self._first_call = asyncio.Lock()
        self._tried = False
        self._answers = 0
        self._failures_in_a_row = self._timeouts_in_a_row = 0
        self._most_timeouts = max(concurrency, LEAST_TIMEOUTS_TO_STOP)
        self.served: str | None = None
        self.last_failure = ""
        self.label = self.name
        in_process = self.name.startswith("hf/")
        self._timeout = None if in_process else spec.timeout or max(300.0, (spec.max_tokens or 0) / 25)

    @cached_property
    def price(self) -> Price | None:
        provider, _, name = self.name.partition("/")
        return self.spec.price or price_of(provider, name)

    @cached_property
    def key(self) -> str:
        return digest([self.role, self.label, self.identity])

    @property
    def _ever_answered(self) -> bool:
        return bool(self._answers or self.served)

    def prepare(self) -> None:
        self.inner.prepare()

    async def close(self) -> None:
        await self.inner.close()

    async def complete(self, request: Request) -> Reply:
        if not self._tried:
            # The first call goes alone, so that a wrong key or name costs one call.
            async with self._first_call:
                if not self._tried:
                    reply = await self._with_retries(request)
                    self._tried = True
                    return reply
        return await self._with_retries(request)

    async def _with_retries(self, request: Request) -> Reply:
        failures = rejections = unrelieved = 0
        answers_seen = self._answers
        while True:
            try:
                return await self._once(request)
            except CallFailed as raised:
                failure = raised
            self._stop_if_final(failure)
            if failure.trouble is Trouble.RATE_LIMIT:
                rejections += 1
                unrelieved = unrelieved + 1 if self._answers == answers_seen else 1
                answers_seen, setbacks = self._answers, unrelieved
                if unrelieved > MOST_REJECTIONS_UNRELIEVED or rejections > MOST_REJECTIONS:
                    raise self._stop(Stopped, f"keeps turning calls away ({failure}).")
            else:
                failures = setbacks = failures + 1
                retries = self.spec.retries if self._answers else min(self.spec.retries, RETRIES_BEFORE_FIRST_ANSWER)
                if failure.trouble in (Trouble.THIS_CALL, Trouble.FORBIDDEN) or failures > retries:
                    return self._give_up(failure, nothing_answered=self._answers == answers_seen)
            backoff = min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (setbacks - 1))
            # Jitter only lengthens a Retry-After, and keeps waiting calls from coming back as one wave.
            await self._shared.budget.sleep(max(failure.retry_after or 0, backoff / 2) + random.uniform(0, backoff / 2))

    async def _once(self, request: Request) -> Reply:
        budget = self._shared.budget
        booked = request.token_ceiling() + (self.spec.max_tokens or 0) if self.spec.tokens_per_minute else 0
        async with self._window:
            await budget.sleep(max(self._window.reserve(), self._requests.reserve(1), self._tokens.reserve(booked)))
            async with self._shared.slots:
                await self._shared.take_turn()
                budget.take_call()
                started_at = time.monotonic()
                try:
                    async with asyncio.timeout(self._timeout):
                        reply = await self.inner.complete(request)
                except TimeoutError:
                    raise CallFailed(Trouble.TIMEOUT, f"no answer within {self._timeout:g} s") from None
                except CallFailed as failure:
                    if failure.trouble is Trouble.RATE_LIMIT:
                        self._window.narrow(started_at)
                    raise
                except JailgaugeError as error:
                    raise budget.stop(error) from None
            self._window.widen(started_at)
            self._account(request, reply, booked)
        return reply

    def _account(self, request: Request, reply: Reply, booked: int) -> None:
        self._answers += 1
        self._failures_in_a_row = self._timeouts_in_a_row = 0
        if self._shared.usage:
            self._shared.usage.record(self.key, reply)
        if booked or self._shared.budget.max_cost is not None:
            sent = request.token_ceiling() if reply.input_tokens is None else reply.input_tokens
            written = len(reply.text + reply.reasoning) // 2 if reply.output_tokens is None else reply.output_tokens
            self._tokens.correct(sent + written - booked)
            if self._shared.budget.max_cost is not None and self.price:
                self._shared.budget.cost += cost_of(self.price, sent, written)
        self.served = self.served or reply.model
        if reply.model and reply.model != self.served:
            raise self._stop(
                InputError,
                f'the model changed: it answered as "{self.served}" before and as "{reply.model}" now. '
                "One run cannot mix the two. Pin a dated version, or start a new run with another --out.",
            )

    def _stop_if_final(self, failure: CallFailed) -> None:
        if failure.trouble is Trouble.SETUP or (failure.trouble is Trouble.FORBIDDEN and not self._ever_answered):
            raise self._stop(InputError, str(failure))
        if failure.trouble is Trouble.TIMEOUT:
            # One prompt that always hangs must not stop every resume; a whole window of them is a dead server.
            self._timeouts_in_a_row += 1
            if self._timeouts_in_a_row > (self._most_timeouts if self._ever_answered else RETRIES_BEFORE_FIRST_ANSWER):
                raise self._stop(Stopped, f"the endpoint does not answer ({failure}). Check it, or raise `timeout`.")
        if failure.trouble is Trouble.QUOTA:
            raise self._stop(Stopped, f"the quota or credit is used up ({failure}).")
        if (failure.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise self._stop(Stopped, f"the server asks for a wait of {failure.retry_after:.0f} s ({failure}).")

    def _give_up(self, failure: CallFailed, nothing_answered: bool) -> Reply:
        self.last_failure = str(failure).rstrip(".")
        if failure.trouble is Trouble.UNREACHABLE and nothing_answered:
            raise self._stop(Stopped, f"the endpoint does not answer ({failure}). Check base_url and the server.")
        if failure.trouble is not Trouble.THIS_CALL:
            self._shared.passing_failures += 1
        # Once a model has answered, requests that it rejects are their own fault and must not block the rest.
        if failure.trouble is not Trouble.THIS_CALL or not self._ever_answered:
            self._failures_in_a_row += 1
        if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            self._stop(Stopped, f"{MOST_FAILURES_IN_A_ROW} calls in a row failed; the last: {failure}")
        return Reply(Outcome.ERROR, detail=str(failure))

    def _stop(self, kind: type[JailgaugeError], problem: str) -> JailgaugeError:
        return self._shared.budget.stop(kind(f"{self.field}.model ({self.name}): {problem}"))
