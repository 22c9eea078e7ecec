"""Classifies a score's movement from its baseline. The error rate holds over a year of weekly looks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from driftwatch.base.errors import InputError
from driftwatch.stats.confirmation import ConfirmationTest, DailyScores
from driftwatch.stats.levels import Levels
from driftwatch.stats.proportions import Interval, check_alpha
from driftwatch.stats.scores import Floats, as_trials, hull, in_points, points
from driftwatch.stats.series import TINY, Series

MovementKind = Literal["steady", "down", "up", "undecided"]

_LASTING_DAYS = 3


@dataclass(frozen=True)
class Movement:
    kind: MovementKind
    change: float
    """The current level less the baseline, in points."""
    interval: Interval
    since: int | None = None
    """The row of `later` at which the last real change began."""
    confirmed: bool = False
    """Whether other days bear out a `down` or an `up`. Until then it may be one odd day."""


def movement(
    baseline: ArrayLike, later: ArrayLike, *, margin: float = 2.0, alpha: float = 0.05, allowance: float = 0.5
) -> Movement:
    """Say whether the score has moved from the baseline. Call it after every new trial, with all trials so far.

    Both arrays are trials by items, with scores from 0 to 1 and NaN or None for a missing item. The baseline's trials
    are taken to share a day, and each later trial to be a week's. `alpha` bounds the chance of any false `down` or
    `up` in 52 calls, if days are alike. `confirmed` holds even if not, and puts `allowance` points down to load.

    >>> movement([[1, 1, 1, 0]] * 5, [[1, 0, 0, 0]] * 4)
    Movement(kind='down', change=-50.0, interval=Interval(low=-50.0, high=-50.0), since=0, confirmed=True)
    """
    check_alpha(alpha)
    for name, size in (("margin", margin), ("allowance", allowance)):
        if not 0 <= size < math.inf:
            raise InputError(f"the {name} is {size}", fix="Give it in points, 0 or more.")
    before, after = as_trials(baseline, "baseline"), as_trials(later, "later")
    before = before[~np.isnan(before).all(axis=1)]
    if not before.size:
        raise InputError("has no scores", where="baseline", fix="Give at least one trial of one item.")
    if len(after) and after.shape[1] != before.shape[1]:
        raise InputError(
            f"has {after.shape[1]} items, and the baseline {before.shape[1]}",
            where="later",
            fix="Give the same items in the same order, with NaN where one was not run.",
        )
    rows = np.flatnonzero(~np.isnan(after).all(axis=1))
    if not len(rows):
        return Movement("undecided", 0.0, Interval(-100.0, 100.0))
    trials, sizes = np.vstack([before, after[rows]]), [len(before), *[1] * len(rows)]
    ways = [Levels(series, alpha) for series in extremes(trials, sizes)]
    found = whichever_way([movement_of(levels, margin) for levels in ways])
    if found.kind in ("down", "up"):
        found = replace(found, confirmed=all(confirm_movement(levels, allowance).confirmed for levels in ways))
    return found if found.since is None else replace(found, since=int(rows[found.since]))


def extremes(trials: Floats, sizes: Sequence[int], days: Sequence[int] | None = None) -> list[Series]:
    """Return the series with the latest look's missing items all failed, and all passed; one if none is missing."""
    missing = np.isnan(trials)
    missing[: -sizes[-1]] = False
    filled = [np.where(missing, score, trials) for score in (0.0, 1.0)] if missing.any() else [trials]
    return [Series.of(each, sizes, days) for each in filled]


def movement_of(levels: Levels, margin: float) -> Movement:
    """Classify one series. In the result, `since` counts the looks after the pin."""
    tail, estimate = levels.alpha / 2, levels.current_change
    change, interval = points(estimate.value), in_points(estimate.low(tail), estimate.high(tail), least=-1)
    since = int(levels.series.numbers[levels.last_change]) - 1 if levels.last_change else None
    if -margin <= interval.low and interval.high <= margin:
        return Movement("steady", change, interval, since)
    # One odd day can be real and yet small. Inside the margin, it has to last.
    too_brief = abs(change) <= margin and levels.series.days_between(levels.start) < _LASTING_DAYS
    if too_brief or not levels.direction:
        return Movement("undecided", change, interval, since)
    return Movement("up" if levels.direction > 0 else "down", change, interval, since)


def confirm_movement(levels: Levels, allowance: float) -> ConfirmationTest:
    """Test whether other days bear out a rise or a fall of more than `allowance` points.

    The level must have left the baseline. All the looks before the first change show best where that was.
    """
    allowance /= 100
    side, reference = levels.direction, levels.changes.starts[1]
    beyond = side * levels.change(levels.start, reference=reference).value - allowance
    distance = beyond if side * levels.current_change.value > allowance + TINY else 0.0
    return DailyScores(levels).confirm(distance, side, reference=reference)


def whichever_way(cases: Sequence[Movement]) -> Movement:
    """Return the movement that holds whether the missing items failed or passed. `change` counts them as failed."""
    worst, best = cases[0], cases[-1]
    kind = worst.kind if worst.kind == best.kind else "undecided"
    # Filling in missing items can itself look like a change, so the date comes from the case that resists the verdict.
    since = best.since if kind == "down" else worst.since if kind == "up" or worst.since == best.since else None
    return Movement(kind, worst.change, hull(case.interval for case in cases), since)
