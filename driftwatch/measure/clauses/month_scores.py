"""Decides which looks count towards a month's score, and corrects them once later days have shown what they were."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from driftwatch.store import results
from driftwatch.store.results import CheckScore, check_score
from driftwatch.store.store import Store
from driftwatch.verdict.result import ClauseResult, SuiteResult

_WEEK = timedelta(days=6, hours=12)
"""A week, for a job that may start a little earlier than last time."""


def _suite(result: ClauseResult | None, protocol: str) -> SuiteResult | None:
    return next((suite for suite in result.suites if suite.protocol == protocol), None) if result else None


def is_extra_day(store: Store, result: ClauseResult, protocol: str, counted: Mapping[int, CheckScore]) -> bool:
    """Return whether the latest look was bought for a confirmation or the baseline, in a week that has its score.

    A confirmation follows a low score, so its days would outweigh the month's other weeks.
    """
    suite = _suite(result, protocol)
    if not (suite and (at := suite.latest.at) and any(timedelta() < at - one.at < _WEEK for one in counted.values())):
        return False
    with store.read() as session:
        before = _suite(results.last_result(session, result.id), protocol)
    return before is not None and (before.confirming or suite.baseline_days > before.baseline_days)


def in_hindsight(scores: Mapping[int, CheckScore], result: ClauseResult, protocol: str) -> dict[int, CheckScore | None]:
    """Return the earlier scores that this result corrects: None for an odd day, and those that a breach rests on."""
    if (suite := _suite(result, protocol)) is None:
        return {}
    latest = check_score(result, protocol)
    since = _low_since(suite) if latest and latest.breached else None
    return {
        number: None if score.at in suite.odd_days else score._replace(breached=True)
        for number, score in scores.items()
        if score.at in suite.odd_days or (since and score.at >= since and not score.breached)
    }


def _low_since(suite: SuiteResult) -> datetime | None:
    return suite.changed_at or (suite.at_pin.at if suite.at_pin else None)
