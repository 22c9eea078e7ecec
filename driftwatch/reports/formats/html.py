"""Writes the report as one HTML file, which loads nothing and runs no script."""

from base64 import b64encode

from driftwatch.reports.formats import Warn
from driftwatch.reports.page_templates import render_template
from driftwatch.reports.view import Report


def write_html(report: Report, warn: Warn) -> bytes:
    values = {"report": report, "base64": lambda data: b64encode(data).decode()}
    return render_template("report.html", values).encode()


WRITER = write_html
