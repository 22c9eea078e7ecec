"""The clock. It is passed as a parameter, so that the demo and the tests can simulate weeks."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)
