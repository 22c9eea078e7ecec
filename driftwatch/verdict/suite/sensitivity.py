"""Says when scores hint at a change that is too weak to report, and how large a fall one look would show."""

import math

import numpy as np

from driftwatch.stats.changes import threshold_for
from driftwatch.stats.levels import Levels
from driftwatch.stats.quantiles import NORMAL
from driftwatch.stats.series import TINY

REPEATS = 3
"""The trials of a look that seems off: enough to see whether a difference repeats."""
HINT, SEEMS_OFF = 2.2, 2.6
"""The standard errors by which recent looks must fall to earn another day, and the latest to earn its repeats."""
_ITEMS_FLIPPED = 3.0
_RECENT_LOOKS = 8
_POWER = 0.8


def hints_at_a_change(levels: Levels) -> bool:
    """Whether the last few looks lean toward a fall or a recovery, or items flipped in the last one."""
    found = levels.changes.latest
    if found is None:
        return False
    recent = [sign * found.level[-_RECENT_LOOKS:] for sign in _watched(levels)]
    return any(leans.max() >= HINT and leans[-1] > 0 for leans in recent) or seems_off(levels)


def seems_off(levels: Levels) -> bool:
    """Whether the latest look by itself stands out."""
    found = levels.changes.latest
    if found is None:
        return False
    moved = any(sign * found.level[-1] >= SEEMS_OFF for sign in _watched(levels))
    return moved or found.behaviour[-1] >= _ITEMS_FLIPPED or (found.level[-1] < 0 and _sure_items_failed(levels))


def _sure_items_failed(levels: Levels) -> bool:
    """Whether surprisingly many items failed for the first time. Those that had failed once show the usual rate."""
    series, looks = levels.series, slice(levels.last_change, -1)
    failures = series.counts * (1 - series.means)
    before, was_asked = failures[looks].sum(axis=0).round(6), series.counts[looks].sum(axis=0) > 0
    first_failures = ((before == 0) & was_asked & (failures[-1] > TINY)).sum()
    earlier, latest = series.trials(levels.last_change, series.looks - 1), series.trials(series.looks - 1)
    usual = (((before > 0) & (before <= 1)).sum() + 1) * latest / earlier
    return bool(2 * (math.sqrt(first_failures) - math.sqrt(usual)) >= _ITEMS_FLIPPED)


def _watched(levels: Levels) -> set[int]:
    return {-1, 1} if levels.direction < 0 else {-1}


def detectable_fall(levels: Levels, max_trials: int) -> float | None:
    """Return the smallest fall, in whole points, that the latest look would have reported four times in five."""
    before = levels.series.looks - 1 - levels.last_change
    if levels.noise is None or not before:
        return None
    trials = np.diff(levels.series.edges)[levels.last_change :]
    of_a_trial, shares = levels.variances_of_a_trial[-1], trials[:-1] / trials[:-1].sum()
    of_the_rest = shares**2 @ (levels.variances_of_looks[levels.last_change : -1] + levels.day_variance)
    repeats = max(trials[-1], min(REPEATS, max_trials))
    steps = (SEEMS_OFF, trials[-1]), (float(threshold_for(levels.alpha, 1, before)), repeats)
    falls = [
        (z + NORMAL.inv_cdf(_POWER)) * math.sqrt(of_a_trial / count + levels.day_variance + of_the_rest)
        for z, count in steps
    ]
    return float(min(100, math.ceil(100 * max(falls))))
