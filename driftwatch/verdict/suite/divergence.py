"""Tests how much of a move of the card's number the pinned score followed."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from driftwatch.stats.changes import FEWEST_DAYS
from driftwatch.stats.confirmation import ConfirmationTest, DailyScores, weakest
from driftwatch.stats.levels import Levels
from driftwatch.stats.proportions import Interval
from driftwatch.stats.scores import hull, in_points, points
from driftwatch.verdict.result import ShareServed
from driftwatch.verdict.suite.look_history import History, SuiteTerms


@dataclass(frozen=True)
class Divergence:
    found: bool | None
    """Whether the score failed to follow. None is "could not tell", which neither raises nor resolves a finding."""
    change: float
    """The score's change, with missing items and cut replies going the way of the card."""
    interval: Interval
    trials: int
    confirmation: ConfirmationTest = field(default_factory=ConfirmationTest)
    """Whether other days bear out that the change is under half of the card's move."""
    open_by_cut: bool = False
    """Whether the outcome depends on how the cut replies are counted."""
    confirming: bool = False
    """Whether another day would help to settle a gain that may not be served."""

    def served(self, move: float) -> ShareServed:
        share, *ends = (round(change / move, 6) + 0.0 for change in (self.change, *self.interval))
        return ShareServed(move=move, share=share, share_interval=(min(ends), max(ends)))


def judge_divergence(
    history: History, terms: SuiteTerms, move: float, since: datetime, *, subset: bool = False
) -> Divergence:
    """Test the score against `move`, the headline's change since the pin in points, first seen at `since`.

    The pinned change is measured from the baseline. The weeks just before the card moved would be a wrong reference,
    since a vendor may ship a better model first and say so later. A `subset` is judged as a sample of the card's set.
    """
    first = next((index for index, look in enumerate(history.looks) if index and look.at >= since), None)
    if first is None or not len(history.baseline.trials):
        return Divergence(None, 0.0, Interval(-100.0, 100.0), 0)

    def each_way(*readings: History) -> list[Divergence]:
        known = (one for one in readings if len(one.baseline.trials))
        return [_divergence(levels, first, move, subset) for one in known for levels in one.extremes(terms.alpha)]

    ways = each_way(history)
    as_scored = all(way.found for way in ways)
    if as_scored and not terms.fixed_budget:
        ways += each_way(*history.uncut)
    found = ways[0].found if len({way.found for way in ways}) == 1 else None
    # Fewer cut replies than at the pin look like the claimed gain, so the test is made without the pin's too.
    may_be_hidden = found is False and move > 0 and not terms.fixed_budget and history.without_baseline_cuts
    without_cuts = each_way(may_be_hidden) if may_be_hidden else []
    is_hidden = bool(without_cuts) and all(way.found for way in without_cuts)
    return replace(
        max(ways, key=lambda way: way.change if move > 0 else -way.change),
        found=None if is_hidden else found,
        interval=hull(way.interval for way in ways),
        confirmation=(test := weakest(way.confirmation for way in ways)),
        confirming=move > 0 and test.wants_a_day and (bool(found) or (found is None and 0 < test.days < FEWEST_DAYS)),
        open_by_cut=is_hidden or (as_scored and not found),
    )


def _divergence(levels: Levels, first_look: int, move: float, subset: bool) -> Divergence:
    first = int(np.searchsorted(levels.series.numbers, first_look))
    start, size = max(first, levels.last_change), abs(move) / 100
    estimate = levels.change(start)
    if subset:
        estimate = replace(estimate, error=math.sqrt(estimate.error**2 + _variance_of_a_subset(levels, start, size)))
    # The check that sees the card move gets the ordinary interval; each later look has to clear a little more.
    tail = levels.alpha / 2 / math.sqrt(levels.series.looks - first)
    change, interval = points(estimate.value), in_points(estimate.low(tail), estimate.high(tail), least=-1)
    test = Divergence(False, change, interval, levels.series.trials(start))
    if not move or change / move >= 0.5:
        return test
    confirmation = DailyScores(levels, start).confirm(
        size * (0.5 - change / move),
        -1 if move > 0 else 1,
        first=first,
        reference=levels.baseline,
        variance_of_line=_variance_of_a_subset(levels, start, size / 2) if subset else 0.0,
    )
    found = True if confirmation.confirmed or not interval.low <= move <= interval.high else None
    return replace(test, found=found, confirmation=confirmation)


def _variance_of_a_subset(levels: Levels, start: int, change: float) -> float:
    """Return the variance that the choice of items adds, if the whole set changed by `change`.

    At least that share of its items moved, even if none of ours did.
    """
    moves = levels.series.per_item(*levels.series.contrast(levels.baseline, start, newcomers=False))
    if not len(moves):
        return 0.0
    beyond_noise = moves.var() - len(moves) * levels.variance_of_trials(start) if levels.noise else 0.0
    return max(float(beyond_noise), change * (1 - change)) / len(moves)
