"""Decides when a check buys more trials, so that its first alert carries a verdict and a quiet week stays cheap."""

from datetime import datetime

import numpy as np

from driftwatch.stats.levels import Levels
from driftwatch.verdict.suite.divergence import judge_divergence
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite

# Enough trials to see that a difference repeats.
CONFIRMING_TRIALS = 3
# Standard errors at which a result looks off: in a direction that someone would act on, and in any other way.
LOOKS_OFF, _LOOKS_ODD = 2.3, 3.0
# More trials today can settle a change that began this many looks ago, but not an older one.
_RECENT_LOOKS = 4
# With more than this share missing the endpoint is failing, and more requests would fail too.
_OUTAGE = 0.2


def more_trials(
    history: History,
    terms: SuiteTerms,
    *,
    max_trials: int,
    move: float | None = None,
    since: datetime | None = None,
    card_changed: bool = False,
) -> int:
    """Return how many more trials the latest look should buy, up to `max_trials` in all. Ask again afterwards."""
    scores = history.latest.fresh
    made = len(scores)
    if not history.later or not len(history.baseline.trials) or not 0 < made < max_trials:
        return 0
    is_failing = np.isnan(scores[-1]).mean() > _OUTAGE or not len(history.latest.trials)
    if is_failing or (history.latest.mostly_cut and not terms.fixed_budget):
        return 0
    levels = history.observed(terms.alpha)
    confirming = max(0, min(max_trials, CONFIRMING_TRIALS) - made)
    if card_changed:
        # All at once: a number fixed beforehand keeps the test of divergence a single test.
        return confirming if levels.noiseless else max_trials - made
    if confirming and _is_new(levels):
        return confirming
    watched = _watched_directions(history, terms, levels, move, since)
    if _looks_off(levels, watched) or _is_unsettled_change(history, terms, levels):
        return confirming or min(made, max_trials - made)
    return 0


def _is_new(levels: Levels) -> bool:
    """Return whether the latest look began a new level, or is the first to differ on a repeatable endpoint."""
    series = levels.series
    if levels.last_change == series.looks - 1:
        return True
    if not levels.repeatable or levels.noiseless:
        return False
    if series.trials(0, series.looks - 1) == 1:
        # One earlier trial says nothing of the noise, but noise seldom takes items away and gives none back.
        moves = (series.means[-1] - series.means[0])[series.counts.all(axis=0)]
        return bool((moves < 0).sum() > 1 and not (moves > 0).any())
    return Levels(series.between(0, series.looks - 1), levels.alpha).noiseless


def _watched_directions(
    history: History, terms: SuiteTerms, levels: Levels, move: float | None, since: datetime | None
) -> set[int]:
    """Return the directions that someone would act on: a drop, a recovery, or catching up with the card."""
    watched = {-1, -levels.direction} - {0}
    if move and since and judge_divergence(history, terms, move, since).found is not False:
        watched.add(1 if move > 0 else -1)
    return watched


def _looks_off(levels: Levels, watched: set[int]) -> bool:
    found = levels.changes.latest
    if found is None:
        return False
    recent = found.level[-_RECENT_LOOKS:]
    for sign in (-1, 1):
        # The latest look must itself lean that way, or one odd week would be paid for again in the next.
        if (sign * recent).max() >= (LOOKS_OFF if sign in watched else _LOOKS_ODD) and sign * recent[-1] >= 1:
            return True
    return bool(found.behaviour[-1] >= _LOOKS_ODD)


def _is_unsettled_change(history: History, terms: SuiteTerms, levels: Levels) -> bool:
    """Return whether this look brought a recent change to light whose verdict more trials could still settle."""
    if not levels.last_change or levels.noiseless or levels.series.looks - levels.last_change > _RECENT_LOOKS:
        return False
    verdict = judge_suite(history, terms)
    has_terms = terms.at_least is not None or terms.max_drop is not None
    if verdict.movement != "undecided" and (verdict.status != "undecided" or not has_terms):
        return False
    earlier = Levels(levels.series.between(0, levels.series.looks - 1), levels.alpha)
    return len(earlier.changes.starts) < len(levels.changes.starts)
