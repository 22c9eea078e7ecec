"""Judges a suite's status and movement: what holds whichever way its missing items and cut replies went."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np

from driftwatch.stats.changes import TESTS_OF_A_MEAN, change_tail
from driftwatch.stats.drift import Movement, MovementKind, movement_of, whichever_way
from driftwatch.stats.levels import Levels
from driftwatch.stats.proportions import Interval, wilson
from driftwatch.stats.scores import effective_items, hull, in_points, item_means, points, population_interval
from driftwatch.verdict.suite.look_history import History, SuiteTerms

SuiteStatus = Literal["met", "breached", "undecided"]

# Standard errors by which an item must have moved to be named, and the fewest that make a change of behaviour.
_FLIPPED, _REGRESSED, _FEWEST_FLIPPED = 3.0, 2.0, 3


class FlippedItems(NamedTuple):
    gained: tuple[str, ...]
    lost: tuple[str, ...]


@dataclass(frozen=True)
class SuiteVerdict:
    """The verdict on a suite's average. Scores, changes and intervals are in points."""

    status: SuiteStatus
    score: float
    interval: Interval
    population_interval: Interval
    baseline: float
    change: float
    change_interval: Interval
    movement: MovementKind
    trials: int
    """The number of trials that `score` rests on."""
    since: datetime
    """The time of the first look that `score` rests on."""
    best: tuple[float, float] | None = None
    """The score and the change if missing items and cut replies passed. None where they make no difference."""
    breached: tuple[Literal["at_least", "max_drop"], ...] = ()
    changed_at: datetime | None = None
    flipped: FlippedItems | None = None
    regressed: tuple[str, ...] = ()
    complete: bool = True
    """False when missing items or cut replies leave the status or the movement open."""
    open_by_cut: bool = False
    """Whether cut replies leave the verdict open, whatever else does."""
    day_effect: float | None = None
    """The SD from day to day that the intervals allow for. None where one trial leaves the noise unknown."""
    possible_change: datetime | None = None
    """The time of the look at which a change may have begun that is not established."""
    interval_spans_zero: bool = False
    """Whether a change is established although its interval, which uses only the baseline, includes zero."""


def judge_suite(history: History, terms: SuiteTerms) -> SuiteVerdict:
    """Judge a suite. Cut replies score as failed, but a breach or a fall must also hold with them passed."""
    verdict = _as_scored(history, terms)
    if terms.fixed_budget or not history.uncut:
        return verdict
    # A floor that is cleared in spite of the cuts is met, but a fall cannot show among replies that fail anyway.
    meets_floor = verdict.status == "met" and terms.at_least is not None and terms.max_drop is None
    is_blind = history.looks[-1].mostly_cut and not meets_floor
    if _is_breach_or_fall(verdict) or is_blind or verdict.flipped or verdict.status == "undecided":
        verdict = _allowing_for([_as_scored(reading, terms) for reading in history.uncut], verdict, terms)
    if _is_breach_or_fall(verdict) or not (is_blind or _baseline_hides_a_fall(history, terms)):
        return verdict
    status: SuiteStatus = "met" if meets_floor else "undecided"
    return replace(verdict, status=status, movement="undecided", complete=False, open_by_cut=True)


def _is_breach_or_fall(verdict: SuiteVerdict) -> bool:
    return verdict.status == "breached" or verdict.movement == "down"


def _baseline_hides_a_fall(history: History, terms: SuiteTerms) -> bool:
    """Return whether other items got worse behind the gain from replies that were cut at the pin and no longer are."""
    reading = history.without_baseline_cuts
    return reading is not None and _as_scored(reading, terms).movement == "down"


def _allowing_for(uncut: Sequence[SuiteVerdict], scored: SuiteVerdict, terms: SuiteTerms) -> SuiteVerdict:
    """Return what the verdict as scored has in common with the verdicts in which cut replies pass."""
    breached = tuple(term for term in scored.breached if all(term in one.breached for one in uncut))
    fell = scored.movement == "down" and all(one.movement == "down" for one in uncut)
    withheld = (bool(scored.breached) and not breached) or (scored.movement == "down" and not fell)
    # Where the score seems too low and the cuts are all that keeps the clause from being met, no later check will tell.
    too_low = terms.seem_breached(scored.score, scored.change)
    withheld |= too_low and scored.status == "undecided" and all(one.status == "met" for one in uncut)
    best = [one.best or (one.score, one.change) for one in (scored, *uncut)]
    score, change = max(score for score, _ in best), max(change for _, change in best)
    return replace(
        scored,
        status="undecided" if scored.breached and not breached else scored.status,
        breached=breached,
        movement="undecided" if scored.movement == "down" and not fell else scored.movement,
        interval=hull([scored.interval, uncut[0].interval]),
        change_interval=hull(one.change_interval for one in (scored, *uncut)),
        best=(score, change) if score > scored.score or change > scored.change else scored.best,
        flipped=scored.flipped if all(one.flipped for one in uncut) else None,
        regressed=tuple(filter(set(uncut[-1].regressed).__contains__, scored.regressed)) if fell else (),
        complete=scored.complete and not withheld,
        open_by_cut=withheld,
    )


def _as_scored(history: History, terms: SuiteTerms) -> SuiteVerdict:
    if not len(history.baseline.trials):
        return _unmeasured(history)
    ways = history.extremes(terms.alpha)
    moves = [_movement(levels, terms) for levels in ways]
    intervals = [_interval(history, levels, missing) for missing, levels in enumerate(ways)]
    moved, interval = whichever_way(moves), hull(intervals)
    statuses = {_status(*way, terms) for way in zip(intervals, moves, strict=True)}
    status = _status(interval, moved, terms) if len(statuses) == 1 else "undecided"
    settled = len(statuses) == 1 and moves[0].kind == moves[-1].kind

    worst, last = ways[0], history.looks[-1]
    too_few_results = status == "undecided" and last.missing > last.trials.size / 2
    score = points(worst.level(worst.start).value)
    items = effective_items(worst_trials := np.nan_to_num(last.trials))
    return SuiteVerdict(
        status=status,
        score=score,
        interval=interval,
        population_interval=in_points(*wilson(score / 100 * items, items, alpha=terms.alpha)),
        baseline=_baseline(history) if len(history.looks) > 1 else points(worst_trials.mean()),
        change=moved.change,
        change_interval=moved.interval,
        movement=moved.kind,
        trials=worst.series.trials(worst.start),
        since=history.looks[worst.start].at,
        best=(points(ways[-1].level(ways[-1].start).value), moves[-1].change) if len(ways) > 1 else None,
        breached=_breached(interval, moved, terms),
        changed_at=None if moved.since is None else history.looks[moved.since + 1].at,
        flipped=_flipped(history, ways, moved, terms),
        regressed=_moved_items(history, ways[-1], -1, _REGRESSED) if moved.kind == "down" else (),
        complete=settled and history.latest is last and not too_few_results,
        day_effect=None if worst.noise is None else 100 * worst.day_variance**0.5,
        possible_change=None if worst.changes.doubt is None or last.missing else history.looks[worst.changes.doubt].at,
        interval_spans_zero=moved.kind in ("down", "up") and moved.interval.low < 0 < moved.interval.high,
    )


def _breach_tail(levels: Levels) -> float:
    """Return the chance that one look may have of a false breach. A level that the scan picked out must clear more."""
    return 4 * change_tail(levels.alpha) if levels.last_change else levels.alpha / TESTS_OF_A_MEAN


def _interval(history: History, levels: Levels, missing: float) -> Interval:
    """Return the score's interval. Its upper end can show a breach, so it holds for the whole year."""
    score = levels.level(levels.start).value
    if levels.noise is None:
        # The population interval is already wider than any run-to-run noise could make it.
        stand_in = population_interval(np.nan_to_num(history.looks[-1].trials, nan=missing), alpha=levels.alpha)
        return hull([stand_in, in_points(score, score)])
    # Until something changes, the baseline narrows the interval.
    estimates = [levels.level(start) for start in levels.readings(levels.last_change)]
    tail = _breach_tail(levels)
    return hull(in_points(min(score, each.low(levels.alpha / 2)), max(score, each.high(tail))) for each in estimates)


def _movement(levels: Levels, terms: SuiteTerms) -> Movement:
    """Return the movement. Where it could breach `max_drop`, its interval's upper end holds for the whole year too."""
    moved = movement_of(levels, terms.margin)
    if terms.max_drop is None or moved.change >= -terms.max_drop or levels.noise is None:
        return moved
    high = max(moved.interval.high, points(min(1.0, levels.current_change.high(_breach_tail(levels)))))
    return replace(moved, interval=Interval(moved.interval.low, high))


def _breached(interval: Interval, moved: Movement, terms: SuiteTerms) -> tuple[Literal["at_least", "max_drop"], ...]:
    breached: list[Literal["at_least", "max_drop"]] = []
    if terms.at_least is not None and interval.high < terms.at_least:
        breached.append("at_least")
    if terms.max_drop is not None and moved.interval.high < -terms.max_drop:
        breached.append("max_drop")
    return tuple(breached)


def _status(interval: Interval, moved: Movement, terms: SuiteTerms) -> SuiteStatus:
    if _breached(interval, moved, terms):
        return "breached"
    if terms.at_least is None and terms.max_drop is None:
        # There is no term to breach, but a score that has fallen is not called met.
        return "undecided" if moved.kind == "down" else "met"
    high_enough = terms.at_least is None or interval.low >= terms.at_least
    held = terms.max_drop is None or moved.interval.low >= -terms.max_drop
    return "met" if high_enough and held else "undecided"


def _baseline(history: History) -> float:
    means = item_means(history.baseline.trials)
    return points(means[~np.isnan(means)].mean())


def _moved_items(history: History, levels: Levels, sign: int, evidence: float) -> tuple[str, ...]:
    return tuple(history.items[index] for index in levels.moved_items(sign, evidence))


def _flipped(history: History, ways: Sequence[Levels], moved: Movement, terms: SuiteTerms) -> FlippedItems | None:
    if moved.kind in ("down", "up") or abs(moved.change) > terms.margin:
        return None
    if not all(levels.behaviour_changed for levels in ways):
        return None
    # Gains are read with missing items failed, and losses with them passed, so that none of them is named.
    flipped = FlippedItems(_moved_items(history, ways[0], 1, _FLIPPED), _moved_items(history, ways[-1], -1, _FLIPPED))
    return flipped if len(flipped.gained) + len(flipped.lost) >= _FEWEST_FLIPPED else None


def _unmeasured(history: History) -> SuiteVerdict:
    anything = Interval(0.0, 100.0)
    return SuiteVerdict(
        status="undecided",
        score=0.0,
        interval=anything,
        population_interval=anything,
        baseline=0.0,
        change=0.0,
        change_interval=Interval(-100.0, 100.0),
        movement="undecided",
        trials=0,
        since=history.baseline.at,
        complete=False,
    )
