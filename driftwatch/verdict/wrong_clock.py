"""Finds the records that a wrong clock dated, and gives each the earliest time at which it can have been made."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

LEEWAY = timedelta(hours=1)
"""Clocks that differ by less than this are both right."""
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class SafeDates:
    misdated: Mapping[datetime, datetime] = field(default_factory=dict)
    """The safe time for each recorded time that is out of order."""

    def __call__(self, recorded: datetime) -> datetime:
        return self.misdated.get(recorded, recorded)


def safe_dates(recorded: Sequence[datetime], now: datetime) -> SafeDates:
    """Find the safe times of a clause's checks, which `recorded` holds in the order in which they were stored.

    The longest series of them that runs forward to `now` is taken as right. Any other check was made after the right
    one before it, and gets the next instant. Nothing is rewritten, because the clock that is wrong may be today's.
    """
    times = [*recorded, now]
    right = _longest_forward_series(times)
    misdated, safe = {}, times[min(right)] - (min(right) + 1) * _TICK
    for index, time in enumerate(times):
        if index in right:
            safe = time
        elif time != now:
            misdated[time] = safe = safe + _TICK
    return SafeDates(misdated)


def _longest_forward_series(times: Sequence[datetime]) -> set[int]:
    """Return the indexes of the longest series that ends with the last time; of equal ones, the earliest."""
    ends: list[datetime] = []
    last_of_length: list[int] = []
    previous: dict[int, int] = {}
    for index, time in enumerate(times):
        length = bisect_right(ends, time + LEEWAY)
        if length:
            previous[index] = last_of_length[length - 1]
        ends[length : length + 1] = [max([time, *ends[max(length - 1, 0) : length]])]
        last_of_length[length : length + 1] = [index]
    series = [len(times) - 1]
    while series[-1] in previous:
        series.append(previous[series[-1]])
    return set(series)
