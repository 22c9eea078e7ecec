"""Estimates how much a score varies when nothing has changed: between trials, and between days."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY, Flags, Series

# The day effect's SD, as a fraction, that is assumed until the history says otherwise. It never exceeds the run SD.
USUAL_DAY_EFFECT = 0.005

# The prior on the logarithm of the day variance, as a multiple of the assumed one: normal below, Student's t above.
# A run of calm weeks should lower the allowance only slowly, and a few wild ones raise it quickly.
_LOG_MULTIPLES = np.linspace(-3.0, 6.0, 37)
_LOG_PRIOR = np.where(_LOG_MULTIPLES < 0, -0.5 * (_LOG_MULTIPLES / 0.5) ** 2, -2 * np.log1p(_LOG_MULTIPLES**2 / 0.6))
# A step between two looks may be a real change, of any size: this is the density, per unit of score, of such steps.
_REAL_STEP_DENSITY = 0.25
# Neighbouring steps share a look, so each carries about two thirds of an independent one's information.
_STEP_INFORMATION = 2 / 3
# Items flip with the day if they go both ways, beyond their noise, in at least this share of the steps.
_FLIPPING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class TrialNoise:
    variances: Floats
    """For each look, the variance of one item's score in one trial, averaged over items."""
    df: int


def trial_noise(series: Series, starts: Sequence[int]) -> TrialNoise | None:
    """Estimate the noise around each item's mean in each stretch between changes. None if no item was repeated."""
    stretches = [series.between(start, stop) for start, stop in pairwise([*starts, series.looks])]
    squares = [np.square(stretch.residuals) for stretch in stretches]
    spread = np.array([square.sum() for square in squares])
    repeats = np.array([np.maximum(stretch.seen.sum(axis=0) - 1, 0) @ series.weights for stretch in stretches])
    if not repeats.any():
        return None
    if spread.sum() < TINY:
        return TrialNoise(np.zeros(series.looks), 1)
    # A change can alter the noise, so each stretch has its own, steadied by one trial's worth of the pooled value.
    items = series.weights.sum()
    variances = (spread + items * spread.sum() / repeats.sum()) / (repeats + items)
    # Satterthwaite's count: where flips are rare the estimate rests on the flips, not on the items that never moved.
    df = 2 + 2 * spread.sum() ** 2 / sum(np.square(square).sum() for square in squares)
    by_look = np.repeat(variances, [stretch.looks for stretch in stretches])
    return TrialNoise(by_look, round(min(df, repeats.sum(), 200)))


def variance_within_looks(series: Series) -> float | None:
    """Return an item's variance among trials of the same day, which a change between looks cannot inflate."""
    repeats = float(np.maximum(series.counts - 1, 0).sum(axis=0) @ series.weights)
    if not repeats:
        return None
    spread = float(np.square((series.values - series.means[series.look_of_row]) * series.seen).sum())
    return spread / repeats if spread > TINY else 0.0


@dataclass(frozen=True, eq=False)
class Steps:
    """The moves from each look to the next, on the items that both scored."""

    of_score: Floats
    exposure: Floats
    """The variance that the step of the score would have if an item's variance in one trial were 1."""
    squares: Floats
    """The items' squared moves, in the same unit. Without a change, they estimate an item's variance."""
    both_ways: Floats
    """The squared gains or the squared losses, whichever are less, as a variance of the score. A fall adds none."""
    within: float | None
    items: float

    @classmethod
    def of(cls, series: Series, within: float | None) -> Self:
        shared = (series.counts[1:] * series.counts[:-1] > 0) * series.weights
        usable = shared.any(axis=1)
        inverse = 1 / np.maximum(series.counts, 1)
        shared, moves = shared[usable], np.diff(series.means, axis=0)[usable]
        items = shared.sum(axis=1)
        exposure = (shared * (inverse[1:] + inverse[:-1])[usable]).sum(axis=1) / items**2
        gains, losses = ((shared * np.maximum(way * moves, 0) ** 2).sum(axis=1) / items**2 for way in (1, -1))
        of_score, squares = (shared * moves).sum(axis=1) / items, (gains + losses) / exposure
        return cls(of_score, exposure, squares, np.minimum(gains, losses), within, float(series.weights.sum()))

    @property
    def flip_with_the_day(self) -> bool:
        """Whether items differ far more between looks than within them, as with a day's cache or several back ends."""
        steps = np.flatnonzero(self._flipping)
        # The steps into one odd look and out of it show no more than that look.
        return len(steps) >= _FLIPPING_SHARE * len(self.exposure) and bool(len(steps)) and steps[-1] - steps[0] > 1

    @property
    def flip_variance(self) -> float:
        """The variance of a day's score, if every day were like the steps in which items flipped both ways."""
        moves = np.minimum(self.squares * self.exposure / 2, 2 * self.both_ways)[self._flipping]
        return float(moves.mean()) if len(moves) else 0.0

    @property
    def _flipping(self) -> Flags:
        # Noise alone would give half of `usual`, in steps of one item.
        usual = (math.inf if self.within is None else self.within) * self.exposure
        flipping: Flags = self.both_ways > usual + np.sqrt(usual) / self.items + TINY
        return flipping


def day_variance(steps: Steps) -> float:
    """Estimate the variance of an effect shared by all trials of a day, as its posterior geometric mean.

    The step to the latest look is left out, since that is the one being tested.
    """
    moves, exposure, of_items = steps.of_score[:-1], steps.exposure[:-1], steps.within
    if of_items is None:
        of_items = float(np.median(steps.squares)) if len(moves) else 0.0
    if steps.flip_with_the_day:
        # Back ends differ by whole points, so only the two largest steps are taken for a change or an odd day.
        squares = np.sort(np.square(steps.of_score))[:-2]
        return max(float(squares.mean()) / 2 - steps.flip_variance, min(USUAL_DAY_EFFECT**2, steps.flip_variance))
    if of_items < TINY:
        return 0.0
    candidates = min(USUAL_DAY_EFFECT**2, of_items / steps.items) * np.exp(_LOG_MULTIPLES)
    variances = of_items * exposure + 2 * candidates[:, None]
    density = np.exp(-0.5 * moves * moves / variances) / np.sqrt(2 * np.pi * variances) + _REAL_STEP_DENSITY
    log_posterior = _LOG_PRIOR + _STEP_INFORMATION * np.log(density).sum(axis=1)
    posterior = np.exp(log_posterior - log_posterior.max())
    return float(np.exp(posterior @ np.log(candidates) / posterior.sum()))
