"""`status` as Prometheus metrics. Times are timestamps and not ages, so that a file which nobody renews still ages."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import get_args

from driftwatch.base.text import printable
from driftwatch.operations.freshness import Freshness
from driftwatch.verdict.kinds import Severity
from driftwatch.verdict.result import ClauseResult, ClauseStatus, Summary

Sample = tuple[Mapping[str, str], float]


def as_metrics(summary: Summary, fresh: Freshness) -> str:
    from prometheus_client import CollectorRegistry, Metric, generate_latest
    from prometheus_client.registry import Collector

    class StatusCollector(Collector):
        def collect(self) -> Iterator[Metric]:
            for name, meaning, samples in _gauges(summary, fresh):
                gauge = Metric(f"driftwatch_{name}", meaning, "gauge")
                # Two files may claim one clause's id, and a repeated series would make Prometheus refuse the file.
                for labels, value in {tuple(labels.items()): value for labels, value in samples}.items():
                    gauge.add_sample(gauge.name, {key: printable(text) for key, text in labels}, value)
                yield gauge

    registry = CollectorRegistry()
    registry.register(StatusCollector())
    return generate_latest(registry).decode()


def _gauges(summary: Summary, fresh: Freshness) -> list[tuple[str, str, Iterable[Sample]]]:
    clauses = summary.clauses
    suites = [({"clause": one.id, "protocol": suite.protocol}, suite) for one in clauses for suite in one.suites]
    cards = [({"clause": one.id}, one.headline.value) for one in clauses if one.headline]
    return [
        (
            "last_good_check_timestamp_seconds",
            "The last good check of the clause that has waited longest; 0 for never.",
            [({}, _epoch(fresh.last_good_check))],
        ),
        (
            "clause_last_good_check_timestamp_seconds",
            "The clause's last good check; 0 for never.",
            (({"clause": clause}, _epoch(at)) for clause, at in fresh.by_clause.items()),
        ),
        ("overdue_clauses", "Clauses whose last good check is too old.", [({}, len(fresh.overdue))]),
        ("alerts_owed", "Alerts that no channel has accepted yet.", [({}, summary.alerts_owed)]),
        ("clause_status", "1 for the clause's status, 0 for the others.", _statuses(clauses)),
        ("open_findings", "Findings that are open and not acknowledged.", _findings(clauses)),
        ("score", "A suite's current level, in points.", ((labels, suite.score) for labels, suite in suites)),
        ("baseline", "A suite's baseline, in points.", ((labels, suite.baseline) for labels, suite in suites)),
        ("card_value", "The card's number, on its own scale.", ((labels, n) for labels, n in cards if n is not None)),
    ]


def _statuses(clauses: Iterable[ClauseResult]) -> Iterator[Sample]:
    for clause in clauses:
        for status in get_args(ClauseStatus):
            yield {"clause": clause.id, "vendor": clause.vendor or "", "status": status}, int(clause.status == status)


def _findings(clauses: Iterable[ClauseResult]) -> Iterator[Sample]:
    for clause in clauses:
        severities = [finding.severity for finding in clause.findings if finding.state in ("new", "open")]
        for severity in get_args(Severity):
            yield {"clause": clause.id, "severity": severity}, severities.count(severity)


def _epoch(moment: datetime | None) -> int:
    return int(moment.timestamp()) if moment else 0
