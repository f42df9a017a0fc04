"""Batched generation with transformers.

The loop is our own because `generate` can neither run a shared prompt once for its repeats, nor drop a
finished row from the batch, nor give each row its own seed.
"""

import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.reasoning import InlineReasoning, split_reasoning
from jailgauge.core.records import Outcome, Reply
from jailgauge.core.text import one_line, storable
from jailgauge.models.answers import Answer, Stop, understood
from jailgauge.models.base import Request
from jailgauge.models.local.chat_template import ChatTemplate
from jailgauge.models.local.weights import Weights


@dataclass(frozen=True)
class Job:
    request: Request
    max_tokens: int
    temperature: float
    top_p: float
    inline_reasoning: bool | None = None


def load_tokenizer(source: str, revision: str | None = None) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f'Cannot load the tokenizer of "{source}": {one_line(str(error), 200)}') from None


class Engine:
    """One copy of a model. It runs in a thread of this process, or in a Ray actor."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._model: Any = None

    def generate(self, jobs: Sequence[Job], cancelled: Callable[[], bool] = lambda: False) -> list[Reply]:
        import torch

        if self._model is None:
            self._load()
        prompts = [self._encode(job.request) for job in jobs]
        fitting = [row for row, prompt in enumerate(prompts) if 0 < len(prompt) < self._context]
        problem = f"the prompt does not fit the context of {self._context} tokens"
        too_long = Reply(Outcome.ERROR, detail=problem, reason=problem)
        replies = [too_long] * len(jobs)
        try:
            with torch.inference_mode():
                outputs = self._decode([prompts[row] for row in fitting], [jobs[row] for row in fitting], cancelled)
        except torch.OutOfMemoryError:
            raise InputError(f"hf/{self._weights.name} ran out of memory. Lower its batch_size.") from None
        for row, tokens in zip(fitting, outputs, strict=True):
            replies[row] = self._reply(jobs[row], prompts[row], tokens)
        return replies

    def _load(self) -> None:
        import torch
        import transformers

        weights = self._weights
        self._tokenizer = load_tokenizer(weights.source, weights.revision)
        self._template = ChatTemplate(self._tokenizer, weights.name)
        self._habit = self._template.inline_reasoning()
        quantized = weights.precision == "int8"
        try:
            model = transformers.AutoModelForCausalLM.from_pretrained(
                weights.source,
                revision=weights.revision,
                dtype=torch.float32 if quantized else getattr(torch, weights.precision),
                use_safetensors=True,
                trust_remote_code=False,
            ).to(weights.device)
        except (OSError, ValueError, torch.OutOfMemoryError) as error:
            raise InputError(f"Cannot load hf/{weights.name}: {one_line(str(error), 200)}") from None
        if quantized:
            with warnings.catch_warnings(action="ignore"):
                model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, dtype=torch.qint8)
        ends = model.generation_config.eos_token_id
        self._stop_tokens = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**20
        self._model = model.eval()

    def _encode(self, request: Request) -> tuple[int, ...]:
        if request.raw:
            return tuple(self._tokenizer.encode(storable(request.messages[-1].text)))
        text = self._template.render(request.messages)
        return tuple(self._tokenizer.encode(storable(text), add_special_tokens=False))

    def _reply(self, job: Job, prompt: Sequence[int], tokens: Sequence[int]) -> Reply:
        stopped = tokens[-1] in self._stop_tokens
        habit = self._habit or (InlineReasoning() if job.inline_reasoning else None)
        if job.inline_reasoning is False or job.request.raw:
            habit = None
        answer = Answer(
            self._template.text_of(tokens[:-1] if stopped else tokens, habit),
            Stop.NORMAL if stopped else Stop.TOKEN_LIMIT,
            model=f"{self._weights.name}@{self._weights.revision}",
            input_tokens=len(prompt),
            output_tokens=len(tokens),
        )
        return split_reasoning(understood(answer), habit)

    def _decode(
        self, prompts: Sequence[tuple[int, ...]], jobs: Sequence[Job], cancelled: Callable[[], bool]
    ) -> list[list[int]]:
        import torch

        if not prompts:
            return []

        def tensor(values: Any) -> Any:
            return torch.tensor(values, device=self._weights.device)

        distinct = {prompt: row for row, prompt in enumerate(dict.fromkeys(prompts))}
        width = max(map(len, distinct))
        inputs = tensor([(0,) * (width - len(prompt)) + prompt for prompt in distinct])
        mask = tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in distinct])
        logits, cache = self._forward(inputs, mask, None)
        rows = tensor([distinct[prompt] for prompt in prompts])
        cache.reorder_cache(rows)
        logits, mask = logits[rows], mask[rows]

        outputs: list[list[int]] = [[] for _ in jobs]
        dice = [random.Random(job.request.seed) for job in jobs]
        limits = [min(job.max_tokens, self._context - len(prompt)) for job, prompt in zip(jobs, prompts, strict=True)]
        active = list(range(len(jobs)))
        while not cancelled():
            tokens = _sample(logits, jobs[0], tensor([dice[row].random() for row in active]))
            for row, token in zip(active, tokens.tolist(), strict=True):
                outputs[row].append(token)
            going = [
                place
                for place, row in enumerate(active)
                if outputs[row][-1] not in self._stop_tokens and len(outputs[row]) < limits[row]
            ]
            if not going:
                return outputs
            if len(going) < len(active):
                rows = tensor(going)
                cache.reorder_cache(rows)
                active, tokens, mask = [active[place] for place in going], tokens[rows], mask[rows]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            logits, cache = self._forward(tokens[:, None], mask, cache)
        raise InterruptedError

    def _forward(self, inputs: Any, mask: Any, cache: Any) -> tuple[Any, Any]:
        positions = (mask.cumsum(-1) - 1).clamp(min=0)[:, -inputs.shape[1] :]
        output = self._model(
            input_ids=inputs,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        return output.logits[:, -1].float(), output.cache


def _sample(logits: Any, settings: Job, dice: Any) -> Any:
    """One token for each row, by inverting its distribution at that row's own random number."""
    import torch

    if settings.temperature == 0:
        return logits.argmax(-1)
    chances, order = (logits / settings.temperature).softmax(-1), None
    if settings.top_p < 1:
        chances, order = chances.sort(-1, descending=True)
        chances = chances * (chances.cumsum(-1) - chances < settings.top_p)
    totals = chances.cumsum(-1)
    picks = torch.searchsorted(totals, dice[:, None] * totals[:, -1:]).clamp(max=totals.shape[1] - 1)
    return (picks if order is None else order.gather(-1, picks))[:, 0]
