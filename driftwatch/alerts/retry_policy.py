"""The retry policy for alerts and heartbeats, so that a short outage does not delay them until the next check."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, sleep

from driftwatch.alerts.channels.envelope import DeliveryError

_PAUSES = (0.5, 2, 5)


@dataclass
class RetryBudget:
    """The seconds left for failed attempts and the pauses after them. The alerts of one channel share them."""

    seconds: float = 120


def with_retries(
    attempt: Callable[[], DeliveryError | None], patience: RetryBudget | None = None
) -> DeliveryError | None:
    """Call `attempt` until it returns None, and at most four times. Returns the last failure, or None.

    An attempt should leave out the recipients or events that earlier ones `reached`.
    """
    patience = patience or RetryBudget()
    pauses, has_timed_out = iter(_PAUSES), False
    while True:
        started = monotonic()
        if (failure := attempt()) is None:
            return None
        patience.seconds -= monotonic() - started
        # A receiver that timed out may have taken the message, so it gets one repeat and not three.
        if not failure.retryable or (failure.timed_out and has_timed_out) or (pause := next(pauses, None)) is None:
            return failure
        if (pause := max(pause, failure.wait)) > patience.seconds:
            return failure
        has_timed_out |= failure.timed_out
        patience.seconds -= pause
        sleep(pause)
