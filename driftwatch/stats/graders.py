"""How two gradings of the same replies compare."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftwatch.stats.proportions import Interval, wilson

_STEPS = 20


class Kappa(NamedTuple):
    value: float
    interval: Interval


def kappa(both: int, only_first: int, only_second: int, neither: int) -> Kappa | None:
    """Cohen's, from the replies that each grader passed. None where chance alone would make them agree on all.

    The interval is Wilson's on the agreement, put on kappa's scale, so it stays open when they never disagree.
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
    """The exact two-sided p-value of their sum, if each was as likely to have had the other sign.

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
