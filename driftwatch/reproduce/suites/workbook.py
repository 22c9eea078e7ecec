"""Reads an XLSX workbook, with each cell as the spreadsheet shows it."""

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
from openpyxl.utils import column_index_from_string
from openpyxl.utils.escape import unescape

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.base.text import suggest
from driftwatch.reproduce.suites.cells import Row, SheetNumber, column_key, is_blank
from driftwatch.reproduce.suites.csv_and_tsv import HEADER_WITHIN, Layout, find_header, read_grid

MAX_UNPACKED_BYTES = 1024 * MB
_MERGE = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})")
_DAMAGE_ERRORS = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, OSError, EOFError)


def read_workbook(data: bytes, file: str, layout: Layout) -> Iterator[Row]:
    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than {MAX_UNPACKED_BYTES // MB} MB", where=file, fix="Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        yield from read_grid(_grid(_choose_sheet(book.worksheets, file, layout)), file, layout)
    except _DAMAGE_ERRORS:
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
    merges = _merges(sheet)
    merged_cells: dict[int, tuple[int, Any]] = {}  # For each column, the last row of its merged cell, and the value.
    for number, line in enumerate(sheet.iter_rows(), 1):
        values = [_displayed(cell) for cell in line]
        merged_cells = {column: merged for column, merged in merged_cells.items() if merged[0] >= number}
        # A row with nothing of its own is only the lower part of the row above.
        if merged_cells and not all(is_blank(value) or column in merged_cells for column, value in enumerate(values)):
            values += [None] * (max(merged_cells) + 1 - len(values))
            for column, (_, value) in merged_cells.items():
                values[column] = value
        elif merged_cells:
            values = []
        starting = merges.get(number, ())
        merged_cells |= {column: (last, values[column]) for column, last in starting if column < len(values)}
        yield values


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Return each merged range's column and last row, by its first row. openpyxl's streaming leaves them out."""
    merges: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as source:
        rest = b""
        while chunk := source.read(MB):
            text, bracket, rest = (rest + chunk).rpartition(b">")
            for column, first, last in _MERGE.findall(text + bracket):
                merges.setdefault(int(first), []).append((column_index_from_string(column.decode()) - 1, int(last)))
            rest = rest[-MB:]
    return merges


def _displayed(cell: Any) -> Any:
    value = cell.value
    if value is None or cell.data_type == "e":
        return None
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return SheetNumber(_formatted(value, cell.number_format or ""))
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _formatted(number: float, style: str) -> str:
    """Format a number with the zeros and the per cent sign that the sheet shows, but never round it."""
    match = re.fullmatch(r"(0+)(?:\.(0+))?(%?)", style)
    zeros, decimals, percent = match.groups("") if match else ("", "", "")
    number = number * 100 if percent else number
    plain = str(number) if isinstance(number, int) else f"{number:.15g}"
    if not match or "e" in plain:
        return plain + percent
    whole, _, fraction = plain.partition(".")
    fraction = fraction.ljust(len(decimals), "0")
    return whole.zfill(len(zeros)) + (f".{fraction}" if fraction else "") + percent
