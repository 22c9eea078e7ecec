"""`status` in Prometheus's text format. Times are time-stamps, so that a file which nobody renews still ages."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import get_args

from driftwatch.base.text import printable
from driftwatch.operations.freshness import Freshness
from driftwatch.verdict.kinds import Severity
from driftwatch.verdict.result import ClauseResult, ClauseStatus, Summary

Sample = tuple[Mapping[str, str], float]


def as_metrics(summary: Summary, fresh: Freshness) -> str:
    clauses = summary.clauses
    suites = [({"clause": one.id, "protocol": suite.protocol}, suite) for one in clauses for suite in one.suites]
    cards = [({"clause": one.id}, one.headline) for one in clauses if one.headline]
    families = (
        _gauge(
            "last_good_check_timestamp_seconds",
            "The last good check of the clause that has waited longest; 0 for never.",
            [({}, _epoch(fresh.last_good_check))],
        ),
        _gauge(
            "clause_last_good_check_timestamp_seconds",
            "The clause's last good check; 0 for never.",
            (({"clause": clause}, _epoch(at)) for clause, at in fresh.by_clause.items()),
        ),
        _gauge("overdue_clauses", "Clauses whose last good check is too old.", [({}, len(fresh.overdue))]),
        _gauge("alerts_owed", "Alerts that no channel has accepted yet.", [({}, summary.alerts_owed)]),
        _gauge("clause_status", "1 for the clause's status, 0 for the others.", _statuses(clauses)),
        _gauge("open_findings", "Findings that are open and not acknowledged.", _findings(clauses)),
        _gauge("score", "A suite's current level, in points.", ((labels, one.score) for labels, one in suites)),
        _gauge("baseline", "A suite's baseline, in points.", ((labels, one.baseline) for labels, one in suites)),
        _gauge(
            "card_value",
            "The card's number, on its own scale.",
            ((labels, card.value) for labels, card in cards if card.value is not None),
        ),
    )
    return "".join(f"{line}\n" for family in families for line in family)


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


def _gauge(name: str, meaning: str, samples: Iterable[Sample]) -> Iterator[str]:
    yield f"# HELP driftwatch_{name} {meaning}"
    yield f"# TYPE driftwatch_{name} gauge"
    # Two files may claim one clause's id, and a repeated series would make Prometheus refuse the whole file.
    for labels, value in {_labels(labels): value for labels, value in samples}.items():
        yield f"driftwatch_{name}{labels} {value}"


def _labels(labels: Mapping[str, str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    pairs = ",".join(f'{name}="{printable(value).translate(escapes)}"' for name, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""
