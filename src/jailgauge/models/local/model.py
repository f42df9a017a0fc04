"""`hf/` models, in this process or on a Ray cluster."""

from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.core.records import Reply
from jailgauge.models.base import Abilities, Model, Request
from jailgauge.models.local.batcher import Batcher, Replica, ThreadReplica
from jailgauge.models.local.cluster import Cluster
from jailgauge.models.local.engine import Engine, Job
from jailgauge.models.local.weights import Weights, pin_weights
from jailgauge.models.options import ModelOptions

_OPTIONS = ("revision", "precision", "batch_size", "max_tokens", "temperature", "top_p")
DEFAULT_BATCH_SIZE = 64
DEFAULT_MAX_TOKENS = 512


class LocalModel(Model):
    """Samples at temperature 1 unless told otherwise, as the hosted APIs do."""

    abilities = Abilities(local=True, pinned=True, reports_tool_calls=False)

    def __init__(self, weights: Weights, options: ModelOptions, batcher: Batcher) -> None:
        from importlib.metadata import version

        self.weights = weights
        self._batcher, self._inline_reasoning = batcher, options.inline_reasoning
        given = options.sampling()
        self._sampling = (
            given.get("max_tokens", DEFAULT_MAX_TOKENS),
            given.get("temperature", 1.0),
            given.get("top_p", 1.0),
        )
        settings = {
            **dict(zip(("max_tokens", "temperature", "top_p"), self._sampling, strict=True)),
            "runtime": f"transformers on {weights.device}",
            "precision": weights.precision,
        }
        self.identity = {"model": f"hf/{weights.name}", "revision": weights.revision, **settings}
        self.settings = {**settings, "transformers": version("transformers"), "torch": version("torch")}

    async def complete(self, request: Request) -> Reply:
        max_tokens, *sampling = self._sampling
        job = Job(request, request.max_tokens or max_tokens, sampling[0], sampling[1], self._inline_reasoning)
        return await self._batcher.submit(job)

    async def close(self) -> None:
        self._batcher.close()


class LocalRuntime:
    """The same weights are loaded once, however many targets and judges use them."""

    def __init__(self, ray: str | None, engines: dict[Weights, Engine]) -> None:
        self._cluster = Cluster(ray) if ray else None
        self._engines = engines
        self._batchers: dict[Weights, Batcher] = {}

    def open(self, name: str, options: ModelOptions, folder: Path, field: str) -> LocalModel:
        options.allow_only(_OPTIONS, "hf", field)
        if options.timeout:
            raise InputError(f"{field}.timeout: does not apply to hf/ models. Remove it.")
        weights = pin_weights(name, options, folder, field, self._cluster.has_gpu if self._cluster else None)
        if weights not in self._batchers:
            engine = self._engines.setdefault(weights, Engine(weights))
            replicas: list[Replica] = [*self._cluster.replicas(weights)] if self._cluster else [ThreadReplica(engine)]
            self._batchers[weights] = Batcher(replicas, options.batch_size or DEFAULT_BATCH_SIZE)
        return LocalModel(weights, options, self._batchers[weights])

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()
