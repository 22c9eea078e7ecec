"""Chooses the items of a sampled look, and weighs the evidence that such looks give of a fall."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from driftwatch.stats.scores import Floats
from driftwatch.stats.series import TINY, Flags, Indices

THRESHOLD = 60.0
"""The evidence at which samples call for a full look. An unchanged model reaches it about once in four years."""
SURE = 0.9
"""The usual score from which an item's failure is a surprise."""
FALLS = np.array([0.02, 0.06])
"""The sizes of fall that the evidence is tuned to."""

# An item that never fails can still break, so it is asked as if its scores had this SD on top of their own.
_MAY_BREAK = 0.25
_LEAST_DISPERSION, _LEAST_CHANCE, _MOST_LOG = 0.05, 0.002, 30.0


@dataclass(frozen=True, eq=False)
class Habits:
    """What each item usually scores: a beta distribution, whose prior is fitted to all items."""

    gained: Floats
    asked: Floats
    dispersion: float
    """An item's variance, as a share of that of a pass or fail with the same mean. Graded scores have under 1."""

    @classmethod
    def of(cls, scores: Floats) -> Self:
        """Learn from trials by items, with NaN where an item has no score."""
        counts, totals = (~np.isnan(scores)).sum(axis=0), np.nansum(scores, axis=0)
        means, seen = totals / np.maximum(counts, 1), counts > 0
        squares = float(np.nansum(np.square(scores - means)))
        within, mean = squares / max(int(counts.sum() - seen.sum()), 1), float(means[seen].mean())
        between = float(means[seen].var() - within * (1 / counts[seen]).mean())
        strength = float(np.clip(within / max(between, TINY), 0.02, 20))
        of_passes = float(counts @ (means * (1 - means)))
        dispersion = max(squares / of_passes, _LEAST_DISPERSION) if of_passes > TINY else 1.0
        return cls(totals + strength * float(np.clip(mean, 0.01, 0.99)), counts + strength, dispersion)

    def after(self, scores: Floats) -> Self:
        gained, asked = np.nansum(scores, axis=0), (~np.isnan(scores)).sum(axis=0)
        return replace(self, gained=self.gained + gained, asked=self.asked + asked)

    @cached_property
    def usual(self) -> Floats:
        return np.clip(self.gained / self.asked, _LEAST_CHANCE, 1 - _LEAST_CHANCE)

    @cached_property
    def variances(self) -> Floats:
        return self.dispersion * self.usual * (1 - self.usual)

    def surprises(self, scores: Floats) -> Flags:
        """Flag the sure items that failed in one trial."""
        return (self.usual >= SURE) & (scores < 0.5)

    def rates(self, costs: Floats, share: float) -> Floats:
        """Return how often a week each item is asked: by Neyman's rule, flaky and cheap ones more often."""
        weights = (np.sqrt(self.variances) + _MAY_BREAK * self.usual) / np.sqrt(costs)
        rates: Floats = np.zeros(len(costs))
        for _ in range(4):  # What the items that are asked every week cannot use goes to the rest.
            rest = rates < 1
            left = share * costs.sum() - costs @ ~rest
            rates = np.where(rest, np.minimum(1, weights * left / max(float(costs @ (weights * rest)), TINY)), 1)
        return rates

    def log_evidence(self, scores: Floats, *, or_rise: bool = False) -> Floats:
        """Return a look's log likelihood ratio for each way to fall. Trials after the first are second askings."""
        usual, flakiness, first = self.usual, self.usual * (1 - self.usual), scores[0]
        lost = np.minimum(FALLS / usual.mean(), 0.5)[:, None]
        steps = np.minimum(FALLS[0] / flakiness.mean(), 0.9) * flakiness
        # All items sank in proportion; or the flaky ones sank; or they rose.
        others = np.vstack([usual * (1 - lost), usual - steps, *([usual + steps] if or_rise else [])])
        ratios = first * np.log(others / usual) + (1 - first) * np.log((1 - others) / (1 - usual))
        # A graded item's usual score is itself uncertain. For a pass or fail, the beta distribution covers that.
        sank = np.nansum(ratios, axis=1) / self.dispersion / (1 + (1 - self.dispersion) / self.asked.mean())

        # Or some sure items broke, and now fail however often they are asked.
        sure = (usual >= SURE) & ~np.isnan(first)
        failures, earlier = (scores[:, sure] < 0.5), np.arange(len(scores))[:, None]
        chances = ((1 - usual[sure]) * self.asked[sure] + earlier) / (self.asked[sure] + earlier)
        by_luck = np.where(failures, chances, 1).prod(axis=0)
        always = ~(scores[:, sure] >= 0.5).any(axis=0)
        broke = np.log(1 - lost[0] + lost[0] * always / by_luck).sum()
        return np.minimum([broke, *sank], _MOST_LOG)


def accumulate(evidence: Floats | float, logs: Floats) -> Floats:
    """Add a look to Shiryaev and Roberts's sum, over every week in which a fall may have begun."""
    return (evidence + 1) * np.exp(logs)


def next_in_turn(overdue: Floats, costs: Floats, budget: float) -> Indices:
    """Return the most overdue items that the budget pays for, to the nearest item, and at least one."""
    order = np.argsort(-overdue, kind="stable")
    return order[: max(1, int((np.cumsum(costs[order]) - costs[order] / 2 <= budget).sum()))]
