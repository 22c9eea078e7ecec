"""Tests whether the pinned score followed a move of the card's number."""

import math
from dataclasses import dataclass
from datetime import datetime

from driftwatch.stats.levels import Levels
from driftwatch.stats.proportions import Interval
from driftwatch.stats.scores import hull, in_points, points
from driftwatch.verdict.suite.look_history import History, SuiteTerms


@dataclass(frozen=True)
class Divergence:
    found: bool | None
    """Whether the score failed to follow. None is "could not tell", which neither raises nor resolves a finding."""
    change: float
    """The score's change, with missing items and cut replies going the way of the card."""
    interval: Interval
    trials: int
    open_by_cut: bool = False
    """Whether the outcome depends on how the cut replies are counted."""


def judge_divergence(history: History, terms: SuiteTerms, move: float, since: datetime) -> Divergence:
    """Test the score against `move`, the headline's change since the pin in points, first seen at `since`.

    The pinned change is measured from the pin too. The weeks just before the card moved would be a wrong reference,
    since a vendor may ship a better model first and say so later.
    """
    first = next((index for index, look in enumerate(history.looks) if index and look.at >= since), None)
    if first is None or not len(history.baseline.trials):
        return Divergence(None, 0.0, Interval(-100.0, 100.0), 0)
    ways = [_divergence(levels, first, move) for levels in history.extremes(terms.alpha)]
    as_scored = all(way.found for way in ways)
    if as_scored and not terms.fixed_budget:
        readings = [reading for reading in history.uncut if len(reading.baseline.trials)]
        ways += [_divergence(levels, first, move) for one in readings for levels in one.extremes(terms.alpha)]
    found = ways[0].found if len({way.found for way in ways}) == 1 else None
    nearest = max(ways, key=lambda way: way.change if move > 0 else -way.change)
    interval = hull(way.interval for way in ways)
    seems_to_gain = found is False and move > 0
    is_hidden = seems_to_gain and not terms.fixed_budget and _is_found_without_cuts(history, terms, first, move)
    open_by_cut = is_hidden or (as_scored and not found)
    return Divergence(None if is_hidden else found, nearest.change, interval, nearest.trials, open_by_cut)


def _is_found_without_cuts(history: History, terms: SuiteTerms, first: int, move: float) -> bool:
    """Test again without the baseline's cut replies, since fewer cuts than at the pin look like the claimed gain."""
    reading = history.without_baseline_cuts
    if reading is None or not len(reading.baseline.trials):
        return False
    return all(_divergence(levels, first, move).found for levels in reading.extremes(terms.alpha))


def _divergence(levels: Levels, first: int, move: float) -> Divergence:
    start = max(first, levels.start)
    # The check that sees the card move gets the ordinary interval; each later look has to clear a little more.
    tail = levels.alpha / 2 / math.sqrt(levels.series.looks - first)
    changes = [levels.change(each) for each in levels.readings(start)]
    interval = hull(in_points(change.low(tail), change.high(tail), least=-1) for change in changes)
    change = points(changes[0].value)
    found: bool | None = False
    if move and change / move < 0.5:
        found = None if interval.low <= move <= interval.high else True
    return Divergence(found, change, interval, levels.series.trials(start))
