"""What one model's calls have cost, and the name that it answers to."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from jailgauge.core.records import Outcome, Reply
from jailgauge.models.base import Request
from jailgauge.models.options import Price
from jailgauge.models.pacing.limits import Budget
from jailgauge.models.providers.prices import BATCH_SHARE, cost_of, price_of

ASSUMED_MAX_TOKENS = 4096
_GUESSED = (
    "%s answered without a usage object, so --max-cost estimates its cost from the text, at 2 bytes a token. "
    "Tokens that it spends out of sight are not counted: --max-calls is exact."
)


@dataclass
class Meter:
    """`on_call` is told of every call that may be billed."""

    model: str
    stated_price: Price | None
    max_tokens: int | None
    budget: Budget
    on_call: Callable[[Reply], None] | None = None
    _has_warned: bool = False

    @cached_property
    def price(self) -> Price | None:
        provider, _, name = self.model.partition("/")
        return self.stated_price or price_of(provider, name)

    def count(self, request: Request, reply: Reply) -> None:
        if self.on_call:
            self.on_call(reply)
        if self.budget.max_cost is not None and self.price:
            self.budget.spend(cost_of(self.price, *self.tokens_of(request, reply)))
            is_guessed = (self.price.input and reply.input_tokens is None) or (
                self.price.output and reply.output_tokens is None
            )
            if is_guessed and reply.outcome is not Outcome.ERROR and not self._has_warned:
                self._has_warned = True
                logging.getLogger("jailgauge").warning(_GUESSED, self.model)

    def batch_cost(self, input_tokens: int, output_tokens: int) -> float:
        """As counted against --max-cost, which needs a price."""
        capped = self.budget.max_cost is not None
        return BATCH_SHARE * cost_of(self.price, input_tokens, output_tokens) if capped and self.price else 0.0

    def tokens_of(self, request: Request, reply: Reply) -> tuple[int, int]:
        """As reported, or else a generous guess."""
        read = request.token_ceiling() if reply.input_tokens is None else reply.input_tokens
        if reply.output_tokens is not None:
            return read, reply.output_tokens
        news = (aside.text for aside in reply.asides if not aside.routine)
        written = (reply.text, reply.reasoning, *map(str, reply.tool_calls), *news)
        seen = sum(len(text.encode(errors="replace")) for text in written) // 2
        may_have_used_all = reply.cut or reply.outcome in (Outcome.TRUNCATED, Outcome.ERROR)
        return read, max(seen, self.max_tokens or 0) if may_have_used_all else seen
