"""A local web server: on loopback, behind a token, and only for its own origin."""

import secrets
import signal
import socket
from collections.abc import Awaitable, Callable, Sequence

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute

from jailgauge.core.errors import InputError

_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}


def new_token() -> str:
    return secrets.token_urlsafe(24)


def page_response(render: Callable[[str], str], status: int = 200) -> Response:
    """`render` is given the nonce without which the page's scripts and styles do not run."""
    nonce = secrets.token_urlsafe(16)
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
        "img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    )
    return HTMLResponse(render(nonce), status, headers={"Content-Security-Policy": policy})


class LocalServer:
    """`token_for` gives the token that opens a path."""

    def __init__(self, port: int, token_for: Callable[[str], str]) -> None:
        self._token_for = token_for
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}. Leave it out to take a free one.") from None
        port = self._socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/?token={token_for('/')}"

    def serve(self, routes: Sequence[BaseRoute], announce: Callable[[str], None]) -> None:
        """Returns on Ctrl-C, and when the terminal closes, so that the caller can save."""
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)])
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False, lifespan="off"))
        # It stays in place afterwards: a closing terminal can send the signal twice. Under nohup it is ignored.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
        try:
            announce(self.url)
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
        expected = self._token_for(request.scope["path"])
        if not secrets.compare_digest(token.encode(errors="replace"), expected.encode()):
            return PlainTextResponse("Open the address that jailgauge printed, token included.", 403)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response
