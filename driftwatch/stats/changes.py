"""Finds the change points of a series, with thresholds that allow for a year of weekly looks."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from driftwatch.stats.quantiles import NORMAL
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY, Series

# A year's 52 looks try 1,378 splits, which overlap so much that they err like this many separate tests.
# benchmarks/verdicts.py measures the error rates that follow.
SPLITS_A_YEAR = 90
# Splits with fewer looks than this after them overlap less, and lean on single days, so they must clear more.
_FULL_WINDOW, _SHORT_WINDOW_PENALTY = 8, 3.5
# A year's looks at one mean that starts at a known week err like this many.
TESTS_OF_A_MEAN = 12
FEWEST_DAYS = 4
"""The days on which a level must be seen to be confirmed. One that ends sooner was made of odd days."""
# How far a run of looks must stand out from those on both sides of it to be scanned again.
_EPISODE = 3.2


@dataclass(frozen=True, eq=False)
class SplitScan:
    """The test statistics, as z values, for each split of a series. Row k is the split between looks k and k + 1."""

    level: Floats
    """Evidence that the score moved, negative for a drop: the Cochran-Mantel-Haenszel statistic with a day term."""
    behaviour: Floats
    """Evidence that items moved, in either direction, by more than their own noise."""
    _excess: Floats
    _variance: Floats

    def by_item(self, split: int) -> Floats:
        """Each column's own move at one split."""
        moves: Floats = self._excess[split] / np.sqrt(self._variance[split] + TINY)
        return moves


def scan(series: Series, day_variance: float) -> SplitScan:
    """Weigh the evidence for a change at every split of a series, with each item compared only with itself.

    With no change, an item's scores could have come in any order. The moments here are the exact ones of that
    permutation distribution, so they hold for fractional scores and for items that were seen in some trials only.
    """
    residuals = series.residuals
    squares = residuals * residuals
    s2, s3, s4 = squares.sum(axis=0), (squares * residuals).sum(axis=0), (squares * squares).sum(axis=0)
    # What each item scored after the split, over what its own mean predicts.
    excess = -np.cumsum(residuals, axis=0)[series.edges[1:-1] - 1]
    p1, p2, p3, p4 = _inclusion_chances(series)

    variance = (p1 - p2) * s2
    level = _poisson_root(
        excess.sum(axis=1),
        variance.sum(axis=1) + day_variance * _day_exposure(series, p1),
        ((p1 - 3 * p2 + 2 * p3) * s3).sum(axis=1),
    )

    fourth = (p1 - 7 * p2 + 12 * p3 - 6 * p4) * s4 + (p2 - 2 * p3 + p4) * (3 * s2 * s2)
    spread = np.maximum(fourth - variance * variance, 0)
    total_spread = spread.sum(axis=1) + TINY
    scale = (spread * spread / (variance + TINY)).sum(axis=1) / total_spread
    behaviour = _gamma_root((excess * excess - variance).sum(axis=1), total_spread, scale)
    return SplitScan(level, behaviour, excess, variance)


def _inclusion_chances(series: Series) -> list[Floats]:
    """For each split and item, the chance that 1, 2, 3 and 4 given trials all fall after the split."""
    counts = series.counts[:, :1] if series.seen.all() else series.counts
    total = counts.sum(axis=0)
    after = total - np.cumsum(counts, axis=0)[:-1]
    chances = [after / np.maximum(total, 1)]
    for drawn in (1, 2, 3):
        chances.append(chances[-1] * np.maximum(after - drawn, 0) / np.maximum(total - drawn, 1))
    return chances


def _day_exposure(series: Series, share_after: Floats) -> Floats:
    """For each split, the variance that day effects of variance 1 give the summed excess."""
    is_after = np.arange(series.looks) > np.arange(series.looks - 1)[:, None]
    pull = is_after * (series.counts @ series.weights) - (share_after * series.weights) @ series.counts.T
    exposure: Floats = (pull * pull).sum(axis=1)
    return exposure


def _poisson_root(excess: Floats, variance: Floats, third: Floats) -> Floats:
    """A z value that allows for skew: the signed root deviance of a Poisson variable with the same three moments.

    Without it, two rare failures in one trial of a nearly deterministic endpoint would pass for a change.
    """
    variance = variance + TINY
    u = np.maximum(excess * third / (variance * variance), 1e-4)
    root: Floats = excess / np.sqrt(variance) * np.sqrt(2 * ((1 + u) * np.log1p(u) - u)) / u
    return root


def _gamma_root(excess: Floats, variance: Floats, scale: Floats) -> Floats:
    """A z value for a sum of squares, whose upper tail is a gamma variable's. A sum below its mean gives 0."""
    excess = np.maximum(excess, 0)
    u = np.maximum(excess * scale / variance, 1e-4)
    root: Floats = excess / np.sqrt(variance) * np.sqrt(2 * (u - np.log1p(u))) / u
    return root


def change_tail(alpha: float) -> float:
    """Return the one-sided false alarm rate that a single split is allowed."""
    return alpha / 2 / SPLITS_A_YEAR


def change_threshold(alpha: float) -> float:
    return -NORMAL.inv_cdf(change_tail(alpha))


def threshold_for(alpha: float, looks: ArrayLike, longest: float = _FULL_WINDOW) -> Floats:
    """Return the z value needed at a split with `looks` after it, where no split has more than `longest`."""
    shortfall = np.maximum(min(longest, _FULL_WINDOW) / np.asarray(looks, dtype=np.float64), 1)
    thresholds: Floats = np.sqrt(change_threshold(alpha) ** 2 + _SHORT_WINDOW_PENALTY * np.log(shortfall))
    return thresholds


@dataclass(frozen=True, eq=False)
class Changes:
    starts: tuple[int, ...]
    """The first look of each stretch without a change, beginning with 0."""
    latest: SplitScan | None = None
    """The scan of the last stretch, if it has two looks or more, and any noise."""


@dataclass(frozen=True)
class ChangeSearch:
    day_variance: float
    alpha: float
    repeatable: bool
    """Whether no look has shown any noise."""
    by_items: bool
    """Whether items that flip can date a change, even at a steady score."""

    def find(self, series: Series) -> Changes:
        """Find change points by binary segmentation."""
        if self.repeatable and (exact := _exact_changes(series)):
            return exact
        starts, pending, latest = [0], [(0, series.looks)], None
        while pending:
            start, stop = pending.pop()
            if stop - start < 2:
                continue
            stretch = series.between(start, stop)
            found = self._scan(stretch)
            if cut := self._cut(found) or self._cut_before_a_recovery(stretch):
                starts.append(start + cut)
                pending += [(start, start + cut), (start + cut, stop)]
            elif stop == series.looks:
                latest = found
        return Changes(tuple(sorted(starts)), latest)

    def settle(self, series: Series) -> tuple[tuple[int, ...], Changes]:
        """Return the odd looks, and the changes of the series without them.

        Odd looks stood out within fewer days than a confirmation takes, and then the level before them came back.
        """
        changes = self.find(series)
        bounds, odd, since = [*changes.starts, series.looks], list[int](), 0
        for start, stop, end in zip(bounds[1:], bounds[2:], bounds[3:], strict=False):
            if odd[-1:] == [start - 1]:
                continue  # This is the level that came back.
            others = [*range(since), *odd, *range(start, stop), *range(end, series.looks)]
            is_brief = series.days[stop - 1] - series.days[start] < FEWEST_DAYS - 1
            if is_brief and not self.find(series.without(others)).starts[1:]:
                odd += range(start, stop)
            else:
                since = start
        return tuple(odd), self.find(series.without(odd)) if odd else changes

    def _scan(self, stretch: Series) -> SplitScan:
        found = scan(stretch, self.day_variance)
        return found if self.by_items else replace(found, behaviour=0 * found.behaviour)

    def _cut(self, found: SplitScan) -> int | None:
        """Return the look at which the strongest change begins, if any split passes its threshold."""
        evidence = np.maximum(np.abs(found.level), found.behaviour)
        thresholds = threshold_for(self.alpha, np.arange(len(evidence), 0, -1), len(evidence))
        return 1 + int(evidence.argmax()) if (evidence >= thresholds).any() else None

    def _cut_before_a_recovery(self, stretch: Series) -> int | None:
        """Find a change that was later undone, which no single split shows, by scanning only up to its last look.

        That repeats the test which was made at that look, so it adds no chance of a false alarm.
        """
        excess, trials = np.cumsum(stretch.residuals.sum(axis=1))[stretch.edges[1:-1] - 1], stretch.edges[1:-1]
        inside = np.maximum(trials - trials[:, None], 0)
        variance = np.square(stretch.residuals).sum() / stretch.edges[-1] * inside * (1 - inside / stretch.edges[-1])
        evidence = np.abs(excess - excess[:, None]) * (inside > 0) / np.sqrt(variance + TINY)
        if evidence.max() < _EPISODE:
            return None
        return self._cut(self._scan(stretch.between(0, 1 + int(evidence.argmax() % len(trials)))))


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
        is_return = (np.square(last_seen[:cut] - last_seen[cut]) <= TINY).all(axis=1).any()
        if flips[cut - 1] * repeats < 2 and not is_return:
            return None
    return Changes(tuple(starts))
