"""Finds the change points of a series, with thresholds that allow for a year of weekly looks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from driftwatch.stats.quantiles import NORMAL
from driftwatch.stats.scan import SplitScan, scan
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY, Series

# A year's 52 looks try 1,378 splits, which overlap so much that they err like this many separate tests.
# benchmarks/verdicts.py measures the error rates that follow.
SPLITS_A_YEAR = 90
# Splits with fewer days than this after them overlap less, and lean on single days, so they must clear more.
_FULL_WINDOW, _SHORT_WINDOW_PENALTY = 8, 3.5
# A year's looks at one mean that starts at a known week err like this many.
TESTS_OF_A_MEAN = 12
# Evidence for a change that falls short of the threshold, yet is too strong to call the score steady.
DOUBT = 2.8
# How far a run of looks must stand out from those on both sides of it to be scanned again.
_EPISODE = 3.2


def change_tail(alpha: float) -> float:
    """Return the one-sided false alarm rate that a single split is allowed."""
    return alpha / 2 / SPLITS_A_YEAR


def change_threshold(alpha: float) -> float:
    return -NORMAL.inv_cdf(change_tail(alpha))


def threshold_for(alpha: float, days: ArrayLike, longest: float = _FULL_WINDOW) -> Floats:
    """Return the z value needed at a split with `days` after it, where no split has more than `longest`."""
    shortfall = np.maximum(min(longest, _FULL_WINDOW) / np.asarray(days, dtype=np.float64), 1)
    thresholds: Floats = np.sqrt(change_threshold(alpha) ** 2 + _SHORT_WINDOW_PENALTY * np.log(shortfall))
    return thresholds


@dataclass(frozen=True, eq=False)
class Changes:
    starts: tuple[int, ...]
    """The first look of each stretch without a change, beginning with 0."""
    latest: SplitScan | None
    """The scan of the last stretch, if it has two looks or more."""
    doubt: int | None
    """The look at which a further change may have begun, on evidence that is below the threshold."""


def find_changes(series: Series, day_variance: float, alpha: float, *, repeatable: bool) -> Changes:
    """Find change points by binary segmentation. `repeatable` says that no look has shown any noise."""
    if repeatable and (exact := _exact_changes(series)):
        return exact
    starts, pending, latest = [0], [(0, series.looks)], None
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        stretch = series.between(start, stop)
        found = scan(stretch, day_variance)
        if cut := _cut(stretch, found, alpha) or _cut_before_a_recovery(stretch, day_variance, alpha):
            starts.append(start + cut)
            pending += [(start, start + cut), (start + cut, stop)]
        elif stop == series.looks:
            latest = found
    doubt = None
    if latest is not None and np.abs(latest.level).max() >= DOUBT:
        doubt = max(starts) + 1 + int(np.abs(latest.level).argmax())
    return Changes(tuple(sorted(starts)), latest, doubt)


def _cut(stretch: Series, found: SplitScan, alpha: float) -> int | None:
    """Return the look at which the strongest change begins, if any split passes its threshold."""
    evidence, days = np.maximum(np.abs(found.level), found.behaviour), stretch.days_from[1:]
    return 1 + int(evidence.argmax()) if (evidence >= threshold_for(alpha, days, days.max())).any() else None


def _cut_before_a_recovery(stretch: Series, day_variance: float, alpha: float) -> int | None:
    """Find a change that was later undone, which no single split shows, by scanning only up to its last look.

    That repeats the test which was made at that look, so it adds no chance of a false alarm.
    """
    excess, trials = np.cumsum(stretch.residuals.sum(axis=1))[stretch.edges[1:-1] - 1], stretch.edges[1:-1]
    inside = np.maximum(trials - trials[:, None], 0)
    variance = np.square(stretch.residuals).sum() / stretch.edges[-1] * inside * (1 - inside / stretch.edges[-1])
    evidence = np.abs(excess - excess[:, None]) * (inside > 0) / np.sqrt(variance + TINY)
    if evidence.max() < _EPISODE:
        return None
    earlier = stretch.between(0, 1 + int(evidence.argmax() % len(trials)))
    return _cut(earlier, scan(earlier, day_variance), alpha)


def _exact_changes(series: Series) -> Changes | None:
    """For a series without noise, take every difference that repeats as a change. Return None if one did not repeat."""
    # An item that was missing stays as it was last seen, so that a change across an outage is a flip too.
    seen_in = np.where(series.counts > 0, np.arange(series.looks)[:, None], series.first_looks)
    last_seen = np.take_along_axis(series.means, np.maximum.accumulate(seen_in, axis=0), axis=0)
    flips = (np.square(np.diff(last_seen, axis=0)) > TINY).sum(axis=1)
    starts = [0, *(int(step) + 1 for step in np.flatnonzero(flips))]
    lengths = [series.trials(start, stop) for start, stop in pairwise([*starts, series.looks])]
    # One flaky item could fall the same way twice; two items twice, or one three times, hardly.
    for cut, (before, after) in zip(starts[1:], pairwise(lengths), strict=True):
        # A baseline of one trial can never be repeated, so the trials after it have to show twice as much.
        repeats = (after - 1) / 2 if series.trials(0, cut) == 1 else min(before, after) - 1
        if flips[cut - 1] * repeats < 2:
            return None
    return Changes(tuple(starts), None, None)
