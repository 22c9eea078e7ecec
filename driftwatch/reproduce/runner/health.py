"""Telling a dead endpoint from one that fails on some items, or for a moment."""

import threading
import time
from collections.abc import Callable

_FAILURES_FOR_DEAD = 10
_FAILURES_FOR_DOUBT = 3
_PATIENCE_SECONDS = 10


class Health:
    """Counts the calls that began since the last reply and whose first try failed.

    Retries are not counted, so the few bad items that are left at the end of a run never look like an outage.
    Nor are throttled tries, which show that the server is alive.
    """

    def __init__(self, *, answered: bool, was_dead: bool, nearly_done: Callable[[], bool], committed: int = 0) -> None:
        """`committed` calls may be on their way before other items can be tried, so they may all be bad ones."""
        self._enough = _FAILURES_FOR_DEAD + committed
        self.replies = int(answered)
        self._was_dead = was_dead
        self._nearly_done = nearly_done
        self._lock = threading.Lock()
        self._waiting = 0
        self._failed = 0
        self._since = 0.0

    def begin(self) -> int:
        """A first try is sent. Returns what `end` needs."""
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
    def in_doubt(self) -> bool:
        """Time to try items from elsewhere in the set, in case these neighbours are all bad."""
        return self._failed >= _FAILURES_FOR_DOUBT

    @property
    def failing(self) -> bool:
        """Errors come faster than replies, so calls still in flight speak for the endpoint."""
        return not self.near_the_end and self._failed >= max(self._enough, 4 * self._waiting)

    @property
    def near_the_end(self) -> bool:
        """All the items that are left may be bad ones, and it costs little to try them."""
        return bool(self.replies) and self._nearly_done()

    def is_dead(self, *, out_of_retries: bool) -> bool:
        overdue = time.monotonic() - self._since > _PATIENCE_SECONDS
        return self.failing and (out_of_retries or overdue or self._was_dead)
