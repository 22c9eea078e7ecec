"""The report's deadlines, for a calendar."""

from driftwatch.reports import Warn
from driftwatch.reports.formats.ics_events import as_ics
from driftwatch.reports.view import Report


def draw(report: Report, warn: Warn) -> bytes:
    deadlines = [
        (result.id, result.vendor or "", deadline)
        for result in (page.result for page in report.clauses)
        for deadline in (result.position.deadlines if result.position else ())
    ]
    if not deadlines:
        warn("the calendar is empty, because this report holds no deadline. They come from each clause's 'contract'.")
    return as_ics(deadlines, report.written_at)
