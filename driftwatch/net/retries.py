"""The retry loop, and the usual policy for it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TypeVar

T = TypeVar("T")
E = TypeVar("E", bound=Exception)


class AttemptFailed(Exception):
    """A failure that says whether another attempt may succeed."""

    def __init__(self, reason: str, *, retryable: bool = False, timed_out: bool = False, retry_after: float = 0):
        super().__init__(reason)
        self.retryable = retryable
        self.timed_out = timed_out
        self.retry_after = retry_after
        """The seconds that the server asked us to wait."""


def retry(
    attempt: Callable[[], T],
    errors: type[E],
    policy: Callable[[E], float | None],
    wait: Callable[[float], object] | None = None,
) -> T:
    """Call `attempt` until it returns. After each of `errors`, `policy` gives the pause, or None to raise the error.

    `wait` takes the place of `sleep`, for callers whose pauses can be interrupted.
    """
    while True:
        try:
            return attempt()
        except errors as error:
            if (pause := policy(error)) is None:
                raise
        (wait or sleep)(pause)


@dataclass
class RetryBudget:
    """The seconds left for failed attempts and the pauses after them. Several calls can share one budget."""

    seconds: float = math.inf


class Backoff:
    """The retry policy of one call: one retry for each of `pauses`, as long as the budget lasts."""

    def __init__(self, pauses: Iterable[float], budget: RetryBudget | None = None, timeout_retries: float = math.inf):
        self._pauses = iter(pauses)
        self._budget = budget or RetryBudget()
        self._timeout_retries = timeout_retries
        self._attempt_started = monotonic()

    def __call__(self, error: AttemptFailed) -> float | None:
        self._timeout_retries -= error.timed_out
        return self.next_pause(error.retry_after, retryable=error.retryable and self._timeout_retries >= 0)

    def next_pause(self, at_least: float = 0, *, retryable: bool = True) -> float | None:
        """Charge the failed attempt to the budget, and return the pause before the next one, or None to give up."""
        self._budget.seconds -= max(0.0, monotonic() - self._attempt_started)
        pause = next(self._pauses, None) if retryable else None
        if pause is None or (pause := max(pause, at_least)) > self._budget.seconds:
            return None
        self._budget.seconds -= pause
        self._attempt_started = monotonic() + pause
        return pause
