"""One run's score and intervals, from an array of trials by items with NaN where an item is missing."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from driftwatch.base.errors import InputError
from driftwatch.stats.proportions import Interval, wilson
from driftwatch.stats.quantiles import t_critical

Floats = NDArray[np.float64]


def as_trials(scores: ArrayLike, name: str = "scores") -> Floats:
    """Validate scores, and return them as trials by items. A flat list is one trial; None and NaN are missing items."""
    try:
        array = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("not a table of numbers", where=name, fix="Give one row a trial, all as long.") from error
    if array.ndim not in (1, 2):
        raise InputError(f"has {array.ndim} dimensions", where=name, fix="Give one row a trial, one column an item.")
    if ((array < 0) | (array > 1)).any():
        raise InputError("a score lies outside 0 to 1", where=name, fix="Give fractions, not points.")
    return array if array.ndim == 2 else array.reshape(min(1, array.size), array.size)


def points(fraction: float) -> float:
    """Convert a fraction to points, rounded so that 0.84 is exactly 84 and a score at a threshold meets it."""
    return round(100 * float(fraction), 9) + 0.0


def in_points(low: float, high: float, least: float = 0.0) -> Interval:
    """Convert an interval of fractions to points, clipped to the range from `least` to 1."""
    return Interval(*(points(min(1.0, max(least, end))) for end in (low, high)))


def hull(intervals: Iterable[Interval]) -> Interval:
    """Return the smallest interval that contains them all."""
    lows, highs = zip(*intervals, strict=True)
    return Interval(min(lows), max(highs))


def confirmed_score(scores: ArrayLike) -> float:
    """Return the score in points, with missing items counted as failed."""
    trials = as_trials(scores)
    return points(np.nansum(trials) / trials.size) if trials.size else 0.0


def judged_score(scores: ArrayLike) -> float | None:
    """Return the score in points on the items that are not missing."""
    trials = as_trials(scores)
    return None if np.isnan(trials).all() else points(float(np.nanmean(trials)))


def item_means(trials: Floats) -> Floats:
    """Return each item's mean over the trials that have it, and NaN for an item that none has."""
    counts = (~np.isnan(trials)).sum(axis=0)
    return np.where(counts > 0, np.nansum(trials, axis=0) / np.maximum(counts, 1), np.nan)


def effective_items(trials: Floats) -> float:
    """How many pass or fail items would spread as much as these. Fractional scores spread less, so count for more."""
    items: int = trials.shape[1]
    if not ((trials > 0) & (trials < 1)).any():
        return items
    # One more pass and one more fail keep the number finite where all items score alike.
    padded = np.append(np.nanmean(trials, axis=0), (0.0, 1.0))
    return items * float(padded.mean() * (1 - padded.mean()) / padded.var())


def population_interval(scores: ArrayLike, *, alpha: float = 0.05) -> Interval:
    """Where the confirmed score would lie on other items like these, in points. Trials never count as new items."""
    trials = np.nan_to_num(as_trials(scores))
    if not trials.size:
        return Interval(0.0, 100.0)
    items = effective_items(trials)
    return in_points(*wilson(float(trials.mean()) * items, items, alpha=alpha))


def run_interval(scores: ArrayLike, *, alpha: float = 0.05) -> Interval:
    """Where the score on these very items lies, given run-to-run noise, in points.

    It runs from all missing items failing to all passing. With one trial the population interval stands in.
    """
    trials = as_trials(scores)
    seen = ~np.isnan(trials)
    counts = seen.sum(axis=0)
    if not (counts > 1).any():
        best = np.where(seen, trials, 1.0)
        return Interval(population_interval(trials, alpha=alpha).low, population_interval(best, alpha=alpha).high)
    variances = np.nanvar(trials[:, counts > 1], axis=0, ddof=1)
    error = math.sqrt(float(variances.mean()) * seen.sum()) / trials.size
    half = t_critical(alpha / 2, max(1, int((counts[counts > 1] - 1)[variances > 1e-12].sum()))) * error
    confirmed = float(np.nansum(trials)) / trials.size
    return in_points(confirmed - half, confirmed + 1 - float(seen.mean()) + half)
