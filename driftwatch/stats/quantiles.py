"""Student's t distribution, built on the standard library because importing scipy takes up to a second."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

NORMAL = NormalDist()
_AS_NORMAL = 1e7


def normal_tail(z: float) -> float:
    """The chance that a standard normal exceeds `z`, accurate far into the tail."""
    return math.erfc(z / math.sqrt(2)) / 2


def t_tail(t: float, df: float) -> float:
    """The chance that Student's t exceeds `t`."""
    if df > _AS_NORMAL or math.isinf(t):
        return normal_tail(t)
    half = incomplete_beta(df / (df + t * t), t * t / (df + t * t), df / 2, 0.5) / 2
    return half if t >= 0 else 1 - half


@lru_cache(maxsize=4096)
def t_critical(tail: float, df: float) -> float:
    """The value that Student's t exceeds with chance `tail`, which is at most a half."""
    t = -NORMAL.inv_cdf(tail)
    if df > _AS_NORMAL:
        return t
    scale = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
    # The tail is convex, so Newton's steps from the normal value rise to the root and never overshoot.
    for _ in range(200):
        step = (t_tail(t, df) - tail) / math.exp(scale - (df + 1) / 2 * math.log1p(t * t / df))
        t += step
        if step <= 1e-10 * t:
            break
    return t


def incomplete_beta(x: float, rest: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by Lentz's continued fraction. `rest` is 1 - x, unrounded."""
    if x <= 0 or rest <= 0:
        return float(x > 0)
    if x > (a + 1) / (a + b + 2):
        return 1 - incomplete_beta(rest, x, b, a)
    front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log(rest)
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    fraction = d
    for m in range(1, 10_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            c, d = 1 + term / c, 1 / (1 + term * d)
            fraction *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    return math.exp(front) * fraction / a


@dataclass(frozen=True)
class Estimate:
    """A level or a change as a fraction, with its standard error and degrees of freedom."""

    value: float
    error: float
    df: float = math.inf

    def low(self, tail: float) -> float:
        return self.value - t_critical(tail, self.df) * self.error

    def high(self, tail: float) -> float:
        return self.value + t_critical(tail, self.df) * self.error
