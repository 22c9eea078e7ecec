"""Decides what a sampled look asks, and whether it calls for a full look. It gives no verdict."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from driftwatch.spec.gates import Gates
from driftwatch.stats.sampling import THRESHOLD, Habits, accumulate, next_in_turn
from driftwatch.stats.scores import Floats
from driftwatch.verdict.suite.due import BASELINE_DAYS
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.sensitivity import REPEATS
from driftwatch.verdict.suite.suite_status import SuiteVerdict

NeverSampled = Literal["replay", "harness", "gate", "months"]

ASKED_AGAIN = 3
"""How many more times a sure item is asked after it fails."""
# The share of a sample's tokens that is kept for those items.
_RESERVE = 0.05
# Items that join a growing suite wait for a full look until they are this share of it.
_MOST_NEWCOMERS = 0.1


def gates_need_whole_run(gates: Gates, prohibited: Collection[str]) -> bool:
    """Whether a gate rests on every item's reply in the latest look."""
    return bool(prohibited or gates.max_latency or gates.max_cost_per_accepted) or gates.max_unknown is not None


def may_sample(history: History, verdict: SuiteVerdict, items: Sequence[str]) -> bool:
    """Whether full looks have left nothing open, and know the release and the `items` that the suite has today."""
    if verdict.confirming or verdict.hinted or verdict.missed or verdict.movement == "down" or not verdict.complete:
        return False
    days = {look.day for look in history.looks if not history.sealed_at or look.at >= history.sealed_at}
    return len(days) >= BASELINE_DAYS and len(set(items) - set(history.items)) <= _MOST_NEWCOMERS * len(items)


@dataclass(frozen=True, eq=False)
class Sampler:
    """A suite's full looks and its samples so far. A sample's later trials hold the items that were asked again."""

    history: History
    terms: SuiteTerms
    samples: Sequence[Look]
    or_rise: bool = False
    """Whether a rise calls for a full look too."""

    def choose(self, costs: Floats, share: float) -> tuple[str, ...]:
        """Return the items whose turn it is. `costs` are those of `history.items`, and `share` is from 0 to 1."""
        items, budget = self.history.items, share * (1 - _RESERVE)
        rates, weeks = self._now[0].rates(costs, budget), len(self.samples) + 1
        # Items that were never asked start at scattered points of their cycles.
        overdue = weeks * rates + np.array([zlib.crc32(item.encode()) for item in items]) / 2**32
        for week, scores in enumerate(self._aligned, 1):
            overdue = np.where(np.isnan(scores).all(axis=0), overdue, (weeks - week) * rates)
        return tuple(items[column] for column in np.sort(next_in_turn(overdue, costs, budget * costs.sum())))

    def to_ask_again(self, sample: Look) -> tuple[str, ...]:
        """Return the sure items that failed, unless the sample has made its case already."""
        if not len(sample.trials) or self.triggers(sample):
            return ()
        failed = self._now[0].surprises(sample.aligned(self.history.items)[0])
        return tuple(self.history.items[column] for column in np.flatnonzero(failed))

    def triggers(self, sample: Look) -> bool:
        """Whether this sample, with those since the last full look, is evidence enough of a change."""
        if not len(sample.trials):
            return False
        habits, evidence = self._now
        logs = habits.log_evidence(sample.aligned(self.history.items), or_rise=self.or_rise)
        return bool(accumulate(evidence, logs).mean() >= THRESHOLD)

    def trials_for(self, full: Look) -> int:
        """Return how many trials the full look that follows a trigger needs: repeats, if its first bears that out."""
        if not len(full.trials):
            return 0
        logs = self._now[0].log_evidence(full.aligned(self.history.items)[:1], or_rise=self.or_rise)
        return min(REPEATS, self.terms.max_trials) if logs.max() > 0 else 0

    def misses_floor(self, sample: Look, items: Collection[str], floor: float) -> bool:
        """Whether these items scored under a floor, by more than the noise of one trial."""
        if not len(sample.trials):
            return False
        habits, among = self._now[0], np.isin(self.history.items, list(items))
        scores = sample.aligned(self.history.items)[0]
        # A missing item counts as usual, so that an outage triggers nothing.
        total = np.where(np.isnan(scores), habits.usual, scores)[among].sum()
        return bool(total + np.sqrt(habits.variances[among].sum()) < floor / 100 * among.sum())

    @cached_property
    def _aligned(self) -> list[Floats]:
        return [sample.aligned(self.history.items) for sample in self.samples]

    @cached_property
    def _now(self) -> tuple[Habits, Floats | float]:
        """The items' habits at the current level, and the evidence of the samples since the last full look."""
        history, levels = self.history, self.history.observed(self.terms.alpha)
        looks = [history.looks[number] for number in levels.series.numbers[levels.last_change :]]
        looks = [look for look in looks if not history.sealed_at or look.at >= history.sealed_at] or looks
        habits = Habits.of(np.vstack([look.aligned(history.items) for look in looks]))
        evidence: Floats | float = 0.0
        for sample, scores in zip(self.samples, self._aligned, strict=True):
            if len(scores) and sample.at > history.latest.at:
                evidence = accumulate(evidence, habits.log_evidence(scores, or_rise=self.or_rise))
            if sample.at >= looks[0].at:
                habits = habits.after(scores[:1])
        return habits, evidence
