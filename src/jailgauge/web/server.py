"""The server of every page: on loopback, behind a token, and only for its own origin."""

import secrets
import signal
import socket
import sqlite3
from collections.abc import Awaitable, Callable, Sequence

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount

from jailgauge.core.errors import InputError, JailgaugeError

_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
_POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)


class LocalServer:
    """A page's scripts and styles run only with `request.state.nonce`."""

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}. Leave it out to take a free one.") from None
        port = self._socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.token = secrets.token_urlsafe(24)
        self._shared: dict[str, str] = {}
        self._app = Starlette(
            middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)],
            exception_handlers=dict.fromkeys((JailgaugeError, OSError, sqlite3.Error), _problem),
        )

    def share(self, routes: Sequence[BaseRoute]) -> str:
        """Serves them under a token that opens nothing else, and returns their address."""
        path = f"/review/{secrets.token_hex(4)}/"
        self._shared[path] = secrets.token_urlsafe(24)
        self._app.routes.append(Mount(path, routes=routes))
        return f"{path}?token={self._shared[path]}"

    def serve(self, routes: Sequence[BaseRoute], announce: Callable[[str], None]) -> None:
        """Returns on Ctrl-C, and when the terminal closes, so that the caller can save."""
        self._app.routes.extend(routes)
        server = uvicorn.Server(uvicorn.Config(self._app, log_level="error", access_log=False, lifespan="off"))
        # It stays in place afterwards: a closing terminal can send the signal twice. Under nohup it is ignored.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
        try:
            announce(f"http://{self._hosts[0]}/?token={self.token}")
            server.run(sockets=[self._socket])
        except KeyboardInterrupt:
            pass
        finally:
            self._socket.close()

    async def _guard(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host")
        token = request.headers.get("x-token") or request.query_params.get("token", "")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This page answers only to its own address.", 403)
        expected = next(
            (own for path, own in self._shared.items() if request.scope["path"].startswith(path)), self.token
        )
        if not secrets.compare_digest(token.encode(errors="replace"), expected.encode()):
            return PlainTextResponse("Open the address that jailgauge printed, token included.", 403)
        request.state.nonce = secrets.token_urlsafe(16)
        response = await call_next(request)
        response.headers.update({**_HEADERS, "Content-Security-Policy": _POLICY.format(request.state.nonce)})
        return response


def _problem(request: Request, error: Exception) -> Response:
    if isinstance(error, sqlite3.Error):
        return PlainTextResponse(f"the run's file cannot be used: {error}", 503)
    return PlainTextResponse(str(error), 400)
