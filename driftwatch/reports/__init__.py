"""The report: one view model, drawn in the format that the file's extension names."""

from collections.abc import Callable, Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.reports.clause.clause_record import ReportPeriod
from driftwatch.reports.output_files import claim
from driftwatch.reports.view import ALL_TIME, Report, build_report
from driftwatch.spec.workspace import Workspace
from driftwatch.wording.audience import Audience

Warn = Callable[[str], object]

_FORMATS = {
    ".html": "html",
    ".htm": "html",
    ".pdf": "pdf",
    ".md": "markdown",
    ".markdown": "markdown",
    ".xlsx": "xlsx",
    ".json": "json",
    ".ics": "calendar",
}


def _format(suffix: str, where: object = None) -> str:
    if (name := _FORMATS.get(suffix.lower())) is None:
        fix = "Use .html, .pdf, .md, .xlsx, .json or .ics."
        raise InputError("the extension names no format of report", where=where, fix=fix)
    return name


def draw(report: Report, suffix: str, warn: Warn = lambda message: None) -> bytes:
    """`warn` hears of what the format could not show."""
    try:
        drawing = import_module(f"{__name__}.formats.{_format(suffix)}")
    except ModuleNotFoundError as error:  # typst has no wheel for Windows on ARM.
        fix = f"Install it with `pip install {error.name}`, or write the report as .html."
        raise InputError(f"a {suffix} report needs the package {error.name}", fix=fix) from None
    drawn: bytes = drawing.draw(report, warn)
    return drawn


def write_report(
    workspace: Workspace,
    ids: Sequence[str],
    path: Path,
    now: datetime,
    *,
    period: ReportPeriod = ALL_TIME,
    audience: Audience = "buyer",
    vendor: str | None = None,
    force: bool = False,
    warn: Warn = lambda message: None,
) -> Report:
    _format(path.suffix, path)
    output = claim(path, workspace.root, force=force)
    report = build_report(workspace, ids, now, period=period, audience=audience, vendor=vendor)
    output.write(draw(report, path.suffix, warn))
    return report


def report_as_pdf(workspace: Workspace, ids: Sequence[str], now: datetime, audience: Audience) -> bytes:
    """For an email's attachment."""
    return draw(build_report(workspace, ids, now, audience=audience), ".pdf")
