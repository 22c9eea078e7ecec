"""Sorts items into the zones of the outcome map.

`passes` and `missing` count attempts, as arrays of runs by items. `attempts` is each run's attempts per item.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from driftwatch.stats.scores import Floats

Counts = NDArray[np.int64]
OutcomeZone = Literal[
    "ceiling_all", "ceiling_intermittent", "mixed", "singleton_all", "singleton_intermittent", "floor"
]
ZONES: tuple[OutcomeZone, ...] = get_args(OutcomeZone)


def zones_of(passes: Counts, missing: Counts, attempts: Counts) -> list[OutcomeZone | None]:
    """Each item's zone, or None where that depends on how its missing attempts would have gone."""
    worst, best = _zone_numbers(passes, attempts), _zone_numbers(passes + missing, attempts)
    return [ZONES[low] if low == high else None for low, high in zip(worst, best, strict=True)]


def _zone_numbers(passes: Counts, attempts: Counts) -> list[int]:
    runs, ever, always = len(passes), (passes > 0).sum(axis=0), (passes == attempts[:, None]).sum(axis=0)
    conditions = [always == runs, ever == runs, ever > 1, always == 1, ever == 1, ever == 0]
    numbers: list[int] = np.argmax(conditions, axis=0).tolist()
    return numbers


def separates(passes: Counts, missing: Counts, attempts: Counts) -> list[bool]:
    """Whether some run passes the item more often than another, whichever way the missing attempts went."""
    least, most = passes / attempts[:, None], (passes + missing) / attempts[:, None]
    separated: list[bool] = (least.max(axis=0) > most.min(axis=0)).tolist()
    return separated


def trainability(passes: Counts, graded: Counts) -> Floats:
    """Return p(1 - p) for each pass rate p: 0 where attempts always agree, and 0.25 where half of them pass."""
    spread: Floats = passes * (graded - passes) / np.maximum(graded, 1) ** 2
    return spread
