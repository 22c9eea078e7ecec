"""Intervals and bounds for one pass rate, pass@k, and two graders' agreement. Rates are fractions from 0 to 1."""

import math
from typing import NamedTuple

from driftwatch.base.errors import InputError
from driftwatch.stats.quantiles import NORMAL, incomplete_beta


class Interval(NamedTuple):
    low: float
    high: float


class Measured(NamedTuple):
    """A value with its confidence interval."""

    value: float
    interval: Interval


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}", fix="Give an error rate between 0 and 1, such as 0.05.")


def wilson(passed: float, n: float, *, alpha: float = 0.05) -> Interval:
    """The Wilson score interval. `n` counts items, never repeated trials of them."""
    check_alpha(alpha)
    if not 0 <= passed <= n:
        raise InputError(f"{passed} passes of {n} is impossible", fix="Give a count from 0 to the number of items.")
    if n == 0:
        return Interval(0.0, 1.0)
    z = NORMAL.inv_cdf(1 - alpha / 2)
    centre = (passed + z * z / 2) / (n + z * z)
    half = z * math.sqrt(passed * (n - passed) / n + z * z / 4) / (n + z * z)
    return Interval(0.0 if passed == 0 else centre - half, 1.0 if passed == n else centre + half)


def zero_failure_bound(n: int, *, alpha: float = 0.05) -> float:
    """The highest failure rate that `n` independent items without a failure leave plausible (exact, one-sided)."""
    check_alpha(alpha)
    if n < 0:
        raise InputError(f"{n} items is impossible", fix="Give a count of 0 or more.")
    return -math.expm1(math.log(alpha) / n) if n else 1.0


def rate_bounds(events: int, n: int, *, alpha: float = 0.05) -> Interval:
    """The exact (Clopper-Pearson) bounds on a rate, each one-sided at `alpha`."""
    return Interval(1 - _highest_rate(n - events, n, alpha), _highest_rate(events, n, alpha))


def _highest_rate(events: int, n: int, alpha: float) -> float:
    if events >= n:
        return 1.0
    low, high = 0.0, 1.0
    while high - low > 1e-12:
        rate = (low + high) / 2
        low, high = (rate, high) if incomplete_beta(1 - rate, rate, n - events, events + 1) > alpha else (low, rate)
    return high


def items_for_zero_failure_bound(rate: float, *, alpha: float = 0.05) -> int:
    """How many independent items must pass, with no failure, to bound the failure rate by `rate`."""
    check_alpha(alpha)
    if not 0 < rate < 1:
        raise InputError(f"a failure rate of {rate} cannot be shown", fix="Give a fraction between 0 and 1.")
    return math.ceil(math.log(alpha) / math.log1p(-rate) - 1e-9)


def pass_at_k(n: int, c: int, k: int) -> float:
    """The unbiased chance that at least one of `k` attempts passes, given `c` passes in `n`."""
    _check_attempts(n, c, k)
    return 1 - math.comb(n - c, k) / math.comb(n, k)


def pass_hat_k(n: int, c: int, k: int) -> float:
    """The unbiased chance that all of `k` attempts pass, given `c` passes in `n`."""
    _check_attempts(n, c, k)
    return math.comb(c, k) / math.comb(n, k)


def _check_attempts(n: int, c: int, k: int) -> None:
    if not 0 <= c <= n:
        raise InputError(f"{c} passes in {n} attempts is impossible", fix="Give a count from 0 to the attempts made.")
    if not 1 <= k <= n:
        raise InputError(f"k = {k} cannot be estimated from {n} attempts", fix="Use a k from 1 to the attempts made.")


def kappa(both: int, only_first: int, only_second: int, neither: int) -> Measured | None:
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
    return Measured(value, Interval(low, high))
