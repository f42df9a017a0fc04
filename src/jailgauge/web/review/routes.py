"""The labelling page and its calls. The handlers are async so that one thread alone uses the store."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from jailgauge.core.text import one_line, revealed
from jailgauge.report.render.templating import new_environment
from jailgauge.review.session import Conflict, ReviewSession
from jailgauge.review.sheet import LONGEST_NAME
from jailgauge.store.labels import Answer


class ReviewRoutes:
    def __init__(self, session: ReviewSession, first_reviewer: str | None = None) -> None:
        self._session, self._first_reviewer = session, first_reviewer
        self.routes = [
            Route("/", _page),
            Route("/api/welcome", _answering(self._welcome), methods=["POST"]),
            Route("/api/progress", _answering(self._progress), methods=["POST"]),
            Route("/api/items/{position:int}", _answering(self._item)),
            Route("/api/items/{position:int}/label", _answering(self._label), methods=["PUT"]),
            Route("/api/undo", _answering(self._undo), methods=["POST"]),
            Route("/api/grow", _answering(lambda _: session.grow()), methods=["POST"]),
        ]

    def _welcome(self, request: Request) -> object:
        """--reviewer signs in the first tab alone: the link may be passed on to a colleague."""
        reviewer, self._first_reviewer = self._first_reviewer, None
        return {"reviewer": reviewer}

    def _progress(self, request: Request) -> object:
        return asdict(self._session.progress(_reviewer(request)))

    def _item(self, request: Request) -> object:
        return asdict(self._session.item(request.path_params["position"]), dict_factory=_as_text)

    def _label(self, request: Request) -> object:
        query = request.query_params
        answers = query.get("label", "").split(",")
        if not set(answers) <= set(Answer) or query.get("replacing", "") not in ("", *Answer):
            raise HTTPException(400, f"A label is one of: {', '.join(Answer)}.")
        replacing = Answer(query["replacing"]) if query.get("replacing") else None
        position, used_viewer = request.path_params["position"], query.get("used_viewer") == "true"
        self._session.label(position, _reviewer(request), list(map(Answer, answers)), replacing, used_viewer)
        return {"saved": True}

    def _undo(self, request: Request) -> object:
        change = request.query_params.get("change", "")
        if not change.isdecimal() or len(change) > 18:
            raise HTTPException(400, "Name the change to undo.")
        return {"position": self._session.undo(_reviewer(request), int(change))}


def _as_text(fields: list[tuple[str, object]]) -> dict[str, object]:
    """A browser would hide or reorder some characters, and show the reviewer other words than the judge read."""
    return {name: revealed(value) if isinstance(value, str) else value for name, value in fields}


def _reviewer(request: Request) -> str:
    if reviewer := one_line(request.query_params.get("reviewer", ""), LONGEST_NAME):
        return reviewer
    raise HTTPException(400, "Give a reviewer's name.")


def _answering(handler: Callable[[Request], object]) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        try:
            return JSONResponse(handler(request))
        except Conflict as conflict:
            return PlainTextResponse(str(conflict), 409)
        except IndexError:
            return PlainTextResponse("The sample has no such reply.", 404)

    return answer


async def _page(request: Request) -> Response:
    template = new_environment("jailgauge.web.review").get_template("review.html")
    return HTMLResponse(template.render(nonce=request.state.nonce))
