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


def format_of(suffix: str, where: object = None) -> str:
    for name, suffixes in FORMATS.items():
        if suffix.lower() in suffixes:
            return name
    *others, last = (suffixes[0] for suffixes in FORMATS.values())
    raise InputError("the extension names no format of report", where=where, fix=f"Use {', '.join(others)} or {last}.")


def render_report(report: Report, suffix: str, warn: Warn = lambda message: None) -> bytes:
    try:
        writer: Callable[[Report, Warn], bytes] = resolve_name(f"{__name__}.{format_of(suffix)}:WRITER")
    except ModuleNotFoundError as error:  # typst has no wheel for Windows on ARM.
        fix = f"Install it with `pip install {error.name}`, or write the report as .html."
        raise InputError(f"a {suffix} report needs the package {error.name}", fix=fix) from None
    return writer(report, warn)
