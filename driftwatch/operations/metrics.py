"""`status` as Prometheus metrics. Times are timestamps and not ages, so that a file which nobody renews still ages."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time
from typing import get_args

from driftwatch.base.text import printable
from driftwatch.operations.freshness import Freshness
from driftwatch.verdict.kinds import Severity
from driftwatch.verdict.result import ClauseStatus, SuiteResult, Summary

_GAUGES = {
    "last_good_check_timestamp_seconds": "The last good check of the clause that has waited longest; 0 for never.",
    "clause_last_good_check_timestamp_seconds": "The clause's last good check; 0 for never.",
    "overdue_clauses": "Clauses whose last good check is too old.",
    "alerts_owed": "Alerts that no channel has accepted yet.",
    "clause_status": "1 for the clause's status, 0 for the others.",
    "open_findings": "Findings that are open and not acknowledged.",
    "score": "A suite's current level, in points.",
    "baseline": "A suite's baseline, in points.",
    "input_tokens_per_item": "The tokens sent for an item, at the baseline and in the latest look.",
    "output_tokens_per_item": "The tokens generated for an item, at the baseline and in the latest look.",
    "latency_seconds": "The time that a typical item took, at the baseline and in the latest look.",
    "cost_per_item": "The cost of an item's tokens at the last check's price, at the baseline and in the latest look.",
    "other_model_ratio": "The share of the latest replies that another model served, from 0 to 1.",
    "retirement_timestamp_seconds": "The day on which the vendor's API says that the model is shut down.",
    "card_value": "The card's number, on its own scale.",
}
_PER_ITEM = {
    "input_tokens": "input_tokens_per_item",
    "output_tokens": "output_tokens_per_item",
    "seconds": "latency_seconds",
}


def as_metrics(summary: Summary, fresh: Freshness) -> str:
    from prometheus_client import Metric, generate_latest
    from prometheus_client.registry import Collector

    gauges = {name: Metric(f"driftwatch_{name}", meaning, "gauge") for name, meaning in _GAUGES.items()}
    # Two files may claim one clause's id, and a repeated series would make Prometheus refuse the file.
    series = {(name, tuple(labels.items())): value for name, labels, value in _samples(summary, fresh)}
    for (name, labels), value in series.items():
        gauges[name].add_sample(gauges[name].name, {key: printable(text) for key, text in labels}, value)

    class StatusCollector(Collector):
        def collect(self) -> Iterable[Metric]:
            return gauges.values()

    return generate_latest(StatusCollector()).decode()


def _samples(summary: Summary, fresh: Freshness) -> Iterator[tuple[str, dict[str, str], float]]:
    yield "last_good_check_timestamp_seconds", {}, _epoch(fresh.last_good_check)
    yield "overdue_clauses", {}, len(fresh.overdue)
    yield "alerts_owed", {}, summary.alerts_owed
    for name, at in fresh.by_clause.items():
        yield "clause_last_good_check_timestamp_seconds", {"clause": name}, _epoch(at)
    for clause in summary.clauses:
        labels = {"clause": clause.id}
        for status in get_args(ClauseStatus):
            yield "clause_status", labels | {"vendor": clause.vendor or "", "status": status}, clause.status == status
        severities = [finding.severity for finding in clause.findings if finding.state in ("new", "open")]
        for severity in get_args(Severity):
            yield "open_findings", labels | {"severity": severity}, severities.count(severity)
        for suite in clause.suites:
            yield "score", labels | {"protocol": suite.protocol}, suite.score
            yield "baseline", labels | {"protocol": suite.protocol}, suite.baseline
            yield from _service_samples(suite, labels | {"protocol": suite.protocol})
        if clause.retirement and clause.retirement.day:
            yield "retirement_timestamp_seconds", labels, _epoch(datetime.combine(clause.retirement.day, time(), UTC))
        if clause.headline and clause.headline.value is not None:
            yield "card_value", labels, clause.headline.value


def _service_samples(suite: SuiteResult, labels: dict[str, str]) -> Iterator[tuple[str, dict[str, str], float]]:
    if suite.other_model_percent is not None:
        yield "other_model_ratio", labels, suite.other_model_percent / 100
    if (service := suite.service) is None:
        return
    for look in ("baseline", "latest"):
        values = {name: value for name, level in service.levels.items() if (value := getattr(level, look))}
        yield from ((_PER_ITEM[name], labels | {"look": look}, value) for name, value in values.items())
        if service.cost and (cost := service.cost.of(values)) is not None:
            yield "cost_per_item", labels | {"look": look}, cost


def _epoch(moment: datetime | None) -> int:
    return int(moment.timestamp()) if moment else 0
