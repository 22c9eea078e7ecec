"""Queues a check's alerts for each channel, and reads them back. `delivery` sends them once they are committed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime
from sqlmodel import Session

from driftwatch.alerts import routing
from driftwatch.alerts.message import AlertMessage, alert_clause, alert_finding
from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.base.record import Record
from driftwatch.base.secrets import redact
from driftwatch.measure.clauses.judging import JudgedClause
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.store import alert_queue, blobs
from driftwatch.store.alert_queue import AlertRow
from driftwatch.store.jobs import JobKind
from driftwatch.verdict.result import ClauseResult


class LoggedAlert(Record):
    """An alert as `alerts list` shows it. The state `owed` means pending."""

    id: str
    channel: str
    at: AwareDatetime
    subject: str
    findings: tuple[str, ...]
    state: Literal["owed", "delivered", "dropped"]
    delivered_at: AwareDatetime | None
    attempts: int
    error: str | None
    """The error of the last attempt."""


def queue_alerts(
    session: Session, job: Job, judged: Sequence[JudgedClause], now: datetime, chain_head: str | None
) -> None:
    """Add the pending alerts and weekly summaries to the transaction that stores the findings."""
    if not job.workspace.channel_names:
        return
    full = _full_message(job, judged, now, chain_head)
    for name in job.workspace.channel_names:
        if (route := job.workspace.settings.alerts.get(name)) is None:
            # The channel's settings are invalid. The full message waits, and is filtered once they are fixed.
            if any(finding.news for finding in full.findings):
                _queue(session, job, name, full, routed=False)
            continue
        notified = alert_queue.last_notified(session, name)
        summary = routing.summary_for(route, notified, full) if job.kind is JobKind.CHECK else None
        # The findings in such a waiting message are not marked as notified yet, so a reminder would repeat them.
        remind = all(row.routed for row in alert_queue.pending(session, name))
        for message in filter(None, (routing.alert_for(route, notified, full, remind=remind), summary)):
            _queue(session, job, name, message, routed=True)
            mark_notified(session, name, message)


def _full_message(job: Job, judged: Sequence[JudgedClause], now: datetime, chain_head: str | None) -> AlertMessage:
    """Return the message with all of the job's clauses and findings, from which each channel's is selected."""
    sections = []
    for clause in judged:
        tracked = {one.finding.id: one for one in clause.findings}
        findings = [alert_finding(tracked[one.id]) for one in clause.result.findings]
        sections.append(alert_clause(clause.result, findings))
    checked = {clause.result.id for clause in judged}
    for file in job.workspace.clause_files():
        if isinstance(file.clause, InputError) and file.id not in checked:
            sections.append(alert_clause(ClauseResult(id=file.id, problems=(problem_from(file.clause),)), []))
    return AlertMessage(at=now, clauses=tuple(sections), chain_head=chain_head)


def _queue(session: Session, job: Job, channel: str, message: AlertMessage, *, routed: bool) -> None:
    alert_id = "msg_" + sha256(f"{job.id}\n{channel}\n{message.kind}".encode())[:32]
    body = put_message(session, message)
    session.add(AlertRow(id=alert_id, job=job.id, channel=channel, message=body, thread=message.thread, routed=routed))


def put_message(session: Session, message: AlertMessage) -> str:
    return blobs.put(session, redact(message.model_dump_json()).encode())


def message_of(session: Session, alert: AlertRow) -> AlertMessage:
    return AlertMessage.model_validate_json(blobs.get(session, alert.message))


def mark_notified(session: Session, channel: str, message: AlertMessage) -> None:
    """Record when the channel was notified of these findings, or given this summary. Reminders count from then."""
    if message.kind == "summary":
        notified, resolved = {section.id for section in message.clauses}, set()
    else:
        resolved = {finding.id for finding in message.findings if finding.news == "resolved"}
        notified = {finding.id for finding in message.findings} - resolved
    alert_queue.set_notified(session, channel, message.at, notified, resolved)


def log_entry(session: Session, alert: AlertRow) -> LoggedAlert:
    message, attempts = message_of(session, alert), alert_queue.deliveries(session, alert.id)
    return LoggedAlert(
        id=alert.id,
        channel=alert.channel,
        at=message.at,
        subject=message.subject if alert.routed else "(waits for the channel's settings to be fixed)",
        findings=tuple(finding.id for finding in message.findings if finding.news),
        state="delivered" if alert.delivered_at else "dropped" if alert.dropped_at else "owed",
        delivered_at=alert.delivered_at,
        attempts=len(attempts),
        error=attempts[-1].error if attempts else None,
    )
