"""Holds the scores of a study's cells, measured or counted, and takes the difference between two sets of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftwatch.base.record import Interval
from driftwatch.stats.factors import Rate, unpaired_interval, unpaired_p_value
from driftwatch.stats.paired import compare_paired
from driftwatch.stats.scores import Floats, item_means, points
from driftwatch.store.runs import Run


class StudyCell(NamedTuple):
    endpoint: str
    scaffold: str
    protocol: str
    format: str


@dataclass(frozen=True, eq=False)
class Arm:
    """The scores of one cell."""

    place: StudyCell
    rate: Rate
    """The pass rate of the items that have a score."""
    scores: dict[str, float] | None = None
    """The mean of each item's trials, or NaN. None where there are only counts."""
    run: str | None = None

    @classmethod
    def of(cls, place: StudyCell, run: Run) -> "Arm":
        means = item_means(run.scores)
        rate = Rate(float(np.nansum(means)), int((~np.isnan(means)).sum()), float(np.nansum(means**2)))
        return cls(place, rate, dict(zip(run.items, means.tolist(), strict=True)), run.id)


class ArmDifference(NamedTuple):
    items: int
    change: float
    interval: Interval
    p_value: float
    equivalent: bool


def aligned_scores(rows: Sequence[Sequence[Arm]]) -> tuple[Floats, list[tuple[str, str]]]:
    """Return the scores of the items that each row's arms share, a column for each arm, and each line's item."""
    lines, items = [], []
    for arms in rows:
        scores = [arm.scores or {} for arm in arms]
        shared = [item for item in scores[0] if all(item in other for other in scores)]
        lines += [[each[item] for each in scores] for item in shared]
        items += [(arms[0].place.protocol, item) for item in shared]
    return np.array(lines), items


def arm_difference(pairs: Sequence[tuple[Arm, Arm]], margin: float, alpha: float) -> ArmDifference:
    """Return the second of each pair less the first, over all the pairs' items. An item that recurs is one cluster."""
    if pairs[0][0].scores is None:
        return _of_counts(pairs, margin, alpha)
    scores, items = aligned_scores(pairs)
    # McNemar's test counts only directions, which is not enough for means of several trials or graded scores.
    simple = len(set(items)) == len(items) and np.isin(scores[~np.isnan(scores)], (0, 1)).all()
    found = compare_paired(scores[:, 0], scores[:, 1], margin=margin, alpha=alpha, groups=None if simple else items)
    p_value = 1.0 if math.isnan(found.p_value) else found.p_value
    return ArmDifference(found.items, found.change, found.interval, p_value, found.equivalent)


def _of_counts(pairs: Sequence[tuple[Arm, Arm]], margin: float, alpha: float) -> ArmDifference:
    before, after = pooled_rates(pairs)
    low, high = unpaired_interval(before, after, 2 * alpha)
    change, interval = points(after.mean - before.mean), unpaired_interval(before, after, alpha)
    equivalent = -margin < low and high < margin
    return ArmDifference(after.items, change, interval, unpaired_p_value(before, after), equivalent)


def pooled_rates(rows: Sequence[Sequence[Arm]]) -> list[Rate]:
    """Return a rate for each column. A row counts as its smallest arm, so another mix is not taken for an effect."""
    sizes = [min(arm.rate.items for arm in arms) for arms in rows]
    columns = zip(*rows, strict=True)
    totals = [sum(arm.rate.mean * size for arm, size in zip(column, sizes, strict=True)) for column in columns]
    return [Rate(min(total, sum(sizes)), sum(sizes), total) for total in totals]
