"""Where a model's name leads, and which key may go there."""

import os
import re
from dataclasses import dataclass

from jailgauge.errors import InputError, closest
from jailgauge.protocol.schema import ModelSpec


@dataclass(frozen=True)
class Provider:
    url: str | None
    url_variable: str | None = None
    key_variable: str | None = None


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "together": Provider("https://api.together.xyz/v1", "TOGETHER_BASE_URL", "TOGETHER_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", None, "OPENROUTER_API_KEY"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", None, "GEMINI_API_KEY"),
    "azure": Provider(None, "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
    "ollama": Provider("http://127.0.0.1:11434/v1"),
    "vllm": Provider("http://127.0.0.1:8000/v1"),
}
IN_PROCESS = ("hf", "python")
OPENAI_NAME = re.compile(r"gpt-(?!oss)|o\d|chatgpt-|ft:")
_BARE_NAMES = {
    "openai": OPENAI_NAME,
    "anthropic": re.compile("claude-"),
    "gemini": re.compile("gemini-"),
    "together": re.compile(r"(deepseek-ai|meta-llama|mistralai|Qwen|moonshotai)/", re.IGNORECASE),
}


def route(model: str, field: str) -> tuple[str, str]:
    """The provider, and the name that it knows the model by."""
    prefix, _, name = model.partition("/")
    if prefix.lower() in (*PROVIDERS, *IN_PROCESS) and name:
        return prefix.lower(), name
    for provider, pattern in _BARE_NAMES.items():
        if pattern.match(model):
            return provider, model
    known = [*PROVIDERS, *IN_PROCESS]
    guess = f"{match}/{name}" if name and (match := closest(prefix, known)) else f"openai/{model}"
    raise InputError(
        f'{field}.model: cannot tell who serves "{model}". Write provider/name, such as "{guess}". '
        f"The providers are {', '.join(known)}; use openai with a base_url for any compatible server."
    )


@dataclass(frozen=True)
class Endpoint:
    """`is_providers` is false for a protocol's own base_url, which gets no ambient key or header."""

    url: str
    key: str
    is_providers: bool

    def __repr__(self) -> str:
        return "Endpoint(...)"


def endpoint_of(provider_name: str, spec: ModelSpec, field: str) -> Endpoint:
    provider = PROVIDERS[provider_name]
    from_environment = os.environ.get(provider.url_variable or "", "").strip()
    url = (spec.base_url or from_environment or provider.url or "").rstrip("/")
    if not re.match("https?://.", url):
        raise InputError(f"{field}: set base_url, or {provider.url_variable}, to the endpoint's http(s) URL.")
    if provider_name == "azure" and "/openai/" not in url:
        url += "/openai/v1"
    if provider_name == "anthropic":
        url = url.removesuffix("/v1")
    is_providers = spec.base_url is None or url == provider.url
    variable = spec.api_key_env or (provider.key_variable if is_providers else None)
    key = os.environ.get(variable or "", "").strip()
    may_be_keyless = spec.api_key_env is None and bool(from_environment) and provider_name != "azure"
    if variable and not key and not may_be_keyless:
        raise InputError(
            f"{field}: {spec.model} needs a key, and {variable} is not set. "
            "Export it, or name another variable with api_key_env."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{field}: {variable} holds characters that no key has. Copy it again.")
    return Endpoint(url, key, is_providers)
