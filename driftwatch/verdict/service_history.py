"""Collects a suite's tokens, cost and latency over time from a clause's stored results."""

from collections.abc import Iterable

from driftwatch.verdict.result import ClauseResult, SuiteResult
from driftwatch.verdict.service_result import ServicePoint


def service_points(past: Iterable[ClauseResult], suite: SuiteResult) -> list[ServicePoint]:
    """Return a point for each look at the suite, oldest first. `suite` is the last result, and gives the price."""
    price, points = suite.service and suite.service.cost, {}
    for then in (one for result in past for one in result.suites if one.protocol == suite.protocol):
        if service := then.service:
            values = {name: level.latest for name, level in service.levels.items()}
            more = {
                "at": service.at,
                "cost": price and price.of(values),
                "other_model_percent": then.other_model_percent,
            }
            points[service.at] = ServicePoint.model_validate(more | values)
    return sorted(points.values(), key=lambda point: point.at)
