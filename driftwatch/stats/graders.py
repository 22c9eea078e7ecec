"""Compares two gradings of the same replies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftwatch.stats.proportions import Interval, wilson

_STEPS = 20


class Kappa(NamedTuple):
    value: float
    interval: Interval


def kappa(both: int, only_first: int, only_second: int, neither: int) -> Kappa | None:
    """Return Cohen's kappa from the replies that each grader passed, or None if chance alone gives full agreement.

    The interval is Wilson's on the agreement, rescaled, so it has a width even if the graders never disagree.
    """
    n = both + only_first + only_second + neither
    first, second = both + only_first, both + only_second
    by_chance = first * second + (n - first) * (n - second)
    if by_chance == n * n:
        return None
    chance = by_chance / n**2
    agreements = ((both + neither) / n, *wilson(both + neither, n))
    value, low, high = (max(-1.0, (agreement - chance) / (1 - chance)) for agreement in agreements)
    return Kappa(value, Interval(low, high))


def sign_flip_p(differences: NDArray[np.float64]) -> float:
    """Return the exact two-sided p-value of the differences' sum, if each was as likely to have had the other sign.

    Sizes from 0 to 1 are rounded up to twentieths. With one size only, this is McNemar's test.
    """
    moved = differences[np.abs(differences) > 1e-9]
    weights = np.ceil(np.abs(moved) * _STEPS - 1e-6).clip(1).astype(int)
    weights //= max(1, np.gcd.reduce(weights))
    lesser = int(min(weights[moved > 0].sum(), weights[moved < 0].sum()))
    chances = np.zeros(lesser + 1)
    chances[0] = 1.0
    for weight in weights.tolist():
        chances[weight:] += chances[: max(0, len(chances) - weight)].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))
