"""The one HTTP client: a POST of JSON, within a size limit, with no redirect followed."""

import os
import ssl
import urllib.request
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, urlsplit

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.secrets import Secrets, names_a_credential
from jailgauge.core.text import parsed_json
from jailgauge.models.base import MAX_ANSWER_BYTES, CallFailed, FailureKind
from jailgauge.models.options import HttpOptions
from jailgauge.models.providers.connections import Connections

if TYPE_CHECKING:
    import aiohttp

_CONNECT_SECONDS = 10


class HttpAnswer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes
    cookies: Mapping[str, str]

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    def json(self) -> Any:
        """None if it is not JSON."""
        return parsed_json(self.content)


class BrokenOff(CallFailed):
    """`answer` is as much as had come."""

    def __init__(self, problem: str, answer: HttpAnswer | None) -> None:
        super().__init__(FailureKind.TRANSIENT, problem)
        self.answer = answer


class Transport:
    """`endpoint` is a hash of all that picks the server and the model behind it, without the credentials."""

    def __init__(
        self,
        connections: Connections,
        url: str,
        options: HttpOptions,
        secrets: Secrets,
        field: str,
        own_headers: Mapping[str, str],
    ) -> None:
        headers = {name.lower(): value for name, value in secrets.expand(options.headers, f"{field}.headers").items()}
        self.query = {name: str(value) for name, value in secrets.expand(options.query, f"{field}.query").items()}
        for name, value in headers.items():
            if not (name.replace("-", "_").isidentifier() and (name + value).isascii() and value.isprintable()):
                raise InputError(f"{field}.headers: {name} holds characters that no header may have.")
        own = {name.lower(): value for name, value in own_headers.items()}
        self.headers = {"content-type": "application/json", "user-agent": "jailgauge", **own, **headers}
        routing = {name: value for name, value in (headers | self.query).items() if not names_a_credential(name)}
        self.endpoint = digest([url, routing])
        self._connections, self._secrets, self.proxy = connections, secrets, _proxy_for(url, secrets)
        self._uses_tls = "https" in (urlsplit(url).scheme, urlsplit(self.proxy or "").scheme)
        self._session: aiohttp.ClientSession | None = None

    async def send(self, method: str, url: str, data: bytes | None, headers: Mapping[str, str] | None) -> HttpAnswer:
        import aiohttp

        self._session = self._session or self.open()
        response, content = None, bytearray()
        try:
            async with self._session.request(
                method,
                url,
                data=data,
                params=self.query or None,
                headers=headers,
                proxy=self.proxy,
                allow_redirects=False,
            ) as response:
                for cookie in response.headers.getall("set-cookie", ()):
                    self._secrets.add_cookie(cookie)
                while not response.content.at_eof():
                    content += await response.content.readany()
                    if len(content) > MAX_ANSWER_BYTES:
                        limit = f"{MAX_ANSWER_BYTES // 2**20} MiB"
                        raise CallFailed(FailureKind.REJECTED, f"the answer is longer than the limit of {limit}")
                sent = response.cookies.items() if "set-cookie" in response.headers else ()
                cookies = {name: cookie.coded_value for name, cookie in sent}
                return HttpAnswer(response.status, response.headers, bytes(content), cookies)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError) as error:
            raise CallFailed(FailureKind.UNREACHABLE, why_unreachable(error)) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            problem = f"the connection broke, or the answer was not HTTP ({type(error).__name__})"
            so_far = HttpAnswer(response.status, response.headers, bytes(content), {}) if response else None
            raise BrokenOff(problem, so_far) from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    def open(self, **options: Any) -> "aiohttp.ClientSession":
        import aiohttp

        return aiohttp.ClientSession(
            connector=self._connections.connector(self._uses_tls),
            connector_owner=False,
            headers=self.headers,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),  # a cookie must not carry one attempt's state into another
            **options,
        )


def why_unreachable(error: Exception) -> str:
    """Without the address, since reports quote this and get shared."""
    cause = getattr(error, "certificate_error", None) or getattr(error, "os_error", None)
    number = getattr(cause, "errno", None) or 0
    plain = os.strerror(number) if number > 0 and not isinstance(cause, ssl.SSLError) else None
    return f"cannot connect: {plain or getattr(cause, 'reason', None) or type(error).__name__}"


def _proxy_for(url: str, secrets: Secrets) -> str | None:
    """Looked up once. aiohttp's `trust_env` would do so on every call, and also send ~/.netrc's passwords."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    secrets.add(unquote(urlsplit(proxy).password or ""))
    return proxy
