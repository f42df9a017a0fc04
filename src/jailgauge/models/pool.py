"""All the models of one invocation, opened from their specs and closed together."""

import asyncio
from pathlib import Path
from typing import Self

from jailgauge.errors import InputError
from jailgauge.models.anthropic_wire import AnthropicModel
from jailgauge.models.base import Model
from jailgauge.models.cluster import Cluster
from jailgauge.models.engine import Engine
from jailgauge.models.function import FunctionModel
from jailgauge.models.limits import Budget
from jailgauge.models.local import DEFAULT_BATCH_SIZE, Batcher, LocalModel, Replica, ThreadReplica
from jailgauge.models.openai_wire import OpenAIModel
from jailgauge.models.paced import PacedModel, Shared
from jailgauge.models.providers import route
from jailgauge.models.weights import Weights, pin_weights
from jailgauge.protocol.schema import ModelSpec
from jailgauge.store import Store

_LOCAL_ONLY = ("revision", "precision", "batch_size")
_SERVED_ONLY = ("base_url", "api_key_env", "extra")
_UNUSED_BY = {
    "hf": (*_SERVED_ONLY, "timeout"),
    "python": (*_LOCAL_ONLY, *_SERVED_ONLY, "max_tokens", "temperature", "top_p"),
}


class ModelPool:
    def __init__(
        self,
        concurrency: int,
        folder: Path = Path(),
        budget: Budget | None = None,
        ray: str | None = None,
        engines: dict[Weights, Engine] | None = None,
    ) -> None:
        """A caller that passes the same `engines` again keeps its local models loaded."""
        self._engines = {} if engines is None else engines
        self.concurrency, self.folder = concurrency, folder
        self.budget = budget or Budget()
        self.shared = Shared(asyncio.Semaphore(concurrency), self.budget)
        self.models: list[PacedModel] = []
        self._batchers: dict[Weights, Batcher] = {}
        self._cluster = Cluster(ray) if ray else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self.models:
            await model.close()
        if self._cluster:
            self._cluster.close()

    def open(self, spec: ModelSpec, role: str, field: str) -> PacedModel:
        """Makes no call and needs no key."""
        inner = self._build(spec, field)
        # A plain function is not assumed to be safe in several threads.
        serial = isinstance(inner, FunctionModel) and not inner.is_async
        concurrency = spec.concurrency or (1 if serial else self.concurrency)
        self.models.append(PacedModel(inner, spec, role, field, concurrency, self.shared))
        return self.models[-1]

    def prepare(self) -> None:
        for model in self.models:
            model.prepare()
            if self.budget.max_cost is not None and model.price is None:
                raise InputError(
                    f"{model.field}.price: the price of {model.name} is unknown, so --max-cost cannot hold. "
                    "Add price = { input = ..., output = ... }, in dollars for a million tokens."
                )

    def attach(self, store: Store) -> None:
        """From here on, record usage in this run, and hold each model to the name it answered with before."""
        self.shared.usage = store.usage
        with store.transaction():
            for model in self.models:
                store.usage.describe(model.key, model.role, model.label, model.settings)
                model.served = store.usage.served_name(model.key)

    def record_prices(self, store: Store) -> None:
        for model in self.models:
            if model.price:
                store.usage.set_price(model.key, model.price.input, model.price.output)

    def _build(self, spec: ModelSpec, field: str) -> Model:
        provider, name = route(spec.model, field)
        for option in _UNUSED_BY.get(provider, _LOCAL_ONLY):
            if getattr(spec, option) not in (None, {}):
                raise InputError(f"{field}.{option}: does not apply to {provider}/ models. Remove it.")
        if provider == "python":
            return FunctionModel(name, spec, self.folder, field)
        if provider != "hf":
            return (AnthropicModel if provider == "anthropic" else OpenAIModel)(provider, name, spec, field)
        weights = pin_weights(name, spec, self.folder, field, self._cluster.has_gpu if self._cluster else None)
        if weights not in self._batchers:
            engine = self._engines.setdefault(weights, Engine(weights))
            replicas: list[Replica] = [*self._cluster.replicas(weights)] if self._cluster else [ThreadReplica(engine)]
            self._batchers[weights] = Batcher(replicas, spec.batch_size or DEFAULT_BATCH_SIZE)
        return LocalModel(weights, spec, self._batchers[weights])
