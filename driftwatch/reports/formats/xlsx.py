"""Writes the report as a workbook: the portfolio, a sheet for each clause, and every score. No cell is a formula."""

import io
import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date
from functools import cache

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from driftwatch.reports import blocks
from driftwatch.reports.blocks import COLOURS, TINTS, Section, TableCell, Tone
from driftwatch.reports.clause.clause_page import ClausePage
from driftwatch.reports.formats import Warn
from driftwatch.reports.view import Report

_LONGEST_TEXT, _LONGEST_NAME = 32_767, 31
_WIDTHS = (30, 26, 26, 26, 26, 22)
_LINE_HEIGHT, _TALLEST = 15, 409
_SCORE_COLUMNS = {
    "Clause": 28,
    "Vendor": 24,
    "Figure": 10,
    "Benchmark or protocol": 28,
    "Checked (UTC)": 20,
    "Value": 10,
    "Low": 10,
    "High": 10,
    "Card edited": 14,
    "Marking": 64,
}
_WRAPPED = Alignment(wrap_text=True, vertical="top", horizontal="left")
_HEAD_FILL = PatternFill("solid", fgColor=TINTS["soft"][1:])


def write_xlsx(report: Report, warn: Warn) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    names = _sheet_names(page.result.id for page in report.clauses)
    if report.portfolio:
        sheet = _Sheet(book.create_sheet("Portfolio"), names, warn)
        sheet.title(report.tally, report.marking, f"{report.title} · {report.dateline}", report.sharing)
        sheet.sections(report.portfolio)
    for page in report.clauses:
        _clause(_Sheet(book.create_sheet(names[page.result.id]), names, warn), page, report)
    _scores(book.create_sheet("Scores"), report.clauses, report.marking)
    for printed in book.worksheets:
        assert printed.oddHeader is not None
        printed.oddHeader.center.text = report.marking[:100].replace("&", "&&")
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _sheet_names(ids: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    taken = {"portfolio", "scores", "history"}  # Excel keeps the last for itself.
    for number, clause in enumerate(ids, 1):
        name = re.sub(r"[^\w. -]", "_", clause)[:_LONGEST_NAME]
        names[clause] = f"{name[: _LONGEST_NAME - 6]}~{number}" if name.casefold() in taken or not name else name
        taken.add(names[clause].casefold())
    return names


@cache
def _font(tone: Tone, *, bold: bool = False, size: int = 11) -> Font:
    return Font(name="Calibri", color=COLOURS[tone][1:], bold=bold, size=size)


def _put(cell: SheetCell, value: str | float | date | None) -> None:
    if not isinstance(value, str):
        cell.value = value
    elif value:
        # A spreadsheet reads _x0041_ as "A", unless its first underscore is written in the same way.
        cell.value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value)[:_LONGEST_TEXT]
        cell.data_type = "s"
        cell.quotePrefix = value[0] in "=+-@"


class _Sheet:
    """A worksheet that is filled row by row, from the top."""

    def __init__(self, sheet: Worksheet, names: dict[str, str], warn: Warn) -> None:
        self._sheet, self._names, self._warn, self._row = sheet, names, warn, 0
        sheet.sheet_view.showGridLines = False
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.fitToHeight = 0
        for column, width in enumerate(_WIDTHS, 1):
            sheet.column_dimensions[get_column_letter(column)].width = width

    def row(self, *cells: TableCell, head: bool = False, size: int = 11) -> None:
        """Add a row, whose last cell takes the rest of the width."""
        self._row += 1
        lines = 1
        for column, one in enumerate(cells, 1):
            cell = self._sheet.cell(self._row, column)
            assert isinstance(cell, SheetCell)
            _put(cell, one.text if one.number is None else one.number)
            cell.font, cell.alignment = _font(one.tone, bold=head or one.style != "plain", size=size), _WRAPPED
            if head:
                cell.fill = _HEAD_FILL
            if one.clause:
                cell.hyperlink = Hyperlink(cell.coordinate, location=f"'{self._names[one.clause]}'!A1")
            if len(one.text) > _LONGEST_TEXT:
                self._warn(f"{self._sheet.title}!{cell.coordinate} is cut at {_LONGEST_TEXT:,} characters.")
            width = sum(_WIDTHS[column - 1 : None if column == len(cells) else column])
            lines = max(lines, sum(math.ceil(len(line) / width) or 1 for line in one.text.split("\n")))
        if 0 < len(cells) < len(_WIDTHS):
            self._sheet.merge_cells(None, self._row, len(cells), self._row, len(_WIDTHS))
        self._sheet.row_dimensions[self._row].height = min(_TALLEST, lines * _LINE_HEIGHT * size / 11)

    def row_with_notes(self, cells: Sequence[TableCell]) -> None:
        """Add a row, and its notes in a row of their own, so that a figure stays a number."""
        self.row(*cells)
        if any(cell.note for cell in cells):
            self.row(*(TableCell(text=cell.note, tone="soft") for cell in cells))

    def title(self, title: str, marking: str, *below: str) -> None:
        self.row(TableCell(text=title, style="strong"), size=16)
        self.row(TableCell(text=marking, tone="warn", style="strong"))
        for line in filter(None, below):
            self.row(TableCell(text=line, tone="soft"))

    def sections(self, sections: Iterable[Section]) -> None:
        for section in sections:
            self.row()
            self.row(TableCell(text=" · ".join(filter(None, [section.title, section.note]))), head=True)
            for block in section.blocks:
                self._block(block)

    def _block(self, block: blocks.ReportBlock) -> None:
        match block:
            case blocks.ParagraphBlock():
                self.row(TableCell(text=block.text, tone=block.tone))
            case blocks.BulletsBlock():
                for item in block.items:
                    self.row(TableCell(text=item))
            case blocks.FactsBlock():
                for row in block.rows:
                    self.row_with_notes(row)
            case blocks.TableBlock():
                self.row(*(TableCell(text=name, tone="soft", style="strong") for name, _ in block.columns))
                for cells in block.rows:
                    self.row_with_notes(cells)
            case blocks.QuoteBlock():
                self.row(TableCell(text=block.label), TableCell(text=block.text))
            case blocks.PictureBlock():
                self.row(TableCell(text=block.description))


def _clause(sheet: _Sheet, page: ClausePage, report: Report) -> None:
    marks = " · ".join(mark.text for mark in page.marks)
    sheet.title(page.title, report.marking, page.byline, report.dateline, page.promise, marks, page.sharing)
    sheet.row()
    for answer in page.answers:
        lead = TableCell(text=answer.lead, tone=answer.tone, style="strong")
        sheet.row(TableCell(text=answer.question, style="strong"), lead)
        for line in filter(None, (answer.text, answer.note)):
            sheet.row(TableCell(), TableCell(text=line))
    sheet.sections([*page.summary, *page.evidence])
    sheet.row()
    sheet.row(TableCell(text=report.glossary, tone="soft"))


def _scores(sheet: Worksheet, pages: Iterable[ClausePage], marking: str) -> None:
    """Write the charts' points, one to a row, to filter and plot."""
    rows: list[Sequence[str | float | date | None]] = [list(_SCORE_COLUMNS)]
    for page in pages:
        names = (page.result.id, TableCell(text=page.result.vendor or "").text)
        for line in (line for panel in page.panels for line in panel.lines):
            for point in line.points:
                at = point.at.astimezone(UTC).replace(tzinfo=None, microsecond=0)
                low, high = point.interval or (None, None)
                rows.append((*names, line.label, line.name, at, point.value, low, high, "yes" * point.edited, marking))
    if len(rows) == 1:
        rows.append((*[None] * (len(_SCORE_COLUMNS) - 1), marking))
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(number, column)
            assert isinstance(cell, SheetCell)
            _put(cell, value)
    for column, width in enumerate(_SCORE_COLUMNS.values(), 1):
        cell = sheet.cell(1, column)
        cell.font, cell.fill = _font("plain", bold=True), _HEAD_FILL
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions


WRITER = write_xlsx
