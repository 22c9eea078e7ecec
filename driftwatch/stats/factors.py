"""Statistics of a factorial study: the number needed to harm, variance shares, and the G coefficient."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from driftwatch.stats.proportions import Interval, wilson
from driftwatch.stats.quantiles import normal_tail
from driftwatch.stats.scores import Floats, in_points, points

RESAMPLES = 10_000
_ENUMERATED_UP_TO = 8
_AT_ONCE = 500


@dataclass(frozen=True)
class Rate:
    """The sum of some items' scores."""

    total: float
    items: int
    squares: float
    """The sum of the squared scores, which for passes and fails is `total`."""

    @property
    def mean(self) -> float:
        return self.total / self.items

    @classmethod
    def pooled(cls, rates: Sequence["Rate"]) -> "Rate":
        return cls(sum(r.total for r in rates), sum(r.items for r in rates), sum(r.squares for r in rates))


def unpaired_interval(before: Rate, after: Rate, alpha: float) -> Interval:
    """Newcombe's interval for a difference of pass rates, in points."""
    old, new = (wilson(rate.total, rate.items, alpha=alpha) for rate in (before, after))
    change = after.mean - before.mean
    down = math.hypot(after.mean - new.low, old.high - before.mean)
    up = math.hypot(new.high - after.mean, before.mean - old.low)
    return in_points(change - down, change + up, least=-1)


def unpaired_p_value(before: Rate, after: Rate) -> float:
    common = Rate.pooled([before, after]).mean
    error = math.sqrt(common * (1 - common) * (1 / before.items + 1 / after.items))
    return 2 * normal_tail(abs(after.mean - before.mean) / error) if error else 1.0


def number_needed_to_harm(change: float, interval: tuple[float, float]) -> int | None:
    """Return how many items it takes for one more failure (if negative, one fewer). None unless a change is shown."""
    if interval[0] <= 0 <= interval[1] or not change:
        return None
    return int(math.copysign(math.ceil(round(100 / abs(change), 6)), -change))


def variance_share(rates: Sequence[Rate], levels: Sequence[Hashable]) -> float:
    """Eta squared, in per cent: the part of the variance of single items' scores that lies between the levels."""
    whole, groups = Rate.pooled(rates), defaultdict(list)
    for rate, level in zip(rates, levels, strict=True):
        groups[level].append(rate)
    between = sum(group.items * (group.mean - whole.mean) ** 2 for group in map(Rate.pooled, groups.values()))
    total = whole.squares - whole.items * whole.mean**2
    return points(between / total) if total > 1e-9 else 0.0


def g_coefficient(rates: Floats) -> Floats:
    """Return how reliably a mean over scaffolds and benchmarks ranks the models.

    The last three axes of `rates` are models, scaffolds and benchmarks.
    """
    models, scaffolds, benchmarks = rates.shape[-3:]

    def centred(values: Floats, *axes: int) -> Floats:
        for axis in axes:
            values = values - values.mean(axis=axis, keepdims=True)
        return values

    def mean_square(effects: Floats, df: int) -> Floats:
        squares: Floats = np.square(effects).mean(axis=(-3, -2, -1)) * models * scaffolds * benchmarks / df
        return squares

    own = centred(rates, -3)
    of_models = mean_square(own.mean(axis=(-2, -1), keepdims=True), models - 1)
    by_scaffold = mean_square(centred(own.mean(axis=-1, keepdims=True), -2), (models - 1) * (scaffolds - 1))
    by_benchmark = mean_square(centred(own.mean(axis=-2, keepdims=True), -1), (models - 1) * (benchmarks - 1))
    rest = mean_square(centred(own, -2, -1), (models - 1) * (scaffolds - 1) * (benchmarks - 1))
    # Each variance component times the number of a model's cells, which cancels in the ratio.
    true = np.maximum(of_models - by_scaffold - by_benchmark + rest, 0)
    whole = true + np.maximum(by_scaffold - rest, 0) + np.maximum(by_benchmark - rest, 0) + rest
    return np.where(whole > 1e-20, true / np.maximum(whole, 1e-20), 0.0)


def g_interval(rates: Floats, alpha: float) -> Interval:
    """Return a bootstrap interval over models: from every resample if they are few, else from seeded random ones."""
    models = len(rates)
    if models <= _ENUMERATED_UP_TO:
        draws = list(combinations_with_replacement(range(models), models))
        weights = np.array([1 / math.prod(map(math.factorial, Counter(draw).values())) for draw in draws])
        picks = np.array(draws)
    else:
        picks, weights = np.random.default_rng(0).integers(models, size=(RESAMPLES, models)), np.ones(RESAMPLES)
    values = np.concatenate([g_coefficient(rates[picks[at : at + _AT_ONCE]]) for at in range(0, len(picks), _AT_ONCE)])
    return Interval(*np.quantile(values, [alpha / 2, 1 - alpha / 2], weights=weights, method="inverted_cdf").tolist())


def ratio_interval(top: float, bottom: float, covariance: Floats, critical: float) -> Interval | None:
    """Return Fieller's interval for `top / bottom`, or None if `bottom` may be zero."""
    (of_top, shared), (_, of_bottom) = (critical**2 * covariance).tolist()
    a, b, c = bottom**2 - of_bottom, top * bottom - shared, top**2 - of_top
    if a <= 0:
        return None
    reach = math.sqrt(max(b * b - a * c, 0))
    return Interval((b - reach) / a, (b + reach) / a)
