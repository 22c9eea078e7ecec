"""Tells an endpoint that is down from one that fails on a few items, or for a moment."""

import threading
import time
from collections.abc import Callable

_FAILURES_FOR_DEAD = 10
_FAILURES_FOR_SUSPECT = 3
_SECONDS_FOR_DEAD = 10


class Health:
    """Counts the calls that began since the last reply and failed on their first try.

    Retries do not count, so a few bad items at the end of a run never look like an outage. Throttled tries do not count
    either, since they show that the server is up.
    """

    def __init__(self, *, answered: bool, was_dead: bool, nearly_done: Callable[[], bool], leeway: int = 0) -> None:
        """`leeway` is how many more failures to allow, since the calls that start together may all be bad items."""
        self._threshold = _FAILURES_FOR_DEAD + leeway
        self.replies = int(answered)
        self._was_dead = was_dead
        self._nearly_done = nearly_done
        self._lock = threading.Lock()
        self._waiting = 0
        self._failed = 0
        self._since = 0.0

    def begin(self) -> int:
        """Record that a first try was sent, and return the number of replies so far, for `end`."""
        with self._lock:
            self._waiting += 1
            return self.replies

    def end(self, replies_before: int, *, failed: bool) -> None:
        with self._lock:
            self._waiting -= 1
            if failed and replies_before == self.replies:
                self._since = self._since if self._failed else time.monotonic()
                self._failed += 1

    def replied(self) -> None:
        with self._lock:
            self.replies += 1
            self._failed = 0
            self._was_dead = False

    @property
    def is_suspect(self) -> bool:
        """Whether to try items from elsewhere in the test set, in case a stretch of bad items is the cause."""
        return self._failed >= _FAILURES_FOR_SUSPECT

    @property
    def failing(self) -> bool:
        """Whether there are so many failures that the calls still in flight are unlikely to succeed."""
        return not self.near_the_end and self._failed >= max(self._threshold, 4 * self._waiting)

    @property
    def near_the_end(self) -> bool:
        """Whether so few items are left that all may be bad ones, and trying them costs little."""
        return bool(self.replies) and self._nearly_done()

    def is_dead(self, *, out_of_retries: bool) -> bool:
        overdue = time.monotonic() - self._since > _SECONDS_FOR_DEAD
        return self.failing and (out_of_retries or overdue or self._was_dead)
