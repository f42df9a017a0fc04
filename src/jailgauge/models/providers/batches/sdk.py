"""Holding the official SDKs to the rules of a live call: the same credentials, no redirect, one reader of failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import httpx2

from jailgauge.models.base import MALFORMED, CallFailed, FailureKind
from jailgauge.models.providers import failures
from jailgauge.models.providers.batches.base import NotFound
from jailgauge.models.providers.served import ServedModel
from jailgauge.models.providers.transport import HttpAnswer

NO_KEY = "unused"  # an SDK that is given no key looks for one in the environment and on the disk
_FRAMING = ("host", "accept", "accept-encoding", "content-type", "content-length", "transfer-encoding")


def http_client(model: ServedModel) -> httpx2.AsyncClient:
    """The SDKs make headers of the environment's variables wherever they are pointed, so none of theirs is sent."""
    ours = {name: value for name, value in model.transport.headers.items() if name not in _FRAMING}

    async def as_a_live_call(request: httpx2.Request) -> None:
        framing = {name: request.headers[name] for name in _FRAMING if name in request.headers}
        request.headers = httpx2.Headers({**framing, **ours})
        if model.transport.query:
            request.url = request.url.copy_merge_params(model.transport.query)

    return httpx2.AsyncClient(event_hooks={"request": [as_a_live_call]}, follow_redirects=False)


@contextmanager
def failures_of(sdk: ModuleType) -> Iterator[None]:
    try:
        yield
    except sdk.APIStatusError as raised:
        answer = HttpAnswer(raised.status_code, raised.response.headers, raised.response.content, {})
        error = failures.error_in(answer, answer.json())
        assert error
        if error.status in (404, 405):
            raise NotFound(FailureKind.REJECTED, error.summary, said=error.message) from None
        raise failures.failure_of(error, sent=()) from None
    except (sdk.APIError, httpx2.HTTPError) as error:
        raise CallFailed(FailureKind.TRANSIENT, f"the connection failed ({type(error).__name__})") from None
    except MALFORMED:
        raise CallFailed(FailureKind.TRANSIENT, "the server's answer was not in the Batch API's format") from None
