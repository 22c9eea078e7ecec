"""Queues a check's alerts for each channel. `delivery` sends them once the check's transaction is committed."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session

from driftwatch.alerts import routing
from driftwatch.alerts.alert_log import mark_notified, put_message
from driftwatch.alerts.message import AlertMessage, alert_clause, alert_finding
from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.measure.clauses.judging import JudgedClause
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.store import alert_queue
from driftwatch.store.alert_queue import AlertRow
from driftwatch.store.jobs import JobKind
from driftwatch.verdict.result import ClauseResult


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
        findings = [
            alert_finding(one, tracked[one.id].news, tracked[one.id].opened_at) for one in clause.result.findings
        ]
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
