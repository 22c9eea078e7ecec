"""Estimates a series' current level and its change from the baseline, once its change points are known."""

import math
from functools import cached_property

import numpy as np

from driftwatch.stats.changes import TESTS_OF_A_MEAN, SplitScan, change_tail, change_threshold, find_changes, scan
from driftwatch.stats.noise import day_variance, trial_noise, variance_within_looks
from driftwatch.stats.paired import paired_error
from driftwatch.stats.quantiles import NORMAL, Estimate, normal_tail
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import Flags, Indices, Series

# Days matter where, after some looks, their variance is a good share of that of trials and not tiny.
_LOOKS_TO_SHOW_DAYS, _DAYS_OVER_TRIALS, _LEAST_DAY_EFFECT = 6, 0.45, 0.0025
# The threshold then grows by the first share, and by the second over the days since the change.
_ODD_DAYS_PENALTY, _FEW_DAYS_PENALTY = 0.1, 0.6


class Levels:
    def __init__(self, series: Series, alpha: float) -> None:
        self.series = series
        self.alpha = alpha
        self.within = variance_within_looks(series)
        self.day_variance = day_variance(series, self.within)
        self.repeatable = not self.within and not self.day_variance
        self.changes = find_changes(series, self.day_variance, alpha, repeatable=self.repeatable)
        self.noise = trial_noise(series, self.changes.starts)
        self.last_change = self.changes.starts[-1]
        # The first look of the current level: the baseline is one only while there is no other.
        self.start = max(self.last_change, min(1, series.looks - 1))
        self._looks = np.arange(series.looks)[:, None]

    def level(self, start: int) -> Estimate:
        """Estimate the mean over items of each item's mean since the look `start`."""
        cells = (self._looks >= start) & (self.series.counts > 0)
        present = cells.sum(axis=0) > 0
        if self.noise is not None:
            return self._estimate(self._shares(cells), present)
        return Estimate(float(self._per_item(self._shares(cells), present).mean()), math.inf)

    def change(self, start: int, *, newcomers: bool = False) -> Estimate:
        """Estimate that level minus each item's first score, which is its baseline unless it was added later.

        Without `newcomers`, items added at or after `start` are left out: they cannot show a change that began there.
        """
        first = self.series.first_looks
        since = (self._looks >= start) & (self._looks > first) & (self.series.counts > 0)
        compared = since.sum(axis=0) > 0
        if not newcomers:
            compared &= first < start
        if not self.series.weights[compared].any():
            return Estimate(0.0, 0.0 if self.series.looks == 1 else math.inf)
        shares = self._shares(since) - self._shares(self._looks == first)
        if self.noise is not None:
            return self._estimate(shares, compared)
        return Estimate(*paired_error(self._per_item(shares, compared)))

    @cached_property
    def current_change(self) -> Estimate:
        return self.change(self.start, newcomers=not self.last_change)

    def readings(self, start: int) -> list[int]:
        """Return the looks at which the level may begin: `start`, and a later change that is still in doubt."""
        doubt = self.changes.doubt
        return [start, doubt] if doubt is not None and doubt > start else [start]

    @cached_property
    def direction(self) -> int:
        """-1 or 1 if the current level is significantly below or above the baseline, and else 0."""
        if not self.last_change:
            return 0
        change = self.current_change
        sign = int(np.sign(round(change.value, 12)))
        tail = self._tail_of_a_change()
        if sign * self._against_first.level[self.last_change - 1] >= -NORMAL.inv_cdf(tail):
            return sign
        # The scan takes items that changed for good as noise. Once they repeat, the estimate is the better test.
        clear = change.high(tail) < 0 or change.low(tail) > 0
        return sign if clear and self.series.trials(self.start) > 1 else 0

    def _tail_of_a_change(self) -> float:
        if self._days_matter:
            # Odd days have long tails, so the fewer there are since the change, the further it must stand out.
            days = self.series.days_from[self.start]
            return normal_tail(change_threshold(self.alpha) * (1 + _ODD_DAYS_PENALTY + _FEW_DAYS_PENALTY / days))
        # If flipped items have already dated the change, the score's test needs no correction for searching the date.
        return self.alpha / 2 / TESTS_OF_A_MEAN if self.behaviour_changed else change_tail(self.alpha)

    @property
    def _days_matter(self) -> bool:
        of_trials = (self.within or 0.0) / self.series.weights.sum()
        least = max(_DAYS_OVER_TRIALS * of_trials, _LEAST_DAY_EFFECT**2)
        return self.series.looks > _LOOKS_TO_SHOW_DAYS and self.day_variance > least

    @property
    def behaviour_changed(self) -> bool:
        """Whether items differ from their first level by more than their noise, whatever the score did."""
        if not self.last_change:
            return False
        evidence = self._against_first.behaviour[self.last_change - 1]
        return bool(evidence >= change_threshold(self.alpha)) or (self.repeatable and self.noiseless)

    @property
    def noiseless(self) -> bool:
        return self.noise is not None and not self.noise.variances.any()

    def moved_items(self, sign: int, evidence: float) -> Indices:
        """Return the items that rose (`sign` 1) or fell (-1) by `evidence` standard errors, clearest first."""
        moves = sign * self._against_first.by_item(self.last_change - 1)[:-1]
        # With few trials, even an item that flipped outright cannot reach the usual mark.
        trials = (self.series.counts * self._first_and_current).sum(axis=0)[:-1]
        moved = np.flatnonzero(moves >= np.minimum(evidence, 0.9 * np.sqrt(np.maximum(trials - 1, 1))))
        return self.series.items[moved[np.argsort(-moves[moved].round(6), kind="stable")]]

    @cached_property
    def _first_and_current(self) -> Flags:
        """A mask, looks by columns, of each item's first stretch and the current one."""
        stretch = np.searchsorted(self.changes.starts, np.arange(self.series.looks), side="right")
        cells: Flags = (stretch[:, None] == stretch[self.series.first_looks]) | (self._looks >= self.last_change)
        return cells

    @cached_property
    def _against_first(self) -> SplitScan:
        cells = self._first_and_current
        return scan(self.series if cells.all() else self.series.only(cells), self.day_variance)

    def _shares(self, cells: Flags) -> Floats:
        """Return each look's weight in its item's mean over `cells`, looks by columns."""
        counts = self.series.counts * cells
        shares: Floats = counts / np.maximum(counts.sum(axis=0), 1)
        return shares

    def _per_item(self, shares: Floats, columns: Flags) -> Floats:
        return np.repeat((shares * self.series.means).sum(axis=0), (self.series.weights * columns).astype(int))

    def _estimate(self, shares: Floats, columns: Flags) -> Estimate:
        assert self.noise is not None
        weights = self.series.weights * columns
        items = weights.sum()
        value = (shares * self.series.means).sum(axis=0) @ weights / items
        of_trials = self.noise.variances @ (shares * shares / np.maximum(self.series.counts, 1)) @ weights
        of_days = self.day_variance * np.square(shares @ weights).sum()
        return Estimate(float(value), math.sqrt(of_trials + of_days) / items, self.noise.df)
