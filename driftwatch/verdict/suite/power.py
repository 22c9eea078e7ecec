"""Works out what a suite can and cannot detect, before a year of checks is paid for."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from driftwatch.base.errors import InputError
from driftwatch.stats.changes import threshold_for
from driftwatch.stats.noise import USUAL_DAY_EFFECT, variance_within_looks
from driftwatch.stats.proportions import Interval
from driftwatch.stats.quantiles import NORMAL
from driftwatch.stats.series import Series
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite

POWER = 0.85
WEEKS = 8
# An item's variance from trial to trial, until it is measured: a run SD of 0.8 points on 500 items, or 1.4 on 164.
ASSUMED_VARIANCE = 0.032
_MAX_ITEMS, _MAX_TRIALS, _MAX_WEEKS = 1_000_000, 100, 52


@dataclass(frozen=True)
class DetectionPower:
    """The drops, in points, that a suite detects: calls `down` 85% of the time, if they start in a random week."""

    run_sd: float
    measured: bool
    """Whether `run_sd` comes from the baseline, and is not assumed."""
    smallest_drop: float
    """The smallest drop that is detected within `weeks`."""
    weeks: int
    drop_in_one_check: float
    """The smallest drop that is detected by one check that buys all the trials it may."""
    trials_a_year: int
    """The trials of a quiet year, without the baseline."""
    wanted_drop: float
    """The margin, unless another was asked for. Each of the next three is None where no amount would do."""
    weeks_for_wanted: int | None
    items_for_wanted: int | None
    """The items needed to detect it within `weeks`, with the same trials."""
    trials_for_wanted: int | None
    """The trials a check needed to detect it within `weeks`, with the same items."""
    warnings: tuple[str, ...] = ()
    """The warnings about the terms, which `wording.suite_text` fills in."""


class BaselineLimits(NamedTuple):
    """The weaknesses of a baseline that can keep a suite from ever being decided."""

    single_trial: bool
    floor_in_noise: Interval | None
    """The baseline's interval, if the clause's floor lies inside it."""
    uncertainty: float
    """How far off the baseline can be, in points. However many weeks follow, no change is known better."""


@dataclass(frozen=True)
class _Design:
    variance: float
    items: int
    baseline_trials: int
    per_check: int
    alpha: float

    @property
    def day_variance(self) -> float:
        return min(USUAL_DAY_EFFECT**2, self.variance / self.items)

    def detects(self, drop: float, weeks: int, trials: int | None = None) -> bool:
        """Use the normal approximation to the scan at the true split, for a drop spread thinly over all items."""
        if not self.variance:
            return drop * self.items >= 100 - 1e-9
        quiet = np.arange(53 - weeks)
        before, after = self.baseline_trials + quiet * self.per_check, weeks * (trials or self.per_check)
        fall = drop / 100
        days = (self.baseline_trials**2 + quiet * self.per_check**2) / before**2 + 1 / weeks
        pooled = self.variance + fall * after / (before + after)
        assumed = np.sqrt(pooled / self.items * (1 / before + 1 / after) + self.day_variance * days)
        actual = np.sqrt((self.variance / before + (self.variance + fall) / after) / self.items)
        reach = (fall - threshold_for(self.alpha, weeks) * assumed) / actual
        return sum(map(NORMAL.cdf, reach.tolist())) / len(reach) >= POWER

    def smallest_drop(self, margin: float, weeks: int, trials: int | None = None) -> float:
        if not self.variance:
            return min(100.0, round(100 * (math.floor(margin * self.items / 100 + 1e-9) + 1) / self.items, 2))
        tenths = _least(lambda tenth: self.detects(tenth / 10, weeks, trials), 1000)
        return max(margin, (tenths or 1000) / 10)


def detection_power(
    baseline: Look | None,
    items: int,
    terms: SuiteTerms,
    *,
    per_check: int,
    max_trials: int,
    baseline_trials: int,
    wanted_drop: float | None = None,
) -> tuple[DetectionPower, BaselineLimits]:
    """Work out what the suite can detect. Without a `baseline` of several trials, typical noise is assumed."""
    if wanted_drop is not None and not 0 < wanted_drop <= 100:
        raise InputError(f"a drop of {wanted_drop} cannot be planned for", fix="Give it in points, from 0 to 100.")
    measured = interval = None
    if baseline is not None and len(baseline.trials):
        baseline_trials = len(baseline.trials)
        measured = variance_within_looks(Series.of(baseline.trials, [baseline_trials]))
        interval = judge_suite(History(baseline), terms).interval
    design = _Design(ASSUMED_VARIANCE if measured is None else measured, items, baseline_trials, per_check, terms.alpha)
    wanted = wanted_drop or terms.margin
    weeks = WEEKS if design.variance else 1
    error = math.sqrt(design.variance / items / baseline_trials + design.day_variance)
    in_noise = interval and terms.at_least is not None and interval.low < terms.at_least <= interval.high
    limits = BaselineLimits(
        single_trial=interval is not None and baseline_trials == 1,
        floor_in_noise=interval if in_noise else None,
        uncertainty=-100 * NORMAL.inv_cdf(terms.alpha / 2) * error,
    )
    power = DetectionPower(
        run_sd=100 * math.sqrt(design.variance / items),
        measured=measured is not None,
        smallest_drop=design.smallest_drop(terms.margin, weeks),
        weeks=weeks,
        drop_in_one_check=design.smallest_drop(terms.margin, 1, max(max_trials, per_check)),
        trials_a_year=52 * per_check,
        wanted_drop=wanted,
        # Power is not monotone in weeks: a longer wait leaves only the starts that have little history before them.
        weeks_for_wanted=next((wait for wait in range(1, _MAX_WEEKS + 1) if design.detects(wanted, wait)), None),
        items_for_wanted=_least(lambda count: replace(design, items=count).detects(wanted, weeks), _MAX_ITEMS),
        trials_for_wanted=_least(lambda count: replace(design, per_check=count).detects(wanted, weeks), _MAX_TRIALS),
    )
    return power, limits


def _least(enough: Callable[[int], bool], limit: int) -> int | None:
    """Return the least count from 1 to `limit` that is enough."""
    return bisect_left(range(limit), True, lo=1, key=enough) if enough(limit) else None
