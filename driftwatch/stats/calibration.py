"""Measures how well stated chances of passing match the pass rates. All values are fractions from 0 to 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from driftwatch.base.errors import InputError
from driftwatch.stats.proportions import Interval, wilson

BINS = 10


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    attempts: int
    confidence: float
    """The mean of the stated chances."""
    passed: float
    interval: Interval


@dataclass(frozen=True)
class Calibration:
    attempts: int
    brier: float
    """The mean of (chance - outcome) squared, for one event: 0 is perfect and 1 the worst."""
    reference: float
    """The Brier loss of always stating the overall pass rate."""
    gap: float
    """The expected calibration error: the bins' distance from the diagonal, weighted by their size."""
    bins: tuple[Bin, ...]


def calibration(chances: ArrayLike, outcomes: ArrayLike, items: ArrayLike) -> Calibration:
    """Compute the calibration from one entry per attempt. A bin's interval counts distinct `items`, not repeats."""
    stated, passed, of = np.asarray(chances, np.float64), np.asarray(outcomes, np.float64), np.asarray(items)
    if not stated.size or not stated.shape == passed.shape == of.shape:
        raise InputError(f"{stated.size} chances for {passed.size} outcomes", fix="Give one of each for an attempt.")
    if not ((stated >= 0) & (stated <= 1)).all():
        raise InputError("a chance lies outside 0 to 1", fix="Give fractions, not per cent.")
    numbers = np.minimum(np.floor((stated * BINS).round(9)), BINS - 1)
    bins = []
    for number in np.unique(numbers).tolist():
        inside = numbers == number
        rate, different = float(passed[inside].mean()), len(np.unique(of[inside]))
        edges, mean = (number / BINS, (number + 1) / BINS), float(stated[inside].mean())
        bins.append(Bin(*edges, int(inside.sum()), mean, rate, wilson(rate * different, different)))
    return Calibration(
        attempts=stated.size,
        brier=float(((stated - passed) ** 2).mean()),
        reference=float(passed.var()),
        gap=sum(each.attempts * abs(each.confidence - each.passed) for each in bins) / stated.size,
        bins=tuple(bins),
    )
