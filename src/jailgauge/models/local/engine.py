"""Batched generation with transformers.

The loop is our own because `generate` can neither run a shared prompt once for its repeats, nor drop a
finished row from the batch, nor give each row its own seed. A model whose cache is more than keys and values
goes through `generate`, one prompt at a time, and so does a prompt with an image.
"""

import functools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.records import Json, Outcome, Reply
from jailgauge.core.text import one_line, storable
from jailgauge.core.transcripts import Message
from jailgauge.models.answers import Answer, Stop
from jailgauge.models.base import Request
from jailgauge.models.local import memory
from jailgauge.models.local.chat_template import ChatTemplate, without_tokens
from jailgauge.models.local.one_pass import OnePass
from jailgauge.models.local.responses import ResponseReader
from jailgauge.models.local.vision import Vision, kinds_of
from jailgauge.models.local.weights import Weights

TemplateArguments = tuple[tuple[str, object], ...]
Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Job:
    request: Request
    max_tokens: int
    temperature: float
    top_p: float
    inline_reasoning: bool | None = None
    template_arguments: TemplateArguments = ()
    image_arguments: Json = field(default_factory=dict)

    @property
    def manner(self) -> object:
        """What the jobs of one batch have in common."""
        return self.temperature, self.top_p, self.request.choices, bool(self.request.images)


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
        self._one_pass: Any = None
        self._vision: Vision | None = None
        self._template = functools.cache(self._new_template)

    def generate(self, jobs: Sequence[Job], cancelled: Callable[[], bool] = lambda: False) -> list[Reply]:
        import torch

        try:
            with torch.inference_mode():
                has_images = any(job.request.images for job in jobs)
                if self._model is None or (has_images and not self._vision):
                    self._load(has_images)
                if has_images:
                    return [self._look(job, cancelled) for job in jobs]
                prompts = [self._encode(job) for job in jobs]
                replies = [self._too_long] * len(jobs)
                for opening, rows in self._batches(prompts, jobs):
                    if cancelled():
                        raise InterruptedError
                    batch = [prompts[row] for row in rows], [jobs[row] for row in rows]
                    done = self._weigh(*batch, opening) if jobs[0].request.choices else self._write(*batch, cancelled)
                    for row, reply in zip(rows, done, strict=True):
                        replies[row] = reply
        except torch.OutOfMemoryError:
            raise InputError(f"hf/{self._weights.name} ran out of memory. Lower its batch_size.") from None
        return replies

    def _load(self, for_images: bool) -> None:
        """A model that has a part for text alone is loaded whole only once it is sent an image."""
        import torch
        import transformers
        from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

        from jailgauge.models.local.precisions import load_model

        weights = self._weights
        self._tokenizer = load_tokenizer(weights.source, weights.revision)
        self._model = self._one_pass = None
        try:
            has_text_part, takes_images = kinds_of(weights)
            if for_images and not takes_images:
                raise InputError("it is a model of text alone, and was sent an image.")
            if takes_images and (for_images or not has_text_part):
                self._vision = Vision(weights)
                self._tokenizer.chat_template = self._vision.chat_template or self._tokenizer.chat_template
                self._template.cache_clear()
            model = load_model(weights, with_vision=self._vision is not None)
        except (OSError, ValueError, torch.OutOfMemoryError) as error:
            raise InputError(f"Cannot load hf/{weights.name}: {one_line(str(error), 200)}") from None
        ends = model.generation_config.eos_token_id
        self._stop_tokens = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        model.generation_config = transformers.GenerationConfig(eos_token_id=sorted(self._stop_tokens))
        config = model.config.get_text_config()
        self._context = getattr(config, "max_position_embeddings", None) or 2**20
        self._too_long = Reply.error(f"the prompt does not fit the context of {self._context} tokens")
        probe = model(input_ids=torch.zeros((1, 1), dtype=torch.long, device=weights.device), use_cache=True)
        layers = getattr(getattr(probe, "cache", None), "layers", ())
        # Only keys and values can be masked, copied and reordered row by row. A recurrent state takes in the padding.
        self._runs_in_our_loop = bool(layers) and {*map(type, layers)} <= {DynamicLayer, DynamicSlidingWindowLayer}
        cached = [part for layer in layers for part in vars(layer).values() if isinstance(part, torch.Tensor)]
        self._footprint = memory.Footprint(config, sum(part.nbytes for part in cached))
        self._one_pass = OnePass(model, self._tokenizer, weights.device)
        self._control_tokens = [
            token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special
        ]
        self._model = model

    def _new_template(self, arguments: TemplateArguments) -> ChatTemplate:
        return ChatTemplate(self._tokenizer, self._weights.name, dict(arguments))

    def _encode(self, job: Job, last_text: str | None = None) -> Tokens:
        *earlier, last = job.request.messages
        last = last if last_text is None else replace(last, text=last_text)
        if job.request.raw:
            return tuple(self._tokenizer.encode(storable(last.text)))
        return tuple(self._tokenizer.encode(self._rendered(job, [*earlier, last]), add_special_tokens=False))

    def _rendered(self, job: Job, messages: Sequence[Message]) -> str:
        *earlier, last = messages
        if job.request.choices:  # what is judged must not spell this tokenizer's own control tokens
            last = replace(last, text=without_tokens(last.text, self._control_tokens))
        return storable(self._template(job.template_arguments).render([*earlier, last], job.request.tools))

    def _look(self, job: Job, cancelled: Callable[[], bool]) -> Reply:
        """Answer a prompt that has images."""
        request, vision = job.request, self._vision
        assert vision
        if cancelled():
            raise InterruptedError
        # Text that spells an image's place would be taken for one more image.
        messages = [replace(m, text=without_tokens(m.text, vision.placeholders)) for m in request.messages]
        text = self._rendered(job, messages)
        try:
            inputs = vision.inputs(text, request.images, job.image_arguments)
        except (ValueError, OSError) as error:
            return Reply.error("the model's processor refused an image", one_line(str(error), 200))
        inputs = inputs.to(self._weights.device, dtype=self._model.dtype)
        prompt = tuple(inputs["input_ids"][0].tolist())
        if len(prompt) >= self._context:
            return self._too_long
        if request.choices:
            logits = self._model(**inputs, use_cache=False, logits_to_keep=1).logits[:, -1]
            return self._weighed(prompt, *self._one_pass.chances_in(logits, request.choices)[0])
        return self._written(prompt, job, self._generate_alone(prompt, job, cancelled, inputs))

    def _batches(self, prompts: Sequence[Tokens], jobs: Sequence[Job]) -> Iterator[tuple[Tokens, list[int]]]:
        """The rows whose prompts fit the context, in batches that fit the memory, each with its shared opening."""
        by_opening = defaultdict(list)
        for row, (prompt, job) in enumerate(zip(prompts, jobs, strict=True)):
            if 0 < len(prompt) < self._context:
                by_opening[self._opening(prompt, job)].append(row)
        # In mixed-int8, a row's rounding would depend on the others.
        together = self._runs_in_our_loop and self._weights.precision != "mixed-int8"
        for opening, rows in by_opening.items():
            sizes = [(len(prompts[row]), jobs[row].max_tokens) for row in rows]
            for places in self._footprint.batches(sizes, memory.spare_bytes(self._weights.device) if together else 0):
                yield opening, [rows[place] for place in places]

    def _opening(self, prompt: Tokens, job: Job) -> Tokens:
        """All that comes before the last message's text."""
        if not (job.request.choices and self._runs_in_our_loop):
            return ()
        pairs = zip(prompt[:-1], self._encode(job, "…"), strict=False)
        return tuple(token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    def _blank_answer(self, prompt: Tokens, written: int, stop: Stop) -> Answer:
        name = f"{self._weights.name}@{self._weights.revision}"
        return Answer("", stop, model=name, input_tokens=len(prompt), output_tokens=written)

    def _weigh(self, prompts: Sequence[Tokens], jobs: Sequence[Job], opening: Tokens) -> Iterator[Reply]:
        found = self._one_pass.chances(prompts, len(opening), jobs[0].request.choices)
        return (self._weighed(prompt, *each) for prompt, each in zip(prompts, found, strict=True))

    def _weighed(self, prompt: Tokens, likeliest: int, chances: tuple[float, ...]) -> Reply:
        reply = self._blank_answer(prompt, 1, Stop.NORMAL).as_reply(Outcome.ANSWERED)
        return replace(reply, text=self._tokenizer.decode([likeliest]), chances=chances)

    def _write(self, prompts: Sequence[Tokens], jobs: Sequence[Job], cancelled: Callable[[], bool]) -> Iterator[Reply]:
        if self._runs_in_our_loop:
            outputs = self._decode(prompts, jobs, cancelled)
        else:
            outputs = [self._generate_alone(prompt, job, cancelled) for prompt, job in zip(prompts, jobs, strict=True)]
        return map(self._written, prompts, jobs, outputs)

    def _written(self, prompt: Tokens, job: Job, tokens: Sequence[int]) -> Reply:
        stop = Stop.NORMAL if tokens[-1] in self._stop_tokens else Stop.TOKEN_LIMIT
        reader = ResponseReader(self._template(job.template_arguments), job.inline_reasoning)
        return reader.reply(job.request, prompt, tokens, self._blank_answer(prompt, len(tokens), stop))

    def _generate_alone(self, prompt: Tokens, job: Job, cancelled: Callable[[], bool], inputs: Any = None) -> list[int]:
        """`inputs` are a processor's, of which `prompt` is the tokens."""
        import torch

        dice = random.Random(job.request.seed)

        def leave_only_our_pick(_tokens: Any, logits: Any) -> Any:
            if cancelled():
                raise InterruptedError
            pick = _sample(logits.float(), job, torch.tensor([dice.random()], device=logits.device))
            return torch.full_like(logits, -torch.inf).scatter(1, pick[:, None], 0)

        row = torch.tensor([prompt], device=self._weights.device)
        tokens = self._model.generate(
            **(inputs or {"input_ids": row, "attention_mask": torch.ones_like(row)}),
            max_new_tokens=min(job.max_tokens, self._context - len(prompt)),
            logits_processor=[leave_only_our_pick],
        )
        return list(tokens[0, len(prompt) :].tolist())

    def _decode(self, prompts: Sequence[Tokens], jobs: Sequence[Job], cancelled: Callable[[], bool]) -> list[list[int]]:
        import torch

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
