"""Estimates how much a score varies when nothing has changed: between trials, and between days."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY, Series

# The day effect's SD, as a fraction, that is assumed until the history says otherwise. It never exceeds the run SD.
USUAL_DAY_EFFECT = 0.0045

# The prior on the logarithm of the day variance, as a multiple of the assumed one: normal below, Student's t above.
# A run of calm weeks should lower the allowance only slowly, and a few wild ones raise it quickly.
_LOG_MULTIPLES = np.linspace(-3.0, 6.0, 37)
_LOG_PRIOR = np.where(_LOG_MULTIPLES < 0, -0.5 * (_LOG_MULTIPLES / 0.5) ** 2, -2 * np.log1p(_LOG_MULTIPLES**2 / 0.6))
# A step between two looks may be a real change, of any size: this is the density, per unit of score, of such steps.
_REAL_STEP_DENSITY = 0.25
# Neighbouring steps share a look, so each carries about two thirds of an independent one's information.
_STEP_INFORMATION = 2 / 3
# With fewer steps than this, a run of real changes cannot be told from items that flip with the day.
_STEPS_TO_TRUST = 8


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


def day_variance(series: Series, within: float | None) -> float:
    """Estimate the variance of an effect shared by all trials of a look, as its posterior geometric mean.

    The step to the latest look is left out, since that is the one being tested.
    """
    counts, means = series.counts[:-1], series.means[:-1]
    shared = (counts[1:] * counts[:-1] > 0) * series.weights
    moves = np.diff(means, axis=0)
    inverse = 1 / np.maximum(counts, 1)
    items = shared.sum(axis=1)
    usable = items > 0
    steps = (shared * moves).sum(axis=1)[usable] / items[usable]
    exposure = (shared * (inverse[1:] + inverse[:-1])).sum(axis=1)[usable]

    observed = max(within or 0.0, _variance_that_reverts(moves * (shared > 0), shared * inverse[1:]))
    if observed < TINY:
        return 0.0
    candidates = min(USUAL_DAY_EFFECT**2, observed / series.weights.sum()) * np.exp(_LOG_MULTIPLES)
    variances = (observed if within is None else within) * exposure / items[usable] ** 2 + 2 * candidates[:, None]
    density = np.exp(-0.5 * steps * steps / variances) / np.sqrt(2 * np.pi * variances) + _REAL_STEP_DENSITY
    log_posterior = _LOG_PRIOR + _STEP_INFORMATION * np.log(density).sum(axis=1)
    posterior = np.exp(log_posterior - log_posterior.max())
    return float(np.exp(posterior @ np.log(candidates) / posterior.sum()))


def _variance_that_reverts(moves: Floats, exposure: Floats) -> float:
    """Estimate an item's variance between looks from the moves that the next step undoes, as a real change is not."""
    if len(moves) < _STEPS_TO_TRUST:
        return 0.0
    undone = -(moves[:-1] * moves[1:]).sum(axis=1)
    return float(np.median(undone / np.maximum(exposure[:-1].sum(axis=1), 1)))
