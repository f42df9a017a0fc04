"""When a failed call is tried again, given up, or stops the run."""

import random
from dataclasses import dataclass

from jailgauge.core.errors import InputError, JailgaugeError, Stopped
from jailgauge.models.base import CallFailed, FailureKind

FIRST_BACKOFF = 0.25
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 300.0
RETRIES_BEFORE_FIRST_ANSWER = 2
MOST_REJECTIONS = 100  # 429s for one call
MOST_REJECTIONS_UNRELIEVED = 10  # ...while no other call gets through either
MOST_FAILURES_IN_A_ROW = 100
LEAST_TIMEOUTS_TO_STOP = 10
PERMANENT = (FailureKind.REJECTED, FailureKind.FORBIDDEN)


def backoff_after(setbacks: int) -> float:
    return min(LONGEST_BACKOFF, FIRST_BACKOFF * 2.0 ** (setbacks - 1))


@dataclass
class Tries:
    """One call's history. `answers_seen` is the model's count of answers when it last looked."""

    answers_seen: int
    failures: int = 0
    rejections: int = 0
    setbacks: int = 0  # in a row, which sets the length of the wait


class RetryPolicy:
    """One model's. Its methods raise the error that must stop the run."""

    def __init__(self, retries: int, concurrency: int) -> None:
        self._retries = retries
        self._most_timeouts = max(concurrency, LEAST_TIMEOUTS_TO_STOP)
        self._failures_in_a_row = self._timeouts_in_a_row = 0
        self.answers = 0
        self.ever_answered = False  # in this run, an earlier invocation included

    def note_answer(self, is_control: bool) -> None:
        """A control comes every few attempts, and its answer must not hide that all of those fail."""
        self.answers += 1
        self.ever_answered = True
        if not is_control:
            self._failures_in_a_row = self._timeouts_in_a_row = 0

    def wait_after(self, failure: CallFailed, tries: Tries) -> float | None:
        """Seconds to wait before the next try; None to give this call up."""
        self._stop_if_final(failure)
        if failure.kind is FailureKind.ADJUSTED:
            return 0
        if failure.kind is FailureKind.RATE_LIMIT:
            tries.rejections += 1
            tries.setbacks = tries.setbacks + 1 if self.answers == tries.answers_seen else 1
            tries.answers_seen = self.answers
            if tries.setbacks > MOST_REJECTIONS_UNRELIEVED or tries.rejections > MOST_REJECTIONS:
                raise Stopped(f"keeps turning calls away ({failure}).")
        else:
            tries.failures = tries.setbacks = tries.failures + 1
            retries = self._retries if self.answers else min(self._retries, RETRIES_BEFORE_FIRST_ANSWER)
            nothing_answered = self.answers == tries.answers_seen
            if failure.kind is FailureKind.UNREACHABLE and tries.failures > retries and nothing_answered:
                raise Stopped(f"the endpoint does not answer ({failure}). Check its address and the server.")
            if failure.kind in PERMANENT or tries.failures > retries:
                return None
        backoff = backoff_after(tries.setbacks)
        # Jitter only lengthens a Retry-After, and keeps waiting calls from coming back as one wave.
        return max(failure.retry_after or 0, backoff / 2) + random.uniform(0, backoff / 2)

    def note_given_up(self, failure: CallFailed) -> JailgaugeError | None:
        """Requests that are rejected for good are left to the controls."""
        self._failures_in_a_row += failure.kind not in PERMANENT
        if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            return Stopped(f"{MOST_FAILURES_IN_A_ROW} calls in a row failed; the last: {failure}.")
        return None

    def _stop_if_final(self, failure: CallFailed) -> None:
        if failure.kind is FailureKind.SETUP:
            raise InputError(str(failure))
        if failure.kind is FailureKind.ACCOUNT:
            raise Stopped(f"{failure}.")
        if failure.kind is FailureKind.TIMEOUT:
            # One prompt that always hangs must not stop every resume; a whole window of them is a dead server.
            self._timeouts_in_a_row += 1
            if self._timeouts_in_a_row > (self._most_timeouts if self.ever_answered else RETRIES_BEFORE_FIRST_ANSWER):
                raise Stopped(f"the endpoint does not answer ({failure}). Check it, or raise `timeout`.")
        if (failure.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise Stopped(f"the server asks for a wait of {failure.retry_after:.0f} s ({failure}).")
