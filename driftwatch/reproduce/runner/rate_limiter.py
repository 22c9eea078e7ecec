"""Applies an endpoint's concurrency and rate limits. All the runs of a job share one limiter for each endpoint."""

import threading
import time

from driftwatch.spec.endpoint import Endpoint

THROTTLE_PATIENCE = 600
"""How many seconds a server may throttle every request before the run gives up on it."""

_POLL = 0.2
_LONGEST_PAUSE = 15
# After a 429 halves the calls in flight, each reply adds this fraction of a call back.
_REGROWTH = 0.25


class RateLimiter:
    """Lets a call start when the concurrency, the request and token rates, and the last Retry-After all allow it.

    It also holds calls back while many replies are unsaved, so that a kill loses at most twice `slots` of them.
    """

    def __init__(self, endpoint: Endpoint, slots: int) -> None:
        self.slots = slots
        self.unsaved = 0
        """Calls that have started and are not yet in the store."""
        self._changed = threading.Condition(threading.Lock())
        self._in_flight = 0
        self._window = float(slots)
        self._request_seconds = 60 / endpoint.requests_per_minute if endpoint.requests_per_minute else 0.0
        self._token_seconds = 60 / endpoint.tokens_per_minute if endpoint.tokens_per_minute else 0.0
        self._next_request = self._next_tokens = self._paused_until = 0.0
        self._throttled_since: float | None = None

    def acquire(self, tokens: int, stopped: threading.Event) -> bool:
        """Wait until a call that is expected to use `tokens` may start. Return False if the run stops first."""
        with self._changed:
            while not stopped.is_set():
                now = time.monotonic()
                early = max(self._next_request, self._next_tokens, self._paused_until) - now
                if early > 0:
                    self._changed.wait(min(early, _POLL))
                elif self._in_flight + 1 > self._window or self.unsaved >= 2 * self.slots:
                    self._changed.wait(_POLL)
                else:
                    self._in_flight += 1
                    self.unsaved += 1
                    self._next_request = _paced(self._next_request, now, self._request_seconds)
                    self._next_tokens = _paced(self._next_tokens, now, self._token_seconds * tokens)
                    return True
            return False

    def release(self, more_tokens: int, *, throttled: bool) -> None:
        """Record that a call has ended. `more_tokens` is what it used beyond the expected, and may be negative."""
        with self._changed:
            self._in_flight -= 1
            self._next_tokens += self._token_seconds * more_tokens
            if not throttled:
                self._window = min(self.slots, self._window + _REGROWTH)
                self._throttled_since = None
            self._changed.notify()

    def slow_down(self, seconds: float | None) -> None:
        """React to throttling: start nothing for `seconds`, and halve the number of calls in flight.

        If the server names no time, the pause is a third of the time for which it has been throttling.
        """
        with self._changed:
            now = time.monotonic()
            self._throttled_since = self._throttled_since or now
            pause = seconds or min(_LONGEST_PAUSE, (now - self._throttled_since) / 3)
            self._paused_until = max(self._paused_until, now + pause)
            self._window = max(1.0, self._window / 2)

    @property
    def throttled_for(self) -> float:
        """The seconds for which every call has been throttled."""
        return time.monotonic() - since if (since := self._throttled_since) else 0.0

    def mark_saved(self, calls: int) -> None:
        with self._changed:
            self.unsaved -= calls
            self._changed.notify(calls)

    @property
    def backed_up(self) -> bool:
        """Whether so many replies are unsaved that they should be saved now, before a call is held back."""
        return 2 * (self.unsaved - self._in_flight) >= self.slots


def _paced(due: float, now: float, gap: float) -> float:
    """Return when the next call may start. A short oversleep is made up, or high rates would not be reached."""
    return max(due, now - min(gap / 2, 0.01)) + gap
