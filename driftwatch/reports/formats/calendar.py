"""Writes the report's deadlines as an iCalendar file."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from icalendar import Alarm, Calendar, Event

from driftwatch.base.files import sha256
from driftwatch.base.secrets import redact
from driftwatch.base.text import one_line
from driftwatch.contracts.terms.position import Deadline
from driftwatch.reports.formats import Warn
from driftwatch.reports.view import Report

_REMINDER_DAYS = (7, 1)
_FIRST_SEQUENCE = datetime(2020, 1, 1, tzinfo=UTC)


def write_calendar(report: Report, warn: Warn) -> bytes:
    deadlines = [(page.result.id, page.result.vendor, one) for page in report.clauses for one in page.result.deadlines]
    if not deadlines:
        warn("the calendar is empty, because this report holds no deadline. They come from each clause's 'contract'.")
    return as_ics(deadlines, report.written_at)


def as_ics(deadlines: Sequence[tuple[str, str | None, Deadline]], now: datetime) -> bytes:
    """Write an all-day event for each (clause id, vendor, deadline). Importing a later file updates the same events."""
    calendar = Calendar()
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//driftwatch//deadlines//EN")
    calendar.add("x-wr-calname", "Contract deadlines (internal)")
    for clause, vendor, deadline in deadlines:
        title = one_line(redact(f"{vendor or clause}: {deadline.title}"))
        event = Event()
        event.add("uid", sha256(f"{clause}/{deadline.id}".encode())[:32] + "@driftwatch")
        event.add("dtstamp", now.astimezone(UTC))
        # A calendar takes a moved date only from an event with a higher number.
        event.add("sequence", max(0, (now - _FIRST_SEQUENCE) // timedelta(minutes=1)))
        event.add("dtstart", deadline.due)
        event.add("dtend", deadline.due + timedelta(1))
        event.add("summary", title)
        event.add("description", one_line(redact(f"Clause {clause}. {deadline.basis}")))
        event.add("transp", "TRANSPARENT")
        for days in _REMINDER_DAYS if deadline.state == "upcoming" else ():
            alarm = Alarm()
            alarm.add("action", "DISPLAY")
            alarm.add("description", title)
            alarm.add("trigger", (deadline.send_by or deadline.due) - deadline.due - timedelta(days))
            event.add_component(alarm)
        calendar.add_component(event)
    return bytes(calendar.to_ical())


WRITER = write_calendar
