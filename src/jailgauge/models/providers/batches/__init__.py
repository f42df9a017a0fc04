"""The providers' Batch APIs: many requests in one job, answered within a day, at half the price."""

from typing import TYPE_CHECKING

from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.providers.served import ServedModel

if TYPE_CHECKING:
    from jailgauge.models.providers.batches.base import BatchApi


def is_batched(model: PacedModel) -> bool:
    return isinstance(model.inner, ServedModel) and model.inner.batched


def open_batch_api(model: ServedModel) -> "BatchApi":
    """The SDKs take a second to import, so only the one that is needed is."""
    if model.provider.name == "anthropic":
        from jailgauge.models.providers.batches.anthropic import AnthropicBatches

        return AnthropicBatches(model)
    from jailgauge.models.providers.batches.openai import OpenAIBatches

    return OpenAIBatches(model)
