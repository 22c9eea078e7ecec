"""Detects flapping: a value or a finding that keeps switching back and forth between checks."""

from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from itertools import groupby

FLAPPING_WINDOW = 12
"""The number of latest looks that count for flapping: a quarter of weekly checks."""
SETTLED_AFTER = 4
"""The number of looks in a row that must agree for flapping to end."""
SETTLED_FOR = timedelta(weeks=SETTLED_AFTER - 1)
"""The time that those looks span if they are weekly. A card that is read daily must hold for as long."""


def is_same_week(earlier: datetime | None, now: datetime) -> bool:
    return earlier is not None and earlier.isocalendar()[:2] == now.isocalendar()[:2]


def is_flapping(values: Sequence[Hashable]) -> bool:
    """Return whether the values, one for each look and oldest first, have lately gone back to an earlier one twice.

    84, 87, 84 is a change that was taken back. 84, 87, 84, 87 is two versions served by turns.
    """
    levels = [value for value, _ in groupby(values[-FLAPPING_WINDOW:])]
    return len(levels) - len(set(levels)) >= 2
