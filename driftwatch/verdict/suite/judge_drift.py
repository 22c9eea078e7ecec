"""Tests whether a judge has drifted, from its grades of the same replies at the pin and now."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftwatch.stats.paired import paired_error, sign_flip_p
from driftwatch.verdict.suite.look_history import SuiteTerms
from driftwatch.verdict.suite.suite_status import SuiteVerdict

# Each week tests the fixed sample, and may then test all the replies.
_TESTS_A_YEAR = 52 * 2
_SUSPICIOUS = 0.1
_Z = 1.96


@dataclass(frozen=True)
class Regrading:
    differences: NDArray[np.float64]
    """The change, -1 to 1, of each item graded both times. Its trials count as one, since they may be one text."""
    replies: int
    scheduled: int

    @classmethod
    def of(cls, before: NDArray[np.float64], after: NDArray[np.float64]) -> "Regrading":
        """Compare two arrays of trials by items, with NaN for a missing grade."""
        changes = after - before
        graded = (~np.isnan(changes)).sum(axis=0)
        differences = np.nansum(changes, axis=0)[graded > 0] / graded[graded > 0]
        return cls(differences, int(graded.sum()), int((~np.isnan(before)).sum()))


class JudgeDrift(NamedTuple):
    state: Literal["steady", "drifted", "unknown"]
    """`unknown` with a `change` means that no drift is shown, but the change could account for the suite's drop."""
    change: float | None
    """The change in points. None where too few replies were graded again."""
    replies: int
    scheduled: int


def needs_closer_look(sample: Regrading, suite: SuiteVerdict) -> bool:
    """Return whether the sample hints at a drift, or the vendor may be blamed for a drift too small for it to show."""
    return _is_blamed(suite) or sign_flip_p(sample.differences) < _SUSPICIOUS


def judge_drift(regrading: Regrading, suite: SuiteVerdict, terms: SuiteTerms) -> JudgeDrift:
    """Test for drift. An unchanged judge, however noisy, gives a reply's two grades in either order alike.

    So each test is exact, and they share `alpha` over a year. A drift of under half the margin is not reported.
    """
    sizes = regrading.replies, regrading.scheduled
    if regrading.replies * 2 <= regrading.scheduled:
        return JudgeDrift("unknown", None, *sizes)
    mean, error = paired_error(regrading.differences)
    change, reach = round(100 * mean, 4), 100 * _Z * error
    is_real = sign_flip_p(regrading.differences) <= terms.alpha / _TESTS_A_YEAR
    if is_real and abs(change) >= terms.margin / 2:
        return JudgeDrift("drifted", change, *sizes)
    may_explain = _is_blamed(suite) and change <= suite.change / 2 < 0 and change - reach <= suite.change
    return JudgeDrift("unknown" if may_explain else "steady", change, *sizes)


def _is_blamed(suite: SuiteVerdict) -> bool:
    return suite.movement == "down" or "max_drop" in suite.missed or (bool(suite.missed) and suite.change < 0)
