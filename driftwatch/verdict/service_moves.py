"""Decides whether a suite's tokens or latency per item have moved from the baseline, materially and lastingly.

Each look is compared with the baseline on the items that both have, so it may ask any part of the suite. A move is
found once every look for some time lies beyond a factor, and ends once they are back within a smaller one.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import product
from statistics import median
from typing import NamedTuple

import numpy as np

from driftwatch.stats.quantiles import t_critical
from driftwatch.stats.scores import Floats
from driftwatch.verdict.service_result import ServiceLevel, ServiceMeasure

MOSTLY = 0.98
"""The share of a suite's items that a mean must cover, to be compared with another mean and not item by item."""

_FEWEST_ITEMS = 3
_TINY = 1e-9
_TAIL = 1e-4
"""The chance that the noise of single replies passes for a move, at one look and in one direction."""
_ERROR_OF_MEANS = 0.1
"""The relative error that is assumed where only means are known."""
_FURTHER = math.log(1.75)
_SETTLING, _MOST_SETTLED = timedelta(days=29), math.log(1.25)


class _Streak(NamedTuple):
    """So many looks in a row, each beyond the factor, with at least so many days from the first to the last."""

    factor: float
    looks: int
    days: int = 0


@dataclass(frozen=True)
class _Rule:
    large: _Streak
    small: _Streak
    """A smaller move must last longer."""
    back: _Streak
    """The looks within the factor that end a move."""
    least: float
    """The smallest change per item that matters, whatever its factor."""
    is_time: bool = False
    """Whether it is a latency: that has heavy tails and differs by the day, and a fall of it is no news."""


_TOKENS = _Rule(_Streak(1.5, 2), _Streak(1.25, 4), back=_Streak(1.15, 2), least=3)
_LATENCY = _Rule(_Streak(2.25, 4, 20), _Streak(1.5, 7, 41), back=_Streak(1.3, 2, 6), least=0.2, is_time=True)
_RULES: dict[ServiceMeasure, _Rule] = {"input_tokens": _TOKENS, "output_tokens": _TOKENS, "seconds": _LATENCY}


@dataclass(frozen=True, eq=False)
class ServiceLook:
    """What one run's items took."""

    at: datetime
    items: tuple[str, ...]
    values: Mapping[ServiceMeasure, Floats]
    """For each measure that is known: trials by items, and NaN where an item's is not."""
    means: Mapping[ServiceMeasure, float]
    """For the measures that are known only as a mean over all of `items`."""


class _Ratio(NamedTuple):
    """One look against the baseline."""

    at: datetime
    log: float
    pairs: Floats | None
    """Two rows: each item's value, and its baseline's, both 0 where one is unknown. None if means were compared."""


class _Baseline:
    """Each item's first known value. One that joins later is scaled back by its look's ratio, and so hides no move."""

    def __init__(self, looks: Sequence[ServiceLook], measure: ServiceMeasure) -> None:
        self._measure, self._is_time = measure, _RULES[measure].is_time
        lists = dict.fromkeys(look.items for look in looks)
        columns = {item: n for n, item in enumerate(dict.fromkeys(item for items in lists for item in items))}
        self._columns = {items: np.array([columns[item] for item in items], int) for items in lists}
        self._values = np.full(len(columns), np.nan)
        self._first_items = np.zeros(0, int)
        self.level: float | None = None

    def compare(self, look: ServiceLook) -> _Ratio | None:
        """Return the look's ratio, or None if it has too little in common with the baseline. The first sets that."""
        values, mean = self._per_item(look), look.means.get(self._measure)
        known = ~np.isnan(values)
        if self.level is None:
            if not mean and known.sum() < _FEWEST_ITEMS:
                return None
            self.level, self._values = mean or self._mean(values[known]), values
            self._first_items = self._columns[look.items] if mean else np.flatnonzero(known)
            return _Ratio(look.at, 0.0, None)
        pairs, both = None, known & ~np.isnan(self._values)
        if both.sum() >= _FEWEST_ITEMS:
            ratio, pairs = self._mean(values[both]) / self._mean(self._values[both]), np.zeros((2, len(both)))
            pairs[:, both] = values[both], self._values[both]
        elif mean and set(self._columns[look.items]) == set(self._first_items):
            ratio = mean / self.level
        elif known[self._first_items].mean() >= MOSTLY:
            ratio = float(np.nanmean(values[self._first_items])) / self.level
        else:
            return None
        self._values = np.where(np.isnan(self._values), values / ratio, self._values)
        return _Ratio(look.at, math.log(ratio), pairs)

    def _per_item(self, look: ServiceLook) -> Floats:
        """Return each item's mean over the look's trials."""
        values = np.full(len(self._values), np.nan)
        if (trials := look.values.get(self._measure)) is not None:
            known = trials > 0
            with np.errstate(invalid="ignore", divide="ignore"):
                means = np.where(known, np.log(trials) if self._is_time else trials, 0).sum(0) / known.sum(0)
            values[self._columns[look.items]] = np.exp(means) if self._is_time else means
        return values

    def _mean(self, values: Floats) -> float:
        return math.exp(np.log(values).mean()) if self._is_time else float(values.mean())


def levels_over_time(looks: Sequence[ServiceLook], measure: ServiceMeasure) -> Iterator[ServiceLevel | None]:
    """Yield the measure as it stood after each look. The first look that knows it is the baseline."""
    rule, baseline = _RULES[measure], _Baseline(looks, measure)
    seen: list[_Ratio] = []
    ratios: list[_Ratio] = []
    way, since, told, steps, shift = 0, None, 0.0, 0, 0.0
    for look in looks:
        ratio = baseline.compare(look)
        if baseline.level is None:
            yield None
            continue
        if ratio:
            seen.append(ratio)
            ratios += [ratio._replace(log=ratio.log - shift)] if seen[1:] else []
        if ratio and rule.is_time and len(seen) > 2 and not way and ratio.at - seen[0].at < _SETTLING:
            # The pin's day may have been fast or slow. Its first weeks correct it, but cannot absorb a slowdown.
            shift = min(median(one.log for one in seen), _MOST_SETTLED)
            ratios = [one._replace(log=one.log - shift) for one in seen[1:]]
        level, recent = baseline.level * math.exp(shift), [one.log for one in ratios[-rule.large.looks :]]
        now = median(recent or [0.0])
        if way and _streak(ratios, rule.back, way, -math.inf, math.log(rule.back.factor)):
            way, since, steps = 0, None, 0
        if not way and (streak := _move(ratios, level, rule)):
            way, since, told = 1 if now > 0 else -1, streak[0].at, now
        elif way and min(way * (log - told) for log in recent) >= _FURTHER:
            told, steps = now, steps + 1
        if way:  # While a move lasts, a look that is already back would give a level that was never served.
            now = median([one.log for one in ratios if way * one.log >= math.log(rule.back.factor)][-len(recent) :])
        yield ServiceLevel(
            baseline=round(level, 4),
            latest=round(baseline.level * math.exp(ratio.log), 4) if ratio else None,
            now=round(level * math.exp(now), 4),
            looks=len(ratios),
            moved="up" if way > 0 else "down" if way else None,
            since=since,
            steps=steps,
        )


def _streak(ratios: Sequence[_Ratio], needed: _Streak, way: int, low: float, high: float) -> Sequence[_Ratio]:
    """Return the latest looks in a row that lie between the bounds in this direction, if they are enough."""
    start = len(ratios)
    while start and low <= way * ratios[start - 1].log < high:
        start -= 1
    found = ratios[start:]
    return found if len(found) >= needed.looks and abs(found[-1].at - found[0].at).days >= needed.days else ()


def _move(ratios: Sequence[_Ratio], level: float, rule: _Rule) -> Sequence[_Ratio]:
    """Return the latest looks in a row that show a move, or none."""
    for way, needed in product((1,) if rule.is_time else (1, -1), (rule.small, rule.large)):
        least = way * math.log(max(1 + way * rule.least / level, _TINY))
        found = _streak(ratios, needed, way, max(math.log(needed.factor), least) - _TINY, math.inf)
        if found and (rule.is_time or _beyond_noise(found, way)):
            return found
    return ()


def _beyond_noise(streak: Sequence[_Ratio], way: int) -> bool:
    """Test the looks together against the baseline. Items are the replicates, so the baseline's noise counts.

    The ratio of the sums shows a change of a few items. The mean of the items' own log ratios shows a change of most,
    even beside a reply that ran on to the output limit.
    """
    if not (pairs := [one.pairs for one in streak if one.pairs is not None]):
        return way * median(one.log for one in streak) > _critical(1000) * _ERROR_OF_MEANS
    sums = np.sum(pairs, axis=0)
    now, before = sums[:, sums[1] > 0]
    logs, items = np.log(now / before), len(now)
    of_sums = math.log(now.sum() / before.sum()), items * np.std(now / now.sum() - before / before.sum(), ddof=1)
    tests = (of_sums, (logs.mean(), logs.std(ddof=1)))
    return any(way * change * math.sqrt(items) > _critical(items - 1) * spread for change, spread in tests)


@cache
def _critical(degrees: int) -> float:
    return t_critical(_TAIL, degrees)
