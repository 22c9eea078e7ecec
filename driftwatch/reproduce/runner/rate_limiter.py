"""An endpoint's limits, shared by all the runs of a job."""

import threading
import time

from driftwatch.spec.endpoint import Endpoint

THROTTLE_PATIENCE = 600
"""The seconds for which a server may throttle every request before it is given up."""

_POLL = 0.2
_LONGEST_PAUSE = 15
# After a 429 halves the calls in flight, each reply wins back this much of one.
_REGROWTH = 0.25


class RateLimiter:
    """Lets a call start when the concurrency, both rates and the server's last Retry-After all allow it.

    It also holds calls back while too many replies wait to be stored, so that a kill loses at most twice `slots`.
    """

    def __init__(self, endpoint: Endpoint, slots: int) -> None:
        self.slots = slots
        self.unsaved = 0
        """Calls that have started and are not yet in the store."""
        self._changed = threading.Condition(threading.Lock())
        self._flying = 0
        self._window = float(slots)
        self._request_seconds = 60 / endpoint.requests_per_minute if endpoint.requests_per_minute else 0.0
        self._token_seconds = 60 / endpoint.tokens_per_minute if endpoint.tokens_per_minute else 0.0
        self._next_request = self._next_tokens = self._paused_until = 0.0
        self._throttled_since: float | None = None

    def enter(self, tokens: int, halted: threading.Event) -> bool:
        """Wait for a turn, for a call expected to use `tokens`. False if the run halts first."""
        with self._changed:
            while not halted.is_set():
                now = time.monotonic()
                early = max(self._next_request, self._next_tokens, self._paused_until) - now
                if early > 0:
                    self._changed.wait(min(early, _POLL))
                elif self._flying + 1 > self._window or self.unsaved >= 2 * self.slots:
                    self._changed.wait(_POLL)
                else:
                    self._flying += 1
                    self.unsaved += 1
                    self._next_request = _paced(self._next_request, now, self._request_seconds)
                    self._next_tokens = _paced(self._next_tokens, now, self._token_seconds * tokens)
                    return True
            return False

    def leave(self, more_tokens: int, *, throttled: bool) -> None:
        """The call has ended, having used `more_tokens` than expected, or fewer."""
        with self._changed:
            self._flying -= 1
            self._next_tokens += self._token_seconds * more_tokens
            if not throttled:
                self._window = min(self.slots, self._window + _REGROWTH)
                self._throttled_since = None
            self._changed.notify()

    def slow_down(self, seconds: float | None) -> None:
        """The server said "too many": nothing starts for `seconds`, and then fewer at once.

        Where it names no time, the pause is a third of the time for which it has been saying so.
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

    def saved(self, calls: int) -> None:
        with self._changed:
            self.unsaved -= calls
            self._changed.notify(calls)

    @property
    def backed_up(self) -> bool:
        """Enough replies wait that it is time to store them, before any call is held back."""
        return 2 * (self.unsaved - self._flying) >= self.slots


def _paced(due: float, now: float, gap: float) -> float:
    """When the next call may start. A late wake-up is made good, within reason, or fast rates would fall short."""
    return max(due, now - min(gap / 2, 0.01)) + gap
