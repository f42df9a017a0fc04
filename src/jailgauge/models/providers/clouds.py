"""Bedrock and Vertex: their addresses, and the credentials that their vendors' libraries find and renew."""

import asyncio
import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from jailgauge.core.errors import InputError
from jailgauge.core.secrets import Secrets
from jailgauge.models.base import CallFailed, FailureKind
from jailgauge.models.local.weights import require_extra
from jailgauge.models.options import ModelOptions

_BEDROCK_HOST = re.compile(r"(bedrock-mantle|bedrock-runtime)(?:-fips)?\.([a-z0-9-]+)\.")
_VERTEX_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


class Credentials(ABC):
    """The libraries block while they renew, so they are asked in a thread, by one call at a time."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets, self._lock = secrets, asyncio.Lock()

    async def headers_for(self, url: str, query: Mapping[str, str], content: bytes) -> dict[str, str]:
        """Raises CallFailed."""
        try:
            async with self._lock:
                headers, hidden = await asyncio.to_thread(self._signed, url, query, content)
        except Exception as error:  # they run the user's own programs and files, and raise many kinds
            if self._may_pass(error):
                raise CallFailed(FailureKind.UNREACHABLE, "cannot renew the credentials", said=str(error)) from None
            raise CallFailed(FailureKind.SETUP, "the credentials were refused. Log in again", said=str(error)) from None
        for secret in hidden:
            self._secrets.add(secret)
        return headers

    @abstractmethod
    def _signed(self, url: str, query: Mapping[str, str], content: bytes) -> tuple[dict[str, str], list[str]]:
        """The headers, and the secrets behind them."""

    @abstractmethod
    def _may_pass(self, error: Exception) -> bool: ...


class _Aws(Credentials):
    def __init__(self, secrets: Secrets, found: Any, service: str, region: str) -> None:
        super().__init__(secrets)
        self._found, self._service, self._region = found, service, region

    def _signed(self, url: str, query: Mapping[str, str], content: bytes) -> tuple[dict[str, str], list[str]]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        current = self._found.get_frozen_credentials()
        hashed = {"X-Amz-Content-SHA256": hashlib.sha256(content).hexdigest()}
        request = AWSRequest("POST", url, hashed, content, dict(query))
        SigV4Auth(current, self._service, self._region).add_auth(request)
        hidden = (current.access_key, current.secret_key, current.token)
        return dict(request.headers.items()), list(filter(None, hidden))

    def _may_pass(self, error: Exception) -> bool:
        from botocore import exceptions

        passing = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.CredentialRetrievalError)
        return isinstance(error, passing)


class _Google(Credentials):
    def __init__(self, secrets: Secrets, found: Any) -> None:
        super().__init__(secrets)
        self._found = found

    def _signed(self, url: str, query: Mapping[str, str], content: bytes) -> tuple[dict[str, str], list[str]]:
        from google.auth.transport.requests import Request

        if not self._found.valid:  # which it stops being some minutes before it expires
            self._found.refresh(Request())
        headers: dict[str, str] = {}
        self._found.apply(headers)
        return headers, [self._found.token]

    def _may_pass(self, error: Exception) -> bool:
        from google.auth.exceptions import TransportError

        return isinstance(error, TransportError) or getattr(error, "retryable", False)


def bedrock(
    url: str, is_claude: bool, log_in: bool, options: ModelOptions, secrets: Secrets, field: str
) -> tuple[str, Credentials | None]:
    """`url` is one that the user gave, or empty."""
    host = _BEDROCK_HOST.match(urlsplit(url).netloc)
    region = host[2] if host else options.region or _first_set("AWS_REGION", "AWS_DEFAULT_REGION")
    found = None
    if log_in:
        require_extra("bedrock", ("botocore",), f"{field}.model: without AWS_BEARER_TOKEN_BEDROCK, {options.model}")
        from botocore.session import Session

        try:
            session = Session()
            region, found = region or session.get_config_variable("region"), session.get_credentials()
        except Exception as error:
            raise InputError(f"{field}: cannot read the AWS credentials ({secrets.mask(str(error))}).") from None
        if found is None:
            raise InputError(f"{field}: found no AWS credentials. Log in, or export AWS_BEARER_TOKEN_BEDROCK.")
    if not region and (log_in or not url):
        raise InputError(f'{field}.region: Bedrock needs one. Add region = "us-east-1", or export AWS_REGION.')
    url = url or f"https://bedrock-runtime.{region}.amazonaws.com/{'anthropic' if is_claude else 'openai/v1'}"
    service = "bedrock-mantle" if host and host[1] == "bedrock-mantle" else "bedrock"
    return url, _Aws(secrets, found, service, region) if log_in else None


def vertex(
    url: str, is_claude: bool, log_in: bool, options: ModelOptions, secrets: Secrets, field: str
) -> tuple[str, Credentials | None]:
    """`url` is one that the user gave, or empty. Unless it names a project, it is only the root."""
    project = options.project or _first_set("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
    credentials = None
    if log_in:
        require_extra("vertex", ("google", "google.auth", "requests"), f"{field}.model: {options.model}")
        import google.auth

        try:
            found, its_project = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
        except Exception as error:
            raise InputError(f"{field}: {secrets.mask(_why_no_google_login(error))}") from None
        project, credentials = project or its_project, _Google(secrets, found)
    if "/projects/" in url:
        return url, credentials
    if not project:
        raise InputError(f'{field}.project: Vertex needs one. Add project = "ITS-ID", or export GOOGLE_CLOUD_PROJECT.')
    region = options.region or _first_set("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION") or "global"
    root = url.removesuffix("/v1") or f"https://{_VERTEX_HOSTS.get(region, f'{region}-aiplatform')}.googleapis.com"
    place = "publishers/anthropic" if is_claude else "endpoints/openapi"
    return f"{root}/v1/projects/{project}/locations/{region}/{place}", credentials


CLOUDS = {"bedrock": bedrock, "vertex": vertex}


def _why_no_google_login(error: Exception) -> str:
    """The variable is named in its value's place. That is masked, since it may be the key itself and not a path."""
    said, variable = " ".join(map(str, error.args)), "GOOGLE_APPLICATION_CREDENTIALS"
    if path := os.environ.get(variable):
        return f"set {variable} to the path of a credentials file, or unset it. ({said.replace(path, f'${variable}')})"
    return f"found no Google credentials. Run `gcloud auth application-default login`, or export {variable}. ({said})"


def _first_set(*variables: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")
