"""XLSX: each cell as the spreadsheet shows it."""

import io
import itertools
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.base.text import suggest
from driftwatch.reproduce.suites.cells import Row, column_key
from driftwatch.reproduce.suites.tables import HEADER_WITHIN, Layout, find_header, read_grid

MAX_UNPACKED_BYTES = 1024 * MB
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, IndexError, ValueError, TypeError, SyntaxError, OSError, EOFError)


def read_workbook(data: bytes, file: str, layout: Layout) -> Iterator[Row]:
    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than {MAX_UNPACKED_BYTES // MB} MB", where=file, fix="Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        yield from read_grid(_grid(_choose_sheet(book.worksheets, file, layout)), file, layout)
    except _DAMAGE:
        fix = "Save it again as .xlsx without a password, or as CSV."
        raise InputError("is not a workbook that can be read", where=file, fix=fix) from None


def _choose_sheet(sheets: list[Any], file: str, layout: Layout) -> Any:
    if layout.sheet:
        for sheet in sheets:
            if column_key(sheet.title) == column_key(layout.sheet):
                return sheet
        fix = suggest(layout.sheet, (sheet.title for sheet in sheets))
        raise InputError(f"has no sheet '{layout.sheet}'", where=file, fix=fix)
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    fits = [find_header(list(itertools.islice(_grid(sheet), HEADER_WITHIN)), layout) for sheet in visible]
    ranks = [(named, width > 0) for named, width, _ in fits]
    best = [sheet for sheet, rank in zip(visible, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1 and (max(ranks)[0] or layout.columns):
        titles = ", ".join(f"'{sheet.title}'" for sheet in best)
        raise InputError(f"has items on several sheets ({titles})", where=file, fix="Name one in test_set.sheet.")
    return best[0]


def _grid(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # Some writers state a wrong size, and rows would be lost.
    for line in sheet.iter_rows():
        yield [_shown(cell) for cell in line]


def _shown(cell: Any) -> Any:
    value = cell.value
    if value is None or cell.data_type == "e":
        return None
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return _formatted(value, cell.number_format or "")
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _formatted(number: float, style: str) -> str:
    """Keep the zeros and the per cent sign that the sheet shows, but never round a value away."""
    match = re.fullmatch(r"(0+)(?:\.(0+))?(%?)", style)
    zeros, decimals, percent = match.groups("") if match else ("", "", "")
    number = number * 100 if percent else number
    plain = str(number) if isinstance(number, int) else f"{number:.15g}"
    if not match or "e" in plain:
        return plain + percent
    whole, _, fraction = plain.partition(".")
    fraction = fraction.ljust(len(decimals), "0")
    return whole.zfill(len(zeros)) + (f".{fraction}" if fraction else "") + percent
