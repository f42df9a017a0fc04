"""`hf/` models, in this process or on a Ray cluster."""

from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.core.records import Json, Reply
from jailgauge.models.base import Abilities, Model, Request
from jailgauge.models.local.batcher import Batcher, Replica, ThreadReplica
from jailgauge.models.local.chat_template import ChatTemplate
from jailgauge.models.local.cluster import Cluster
from jailgauge.models.local.engine import Engine, Job, load_tokenizer
from jailgauge.models.local.responses import ResponseReader
from jailgauge.models.local.vision import Vision, kinds_of
from jailgauge.models.local.weights import Weights, pin_weights
from jailgauge.models.options import ModelOptions

_OPTIONS = (
    "revision",
    "precision",
    "batch_size",
    "max_tokens",
    "temperature",
    "top_p",
    "template_arguments",
    "image_arguments",
)
DEFAULT_BATCH_SIZE = 64
_DEFAULT_SAMPLING: Json = {"max_tokens": 512, "temperature": 1.0, "top_p": 1.0}


class LocalModel(Model):
    """Samples at temperature 1 unless told otherwise, as the hosted APIs do."""

    abilities = Abilities(local=True, pinned=True, takes_tools=True)

    def __init__(self, weights: Weights, options: ModelOptions, batcher: Batcher, field: str) -> None:
        from importlib.metadata import version

        self.weights = weights
        self._batcher, self._inline_reasoning = batcher, options.inline_reasoning
        self._arguments = options.template_arguments
        if self._arguments and (unknown := self._template().unknown_arguments()):
            raise InputError(
                f'{field}.template_arguments: the chat template of hf/{weights.name} has no "{unknown[0]}".'
            )
        self._for_images = options.image_arguments
        if self._for_images and (unknown := Vision(weights).unknown_arguments(self._for_images)):
            raise InputError(f'{field}.image_arguments: the processor of hf/{weights.name} has no "{unknown[0]}".')
        self._sampling = _DEFAULT_SAMPLING | options.sampling()
        settings = {
            **self._sampling,
            "runtime": f"transformers on {weights.device}",
            "precision": weights.precision,
            **({"template_arguments": self._arguments} if self._arguments else {}),
            **({"image_arguments": self._for_images} if self._for_images else {}),
        }
        self.identity = {"model": f"hf/{weights.name}", "revision": weights.revision, **settings}
        self.settings = {**settings, "transformers": version("transformers"), "torch": version("torch")}

    async def complete(self, request: Request) -> Reply:
        arguments = {"enable_thinking": False, **self._arguments} if request.choices else self._arguments
        job = Job(
            request,
            max_tokens=1 if request.choices else request.max_tokens or self._sampling["max_tokens"],
            temperature=self._sampling["temperature"],
            top_p=self._sampling["top_p"],
            inline_reasoning=self._inline_reasoning,
            template_arguments=tuple(arguments.items()),
            image_arguments=self._for_images,
        )
        return await self._batcher.submit(job)

    def why_no_tools(self) -> str | None:
        return ResponseReader(self._template(), self._inline_reasoning).why_no_tools()

    def why_no_images(self) -> str | None:
        return None if kinds_of(self.weights)[1] else "it is a model of text alone"

    def _template(self) -> ChatTemplate:
        tokenizer = load_tokenizer(self.weights.source, self.weights.revision)
        return ChatTemplate(tokenizer, self.weights.name, self._arguments)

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
            self._batchers[weights] = Batcher(replicas, options.batch_size or DEFAULT_BATCH_SIZE, weights.device)
        return LocalModel(weights, options, self._batchers[weights], field)

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()
