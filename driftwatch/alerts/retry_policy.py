"""The retry policy for alerts and heartbeats, so that a short outage does not delay them until the next check."""

from collections.abc import Callable

from driftwatch.alerts.channels.envelope import DeliveryError
from driftwatch.net.retries import Backoff, RetryBudget, retry

BUDGET_SECONDS = 120
"""The time for failed attempts and their pauses. All the alerts of one channel share it."""
_PAUSES = (0.5, 2, 5)


def with_retries(attempt: Callable[[], object], budget: RetryBudget | None = None) -> DeliveryError | None:
    """Call `attempt` until it raises no DeliveryError, at most four times. Return the last error if all fail.

    An attempt should leave out the recipients or events that earlier ones `reached`.
    """
    # A receiver that timed out may have taken the message, so it gets one repeat and not three.
    policy = Backoff(_PAUSES, budget or RetryBudget(BUDGET_SECONDS), timeout_retries=1)
    try:
        retry(attempt, DeliveryError, policy)
    except DeliveryError as error:
        return error
    return None
