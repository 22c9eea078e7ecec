"""The stored alerts: their messages, what became of them, and giving one up."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime
from sqlmodel import Session

from driftwatch.alerts.message import AlertMessage
from driftwatch.base.errors import InputError
from driftwatch.base.record import Record
from driftwatch.base.secrets import redact
from driftwatch.store import alert_queue, blobs
from driftwatch.store.alert_queue import AlertRow


class LoggedAlert(Record):
    id: str
    channel: str
    at: AwareDatetime
    subject: str
    findings: tuple[str, ...]
    state: Literal["owed", "delivered", "dropped"]
    delivered_at: AwareDatetime | None
    attempts: int
    error: str | None
    """That of the last attempt."""


def put_message(session: Session, message: AlertMessage) -> str:
    return blobs.put(session, redact(message.model_dump_json()).encode())


def message_of(session: Session, alert: AlertRow) -> AlertMessage:
    return AlertMessage.model_validate_json(blobs.get(session, alert.message))


def note_told(session: Session, channel: str, message: AlertMessage) -> None:
    if message.kind == "summary":
        alert_queue.note_heard(session, channel, message.at, [section.id for section in message.clauses], ())
        return
    ended = {item.id for item in message.findings if item.news == "resolved"}
    alert_queue.note_heard(session, channel, message.at, {item.id for item in message.findings} - ended, ended)


def recent(session: Session, most: int) -> list[LoggedAlert]:
    """The last `most` alerts and all that are owed, oldest first."""
    alerts = {alert.number or 0: alert for alert in (*alert_queue.owed(session), *alert_queue.latest(session, most))}
    return [entry_of(session, alerts[number]) for number in sorted(alerts)]


def as_they_stand(session: Session, alerts: Sequence[AlertRow]) -> list[LoggedAlert]:
    return [entry_of(session, row) for alert in alerts if (row := session.get(AlertRow, alert.number))]


def entry_of(session: Session, alert: AlertRow) -> LoggedAlert:
    message, attempts = message_of(session, alert), alert_queue.deliveries(session, alert.id)
    return LoggedAlert(
        id=alert.id,
        channel=alert.channel,
        at=message.at,
        subject=message.subject if alert.routed else "(waits for the channel's settings to be mended)",
        findings=tuple(item.id for item in message.findings if item.news),
        state="delivered" if alert.delivered_at else "dropped" if alert.dropped_at else "owed",
        delivered_at=alert.delivered_at,
        attempts=len(attempts),
        error=attempts[-1].error if attempts else None,
    )


def drop(session: Session, names: Sequence[str], now: datetime) -> list[LoggedAlert]:
    """Give up the owed alerts that have these ids or channels. They stay on record."""
    owed = alert_queue.owed(session)
    for name in names:
        if not any(name in (alert.id, alert.channel) for alert in owed):
            fix = "`driftwatch alerts list` shows what is owed."
            raise InputError(f"no owed alert has the id or channel '{name}'", fix=fix)
    chosen = [alert for alert in owed if alert.id in names or alert.channel in names]
    for alert in chosen:
        alert.dropped_at = now
    return [entry_of(session, alert) for alert in chosen]
