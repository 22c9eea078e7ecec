"""Compares two runs on the same items, once. For a series that is looked at every week, use `movement`.

Scores go in as fractions, one per item or trials by items; changes, margins and intervals are in points.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from driftwatch.base.errors import InputError
from driftwatch.stats.proportions import Interval, check_alpha
from driftwatch.stats.quantiles import Estimate, t_tail
from driftwatch.stats.scores import Floats, as_trials, in_points, item_means, points

_EXACT_UP_TO = 2000
_STEPS = 20


@dataclass(frozen=True)
class PairedComparison:
    items: int
    """How many items were scored in both runs."""
    missing: int
    """How many were not. The interval and the booleans hold whether these passed or failed."""
    change: float
    interval: Interval
    fixed: int
    regressed: int
    p_value: float
    different: bool
    equivalent: bool
    non_inferior: bool
    margin: float

    @property
    def conclusion(self) -> str:
        """The result in words. A test that found no difference has not shown that there is none."""
        within = f"equivalent within {self.margin:g} points"
        if self.different:
            side = "higher" if self.change > 0 else "lower"
            return f"{side}, but {within}" if self.equivalent else side
        if self.equivalent:
            return within
        if self.non_inferior:
            return f"no difference shown; not worse by {self.margin:g} points or more"
        return f"no difference shown, and a loss of {self.margin:g} points is not ruled out"


def mcnemar(fixed: int, regressed: int) -> float:
    """The exact two-sided p-value for the items that changed in each direction."""
    if min(fixed, regressed) < 0:
        raise InputError(f"{fixed} against {regressed} is impossible", fix="Give counts of 0 or more.")
    n, k = int(fixed + regressed), int(min(fixed, regressed))
    if n <= _EXACT_UP_TO:
        return min(1.0, 2 * sum(math.comb(n, i) for i in range(k + 1)) / (1 << n))
    whole = math.lgamma(n + 1) - n * math.log(2)
    return min(1.0, 2 * math.fsum(math.exp(whole - math.lgamma(i + 1) - math.lgamma(n - i + 1)) for i in range(k + 1)))


def sign_flip_p(differences: Floats) -> float:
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


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for testing several slices at once, in the order given."""
    if not all(0 <= p <= 1 for p in p_values):
        raise InputError("a p-value lies outside 0 to 1", fix="Leave out slices that could not be tested.")
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def paired_error(differences: Floats) -> tuple[float, float]:
    """The mean of per-item differences and its standard error over items like these.

    One gain and one loss are added to the spread, as Bonett and Price do, so that a few items that happen to agree
    do not give an interval of no width.
    """
    padded = np.append(differences, (-1.0, 1.0))
    return float(differences.mean()), math.sqrt(float(padded.var()) / len(padded))


def clustered_error(values: Floats, groups: Sequence[Hashable]) -> tuple[float, int]:
    """The standard error of a mean whose items come in groups, and its degrees of freedom."""
    if len(groups) != len(values):
        raise InputError(f"{len(groups)} groups for {len(values)} items", fix="Name one group for each item.")
    numbers: dict[Hashable, int] = {}
    totals = np.bincount([numbers.setdefault(group, len(numbers)) for group in groups], values - values.mean())
    if len(totals) < 2:
        return math.inf, 1
    return math.sqrt(float(totals @ totals) * len(totals) / (len(totals) - 1)) / len(values), len(totals) - 1


def compare_paired(
    before: ArrayLike,
    after: ArrayLike,
    *,
    margin: float = 2.0,
    alpha: float = 0.05,
    groups: Sequence[Hashable] | None = None,
) -> PairedComparison:
    """Estimate `after` minus `before`, and test equivalence (two one-sided tests) and non-inferiority at `alpha`.

    Trials are averaged within each item first: they never count as new items. The p-value is exact McNemar on the items
    that rose and fell or, with `groups`, a cluster-robust t test.
    """
    check_alpha(alpha)
    first, second = _item_means(before, "before"), _item_means(after, "after")
    if len(first) != len(second):
        raise InputError(f"{len(first)} items against {len(second)}", fix="Give the same items in the same order.")
    scored = (second - first)[~np.isnan(second - first)].round(12)
    worst = np.nan_to_num(second, nan=0.0) - np.nan_to_num(first, nan=1.0)
    best = np.nan_to_num(second, nan=1.0) - np.nan_to_num(first, nan=0.0)
    ways = [_mean(worst.round(12), groups), _mean(best.round(12), groups)]

    def bounds(tail: float) -> Interval:
        return in_points(ways[0].low(tail), ways[1].high(tail), least=-1)

    fixed, regressed = int((scored > 0).sum()), int((scored < 0).sum())
    interval, one_sided = bounds(alpha / 2), bounds(min(alpha, 0.5))
    if groups is None:
        p_value = mcnemar(fixed, regressed)
    else:
        p_value = max(2 * t_tail(abs(way.value) / way.error, way.df) for way in ways)
    return PairedComparison(
        items=len(scored),
        missing=len(first) - len(scored),
        change=points(float(scored.mean())) if len(scored) else 0.0,
        interval=interval,
        fixed=fixed,
        regressed=regressed,
        p_value=p_value,
        different=p_value < alpha and (interval.low > 0 or interval.high < 0),
        equivalent=-margin < one_sided.low and one_sided.high < margin,
        non_inferior=-margin < one_sided.low,
        margin=margin,
    )


def _mean(differences: Floats, groups: Sequence[Hashable] | None) -> Estimate:
    value, error = paired_error(differences)
    if groups is None:
        return Estimate(value, error)
    grouped, df = clustered_error(differences, groups)
    return Estimate(value, max(error, grouped), df)


def _item_means(scores: ArrayLike, name: str) -> Floats:
    trials = as_trials(scores, name)
    if not trials.size:
        raise InputError("has no scores", where=name, fix="Give at least one trial of one item.")
    return item_means(trials)
