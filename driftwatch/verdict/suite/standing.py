"""Holds one reading of a suite's scores, with its missing items failed, passed or left out, against the terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from driftwatch.stats.changes import TESTS_OF_A_MEAN, change_tail
from driftwatch.stats.confirmation import MOST_DAYS, ConfirmationTest, DailyScores
from driftwatch.stats.drift import Movement, confirm_movement, movement_of
from driftwatch.stats.levels import Levels
from driftwatch.stats.proportions import Interval
from driftwatch.stats.quantiles import Estimate
from driftwatch.stats.scores import Floats, hull, in_points, points, population_interval
from driftwatch.verdict.result import Term
from driftwatch.verdict.suite.look_history import SuiteTerms


@dataclass(frozen=True, eq=False)
class Standing:
    levels: Levels
    terms: SuiteTerms
    latest: Floats
    """The trials of the latest look, in this reading."""

    @cached_property
    def interval(self) -> Interval:
        """The score's interval. Its upper end can show a missed term, so it holds for the whole year."""
        levels = self.levels
        score = self._score
        if levels.noise is None:
            # The population interval is already wider than any run-to-run noise could make it.
            return hull([population_interval(self.latest, alpha=levels.alpha), in_points(score, score)])
        return in_points(min(score, self._level.low(levels.alpha / 2)), max(score, self._level.high(self._tail)))

    @cached_property
    def moved(self) -> Movement:
        """The movement. Where it could miss `max_drop`, its interval's upper end holds for the whole year too."""
        levels, terms = self.levels, self.terms
        moved = movement_of(levels, max(terms.margin, terms.allowance))
        if terms.max_drop is None or moved.change >= -terms.max_drop or levels.noise is None:
            return moved
        high = max(moved.interval.high, points(min(1.0, levels.current_change.high(self._tail))))
        return replace(moved, interval=Interval(moved.interval.low, high))

    @cached_property
    def missed(self) -> dict[Term, ConfirmationTest]:
        """The terms that the interval excludes and the estimate misses by more than the allowance, with their tests."""
        ends: dict[Term, float] = {"at_least": self.interval.high, "max_drop": self.moved.interval.high}
        return {
            term: self._daily.confirm(shortfall / 100, -1, reference=self.levels.baseline * (term == "max_drop"))
            for term, shortfall in self._shortfalls.items()
            if ends[term] < self._lines[term]
        }

    @cached_property
    def state(self) -> Literal["met", "missed", "undecided"]:
        if self.missed:
            return "missed"
        if not self._lines:
            # There is no term to miss, but a score that has fallen is not called met.
            return "undecided" if self.moved.kind == "down" else "met"
        ends: dict[Term, float] = {"at_least": self.interval.low, "max_drop": self.moved.interval.low}
        holds = (ends[term] >= line or self._is_still_met(term) for term, line in self._lines.items())
        return "met" if all(holds) else "undecided"

    @property
    def nearly_misses_floor(self) -> bool:
        return "at_least" in self._shortfalls and self._is_excluded("at_least")

    @cached_property
    def movement_test(self) -> ConfirmationTest | None:
        """The test of a `down` or an `up`."""
        return confirm_movement(self.levels, self.terms.allowance) if self.moved.kind in ("down", "up") else None

    @property
    def is_unsettled(self) -> bool:
        """Whether more days could still confirm a fall or a missed term, or show one in a level that is new."""
        levels, moved, missed = self.levels, self.moved, self.missed
        if any(test.wants_a_day for test in (moved.kind == "down" and self.movement_test, *missed.values()) if test):
            return True
        if not levels.last_change or levels.series.days_between(levels.last_change) >= MOST_DAYS:
            return False
        may_have_fallen = moved.kind == "undecided" and moved.change < -max(self.terms.allowance, self.terms.margin / 2)
        return may_have_fallen or bool(self._shortfalls.keys() - missed.keys())

    def _is_still_met(self, term: Term) -> bool:
        """Whether the term was met earlier, and nothing but noise has been seen since. At the pin, no drop is."""
        levels = self.levels
        if levels.noise is None or self._is_excluded(term) or levels.series.looks == 1:
            return False
        has_fallen = levels.direction < 0
        if term == "max_drop":
            return not has_fallen
        above = self._score - self._lines[term] / 100
        if self._daily.once_cleared(above, len(levels.changes.starts) - 1):
            return True
        return bool(levels.last_change) and not has_fallen and self._daily.once_cleared(above, 0)

    def _is_excluded(self, term: Term) -> bool:
        """Whether the ordinary interval, which is not corrected for a year of looks, lies below the term."""
        return points(self._estimates[term].high(self.levels.alpha / 2)) < self._lines[term]

    @cached_property
    def _lines(self) -> dict[Term, float]:
        """The least score, and the least change, that the written terms accept."""
        floor, drop = self.terms.at_least, self.terms.max_drop
        lines: dict[Term, float | None] = {"at_least": floor, "max_drop": None if drop is None else -drop}
        return {term: line for term, line in lines.items() if line is not None}

    @cached_property
    def _shortfalls(self) -> dict[Term, float]:
        """The points, beyond the allowance, by which the estimates alone miss a term."""
        values: dict[Term, float] = {"at_least": points(self._score), "max_drop": self.moved.change}
        gaps = {term: round(line - self.terms.allowance - values[term], 9) for term, line in self._lines.items()}
        return {term: gap for term, gap in gaps.items() if gap > 0}

    @property
    def _estimates(self) -> dict[Term, Estimate]:
        return {"at_least": self._level, "max_drop": self.levels.current_change}

    @cached_property
    def _score(self) -> float:
        return self.levels.level(self.levels.start).value

    @cached_property
    def _level(self) -> Estimate:
        """The level since the last change. Until there is one, the baseline's trials narrow its interval."""
        return self.levels.level(self.levels.last_change)

    @cached_property
    def _daily(self) -> DailyScores:
        return DailyScores(self.levels)

    @property
    def _tail(self) -> float:
        """The chance that one look may have of a false warning. A level that the scan picked out must clear more."""
        alpha = self.levels.alpha
        return 4 * change_tail(alpha) if self.levels.last_change else alpha / TESTS_OF_A_MEAN
