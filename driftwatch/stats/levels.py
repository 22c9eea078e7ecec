"""Estimates a series' baseline, its current level and the change between them."""

import math
from functools import cached_property

import numpy as np

from driftwatch.stats.changes import (
    FEWEST_DAYS,
    TESTS_OF_A_MEAN,
    ChangeSearch,
    SplitScan,
    change_tail,
    change_threshold,
    scan,
)
from driftwatch.stats.noise import Steps, day_variance, trial_noise, variance_within_looks
from driftwatch.stats.paired import paired_error
from driftwatch.stats.quantiles import NORMAL, Estimate
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import Flags, Indices, Series

BASELINE_SPAN = 60
"""The days after the pin in which a look can join the baseline: eight weekly looks."""
# A look joins once this many have followed it, or in the first week once a later day has.
_LOOKS_TO_WAIT, _FIRST_WEEK = 4, 7
# Evidence of a change, too weak to date one, that keeps the looks after it out of the baseline.
_KEEPS_OUT = 2.5
# An item has broken for good if it lost this much of its score in every look, against a baseline of this many trials.
_BROKEN, _TRIALS_TO_BE_SURE, _FEWEST_BROKEN = 0.75, 3, 3


class Levels:
    """`series` lacks the odd days, which `whole` has. Looks from `sealed` on never join the baseline."""

    def __init__(self, whole: Series, alpha: float, sealed: int | None = None) -> None:
        self.whole, self.alpha, self._sealed = whole, alpha, sealed or whole.looks
        self.within = variance_within_looks(whole)
        self.steps = Steps.of(whole, self.within)
        # Where items flip between looks and not within them, a look's trials count as one, and no day is odd.
        flips = self.steps.flip_with_the_day
        self.day_variance = day_variance(self.steps)
        self.repeatable = not self.within and not self.day_variance
        search = ChangeSearch(self.day_variance, alpha, self.repeatable, by_items=not flips)
        self.odd_looks, self.changes = ((), search.find(whole.one_row_a_look())) if flips else search.settle(whole)
        self.series = whole.without(self.odd_looks)
        self._replicates = whole.one_row_a_look() if flips else self.series
        self.noise = trial_noise(self._replicates, self.changes.starts)
        self.last_change = self.changes.starts[-1]
        self._looks = np.arange(self.series.looks)[:, None]

    @cached_property
    def baseline(self) -> int:
        """The number of looks in the baseline. One that joined leaves again if a change is dated before it."""
        series = self.series
        age = series.days - series.days[0]
        waited = (np.arange(series.looks) < series.looks - _LOOKS_TO_WAIT) | ((age < _FIRST_WEEK) & (age < age[-1]))
        joined = int((waited & (age <= BASELINE_SPAN) & (series.numbers < self._sealed)).sum())
        joined = max(1, min([joined, *self.changes.starts[1:2]]))
        if self.last_change or self.changes.latest is None:
            return joined
        leans = np.abs(self.changes.latest.level)
        return min(joined, 1 + int(leans.argmax())) if leans.max() >= _KEEPS_OUT else joined

    @cached_property
    def start(self) -> int:
        """The first look of the current level. The pin is that look only while there is no other."""
        return max(self.last_change, min(self.baseline, self.series.looks - 1))

    def level(self, start: int) -> Estimate:
        """Estimate the mean over items of each item's mean since the look `start`."""
        if self.noise is None:
            return Estimate(self.series.score(start), math.inf)
        return self._estimate(self.series.shares_since(start), self.series.counts[start:].sum(axis=0) > 0)

    def change(self, start: int, *, newcomers: bool = False, reference: int | None = None) -> Estimate:
        """Estimate that level minus the baseline, or the first `reference` looks. Only looks before `start` count."""
        shares, compared = self.series.contrast(reference or self.baseline, start, newcomers=newcomers)
        if not self.series.weights[compared].any():
            return Estimate(0.0, 0.0 if self.series.looks == 1 else math.inf)
        if self.noise is not None:
            return self._estimate(shares, compared)
        return Estimate(*paired_error(self.series.per_item(shares, compared)))

    @cached_property
    def current_change(self) -> Estimate:
        return self.change(self.start, newcomers=not self.last_change)

    def reference_shares(self, reference: int, start: int) -> tuple[Floats, float]:
        """Return each day's weight in the earlier side of such a change, and the variance of that side's trials."""
        shares, compared = self.series.contrast(reference, start, newcomers=not self.last_change)
        shares, weights = np.maximum(-shares, 0), self.series.weights * compared
        return self.series.by_day(shares @ weights) / max(weights.sum(), 1), self._variance(shares, compared, 0.0)

    def variance_of_trials(self, start: int) -> float:
        """Return the part of the variance of `change(start)` that is due to the noise of trials."""
        return self._variance(*self.series.contrast(self.baseline, start, newcomers=False), 0.0)

    @cached_property
    def variances_of_looks(self) -> Floats:
        """For each look, the variance that the noise of its trials gives its score."""
        counts, weights = self._replicates.counts, self.series.weights
        of_items = self.noise.variances if self.noise else 0.0
        variances: Floats = of_items * ((counts > 0) / np.maximum(counts, 1) @ weights) / self.series.items_seen**2
        return variances

    @cached_property
    def variances_of_a_trial(self) -> Floats:
        """For each look, the variance of the score of one of its trials."""
        variances: Floats = self.variances_of_looks * np.diff(self._replicates.edges)
        return variances

    @cached_property
    def direction(self) -> int:
        """-1 or 1 if the current level is significantly below or above the baseline, and else 0."""
        if not self.last_change:
            return 0
        change = self.current_change
        sign = int(np.sign(round(change.value, 12)))
        # If flipped items have already dated the change, the score's test needs no correction for searching the date.
        tail = self.alpha / 2 / TESTS_OF_A_MEAN if self.behaviour_changed else change_tail(self.alpha)
        tail = self.alpha if sign and self.items_broke(sign) else tail
        if sign * self._against_first.level[self.last_change - 1] >= -NORMAL.inv_cdf(tail):
            return sign
        # The scan takes items that changed for good as noise. Once they repeat, the estimate is the better test.
        clear = change.high(tail) < 0 or change.low(tail) > 0
        return sign if clear and self._replicates.trials(self.start) > 1 else 0

    def items_broke(self, side: int) -> bool:
        """Whether several items have broken, or mended, for good, and few the other way. Load does not do that."""
        series = self.series
        if self.steps.flip_variance or not self.last_change or series.days_between(self.start) < FEWEST_DAYS:
            return False
        scores = np.where(series.counts > 0, side * series.means, np.nan)
        before, since = scores[: self.baseline], scores[self.start :]
        moved = since.min(axis=0) - before.max(axis=0) > _BROKEN
        against = before.min(axis=0) - since.max(axis=0) > _BROKEN
        is_sure = series.trials(0, self.baseline) >= _TRIALS_TO_BE_SURE
        return is_sure and bool(moved.sum() - 2 * against.sum() >= _FEWEST_BROKEN)

    @property
    def behaviour_changed(self) -> bool:
        """Whether items differ from their first level by more than their noise, whatever the score did."""
        if not self.last_change or self.steps.flip_with_the_day:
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
        trials = (self._replicates.counts * self._first_and_current).sum(axis=0)[:-1]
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
        return scan(self._replicates if cells.all() else self._replicates.only(cells), self.day_variance)

    def _estimate(self, shares: Floats, columns: Flags) -> Estimate:
        assert self.noise is not None
        weights = self.series.weights * columns
        value = (shares * self.series.means).sum(axis=0) @ weights / weights.sum()
        return Estimate(float(value), math.sqrt(self._variance(shares, columns, self.day_variance)), self.noise.df)

    def _variance(self, shares: Floats, columns: Flags, of_a_day: float) -> float:
        weights = self.series.weights * columns
        of_items = self.noise.variances if self.noise else np.zeros(self.series.looks)
        of_trials = of_items @ (shares * shares / np.maximum(self._replicates.counts, 1)) @ weights
        # The looks of one day share its effect. It does not cancel between the two sides of a change.
        by_look = shares @ weights
        of_days = sum(np.square(self.series.by_day(np.maximum(side * by_look, 0))).sum() for side in (-1, 1))
        return float((of_trials + of_a_day * of_days) / max(weights.sum(), 1) ** 2)
