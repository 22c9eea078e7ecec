"""Tests whether separate days bear out that a score lies beyond a line. Each day counts once, whatever its trials.

The constants are set by simulation, and benchmarks/verdicts.py measures the error rates that follow.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from driftwatch.stats.changes import FEWEST_DAYS
from driftwatch.stats.levels import Levels
from driftwatch.stats.noise import USUAL_DAY_EFFECT
from driftwatch.stats.quantiles import NORMAL, t_critical
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY

MOST_DAYS = 12
"""The most days in a row that a confirmation takes from the daily job."""
# A line that was crossed before the pin has no earlier days to show how days differ, so it takes more of its own.
_DAYS_SINCE_THE_PIN = 6
# One of several back ends can be served for days by chance. That takes more days, unless the gap is this many SDs.
_DAYS_AFTER_FLIPS, _BEYOND_FLIPS = 9, 6
# A year's tries err like this many separate tests, and the model of noise is worth this many days on record.
_TRIES_A_YEAR, _DAYS_OF_THE_MODEL = 35, 10
# The least share of a trial's variance that more trials on its day cannot average out.
_SHARE_OF_THE_DAY = 0.4
# The share of the usual day effect's variance that more days cannot average out, since load can last for weeks.
_SHARE_OF_WEEKS = 0.25
# A larger step between two looks shows no more noise than one of this size, or of the gap that is tested.
_LARGEST_STEP = 0.05
# On a very noisy suite the usual allowance is too small to help, so this part of a trial's SD takes its place.
_PART_OF_THE_NOISE = 0.25
# The part of the mean gap that a day must show by itself, to be one of the fewest days.
_PART_OF_THE_GAP = 0.25


@dataclass(frozen=True)
class ConfirmationTest:
    confirmed: bool = False
    days: int = 0
    """The number of days in a row on which the level has been beyond the line."""
    days_to_go: int = FEWEST_DAYS
    """The fewest further days that could confirm it; 0 once it is confirmed."""
    days_tried: int = 0
    """`days`, and those between them that lacked too many items to count."""

    @property
    def wants_a_day(self) -> bool:
        """Whether another day is worth buying. After the first days, the weekly looks go on adding evidence."""
        return not self.confirmed and self.days_tried < MOST_DAYS


def weakest(tests: Iterable[ConfirmationTest]) -> ConfirmationTest:
    """Return the test that is furthest from being confirmed."""
    return max(tests, key=lambda test: test.days_to_go)


class DailyScores:
    """A series' looks as scores, each measured from the level since the look `start`, or from the current level."""

    def __init__(self, levels: Levels, start: int | None = None) -> None:
        self.levels, self.start = levels, levels.start if start is None else start
        whole, series = levels.whole, levels.series
        usual = (series.shares_since(self.start) * series.means).sum(axis=0)
        at_first = (series.shares(np.arange(series.looks)[:, None] < levels.baseline) * series.means).sum(axis=0)
        weights = whole.weights * series.counts[self.start :].any(axis=0)
        known = (whole.numbers[:, None] >= whole.first_looks) * weights
        seen, items = known * (whole.counts > 0), np.maximum(known.sum(axis=1), 1)
        self._as_answered = (seen * (whole.means - usual)).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
        # A missing item is taken to be as it was at first, so that it bears out no change.
        in_baseline = series.counts[: levels.baseline].any(axis=0)
        self._of_missing = ((known - seen) * in_baseline * (at_first - usual)).sum(axis=1) / items
        self._with_odd_looks = self._as_answered * seen.sum(axis=1) / items + self._of_missing
        self._scores = self._with_odd_looks[series.numbers]

    def confirm(
        self, distance: float, side: int, *, reference: int = 0, first: int | None = None, variance_of_line: float = 0
    ) -> ConfirmationTest:
        """Test that the level lies on the `side` (-1 or 1) of a line, from which it seems to be `distance` away.

        The line is as uncertain as the score of the first `reference` looks, if it is drawn from them. The looks
        before `first`, which is by default the first after those, are no evidence.
        """
        levels, series = self.levels, self.levels.series
        first = max(min(reference, series.looks - 1) if first is None else first, self._crossing(distance, side))
        gaps, of_trials = self._gaps(distance, side, first)
        needed = FEWEST_DAYS if first and (reference or levels.last_change) else _DAYS_SINCE_THE_PIN
        if distance**2 < _BEYOND_FLIPS**2 * levels.steps.flip_variance:
            needed = _DAYS_AFTER_FLIPS
        if len(gaps) < needed or levels.noise is None or distance <= TINY:
            return ConfirmationTest(False, len(gaps), max(1, needed - len(gaps)), series.days_between(first))

        # The test is made as of each day, so that what was confirmed stays so, and without the worst day so far.
        days = np.arange(needed, len(gaps) + 1)
        means = (np.cumsum(gaps) - np.maximum.accumulate(gaps))[needed - 1 :] / (days - 1)
        of_a_day, scale = self._noise(distance, side, first)
        variances = (of_a_day + scale * np.cumsum(of_trials)[needed - 1 :] / days) / (days - 1) + variance_of_line
        if reference:
            shares, of_its_trials = levels.reference_shares(reference, self.start)
            variances += of_a_day * (shares @ shares) + scale * of_its_trials
        else:
            variances += _SHARE_OF_WEEKS * min(USUAL_DAY_EFFECT**2, of_a_day)
        # Items that broke for good prove a change, so the days need only show that nothing made up for it.
        tail = 2 * levels.alpha if levels.items_broke(side) else levels.alpha / _TRIES_A_YEAR
        reach = t_critical(tail, _DAYS_OF_THE_MODEL + series.days_between(0)) * np.sqrt(variances)
        reach += max(0.0, _PART_OF_THE_NOISE * math.sqrt(levels.variances_of_a_trial[0]) - USUAL_DAY_EFFECT)
        # A few terrible days and an ordinary one also have a low mean, so enough days must each show their part.
        passed = np.flatnonzero(means > reach + TINY)
        confirmed = any(
            (gaps[: days[index]] > _PART_OF_THE_GAP * means[index]).sum() >= FEWEST_DAYS for index in passed
        )
        return ConfirmationTest(confirmed, len(gaps), int(not confirmed), series.days_between(first))

    def once_cleared(self, distance: float, stretch: int) -> bool:
        """Whether the interval was wholly above a line at some look of a stretch. The level is `distance` above it."""
        levels, starts = self.levels, [*self.levels.changes.starts, self.levels.series.looks]
        looks = slice(starts[stretch], starts[stretch + 1])
        trials = np.diff(levels.series.edges)[looks]
        excess = np.cumsum(trials * (distance + self._scores[looks]))
        error = np.sqrt(np.cumsum(trials**2 * (levels.variances_of_looks[looks] + levels.day_variance)))
        return levels.noise is not None and bool((excess >= -NORMAL.inv_cdf(levels.alpha / 2) * error - TINY).any())

    def _crossing(self, distance: float, side: int) -> int:
        """Return the look since which every level has been clearly beyond the line. After a cure, days start anew."""
        levels, starts = self.levels, list(self.levels.changes.starts)
        while starts[1:]:
            looks = slice(starts[-2], starts[-1])
            error = math.sqrt((levels.variances_of_looks[looks] + levels.day_variance).sum())
            if (distance + side * self._scores[looks]).sum() <= -NORMAL.inv_cdf(levels.alpha) * error + TINY:
                break
            starts.pop()
        cured = [look for look in levels.odd_looks if distance + side * self._with_odd_looks[look] <= TINY]
        return max(starts[-1], int(np.searchsorted(levels.series.numbers, max(cured, default=0))))

    def _gaps(self, distance: float, side: int, first: int) -> tuple[Floats, Floats]:
        """Return how far beyond the line each day was, and the variance that its trials give that.

        An odd look counts only where it speaks against the gap. One that lacks half of the items, or those that
        make half of the gap, does not count.
        """
        levels, whole = self.levels, self.levels.whole
        gaps, variances = distance + side * self._with_odd_looks, np.full(whole.looks, levels.variances_of_looks.max())
        variances[levels.series.numbers] = levels.variances_of_looks
        counted = (whole.numbers >= levels.series.numbers[first]) & (2 * whole.items_seen >= whole.items_known)
        counted &= np.abs(self._of_missing) <= max(distance, 0) / 2 + TINY
        counted[list(levels.odd_looks)] &= gaps[list(levels.odd_looks)] < distance
        looks, totals, of_trials = (whole.by_day(np.where(counted, each, 0.0)) for each in (1.0, gaps, variances))
        return totals[looks > 0] / looks[looks > 0], of_trials[looks > 0] / looks[looks > 0] ** 2

    def _noise(self, distance: float, side: int, first: int) -> tuple[float, float]:
        """Return the variance that a day's trials share, and the factor on the variance that is their own.

        Together they give one trial the variance of the model or, if that is more, of the steps from look to look.
        Every step counts, whatever changes were found, but for one by which the level went further beyond the line.
        """
        levels = self.levels
        cut, of_a_trial = levels.series.numbers[first], float(levels.variances_of_a_trial[first:].mean())
        before = self._with_odd_looks[:cut]
        if len(before) > 2:
            before = np.delete(before, np.abs(before - np.median(before)).argmax())  # One odd day is no rule.
        since = side * np.diff(self._as_answered[cut:])
        went_further = np.isin(levels.whole.numbers[cut + 1 :], levels.series.numbers[list(levels.changes.starts)])
        steps = np.concatenate([np.diff(before), np.where(went_further & (since > 0), 0, since)])
        observed = float(np.minimum(steps**2, max(_LARGEST_STEP, distance) ** 2).mean()) / 2
        total = max(observed, of_a_trial + max(min(USUAL_DAY_EFFECT**2, of_a_trial), levels.day_variance))
        if levels.steps.flip_with_the_day:
            total = max(total, levels.steps.flip_variance + levels.day_variance)
        of_a_day = max(total - of_a_trial, _SHARE_OF_THE_DAY * min(of_a_trial, levels.variances_of_a_trial[0]))
        return of_a_day, (total - of_a_day) / max(of_a_trial, TINY)
