"""The usual ways in which a server allows 50 requests a second."""

from collections import deque
from functools import partial

RATE = 50


class TokenBucket:
    def __init__(self, burst):
        self.burst = self.tokens = burst
        self.filled_at = 0.0

    def admits(self, now):
        self.tokens = min(self.burst, self.tokens + (now - self.filled_at) * RATE)
        self.filled_at = now
        if self.tokens < 1:
            return False
        self.tokens -= 1
        return True


class FixedWindow:
    def __init__(self):
        self.second = self.count = 0

    def admits(self, now):
        if int(now) != self.second:
            self.second, self.count = int(now), 0
        self.count += 1
        return self.count <= RATE


class SlidingWindow:
    def __init__(self):
        self.admitted = deque(maxlen=RATE)

    def admits(self, now):
        if len(self.admitted) == RATE and now - self.admitted[0] < 1:
            return False
        self.admitted.append(now)
        return True


LIMITERS = {
    **{f"token bucket of {burst}": partial(TokenBucket, burst) for burst in (50, 5, 2)},
    "fixed window": FixedWindow,
    "sliding window": SlidingWindow,
}
