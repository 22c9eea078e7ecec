"""Paying what is owed. Each channel fails alone, and what fails stays owed."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from driftwatch.alerts import routing, senders
from driftwatch.alerts.alert_log import message_of, note_told, put_message
from driftwatch.alerts.channels.envelope import DeliveryError, Envelope, place_of
from driftwatch.alerts.retry_policy import RetryBudget, with_retries
from driftwatch.base.clock import Clock
from driftwatch.base.errors import DriftwatchError, Unavailable
from driftwatch.base.files import MB
from driftwatch.base.progress import Progress
from driftwatch.base.secrets import redact
from driftwatch.base.text import count, one_line
from driftwatch.measure.problems import problem_from
from driftwatch.spec.channels import Channel
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace
from driftwatch.store import alert_queue, blobs
from driftwatch.store.alert_queue import AlertRow, DeliveryRow
from driftwatch.store.locks import named_lock
from driftwatch.store.store import Store
from driftwatch.verdict.result import Problem
from driftwatch.wording.audience import Audience

MAX_PDF_BYTES = 7 * MB
"""In base64 this stays under the 10 MB that strict mail servers take."""
MAX_PDF_CLAUSES = 20
"""Making a PDF takes about 12 MB of memory a clause."""
_TURN_SECONDS = 600


@dataclass(frozen=True)
class Dispatcher:
    workspace: Workspace
    store: Store
    report_of: Callable[[Sequence[str], Audience], bytes]
    """The PDF on these clauses."""
    clock: Clock
    progress: Progress

    def deliver(self, only: Sequence[str] = ()) -> list[Problem]:
        """Send all that these channels, or all channels, are owed, and return what could not be sent."""
        with self.store.read() as session:
            owed = [alert.channel for alert in alert_queue.owed(session) if not only or alert.channel in only]
        problems = []
        channels = self.workspace.settings.alerts
        # Those that wait for a PDF go last.
        for name in sorted(dict.fromkeys(owed), key=lambda name: _wants_pdf(channels.get(name))):
            if name not in self.workspace.channel_names:
                gone = Unavailable(
                    f"'{name}' is owed {count(owed.count(name), 'alert')}, but is no longer in {SETTINGS_FILE}",
                    fix=f"Put it back, or run `driftwatch alerts drop {shlex.quote(name)}`.",
                )
                if only:
                    raise gone
                self.progress.warn(str(gone))
                continue
            try:
                # Shards take turns, and each reads anew what is owed, so that every alert has one sender.
                with named_lock(self.workspace, f"alerts.{name}", wait=_TURN_SECONDS):
                    self._deliver_to(name, self.workspace.channel(name))
            except Exception as error:
                problems.append(problem_from(error))
        return problems

    def _deliver_to(self, name: str, channel: Channel) -> None:
        alerts = self._routed(name, channel)
        if _wants_pdf(channel):
            for alert in alerts:
                self._attach(alert, channel.audience)
        left, reason, patience = len(alerts), "", RetryBudget()
        for alert in alerts:
            failure = with_retries(partial(self._attempt, channel, alert), patience)
            if failure is None:
                left -= 1
                continue
            reason = str(failure)
            if failure.down:
                break
        if left:
            raise Unavailable(
                f"{count(left, 'alert')} could not be delivered: {reason}",
                where=place_of(name),
                fix="Nothing is lost: every check tries again, and so does `driftwatch alerts retry`.",
            )

    def _routed(self, name: str, channel: Channel) -> list[AlertRow]:
        """What is owed, once that which was stored while the channel's settings were wrong has been filtered."""
        with self.store.read() as session:
            waiting = [alert for alert in alert_queue.owed(session, name) if not alert.routed]
        for alert in waiting:
            with self.store.write() as session:
                session.add(alert)
                if news := routing.news_for(channel, alert_queue.heard_by(session, name), message_of(session, alert)):
                    alert.message, alert.thread, alert.routed = put_message(session, news), news.thread, True
                    note_told(session, name, news)
                else:
                    session.delete(alert)
        with self.store.read() as session:
            return alert_queue.owed(session, name)

    def _attach(self, alert: AlertRow, audience: Audience) -> None:
        """The PDF is tried once, before the first attempt, so that a repeat is the same message."""
        with self.store.read() as session:
            if alert.attachment or alert_queue.deliveries(session, alert.id):
                return
            clauses = [section.id for section in message_of(session, alert).clauses if section.vendor]
        self._keep_attachment(alert, b"")  # Even a report that kills the process cannot hold the alert back twice.
        try:
            pdf = self.report_of(clauses[:MAX_PDF_CLAUSES], audience) if clauses else b""
            if len(pdf) > MAX_PDF_BYTES:
                raise Unavailable(f"it is larger than {MAX_PDF_BYTES // MB} MB")
            self._keep_attachment(alert, pdf)
        except Exception as error:
            reason = one_line(str(error) if isinstance(error, DriftwatchError) else repr(error), 200)
            self.progress.warn(f"{place_of(alert.channel)}: the alert goes without its PDF: {reason}")

    def _keep_attachment(self, alert: AlertRow, pdf: bytes) -> None:
        with self.store.write() as session:
            name = blobs.put(session, pdf)
            session.get_one(AlertRow, alert.number).attachment = name
        alert.attachment = name

    def _attempt(self, channel: Channel, alert: AlertRow) -> DeliveryError | None:
        failure = None
        delivery = DeliveryRow(alert=alert.id, at=self.clock())
        try:
            senders.send(channel, self._envelope(alert))
        except DeliveryError as error:
            failure = error
            delivery.error, delivery.reached = one_line(redact(str(error))), "\n".join(error.reached)
        with self.store.write() as session:
            alert_queue.add_delivery(session, delivery)
        return failure

    def _envelope(self, alert: AlertRow) -> Envelope:
        with self.store.read() as session:
            try:
                message = message_of(session, alert)
                pdf = blobs.get(session, alert.attachment) if alert.attachment else None
            except blobs.DamagedBlob as error:
                raise DeliveryError(error.problem) from None  # The alerts behind it still go out.
            reached, follows = alert_queue.reached(session, alert.id), alert_queue.earlier_in_thread(session, alert)
        return Envelope(alert.id, message, place_of(alert.channel), reached, follows, pdf)


def _wants_pdf(channel: Channel | None) -> bool:
    return channel is not None and channel.wants_pdf
