"""The evidence for a change at every split of a series, with each item compared only with itself.

With no change, an item's scores could have come in any order. The moments below are the exact ones of that
permutation distribution, so they hold for fractional scores and for items that were seen in some trials only.
"""

from dataclasses import dataclass

import numpy as np

from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY, Series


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
