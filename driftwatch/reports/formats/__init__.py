"""The formats of a report. Each is a row of `FORMATS`, and the module of that name, which exports `WRITER`.

A writer takes the `Report` and a `Warn`, and returns the file's bytes. It lays the report out, and adds no wording.
"""

from collections.abc import Callable
from pkgutil import resolve_name

from driftwatch.base.errors import InputError
from driftwatch.reports.view import Report

Warn = Callable[[str], object]
"""A callback for what a format could not show."""

FORMATS = {
    "html": (".html", ".htm"),
    "pdf": (".pdf",),
    "markdown": (".md", ".markdown"),
    "xlsx": (".xlsx",),
    "json": (".json",),
    "calendar": (".ics",),
}


def render_report(report: Report, suffix: str, warn: Warn = lambda message: None) -> bytes:
    name = next(name for name, suffixes in FORMATS.items() if suffix.lower() in suffixes)
    try:
        writer: Callable[[Report, Warn], bytes] = resolve_name(f"{__name__}.{name}:WRITER")
    except ModuleNotFoundError as error:  # typst has no wheel for Windows on ARM.
        fix = f"Install it with `pip install {error.name}`, or write the report as .html."
        raise InputError(f"a {suffix} report needs the package {error.name}", fix=fix) from None
    return writer(report, warn)
