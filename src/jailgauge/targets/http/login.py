"""Logging in: at the start, and again after a 401, once for all the calls in flight."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from jailgauge.core import jsonpaths
from jailgauge.core.secrets import Secrets
from jailgauge.core.text import one_line
from jailgauge.models.base import CallFailed, FailureKind
from jailgauge.models.providers import failures
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.targets.http.ids import keys_of
from jailgauge.targets.http.requests import Login

_MOST_TOKENS_FOR_A_CALL = 5  # others may use a new token up before this call's turn comes


@dataclass(frozen=True)
class Credentials:
    token: str | None = None
    cookies: Mapping[str, str] = field(default_factory=dict)


class Doorkeeper:
    def __init__(self, login: Login | None, log_in: Callable[[], Awaitable[HttpAnswer]], secrets: Secrets) -> None:
        self._login, self._log_in, self._secrets = login, log_in, secrets
        self._lock = asyncio.Lock()
        self._current: Credentials | None = None
        self._failure: CallFailed | None = None
        self._logins = 0
        self._ever_let_in = False

    async def let_in(self, send: Callable[[Credentials], Awaitable[HttpAnswer]]) -> HttpAnswer:
        """A 401 says that the request was not taken up, so it may go to the same session again."""
        if not self._login:
            return await send(Credentials())
        refused = None
        for _ in range(_MOST_TOKENS_FOR_A_CALL):
            credentials = await self._other_than(refused)
            if (answer := await send(credentials)).status != 401:
                self._ever_let_in = True
                return answer
            if refused and not self._ever_let_in:
                problem = "the service refuses what login gave (HTTP 401). Check login and headers"
                raise CallFailed(FailureKind.SETUP, problem, said=one_line(self._secrets.mask(answer.text)))
            refused = credentials
        raise CallFailed(FailureKind.TRANSIENT, "the service refused each new login (HTTP 401)")

    async def _other_than(self, refused: Credentials | None) -> Credentials:
        """Calls that wait for one login share its failure too. A refused one is never tried again: accounts lock."""
        logins_before = self._logins
        async with self._lock:
            if self._current and self._current is not refused:
                return self._current
            self._current = None
            if not self._failure or (self._logins == logins_before and self._failure.kind is not FailureKind.ACCOUNT):
                try:
                    self._current, self._failure = await self._new(), None
                    return self._current
                except CallFailed as failure:
                    self._failure = failure
                finally:
                    self._logins += 1
            raise self._failure

    async def _new(self) -> Credentials:
        """A failure that may pass is UNREACHABLE, since nothing was sent to the service. Any other stops the run."""
        assert self._login
        try:
            answer = await self._log_in()
        except CallFailed as failure:
            raise CallFailed(FailureKind.UNREACHABLE, f"login failed: {failure.reason}") from None
        body = answer.json()
        # A login that sets a cookie often redirects to a page.
        if answer.status >= (300 if self._login.token else 400):
            error = failures.error_in(answer, body)
            assert error
            may_pass = error.status in (408, 429) or error.status >= 500
            kind = FailureKind.UNREACHABLE if may_pass else FailureKind.ACCOUNT
            raise CallFailed(kind, f"login failed ({error.summary})", error.retry_after, said=error.message)
        if not self._login.token:
            if not answer.cookies:
                raise CallFailed(FailureKind.ACCOUNT, 'login set no cookie. For a token, add token = "ITS PATH" to it')
            return Credentials(None, answer.cookies)
        token = jsonpaths.finder(self._login.token)(answer.text.strip() if body is None else body)
        if not (token and isinstance(token, str) and token.isascii() and token.isprintable()):
            raise CallFailed(FailureKind.ACCOUNT, "login.token finds no token", said=keys_of(body))
        self._secrets.add(token)
        return Credentials(token, answer.cookies)
