"""Works out what a suite can and cannot detect, before a year of checks is paid for."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from driftwatch.base.errors import InputError
from driftwatch.spec.clause import Trials
from driftwatch.stats.changes import threshold_for
from driftwatch.stats.noise import USUAL_DAY_EFFECT, variance_within_looks
from driftwatch.stats.proportions import Interval
from driftwatch.stats.quantiles import NORMAL
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import Series
from driftwatch.verdict.suite.due import BASELINE_DAYS
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.sensitivity import HINT, REPEATS, SEEMS_OFF
from driftwatch.verdict.suite.suite_status import judge_suite

POWER = 0.85
WEEKS = 8
# An item's variance from trial to trial, until it is measured: a run SD of 0.8 points on 500 items, or 1.4 on 164.
ASSUMED_VARIANCE = 0.032
# Fitted to benchmarks/sampled.py: the days of looks that a hint buys, the standard errors at which one sample
# triggers, and the full looks that samples trigger in a quiet year.
_DAYS_OF_A_HINT, _TRIGGER, _FALSE_ALARMS = 6, 2.3, 0.5
_MAX_ITEMS, _MAX_TRIALS, _MAX_WEEKS = 1_000_000, 100, 52


@dataclass(frozen=True)
class DetectionPower:
    """The drops, in points, that the daily job warns of at least 85% of the time, if they start in a random week."""

    run_sd: float
    measured: bool
    """Whether `run_sd` comes from the baseline, and is not assumed."""
    smallest_drop: float
    """The smallest drop that is detected within `weeks`."""
    weeks: int
    drop_in_one_check: float
    """The smallest drop that is detected by the first check after it."""
    trials_a_year: int
    """The trials of a quiet year, without the baseline's days. A sample counts as its share of one."""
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
    """Normal approximations to each step from a drop to its warning. The drop is spread thinly over all items."""

    variance: float
    items: int
    terms: SuiteTerms
    baseline_trials: int
    per_check: int
    share: float

    @property
    def day_variance(self) -> float:
        return min(USUAL_DAY_EFFECT**2, self.variance / self.items)

    @property
    def weeks(self) -> int:
        return WEEKS if self.variance or self.share < 1 else 1

    def detects(self, drop: float, weeks: int, *, at_once: bool = False) -> bool:
        """Whether the daily job warns within so many weeks; or, with `at_once`, the first check does."""
        fall, alpha = drop / 100, self.terms.alpha
        if not self.variance:
            broken, asked = math.floor(fall * self.items + 1e-9), min(1.0, self.share * weeks)
            return 1 - (1 - asked) ** broken >= POWER
        trials = max(self.per_check, min(REPEATS, self.terms.max_trials))
        days = 1 if at_once else _DAYS_OF_A_HINT + (weeks if self.share == 1 else 0)
        shown = self._chances(
            fall, weeks, days, trials + (days - 1) * self.per_check, float(threshold_for(alpha, days))
        )
        if self.share == 1:
            hinted = self._chances(fall, weeks, weeks, weeks * self.per_check, SEEMS_OFF if at_once else HINT)
            return bool(np.minimum(hinted, shown).mean() >= POWER)
        asked, needed = self.share * self.items * weeks, _TRIGGER / weeks ** (1 / 3)
        reach = (fall * math.sqrt(asked) - needed * math.sqrt(self.variance)) / math.sqrt(self.variance + fall)
        return bool(NORMAL.cdf(reach) * shown.mean() >= POWER)

    def _chances(self, fall: float, weeks: int, days: int, after: int, threshold: float) -> Floats:
        """Return the chance that the scan at the true split reaches the threshold, for each week of the split."""
        quiet = BASELINE_DAYS - 1 + np.arange(53 - weeks) * (self.share == 1)
        before = self.baseline_trials + quiet * self.per_check
        of_days = self.day_variance * ((self.baseline_trials**2 + quiet * self.per_check**2) / before**2 + 1 / days)
        pooled = self.variance + fall * after / (before + after)
        assumed = np.sqrt(pooled / self.items * (1 / before + 1 / after) + of_days)
        actual = np.sqrt((self.variance / before + (self.variance + fall) / after) / self.items + of_days)
        return np.array([NORMAL.cdf(reach) for reach in (fall - threshold * assumed) / actual])

    def smallest_drop(self, *, at_once: bool = False) -> float:
        weeks, margin = 1 if at_once else self.weeks, max(self.terms.margin, self.terms.allowance)
        if self.variance:
            tenths = _least(lambda tenth: self.detects(tenth / 10, weeks, at_once=at_once), 1000)
            return max(margin, (tenths or 1000) / 10)
        broken = _least(lambda count: self.detects(100 * count / self.items, weeks), self.items) or self.items
        return min(100.0, round(100 * max(broken, math.floor(margin * self.items / 100 + 1e-9) + 1) / self.items, 2))

    def weeks_for(self, drop: float) -> int | None:
        # Power is not monotone in weeks: a longer wait leaves only the starts that have little history before them.
        return next((weeks for weeks in range(1, _MAX_WEEKS + 1) if self.detects(drop, weeks)), None)


def detection_power(
    baseline: Look | None,
    items: int,
    terms: SuiteTerms,
    trials: Trials,
    *,
    wanted_drop: float | None = None,
) -> tuple[DetectionPower, BaselineLimits]:
    """Work out what the suite can detect. Without a `baseline` of several trials, typical noise is assumed."""
    if wanted_drop is not None and not 0 < wanted_drop <= 100:
        raise InputError(f"a drop of {wanted_drop} cannot be planned for", fix="Give it in points, from 0 to 100.")
    measured, interval, at_pin = None, None, trials.baseline
    if baseline is not None and len(baseline.trials):
        at_pin = len(baseline.trials)
        measured = variance_within_looks(Series.of(baseline.trials, [at_pin]))
        interval = judge_suite(History(baseline), terms).interval
    variance, terms = ASSUMED_VARIANCE if measured is None else measured, replace(terms, max_trials=trials.max)
    design = _Design(variance, items, terms, at_pin, trials.check, trials.sample / 100)
    wanted, weeks = wanted_drop or terms.margin, design.weeks
    sizes = np.array([at_pin, *[trials.check] * (BASELINE_DAYS - 1)])
    error = math.sqrt(variance / items / sizes.sum() + design.day_variance * np.square(sizes / sizes.sum()).sum())
    in_noise = interval and terms.at_least is not None and interval.low < terms.at_least <= interval.high
    limits = BaselineLimits(
        single_trial=interval is not None and at_pin == 1,
        floor_in_noise=interval if in_noise else None,
        uncertainty=-100 * NORMAL.inv_cdf(terms.alpha / 2) * error,
    )
    samples, full_looks = looks_a_year(trials.sample)
    power = DetectionPower(
        run_sd=100 * math.sqrt(variance / items),
        measured=measured is not None,
        smallest_drop=design.smallest_drop(),
        weeks=weeks,
        drop_in_one_check=design.smallest_drop(at_once=True),
        trials_a_year=math.ceil(samples * design.share + full_looks * trials.check),
        wanted_drop=wanted,
        weeks_for_wanted=design.weeks_for(wanted),
        items_for_wanted=_least(lambda count: replace(design, items=count).detects(wanted, weeks), _MAX_ITEMS),
        trials_for_wanted=_least(lambda count: replace(design, per_check=count).detects(wanted, weeks), _MAX_TRIALS),
    )
    return power, limits


def looks_a_year(sample: float) -> tuple[int, float]:
    """Return the samples and the full looks of a quiet year, after the baseline's days. `sample` is in per cent."""
    return (0, 52) if sample == 100 else (52, _FALSE_ALARMS)


def _least(enough: Callable[[int], bool], limit: int) -> int | None:
    """Return the least count from 1 to `limit` that is enough."""
    return bisect_left(range(limit), True, lo=1, key=enough) if enough(limit) else None
