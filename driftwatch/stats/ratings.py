"""Bradley-Terry ratings from pairwise verdicts, on the Elo scale: 400 more is odds of ten to one."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftwatch.stats.proportions import Interval, Measured, check_alpha
from driftwatch.stats.quantiles import t_critical

MEAN_RATING = 1500
_SCALE = 400 / math.log(10)


class Game(NamedTuple):
    """One pairwise verdict."""

    item: int
    """The item that was judged. Games on one item are not independent."""
    first: int
    second: int
    result: float
    """1 where the first won, 0 where the second did, and a half for a tie."""


def bradley_terry(games: Sequence[Game], players: int, *, alpha: float = 0.05) -> list[Measured]:
    """Fit ratings with a mean of 1500, and intervals that are robust to ties and to games that share an item.

    Each pair is given half a win and half a loss beforehand, which keeps an unbeaten player's rating finite.
    """
    check_alpha(alpha)
    pairs = [(*pair, result) for pair in itertools.combinations(range(players), 2) for result in (0.0, 1.0)]
    prior = [Game(-1 - number, *pair) for number, pair in enumerate(pairs)]
    items, firsts, seconds, results = map(np.array, zip(*prior, *games, strict=True))
    weights = np.where(items < 0, 0.5, 1.0)
    design = np.eye(players)[firsts] - np.eye(players)[seconds]
    strengths = np.zeros(players)
    for _ in range(100):
        chances = 1 / (1 + np.exp(-design @ strengths))
        inverse = np.linalg.pinv(design.T * (weights * chances * (1 - chances)) @ design, rcond=1e-10, hermitian=True)
        step = inverse @ design.T @ (weights * (results - chances))
        strengths += step / max(1.0, float(np.abs(step).max()))
        if np.abs(step).max() < 1e-10:
            break
    names, numbers = np.unique(items, return_inverse=True)
    by_item = np.zeros((len(names), players))
    np.add.at(by_item, numbers, design * (np.sqrt(weights) * (results - chances))[:, None])
    errors = np.sqrt(np.diag(inverse @ by_item.T @ by_item @ inverse))
    critical = t_critical(alpha / 2, max(1, len({game.item for game in games}) - 1))
    with_ends = np.column_stack([strengths, strengths - critical * errors, strengths + critical * errors])
    ratings = (MEAN_RATING + _SCALE * with_ends).round(6).tolist()
    return [Measured(rating, Interval(low, high)) for rating, low, high in ratings]
