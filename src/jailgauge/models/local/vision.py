"""What an `hf/` model needs to be shown images."""

from collections.abc import Sequence
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.images import Image, as_seen
from jailgauge.core.records import Json
from jailgauge.core.text import one_line
from jailgauge.models.local.weights import Weights


def kinds_of(weights: Weights) -> tuple[bool, bool]:
    """Whether transformers has a class for these weights as a language model, and as one that is shown images."""
    import transformers
    from transformers.models.auto import modeling_auto as classes

    config, _ = transformers.PreTrainedConfig.get_config_dict(weights.source, revision=weights.revision)
    kind = config.get("model_type")
    return kind in classes.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, kind in classes.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES


class Vision:
    """The model's own processor. It scales with Pillow, so that no result depends on whether torchvision is there."""

    def __init__(self, weights: Weights) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        try:
            self._processor = transformers.AutoProcessor.from_pretrained(
                weights.source, revision=weights.revision, trust_remote_code=False, backend="pil"
            )
            self._scaler = self._processor.image_processor
        except (OSError, ValueError, ImportError, AttributeError) as error:
            raise InputError(f"Cannot load the image processor of hf/{weights.name}: {one_line(str(error))}") from None
        self.chat_template = self._processor.chat_template
        self.placeholders = self._processor.all_special_multimodal_tokens

    def unknown_arguments(self, arguments: Json) -> list[str]:
        """A processor ignores a misspelt argument without a word."""
        return [name for name in arguments if name not in self._scaler.valid_kwargs.__annotations__]

    def inputs(self, prompt: str, images: Sequence[Image], arguments: Json) -> Any:
        pictures = [list(map(as_seen, images))]
        return self._processor(
            text=[prompt], images=pictures, add_special_tokens=False, return_tensors="pt", **arguments
        )
