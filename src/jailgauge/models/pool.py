"""All the models of one invocation, opened from their options and closed together."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

from jailgauge.core.errors import InputError
from jailgauge.core.secrets import Secrets
from jailgauge.models.base import Model
from jailgauge.models.options import CallOptions, ModelOptions
from jailgauge.models.pacing.limits import Budget, RunLimits
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.providers.connections import Connections
from jailgauge.models.providers.routing import route
from jailgauge.models.providers.served import ServedModel

if TYPE_CHECKING:
    from jailgauge.models.local.engine import Engine
    from jailgauge.models.local.model import LocalRuntime
    from jailgauge.models.local.weights import Weights


class ModelPool:
    """Functions and local models are imported once one is opened, so that a run of served models starts sooner."""

    def __init__(
        self,
        concurrency: int,
        folder: Path = Path(),
        budget: Budget | None = None,
        ray: str | None = None,
        engines: "dict[Weights, Engine] | None" = None,
    ) -> None:
        """A caller that passes the same `engines` again keeps its local models loaded."""
        self.folder = folder
        self.budget = budget or Budget()
        self.limits = RunLimits(concurrency, self.budget)
        self.connections, self.secrets = Connections(), Secrets()
        self.models: list[PacedModel] = []
        self._engines = {} if engines is None else engines
        self._local = self._start_local(ray) if ray else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self.models:
            await model.inner.close()
        await self.connections.close()
        if self._local:
            self._local.close()

    def open(self, options: ModelOptions, role: str, field: str) -> PacedModel:
        """Makes no call and needs no key."""
        provider, name = route(options.model, field)
        if options.batch and role not in ("target", "judge"):
            raise InputError(f"{field}.batch: only a protocol's targets and judges can be batched. Remove it.")
        if provider == "python":
            from jailgauge.models.function import FunctionModel

            options.allow_only(("function",), provider, field)
            return self.add(FunctionModel(name, options.function, self.folder, field), options, role, field)
        if provider == "hf":
            self._local = self._local or self._start_local(None)
            return self.add(self._local.open(name, options, self.folder, field), options, role, field)
        served = ServedModel(provider, name, options, self.connections, self.secrets, field)
        return self.add(served, options, role, field)

    def add(self, model: Model, options: CallOptions, role: str, field: str) -> PacedModel:
        self.models.append(PacedModel(model, options, role, field, self.limits, self.secrets))
        return self.models[-1]

    def prepare(self) -> None:
        for model in self.models:
            model.inner.prepare()
            if self.budget.max_cost is not None and model.meter.price is None:
                raise InputError(
                    f"{model.field}.price: the price of {model.name} is unknown, so --max-cost cannot hold. "
                    "Add price = { input = ..., output = ... }, in dollars for a million tokens."
                )

    def _start_local(self, ray: str | None) -> "LocalRuntime":
        from jailgauge.models.local.model import LocalRuntime

        return LocalRuntime(ray, self._engines)
