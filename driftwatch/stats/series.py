"""A suite's trials in time order, grouped into looks. The trials of one look share a day, and so can looks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    """Look 0 is the pin. Items that were always seen and never varied are folded into the last column."""

    values: Floats
    """Trials by columns; 0 where not seen."""
    seen: Flags
    edges: Indices
    """Look j is the rows from `edges[j]` up to `edges[j + 1]`."""
    weights: Floats
    """How many items each column stands for."""
    items: Indices
    """The item behind each column but the last."""
    days: Indices
    """The day of each look, counted from any day."""
    numbers: Indices
    """Each look's place in the series that `of` made."""

    @classmethod
    def of(cls, trials: Floats, sizes: Sequence[int], days: Sequence[int] | None = None) -> Self:
        """`trials` has NaN where an item was not seen; `sizes` counts each look's trials. Looks default to weekly."""
        fixed = (trials == trials[0]).all(axis=0)
        items = np.flatnonzero(~fixed)
        folded = np.full(len(trials), trials[0, fixed].mean() if fixed.any() else 0.0)
        columns = np.column_stack([trials[:, items], folded])
        seen = ~np.isnan(columns)
        weights = np.append(np.ones(len(items)), fixed.sum())
        numbers = np.arange(len(sizes))
        in_order = 7 * numbers if days is None else np.maximum.accumulate(days)
        return cls(np.where(seen, columns, 0.0), seen, np.cumsum([0, *sizes]), weights, items, in_order, numbers)

    @property
    def looks(self) -> int:
        return len(self.edges) - 1

    def trials(self, start: int, stop: int | None = None) -> int:
        """How many trials the looks from `start` up to `stop` hold."""
        return int(self.edges[self.looks if stop is None else stop] - self.edges[start])

    def days_between(self, start: int, stop: int | None = None) -> int:
        """On how many days the looks from `start` up to `stop` were taken."""
        return len(set(self.days[start:stop].tolist()))

    def by_day(self, of_looks: Floats) -> Floats:
        """Sum a figure of each look over the looks of each day."""
        totals: Floats = np.add.reduceat(of_looks, self._first_of_day)
        return totals

    @cached_property
    def _first_of_day(self) -> Indices:
        return np.unique(self.days, return_index=True)[1]

    @cached_property
    def items_seen(self) -> Floats:
        """For each look, how many items it scored."""
        seen: Floats = np.maximum((self.counts > 0) @ self.weights, 1)
        return seen

    @cached_property
    def items_known(self) -> Floats:
        """For each look, how many items it or an earlier one scored."""
        known: Floats = (np.arange(self.looks)[:, None] >= self.first_looks) @ self.weights
        return known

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
        rows, looks = slice(self.edges[start], self.edges[stop]), slice(start, stop)
        edges = self.edges[start : stop + 1] - self.edges[start]
        cells = self.values[rows], self.seen[rows]
        return Series(*cells, edges, self.weights, self.items, self.days[looks], self.numbers[looks])

    def without(self, looks: Sequence[int]) -> "Series":
        if not looks:
            return self
        kept = np.delete(np.arange(self.looks), looks)
        rows, edges = np.isin(self.look_of_row, kept), np.cumsum([0, *np.diff(self.edges)[kept]])
        cells = self.values[rows], self.seen[rows]
        return Series(*cells, edges, self.weights, self.items, self.days[kept], self.numbers[kept])

    def only(self, cells: Flags) -> "Series":
        """The same series with nothing seen outside `cells`, which is looks by columns."""
        seen = self.seen & cells[self.look_of_row]
        return replace(self, values=self.values * seen, seen=seen)

    def one_row_a_look(self) -> "Series":
        """The same series with each look's trials averaged into one."""
        return replace(self, values=self.means, seen=self.counts > 0, edges=np.arange(self.looks + 1))

    def shares(self, cells: Flags) -> Floats:
        """Return each look's weight in its item's mean over `cells`, looks by columns."""
        counts = self.counts * cells
        shares: Floats = counts / np.maximum(counts.sum(axis=0), 1)
        return shares

    def shares_since(self, start: int) -> Floats:
        return self.shares(np.arange(self.looks)[:, None] >= start)

    def score(self, start: int) -> float:
        """Return the mean over items of each item's mean since the look `start`."""
        return float(self.per_item(self.shares_since(start), self.counts[start:].sum(axis=0) > 0).mean())

    def contrast(self, baseline: int, start: int, *, newcomers: bool) -> tuple[Floats, Flags]:
        """Return the shares that give each item's change since `start`, and the columns that have one.

        An item is compared with the first `baseline` looks or, if it was added after those, with its own first look.
        Without `newcomers`, items added at or after `start` are left out: they cannot show a change that began there.
        """
        looks = np.arange(self.looks)[:, None]
        before = looks <= np.maximum(self.first_looks, min(baseline, start) - 1)
        since = self.shares((looks >= start) & ~before)
        return since - self.shares(before), since.any(axis=0) & (newcomers | (self.first_looks < start))

    def per_item(self, shares: Floats, columns: Flags) -> Floats:
        """Return the figure that `shares` give each item of these columns."""
        return np.repeat((shares * self.means).sum(axis=0), (self.weights * columns).astype(int))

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
