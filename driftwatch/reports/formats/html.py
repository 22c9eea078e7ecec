"""Writes the report as one HTML file, which loads nothing and runs no script."""

from base64 import b64encode

from driftwatch.base.templates import render
from driftwatch.reports.blocks import COLOURS, TINTS
from driftwatch.reports.formats import Warn
from driftwatch.reports.view import Report


def write_html(report: Report, warn: Warn) -> bytes:
    values = {"report": report, "colours": COLOURS, "tints": TINTS, "base64": lambda data: b64encode(data).decode()}
    return render("driftwatch.reports", "report.html", values).encode()


WRITER = write_html
