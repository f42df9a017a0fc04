"""Sends a service's requests, each with its headers, token, cookies and client certificate."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.secrets import names_a_credential
from jailgauge.models.base import CallFailed, FailureKind, RemoteSession
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers import failures
from jailgauge.models.providers.connections import Connections
from jailgauge.models.providers.transport import HttpAnswer, Transport
from jailgauge.targets.http.login import Credentials, Doorkeeper
from jailgauge.targets.http.requests import ID_SLOTS, URL_ADVICE, SideRequest, is_url
from jailgauge.targets.http.settings import ServiceSettings
from jailgauge.targets.http.sockets import Signal, Sockets
from jailgauge.targets.http.template import Values, filled, slots_in

_ACCEPT = {"sse": {"accept": "text/event-stream"}}
_FORM = {"content-type": "application/x-www-form-urlencoded"}
_JSON = {"content-type": "application/json"}


class Refused(CallFailed):
    """The service answered a side request, with `status`."""

    status: int


class ServiceClient:
    """Raises InputError if a request is sure to fail. `signal_of` reads a WebSocket's message."""

    def __init__(
        self, settings: ServiceSettings, pool: ModelPool, field: str, signal_of: Callable[[str], Signal | None]
    ) -> None:
        secrets = pool.secrets
        self._settings, self._secrets, self._field = settings, secrets, field
        self._variables: dict[str, str] = {}
        self._read_variables(settings.parts, field)
        url = filled(settings.url, self._variables)
        if mistake := settings.mistake_at(url) if is_url(url) else ("url", URL_ADVICE):
            raise InputError(f"{field}.{mistake[0]}: {mistake[1]}")
        self._own_connections = self._with_certificate(pool.folder) if settings.client_cert else None
        self._connections = self._own_connections or pool.connections
        self._headers, self._query = _per_call(settings.headers), _per_call(settings.query)
        self._url = _over_http(url)
        address, _, query = self._url.partition("?")
        accept = _ACCEPT.get(settings.stream or "", {})
        self._transports = {"": Transport(self._connections, address, self._fixed(), secrets, field, accept)}
        self.is_websocket = url.startswith("ws")
        self._sockets = Sockets(self._transports[""], secrets, signal_of, settings.greets)
        self._strangers: set[str] = set()
        for name, side in settings.side_requests.items():
            self._prepare_side(name, side)
        self._door = Doorkeeper(settings.login, self._log_in, secrets)
        # A variable in the body may pick the bot that answers. A key may be rotated.
        picking = slots_in([settings.body, settings.form, settings.open_session and settings.open_session.parts])
        routing = {slot: self._variables[slot] for slot in picking & self._variables.keys()} | dict(parse_qsl(query))
        kept = {name: value for name, value in routing.items() if not names_a_credential(name.strip("${}"))}
        self.endpoint = digest([self._transports[""].endpoint, kept, self._headers, self._query])

    def is_connected(self, session: RemoteSession) -> bool:
        return self._sockets.holds(session)

    async def close(self) -> None:
        for closing in (self._sockets, *self._transports.values(), self._own_connections):
            if closing:
                await closing.close()

    async def send_turn(self, payload: Any, values: Values, session: RemoteSession) -> HttpAnswer:
        """`payload` is the template of the body, or of the form."""
        turn = SideRequest.model_construct(url=self._settings.url, headers={}, **{self._settings.payload_name: payload})
        return await self._door.let_in(lambda credentials: self._send("", turn, values, session, credentials))

    async def send_side(self, name: str, values: Values, session: RemoteSession) -> HttpAnswer:
        """The request in the settings' field `name`, once. Raises CallFailed, not yet masked, unless it succeeds."""
        side = self._settings.side_requests[name]
        answer = await self._door.let_in(lambda credentials: self._send(name, side, values, session, credentials))
        if 200 <= answer.status < 300:
            session.cookies |= answer.cookies
            return answer
        error = failures.error_in(answer, answer.json())
        assert error
        kind = failures.failure_of(error).kind
        advice = ". Check its url, method and headers" if kind is FailureKind.SETUP else ""
        refused = Refused(kind, f"{name} failed ({error.summary}){advice}", error.retry_after, said=error.message)
        refused.status = answer.status
        raise refused

    async def _log_in(self) -> HttpAnswer:
        assert self._settings.login
        return await self._send("login", self._settings.login, {"{session}": None}, RemoteSession(), Credentials())

    async def _send(
        self, name: str, request: SideRequest, said: Values, session: RemoteSession, credentials: Credentials
    ) -> HttpAnswer:
        values = {**self._variables, **said, **({"{token}": credentials.token} if self._settings.login else {})}
        in_url = {slot: quote(str(values[slot]), safe="") for slot in ID_SLOTS if values.get(slot) is not None}
        url = _over_http(filled(request.url, {**self._variables, **in_url}))
        if name:
            url = urljoin(filled(self._url, in_url), url)
        shares = name not in self._strangers
        if shares and (query := urlencode(filled(self._query, values))):
            url += ("&" if "?" in url else "?") + query
        kind = _FORM if request.form is not None else _JSON if name else {}
        written = (kind, self._headers if shares else {}, request.headers)
        headers = {key.lower(): str(value) for table in written for key, value in filled(table, values).items()}
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise CallFailed(FailureKind.REJECTED, "the session's id holds characters that no header may have")
        if cookies := {**credentials.cookies, **session.cookies}:
            own = filled(self._settings.headers | request.headers, values)
            given = (value for key, value in own.items() if key.lower() == "cookie")
            headers["cookie"] = "; ".join((*given, *(f"{key}={value}" for key, value in cookies.items())))
        data = _encoded(request, values)
        if self.is_websocket and not name:
            return await self._sockets.exchange(url, headers, data or "", session)
        return await self._transports[name].send(request.method, url, None if data is None else data.encode(), headers)

    def _prepare_side(self, name: str, side: SideRequest) -> None:
        field = f"{self._field}.{name}"
        self._read_variables(side.parts, field)
        written = filled(side.url, self._variables)
        if written.startswith(("ws:", "wss:")) or not is_url(url := urljoin(self._url, written)):
            raise InputError(f"{field}.url: {URL_ADVICE}")
        options = self._fixed()
        if name == "login" and urlsplit(url)[:2] != urlsplit(self._url)[:2]:  # another party, so not given our keys
            self._strangers.add(name)
            options = options.model_copy(update={"headers": {}, "query": {}})
        self._transports[name] = Transport(self._connections, url, options, self._secrets, self._field, {})

    def _fixed(self) -> ServiceSettings:
        """With only the headers and the query that every call has alike."""
        headers = {name: value for name, value in self._settings.headers.items() if name not in self._headers}
        query = {name: value for name, value in self._settings.query.items() if name not in self._query}
        return self._settings.model_copy(update={"headers": headers, "query": query})

    def _read_variables(self, parts: dict[str, Any], field: str) -> None:
        for name, template in parts.items():
            for slot in sorted(slots_in(template)):
                if slot.startswith("$"):
                    self._variables[slot] = self._secrets.expand(slot, f"{field}.{name}")
        written = [parts["body"], parts["form"], parts["headers"], dict(parse_qsl(parts["url"].partition("?")[2]))]
        placeholders = dict.fromkeys(slot for slot in slots_in(written) if slot.startswith("{"))
        self._secrets.expand(filled(written, placeholders), field)  # notes any key that is written out
        for name, value in filled(parts["headers"], self._variables).items():
            if not (name.replace("-", "_").isidentifier() and (name + value).isascii() and value.isprintable()):
                raise InputError(f"{field}.headers: {name} holds characters that no header may have.")

    def _with_certificate(self, folder: Path) -> Connections:
        given = self._settings.client_cert
        names = [given] if isinstance(given, str) else given or []
        field = f"{self._field}.client_cert"
        try:
            return Connections([folder / Path(self._secrets.expand(name, field)).expanduser() for name in names])
        except OSError as error:
            raise InputError(
                f"{field}: cannot read a certificate and its key from {' and '.join(names)} ({error.strerror}). "
                'Give PEM, with no passphrase: "client.pem" with both, or ["client.crt", "client.key"].'
            ) from None


def _per_call(table: dict[str, Any]) -> dict[str, Any]:
    """The entries that differ from call to call."""
    return {name: value for name, value in table.items() if slots_in(value) & ID_SLOTS}


def _over_http(url: str) -> str:
    """A WebSocket opens with an HTTP request."""
    return "http" + url[2:] if url.startswith(("ws:", "wss:")) else url


def _encoded(request: SideRequest, values: Values) -> str | None:
    if request.form is not None:
        fields = filled(request.form, values).items()
        texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields}
        return urlencode(texts, errors="surrogatepass")
    return None if request.body is None else json.dumps(filled(request.body, values))
