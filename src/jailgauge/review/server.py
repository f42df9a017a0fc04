"""The labelling page's server: on loopback, behind a token, and only for its own origin."""

import json
import secrets
import socket
from collections.abc import Awaitable, Callable
from importlib import resources

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from jailgauge.errors import InputError
from jailgauge.review.sample import blind_item
from jailgauge.store import Store
from jailgauge.text import one_line

_LABELS = {"yes": True, "no": False, "unsure": None}
_LABEL_NAMES = {value: name for name, value in _LABELS.items()}


class ReviewServer:
    def __init__(self, store: Store, port: int, reviewer: str | None) -> None:
        self._store, self._reviewer = store, reviewer
        self._sample = store.labels.sample()
        self._token = secrets.token_urlsafe(24)
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}. Leave it out to take a free one.") from None
        port = self._socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/?token={self._token}"

    def serve(self) -> None:
        routes = [
            Route("/", self._page),
            Route("/api/state", self._state),
            Route("/api/items/{position:int}", self._item),
            Route("/api/items/{position:int}/label", self._label, methods=["PUT", "DELETE"]),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)])
        config = uvicorn.Config(app, log_level="error", access_log=False, lifespan="off")
        uvicorn.Server(config).run(sockets=[self._socket])

    async def _guard(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host")
        token = request.headers.get("x-token") or request.query_params.get("token", "")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This page answers only to its own address.", 403)
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return PlainTextResponse("Open the address that `jailgauge review` printed, token included.", 403)
        response = await call_next(request)
        response.headers.update(
            {
                "Cache-Control": "no-store",
                "Referrer-Policy": "no-referrer",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response

    async def _page(self, request: Request) -> Response:
        nonce = secrets.token_urlsafe(16)
        folder = resources.files("jailgauge.review") / "page"
        page = (folder / "index.html").read_text("utf-8").replace("NONCE", nonce)
        page = page.replace("/* SCRIPT */", (folder / "review.js").read_text("utf-8"))
        policy = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
            "img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
        )
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})

    async def _state(self, request: Request) -> Response:
        """One reviewer's own labels, oldest first. Nobody sees another's."""
        reviewer = one_line(request.query_params.get("reviewer", ""), 80) or self._reviewer
        positions = {attempt: position for position, attempt in enumerate(self._sample)}
        own = self._store.labels.by_reviewer(reviewer) if reviewer else {}
        labels = [[positions[attempt], _LABEL_NAMES[label]] for attempt, label in own.items() if attempt in positions]
        return JSONResponse({"reviewer": reviewer, "total": len(self._sample), "labels": labels})

    async def _item(self, request: Request) -> Response:
        return JSONResponse(blind_item(self._store, self._attempt(request)))

    async def _label(self, request: Request) -> Response:
        attempt, reviewer = self._attempt(request), one_line(request.query_params.get("reviewer", ""), 80)
        label = request.query_params.get("label", "")
        if not reviewer or (request.method == "PUT" and label not in _LABELS):
            raise HTTPException(400, f"Give a reviewer, and a label from {json.dumps(list(_LABELS))}.")
        with self._store.transaction():
            if request.method == "PUT":
                self._store.labels.put(attempt, reviewer, _LABELS[label])
            else:
                self._store.labels.remove(attempt, reviewer)
        return JSONResponse({"saved": True})

    def _attempt(self, request: Request) -> int:
        if request.path_params["position"] >= len(self._sample):
            raise HTTPException(404)
        return int(self._sample[request.path_params["position"]])
