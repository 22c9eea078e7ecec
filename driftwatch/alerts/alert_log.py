"""Reads and writes the stored alerts: their messages, and what became of each."""

from typing import Literal

from pydantic import AwareDatetime
from sqlmodel import Session

from driftwatch.alerts.message import AlertMessage
from driftwatch.base.record import Record
from driftwatch.base.secrets import redact
from driftwatch.store import alert_queue, blobs
from driftwatch.store.alert_queue import AlertRow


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


def put_message(session: Session, message: AlertMessage) -> str:
    return blobs.put(session, redact(message.model_dump_json()).encode())


def message_of(session: Session, alert: AlertRow) -> AlertMessage:
    return AlertMessage.model_validate_json(blobs.get(session, alert.message))


def mark_notified(session: Session, channel: str, message: AlertMessage) -> None:
    """Record when the channel was notified of these findings, or given this summary. Reminders count from then."""
    if message.kind == "summary":
        alert_queue.set_notified(session, channel, message.at, [section.id for section in message.clauses], ())
        return
    resolved = {finding.id for finding in message.findings if finding.news == "resolved"}
    alert_queue.set_notified(
        session, channel, message.at, {finding.id for finding in message.findings} - resolved, resolved
    )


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
