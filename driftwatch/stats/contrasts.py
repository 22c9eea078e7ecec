"""Weighted sums of several runs' scores with their intervals, and the weights that make them Shapley values."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from driftwatch.stats.paired import paired_error
from driftwatch.stats.proportions import Interval, Measured
from driftwatch.stats.quantiles import t_critical
from driftwatch.stats.scores import Floats, in_points, points
from driftwatch.stats.series import TINY


@dataclass(frozen=True, eq=False)
class ScoredRun:
    items: Sequence[str]
    scores: Floats
    """Trials by items, NaN where an item is missing."""
    replies: Hashable
    """Runs that grade the same replies have the same value here, and their trials are paired."""


def shapley_weights(facets: int) -> Floats:
    """Return the weights, facets by cells. Cell number c has facet f switched on if bit f of c is set."""
    weights = np.zeros((facets, 1 << facets))
    for facet in range(facets):
        for without in range(1 << facets):
            if not without >> facet & 1:
                share = 1 / (facets * math.comb(facets - 1, without.bit_count()))
                weights[facet, without], weights[facet, without | 1 << facet] = -share, share
    return weights


class Contrasts:
    """Estimates weighted sums of the scores of runs on the same items, or on overlapping ones."""

    def __init__(self, runs: Sequence[ScoredRun]) -> None:
        self._runs = runs
        names = dict.fromkeys(item for run in runs for item in run.items)
        position = {item: number for number, item in enumerate(names)}
        self._size = len(names)
        self._columns = [np.array([position[item] for item in run.items]) for run in runs]
        self._filled = self._fill()

    def _fill(self) -> list[Floats]:
        """Replace a missing score by the item's mean in its run, or else in all runs, so that it causes no effect."""
        sums, counts = np.zeros(self._size), np.zeros(self._size)
        for run, columns in zip(self._runs, self._columns, strict=True):
            sums[columns] += np.nansum(run.scores, axis=0)
            counts[columns] += (~np.isnan(run.scores)).sum(axis=0)
        filled = []
        for run, columns in zip(self._runs, self._columns, strict=True):
            seen = (~np.isnan(run.scores)).sum(axis=0)
            own = np.nansum(run.scores, axis=0) / np.maximum(seen, 1)
            usual = np.where(seen > 0, own, (sums / np.maximum(counts, 1))[columns])
            filled.append(np.where(np.isnan(run.scores), usual, run.scores))
        return filled

    def effect(self, weights: ArrayLike, *, alpha: float = 0.05, population: bool = False) -> Measured:
        """Return the sum of each run's score times its weight, in points. The interval covers any missing items.

        The interval reflects run-to-run noise on these items. With `population`, or with a single trial, it reflects
        sampling other items like these.
        """
        terms = {number: float(weight) for number, weight in enumerate(np.asarray(weights)) if weight}
        value = sum(weight * float(self._filled[number].mean()) for number, weight in terms.items())
        if population or any(len(self._filled[number]) < 2 for number in terms):
            error, df = self._error_over_items(terms), math.inf
        else:
            error, df = self._error_over_trials(terms)
        half = t_critical(alpha / 2, df) * error
        down, up = self._range_of_missing(terms)
        return Measured(points(value), in_points(value - half + down, value + half + up, least=-1))

    def _error_over_items(self, terms: dict[int, float]) -> float:
        shares = np.zeros(self._size)
        for number, weight in terms.items():
            means = self._filled[number].mean(axis=0)
            shares[self._columns[number]] += weight * (means - means.mean()) * self._size / len(means)
        return paired_error(shares)[1]

    def _error_over_trials(self, terms: dict[int, float]) -> tuple[float, float]:
        """Return the standard error over trials, and Satterthwaite's degrees of freedom."""
        together: defaultdict[Hashable, list[int]] = defaultdict(list)
        for number in terms:
            together[self._runs[number].replies, len(self._filled[number])].append(number)
        variance = unsteadiness = 0.0
        for numbers in together.values():
            trials = len(self._filled[numbers[0]])
            shares = np.zeros((trials, self._size))
            for number in numbers:
                columns = self._columns[number]
                shares[:, columns] += terms[number] * self._filled[number] / len(columns)
            of_items = shares.var(axis=0, ddof=1) / trials
            variance += float(of_items.sum())
            unsteadiness += float(of_items @ of_items) / (trials - 1)
        if variance < TINY**1.5:
            return 0.0, math.inf
        return math.sqrt(variance), round(variance**2 / unsteadiness, 1)

    def _range_of_missing(self, terms: dict[int, float]) -> tuple[float, float]:
        down = up = 0.0
        for number, weight in terms.items():
            guesses = self._filled[number][np.isnan(self._runs[number].scores)]
            ends = [weight * float((end - guesses).sum()) / self._filled[number].size for end in (0, 1)]
            down, up = down + min(ends), up + max(ends)
        return down, up


def shapley(runs: Sequence[ScoredRun], *, population: bool = False) -> tuple[list[Measured], Measured]:
    """Return each facet's effect, and their sum. `runs` must be in the order of the cells."""
    contrasts, weights = Contrasts(runs), shapley_weights(len(runs).bit_length() - 1)
    *each, together = (contrasts.effect(row, population=population) for row in (*weights, weights.sum(axis=0).round(9)))
    return each, together


def remainder(total: float, effects: Sequence[Measured]) -> Measured:
    """Return what is left of an exact total once separately measured effects are subtracted."""
    value = round(total - sum(effect.value for effect in effects), 9) + 0.0
    down = math.hypot(*(effect.interval.high - effect.value for effect in effects))
    up = math.hypot(*(effect.value - effect.interval.low for effect in effects))
    return Measured(value, Interval(round(value - down, 9), round(value + up, 9)))
