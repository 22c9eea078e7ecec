"""Decides on which days the daily job looks at a suite, and how many trials a look has."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from driftwatch.stats.levels import BASELINE_SPAN, Levels
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.sensitivity import REPEATS, seems_off

Reason = Literal["card", "successor", "baseline", "confirmation", "weekly"]

BASELINE_DAYS = 5
"""The days, the pin's among them, on which the daily job looks before it settles to one look a week."""
_WEEK = 7
# With more than this share missing the endpoint is failing, and more requests that day would fail too.
_OUTAGE = 0.2


def reason_to_look(
    history: History,
    now: datetime,
    *,
    confirming: bool,
    card_changed: bool = False,
    new_release: bool = False,
    incomplete: bool = False,
    sampled: Sequence[datetime] = (),
    wasted: Sequence[datetime] = (),
) -> Reason | None:
    """Return why a look is due, if one is.

    `incomplete` says that missing items left the last verdict open, which earns one more try.
    `sampled` has the times of the samples that were answered, and `wasted` those of the looks whose replies were paid
    for and gave no scores. A broken grader or a cache does not mend overnight, so it gets two tries a week.
    """
    today = now.astimezone(UTC).toordinal()
    if _in_the_last_week(wasted, today) >= 2:
        return None
    if card_changed:
        return "card"
    if new_release:
        return "successor"
    if today == history.latest.day:
        return None
    if confirming:
        return "confirmation"
    if _baseline_lacks_days(history, today):
        return "baseline"
    if _in_the_last_week(sampled, today):
        return None
    # What an outage took is made up on the next days, until the week has had about one trial.
    this_week = [look for look in history.looks if 0 <= today - look.day < _WEEK]
    is_first_gap = incomplete and [look for look in this_week if look.missing] == [history.latest]
    return "weekly" if is_first_gap or sum(map(_share_scored, this_week)) < 1 - _OUTAGE else None


def _in_the_last_week(times: Sequence[datetime], today: int) -> int:
    return sum(0 <= today - at.astimezone(UTC).toordinal() < _WEEK for at in times)


def _baseline_lacks_days(history: History, today: int) -> bool:
    if history.sealed_at or today - history.baseline.day > BASELINE_SPAN or len(history.looks) >= 2 * BASELINE_DAYS:
        return False
    return len({look.day for look in history.looks if _share_scored(look) >= 0.5}) < BASELINE_DAYS


def _share_scored(look: Look) -> float:
    return 1 - float(np.isnan(look.trials).all(axis=0).mean())


def more_trials(history: History, terms: SuiteTerms, *, card_changed: bool = False) -> int:
    """Return how many more trials the latest look needs, so that this very check can tell of a change."""
    scores = history.latest.fresh
    made = len(scores)
    if not history.later or not len(history.baseline.trials) or not 0 < made < terms.max_trials:
        return 0
    is_failing = np.isnan(scores[-1]).mean() > _OUTAGE or not len(history.latest.trials)
    if is_failing or (history.latest.mostly_cut and not terms.fixed_budget):
        return 0
    levels = history.observed(terms.alpha)
    if card_changed and not levels.noiseless:
        return terms.max_trials - made
    if made < REPEATS and (card_changed or _is_new(levels) or seems_off(levels)):
        return min(terms.max_trials, REPEATS) - made
    return 0


def _is_new(levels: Levels) -> bool:
    """Return whether the latest look began or ended a level, or is the first to differ on a repeatable endpoint."""
    series = levels.series
    if levels.last_change == series.looks - 1 or levels.whole.looks - 2 in levels.odd_looks:
        return True
    if not levels.repeatable or levels.noiseless:
        return False
    if series.trials(0, series.looks - 1) == 1:
        # One earlier trial says nothing of the noise, but noise seldom takes items away and gives none back.
        moves = (series.means[-1] - series.means[0])[series.counts.all(axis=0)]
        return bool((moves < 0).sum() > 1 and not (moves > 0).any())
    return Levels(series.between(0, series.looks - 1), levels.alpha).noiseless
