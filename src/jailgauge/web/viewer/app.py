"""The viewer's routes. Its token opens everything but a review; a review's token opens that review alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from jailgauge.core.errors import InputError, JailgaugeError
from jailgauge.core.text import one_line
from jailgauge.review.session import ReviewSession, file_identity
from jailgauge.review.sheet import LONGEST_NAME
from jailgauge.web.review.routes import ReviewRoutes
from jailgauge.web.server import LocalServer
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

    def correct(
        self, folder: Path, attempt: int, mark: str, flagged: bool | None, author: str, reason: str
    ) -> None: ...

    def start_review(self, folder: Path) -> ReviewSession: ...

    def publish(self, folder: Path) -> None: ...


class Viewer:
    def __init__(self, runs: Runs, writer: Writer, server: LocalServer) -> None:
        self._runs, self._writer, self._server = runs, writer, server
        self._review_addresses: dict[int, str] = {}
        self.routes = [
            *(Route(path, self._showing(page)) for path, page in _PAGES.items()),
            Route("/correction", self._correct, methods=["POST"]),
            Route("/start-review", self._start_review, methods=["POST"]),
        ]

    def _showing(self, page: Callable[[Runs, pages.Query], pages.Page]) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            try:
                template, inputs = page(self._runs, request.query_params)
                body, status = render(template, self._server.token, inputs), 200
            except (JailgaugeError, OSError) as error:
                inputs, status = {}, 404 if isinstance(error, NotFound) else 409
                body = render("problem.html", self._server.token, {"problem": str(error)})
            if request.headers.get("x-body-only"):  # an open page, following the run
                return HTMLResponse(body, status)
            frame = {"body": body, "run": inputs.get("run"), "folder": self._runs.folder, "nonce": request.state.nonce}
            return HTMLResponse(render("frame.html", self._server.token, frame), status)

        return show

    async def _correct(self, request: Request) -> Response:
        reason = " ".join((await request.body()).decode(errors="replace").split())
        run = await run_in_threadpool(self._save_correction, request.query_params, reason)
        return JSONResponse({"saved": True}, background=BackgroundTask(self._writer.publish, run.folder))

    def _save_correction(self, query: pages.Query, reason: str) -> Run:
        run, attempt = self._runs.named(query.get("run", "")), pages.whole_number(query, "id")
        author = one_line(query.get("author", ""), LONGEST_NAME)
        if query.get("verdict") not in _VERDICTS or not run.index.get().has(attempt):
            raise InputError("Choose an attempt of this run, and a verdict.")
        if not author or not 0 < len(reason) <= LONGEST_REASON:
            raise InputError(f"Give your name, and a reason of at most {LONGEST_REASON:,} characters.")
        self._writer.correct(run.folder, attempt, query.get("mark", ""), _VERDICTS[query["verdict"]], author, reason)
        return run

    async def _start_review(self, request: Request) -> Response:
        run = self._runs.named(request.query_params.get("run", ""))
        file = file_identity(run.folder)
        if file not in self._review_addresses:
            routes = ReviewRoutes(self._writer.start_review(run.folder)).routes
            self._review_addresses[file] = self._server.share(routes)
        return JSONResponse({"address": self._review_addresses[file]})
