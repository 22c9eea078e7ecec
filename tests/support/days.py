"""Moves the product's one clock on by days, for the rest of a test."""

from datetime import timedelta

from driftwatch.base import clock


class _Later:
    def __init__(self, earlier, days):
        self.earlier, self.days = earlier, days

    def now(self, zone):
        return self.earlier.now(zone) + timedelta(days=self.days)


def skip_days(days):
    """A clock that the test has set is moved on; the real one is shifted, until conftest.py puts it back."""
    if hasattr(clock.datetime, "set"):
        clock.datetime.time += timedelta(days=days)
    else:
        clock.datetime = _Later(clock.datetime, days)
