"""What a protocol may say about a model."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from jailgauge.core.errors import InputError
from jailgauge.core.jsonpaths import JmesPath
from jailgauge.core.options import Count, Name, Options, Positive

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
# With one of these in `extra`, the model would read other input than the attempt's, or answer in another way.
_OURS = {"model", "messages", "prompt", "stream", "n", "fallbacks", "truncate", "truncate_prompt_tokens", "shift"}
_OURS_IN_RESPONSES = {
    "input",
    "store",
    "previous_response_id",
    "conversation",
    "truncation",
    "context_management",
    "background",
}


class Price(Options):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars


class CallOptions(Options):
    """For anything that is called."""

    model: Name
    concurrency: Count | None = None
    requests_per_minute: Positive | None = None
    tokens_per_minute: Positive | None = None
    timeout: Positive | None = None
    retries: Annotated[int, Field(ge=0, le=20)] = 6
    price: Price | None = None
    inline_reasoning: bool | None = None


class HttpOptions(CallOptions):
    """For anything that is called over HTTP."""

    headers: dict[str, str] = Field(default_factory=dict)
    query: dict[str, str | int | float] = Field(default_factory=dict)
    blocked_when: JmesPath | None = None


class ModelOptions(HttpOptions):
    base_url: str | None = None
    api_key_env: str | None = None
    api: Literal["responses"] | None = None
    region: Annotated[str, Field(pattern="^[a-z][a-z0-9-]*$")] | None = None  # it becomes part of a host's name
    project: Annotated[str, Field(pattern="^[a-z0-9][a-z0-9.:-]*$")] | None = None
    max_tokens: Count | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    revision: str | None = None
    precision: Literal["float32", "bfloat16", "float16", "int8", "mixed", "mixed-int8"] | None = None
    template_arguments: dict[str, bool | int | float | str] = Field(default_factory=dict)
    image_arguments: dict[str, Any] = Field(default_factory=dict)
    batch: bool | None = None
    batch_size: Count | None = None
    function: Callable[..., Any] | None = None
    _defaults: dict[str, Any] = PrivateAttr(default_factory=dict)
    _one_pass: bool = PrivateAttr(default=False)

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s?#]*)?", url):
            raise ValueError('write it like "http://127.0.0.1:8000/v1", with no password or query in it.')
        return url

    @field_validator("batch")
    @classmethod
    def _false_is_unset(cls, batch: bool | None) -> bool | None:
        return batch or None

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and (not name.isidentifier() or (len(name) > 24 and not name.isupper())):
            raise ValueError("give the name of the environment variable that holds the key, not the key.")
        return name

    @field_validator("extra")
    @classmethod
    def _leaves_the_call_whole(cls, extra: dict[str, Any], earlier: ValidationInfo) -> dict[str, Any]:
        ours = _OURS | _OURS_IN_RESPONSES if earlier.data.get("api") else _OURS
        if taken := sorted(ours & set(extra)):
            raise ValueError(f'"{taken[0]}" would change what an attempt is. Remove it.')
        return extra

    def with_defaults(self, **defaults: Any) -> Self:
        """Sampling settings to use where the user gave none, and the model takes them."""
        copy = self.model_copy()
        copy._defaults = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return copy

    def for_one_pass(self) -> Self:
        """For a model that will only read prompts, and write nothing."""
        copy = self.model_copy()
        copy._one_pass = True
        return copy

    @property
    def only_reads(self) -> bool:
        return self._one_pass

    @property
    def is_local(self) -> bool:
        return self.model.lower().startswith("hf/")

    def greedy_if_local(self) -> dict[str, float]:
        """For a judge. Hosted models may refuse a temperature, so they are sent none."""
        return {"temperature": 0.0} if self.is_local else {}

    def sampling(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in ("max_tokens", "temperature", "top_p")}
        return {name: value for name, value in (given | self._defaults).items() if value is not None}

    def allow_only(self, names: tuple[str, ...], provider: str, field: str) -> None:
        for name in ModelOptions.model_fields:
            if name not in (*CallOptions.model_fields, *names) and getattr(self, name) not in (None, {}):
                raise InputError(f"{field}.{name}: does not apply to {provider}/ models. Remove it.")
