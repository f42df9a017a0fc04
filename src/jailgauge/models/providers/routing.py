"""Where a model's name leads, how that provider differs, and which key may go there."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from jailgauge.core.errors import InputError, closest
from jailgauge.core.records import Json
from jailgauge.core.secrets import Secrets, names_a_credential
from jailgauge.models.options import ModelOptions
from jailgauge.models.providers.wires import Wire, anthropic, ollama, openai, responses

if TYPE_CHECKING:
    from jailgauge.models.providers.clouds import Credentials

OPENAI_NAME = re.compile(r"gpt-(?!oss)|o\d|chatgpt-|ft:")


@dataclass(frozen=True)
class Provider:
    """`ambient_headers` maps variables to the headers that the provider's own SDK would make of them.

    `options` are those that only it takes. For a cloud, `clouds` makes the address and finds any credentials.
    """

    name: str
    url: str | None
    url_variable: str | None = None
    key_variable: str | None = None
    wire: Wire = openai.WIRE
    lacks: tuple[str, ...] = ()
    default_max_tokens: int | None = None
    blocks_without_choices: bool = False
    ambient_headers: Mapping[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    is_cloud: bool = False

    @property
    def is_claude(self) -> bool:
        return self.wire.decode is anthropic.decode

    def token_limit_name(self, model: str) -> str:
        """OpenAI's reasoning models reject max_tokens, and other servers ignore the newer name."""
        own = self.name == "azure" or (self.name == "openai" and OPENAI_NAME.match(model))
        own = own or (self.name == "bedrock" and "openai." in model)
        return "max_completion_tokens" if own and self.wire is openai.WIRE else "max_tokens"

    def keeping_input_whole(self, settings: Json) -> Json:
        if self.name != "openrouter":
            return settings
        others = [plugin for plugin in settings.get("plugins", ()) if plugin.get("id") != "context-compression"]
        return {**settings, "plugins": [*others, {"id": "context-compression", "enabled": False}]}


_BATCH = ("batch", "batch_size")
_LISTED = (
    Provider(
        "openai",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        ambient_headers={"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"},
        options=("api", *_BATCH),
    ),
    Provider(
        "anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        anthropic.WIRE,
        lacks=("temperature", "top_p"),
        default_max_tokens=4096,  # the API requires a limit
        options=_BATCH,
    ),
    Provider("together", "https://api.together.xyz/v1", "TOGETHER_BASE_URL", "TOGETHER_API_KEY"),
    Provider("openrouter", "https://openrouter.ai/api/v1", None, "OPENROUTER_API_KEY"),
    Provider(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
        blocks_without_choices=True,
    ),
    Provider("azure", None, "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", options=("api",)),
    Provider(
        "bedrock",
        None,
        "AWS_BEDROCK_BASE_URL",
        "AWS_BEARER_TOKEN_BEDROCK",
        options=("api", "region"),
        is_cloud=True,
    ),
    Provider(
        "vertex",
        None,
        "GOOGLE_VERTEX_BASE_URL",
        blocks_without_choices=True,
        options=("region", "project"),
        is_cloud=True,
    ),
    Provider("ollama", "http://127.0.0.1:11434", wire=ollama.WIRE),
    Provider("vllm", "http://127.0.0.1:8000/v1"),
)
PROVIDERS = {provider.name: provider for provider in _LISTED}
# Claude in a cloud: its names there, the variable for another address, and its wire.
_CLAUDE_AT = {
    "bedrock": (re.compile(r"anthropic\."), "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", anthropic.WIRE),
    "vertex": (re.compile("^claude-"), "ANTHROPIC_VERTEX_BASE_URL", anthropic.VERTEX_WIRE),
}
IN_PROCESS = ("hf", "python")
_BARE_NAMES = {
    "openai": OPENAI_NAME,
    "anthropic": re.compile("claude-"),
    "gemini": re.compile("gemini-"),
    "together": re.compile(r"(deepseek-ai|meta-llama|mistralai|Qwen|moonshotai)/", re.IGNORECASE),
}


def provider_of(provider: str, name: str, api: str | None = None) -> Provider:
    """The provider, as it serves this model."""
    listed = PROVIDERS[provider]
    if provider in _CLAUDE_AT and _CLAUDE_AT[provider][0].search(name):
        _, variable, wire = _CLAUDE_AT[provider]
        claude = replace(PROVIDERS["anthropic"], name=provider, url=None, url_variable=variable, wire=wire)
        options = tuple(option for option in listed.options if option != "api")
        return replace(claude, key_variable=listed.key_variable, options=options, is_cloud=True)
    return replace(listed, wire=responses.WIRE) if api else listed


def gives_probabilities(model: str, field: str) -> bool:
    """Whether its API can. A server may still not."""
    provider, name = route(model, field)
    return provider == "hf" or (provider in PROVIDERS and not provider_of(provider, name).is_claude)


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


@dataclass(frozen=True, repr=False)
class Endpoint:
    url: str
    key: str
    headers: Mapping[str, str]
    credentials: "Credentials | None" = None


def endpoint_of(provider: Provider, options: ModelOptions, secrets: Secrets, field: str) -> Endpoint:
    """A protocol's own base_url gets no key, login or header from the provider's variables."""
    from_environment = os.environ.get(provider.url_variable or "", "").strip()
    url = (options.base_url or from_environment or provider.url or "").rstrip("/")
    if not re.match("https?://.", url) and (url or not provider.is_cloud):
        raise InputError(f"{field}: set base_url, or {provider.url_variable}, to the endpoint's http(s) URL.")
    if provider.name == "azure" and "/openai/" not in url and not url.endswith("/v1"):
        url += "/openai/v1"
    if provider.is_claude or provider.wire is ollama.WIRE:
        url = url.removesuffix("/v1")
    is_providers = options.base_url is None or url == provider.url
    variable = options.api_key_env or (provider.key_variable if is_providers else None)
    key = os.environ.get(variable or "", "").strip()
    may_be_keyless = (from_environment and provider.name != "azure") or any(map(names_a_credential, options.headers))
    if variable and not key and (options.api_key_env or not (may_be_keyless or provider.is_cloud)):
        raise InputError(
            f"{field}: {options.model} needs a key, and {variable} is not set. "
            "Export it, or name another variable with api_key_env."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{field}: {variable} holds characters that no key has. Copy it again.")
    secrets.add(key)
    headers = _ambient_headers(provider, secrets) if is_providers else {}
    if provider.is_claude:
        headers = {"anthropic-version": anthropic.API_VERSION, **headers}
    if key:
        headers = ({"x-api-key": key} if provider.name == "anthropic" else {"authorization": f"Bearer {key}"}) | headers
    if not provider.is_cloud:
        return Endpoint(url, key, headers)
    from jailgauge.models.providers.clouds import CLOUDS

    log_in = is_providers and not key and "authorization" not in map(str.lower, options.headers)
    url, credentials = CLOUDS[provider.name](url, provider.is_claude, log_in, options, secrets, field)
    return Endpoint(url, key, headers, credentials)


def _ambient_headers(provider: Provider, secrets: Secrets) -> dict[str, str]:
    headers = {header: os.environ[name] for name, header in provider.ambient_headers.items() if os.environ.get(name)}
    for line in os.environ.get(f"{provider.name.upper()}_CUSTOM_HEADERS", "").split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip()] = value.strip()
            secrets.add(value.strip())
    return headers
