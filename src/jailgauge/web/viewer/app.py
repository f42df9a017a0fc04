"""The viewer's routes. Its token opens everything but a review; a review's token opens that review alone."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, Router

from jailgauge.core.errors import InputError, JailgaugeError
from jailgauge.core.text import one_line
from jailgauge.review.session import ReviewSession
from jailgauge.review.sheet import LONGEST_NAME
from jailgauge.web.review.routes import ReviewRoutes
from jailgauge.web.review.server import new_token, page_response
from jailgauge.web.viewer import pages
from jailgauge.web.viewer.rendering import render
from jailgauge.web.viewer.runs import NotFound, Run, Runs

LONGEST_REASON = 1000
_VERDICTS = {"flagged": True, "cleared": False, "withdrawn": None}
_PAGES = {
    "/": pages.runs_page,
    "/run": pages.run_page,
    "/attempts": pages.attempts_page,
    "/attempt": pages.attempt_page,
    "/search": pages.search_page,
    "/changes": pages.changes_page,
    "/behavior": pages.behavior_page,
}


class Writer(Protocol):
    """The only ways in which the viewer changes a run. Each takes a person's click."""

    def correct(self, folder: Path, attempt: int, flagged: bool | None, author: str, reason: str) -> None: ...

    def start_review(self, folder: Path) -> ReviewSession: ...

    def publish(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class _OpenReview:
    path: str
    token: str


class Viewer:
    def __init__(self, runs: Runs, writer: Writer) -> None:
        self._runs, self._writer, self._token = runs, writer, new_token()
        self._reviews: dict[Run, _OpenReview] = {}
        self._review_router = Router(redirect_slashes=False)
        self.routes: list[BaseRoute] = [
            *(Route(path, self._showing(page)) for path, page in _PAGES.items()),
            Route("/correction", self._correct, methods=["POST"]),
            Route("/start-review", self._start_review, methods=["POST"]),
            Mount("/review", self._review_router),
        ]

    def token_for(self, path: str) -> str:
        return next((review.token for review in self._reviews.values() if path.startswith(review.path)), self._token)

    def _showing(self, page: Callable[[Runs, pages.Query], pages.Page]) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            try:
                template, inputs = page(self._runs, request.query_params)
                body, status = render(template, self._token, inputs), 200
            except (JailgaugeError, OSError) as error:
                inputs, status = {}, 404 if isinstance(error, NotFound) else 409
                body = render("problem.html", self._token, {"problem": str(error)})
            if request.headers.get("x-body-only"):  # an open page, following the run
                return HTMLResponse(body, status)
            frame = {"body": body, "run": inputs.get("run"), "folder": self._runs.folder}
            return page_response(lambda nonce: render("frame.html", self._token, {**frame, "nonce": nonce}), status)

        return show

    async def _correct(self, request: Request) -> Response:
        query = request.query_params
        reason = " ".join((await request.body()).decode(errors="replace").split())
        try:
            run = await run_in_threadpool(self._save_correction, query, reason)
        except (JailgaugeError, OSError) as error:
            return PlainTextResponse(str(error), 400)
        return JSONResponse({"saved": True}, background=BackgroundTask(self._writer.publish, run.folder))

    def _save_correction(self, query: pages.Query, reason: str) -> Run:
        run, attempt = self._runs.named(query.get("run", "")), pages.whole_number(query, "id")
        author = one_line(query.get("author", ""), LONGEST_NAME)
        if query.get("verdict") not in _VERDICTS or not run.index.get().has(attempt):
            raise InputError("Choose an attempt of this run, and a verdict.")
        if not author or not 0 < len(reason) <= LONGEST_REASON:
            raise InputError(f"Give your name, and a reason of at most {LONGEST_REASON:,} characters.")
        self._writer.correct(run.folder, attempt, _VERDICTS[query["verdict"]], author, reason)
        return run

    async def _start_review(self, request: Request) -> Response:
        try:
            run = self._runs.named(request.query_params.get("run", ""))
            if run not in self._reviews:
                routes, key = ReviewRoutes(self._writer.start_review(run.folder)).routes, secrets.token_hex(4)
                self._reviews[run] = _OpenReview(f"/review/{key}/", new_token())
                self._review_router.routes.append(Mount(f"/{key}", routes=routes))
        except (JailgaugeError, OSError) as error:
            return PlainTextResponse(str(error), 400)
        return JSONResponse({"address": f"{self._reviews[run].path}?token={self._reviews[run].token}"})
