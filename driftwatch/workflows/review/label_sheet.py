"""Writes a sample as a spreadsheet to fill in. Every cell is text, so nothing a model wrote is run as a formula."""

import csv
import io
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from driftwatch.base.secrets import redact
from driftwatch.base.text import as_cell, printable

SUFFIXES = (".xlsx", ".csv")

_WIDTHS = {"key": 12, "task": 55, "reference": 38, "reply": 65, "label": 10, "note": 30, "reviewer": 16}
_LONGEST_CELL = 32_767
_CUT = "\n[cut: too long for a cell]"
_LINE_POINTS, _TALLEST_ROW = 15, 409


@dataclass(frozen=True)
class SampleRow:
    """One row of the sheet. Nothing in it reveals the model, the item's id or the grade."""

    key: str
    task: str
    reference: str
    reply: str


def sheet_bytes(entries: Sequence[SampleRow], guidance: Sequence[str], suffix: str) -> bytes:
    rows = [[*map(_cell_text, astuple(entry)), "", "", ""] for entry in entries]
    return _workbook(rows, guidance) if suffix == ".xlsx" else _csv(rows)


def _cell_text(text: str) -> str:
    """Return text without secrets or control characters, cut to Excel's limit, which counts UTF-16 units."""
    text = printable(redact(text))
    units, room = text.encode("utf-16-le"), 2 * (_LONGEST_CELL - len(_CUT) - 1)
    return text if len(units) <= room else units[:room].decode("utf-16-le", errors="ignore") + _CUT


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([list(_WIDTHS), *(map(as_cell, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def _workbook(rows: list[list[str]], guidance: Sequence[str]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Replies", "A2"
    _fill(sheet, [list(_WIDTHS), *rows], list(_WIDTHS.values()))
    for cell in sheet[1]:
        cell.font = Font(bold=True)
    labels = DataValidation(type="list", formula1='"pass,fail,unsure"', allow_blank=True)
    labels.add(f"E2:E{len(rows) + 1}")
    sheet.add_data_validation(labels)
    _fill(book.create_sheet("How to label"), [[_cell_text(line)] for line in guidance], [120])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _fill(sheet: Any, rows: list[list[str]], widths: list[int]) -> None:
    from openpyxl.styles import Alignment

    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, 1):
        for column, (text, width) in enumerate(zip(row, widths, strict=True), 1):
            cell = sheet.cell(number, column, text or None)
            cell.data_type, cell.number_format, cell.alignment = "s" if text else "n", "@", wrapped
            sheet.column_dimensions[cell.column_letter].width = width
        lines = max(
            sum(len(line) // width + 1 for line in text.split("\n")) for text, width in zip(row, widths, strict=True)
        )
        sheet.row_dimensions[number].height = min(_TALLEST_ROW, _LINE_POINTS * lines)
