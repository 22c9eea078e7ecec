"""What a suite's verdict is made from: its looks, and the terms that it is held to."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from driftwatch.stats.drift import extremes
from driftwatch.stats.levels import Levels
from driftwatch.stats.scores import Floats
from driftwatch.stats.series import Series


@dataclass(frozen=True, eq=False)
class Look:
    """The trials of one check or pin: trials by items, 0 to 1, NaN where an item is missing."""

    at: datetime
    items: tuple[str, ...]
    scores: Floats

    @cached_property
    def trials(self) -> Floats:
        """The trials that scored any item. One that scored none says nothing about the model."""
        scores = np.asarray(self.scores, dtype=np.float64).reshape(-1, len(self.items))
        answered: Floats = scores[~np.isnan(scores).all(axis=1)]
        return answered


@dataclass(frozen=True)
class Terms:
    """All in points. A private suite's `margin` is its `max_drop`."""

    margin: float
    at_least: float | None = None
    max_drop: float | None = None
    alpha: float = 0.05


@dataclass(frozen=True, eq=False)
class History:
    """`later` is in time order. In a growing suite later looks have more items."""

    baseline: Look
    later: tuple[Look, ...] = ()

    @property
    def latest(self) -> Look:
        return self.later[-1] if self.later else self.baseline

    @cached_property
    def looks(self) -> tuple[Look, ...]:
        """The looks that scored any item."""
        return tuple(look for look in (self.baseline, *self.later) if len(look.trials))

    @property
    def items(self) -> tuple[str, ...]:
        """The suite as it now stands. An item that has left it no longer counts."""
        return self.looks[-1].items

    def extremes(self, alpha: float) -> list[Levels]:
        """The levels with the last look's missing items all failed, then all passed; just one if none is missing."""
        if alpha not in self._extremes:
            self._extremes[alpha] = extremes(self._trials, self._sizes, alpha)
        return self._extremes[alpha]

    def observed(self, alpha: float) -> Levels:
        """The levels with missing items left out."""
        if np.isnan(self.looks[-1].trials).any():
            return Levels(Series.of(self._trials, self._sizes), alpha)
        return self.extremes(alpha)[0]

    @cached_property
    def _extremes(self) -> dict[float, list[Levels]]:
        """A check asks several questions of one history."""
        return {}

    @property
    def _sizes(self) -> list[int]:
        return [len(look.trials) for look in self.looks]

    @cached_property
    def _trials(self) -> Floats:
        return np.vstack([self._aligned(look) for look in self.looks])

    def _aligned(self, look: Look) -> Floats:
        if look.items is self.items or look.items == self.items:
            return look.trials
        column = {item: index for index, item in enumerate(look.items)}
        padded = np.column_stack([look.trials, np.full(len(look.trials), np.nan)])
        return padded[:, [column.get(item, -1) for item in self.items]]
