"""A suite's trials in time order, grouped into looks. The trials of one look share a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from driftwatch.stats.scores import Floats

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Below this, a sum of squared scores is rounding error.
TINY = 1e-14


@dataclass(frozen=True, eq=False)
class Series:
    """Look 0 is the baseline. Items that were always seen and never varied are folded into the last column."""

    values: Floats
    """Trials by columns; 0 where not seen."""
    seen: Flags
    edges: Indices
    """Look j is the rows from `edges[j]` up to `edges[j + 1]`."""
    weights: Floats
    """How many items each column stands for."""
    items: Indices
    """The item behind each column but the last."""

    @classmethod
    def of(cls, trials: Floats, sizes: Sequence[int]) -> Self:
        """`trials` has NaN where an item was not seen; `sizes` counts the trials of each look."""
        fixed = (trials == trials[0]).all(axis=0)
        items = np.flatnonzero(~fixed)
        folded = np.full(len(trials), trials[0, fixed].mean() if fixed.any() else 0.0)
        columns = np.column_stack([trials[:, items], folded])
        seen = ~np.isnan(columns)
        weights = np.append(np.ones(len(items)), fixed.sum())
        return cls(np.where(seen, columns, 0.0), seen, np.cumsum([0, *sizes]), weights, items)

    @property
    def looks(self) -> int:
        return len(self.edges) - 1

    def trials(self, start: int, stop: int | None = None) -> int:
        """How many trials the looks from `start` up to `stop` hold."""
        return int(self.edges[self.looks if stop is None else stop] - self.edges[start])

    @cached_property
    def days_from(self) -> Floats:
        """For each look, how many equal days the trials from there on are worth. One large look outweighs others."""
        sizes = np.diff(self.edges)[::-1]
        days: Floats = (np.cumsum(sizes) ** 2 / np.cumsum(sizes * sizes))[::-1]
        return days

    @cached_property
    def counts(self) -> Floats:
        """Looks by columns: the trials in which the item was seen."""
        return self._by_look(self.seen.astype(np.float64))

    @cached_property
    def means(self) -> Floats:
        return self._by_look(self.values) / np.maximum(self.counts, 1)

    @cached_property
    def first_looks(self) -> Indices:
        """The look in which each column was first seen."""
        first: Indices = (self.counts > 0).argmax(axis=0)
        return first

    @cached_property
    def look_of_row(self) -> Indices:
        return np.repeat(np.arange(self.looks), np.diff(self.edges))

    def between(self, start: int, stop: int) -> "Series":
        """The looks from `start` up to `stop`."""
        if (start, stop) == (0, self.looks):
            return self
        rows = slice(self.edges[start], self.edges[stop])
        edges = self.edges[start : stop + 1] - self.edges[start]
        return Series(self.values[rows], self.seen[rows], edges, self.weights, self.items)

    def only(self, cells: Flags) -> "Series":
        """The same series with nothing seen outside `cells`, which is looks by columns."""
        seen = self.seen & cells[self.look_of_row]
        return Series(self.values * seen, seen, self.edges, self.weights, self.items)

    @cached_property
    def residuals(self) -> Floats:
        """Each score less its item's mean over the whole series."""
        residuals: Floats = (self.values - self.values.sum(axis=0) / np.maximum(self.seen.sum(axis=0), 1)) * self.seen
        return residuals

    def _by_look(self, cells: Floats) -> Floats:
        totals = cells[self.edges[:-1]]
        for look in np.flatnonzero(np.diff(self.edges) > 1):
            totals[look] = cells[self.edges[look] : self.edges[look + 1]].sum(axis=0)
        return totals
