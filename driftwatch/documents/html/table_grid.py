"""Reads an HTML table into a full grid, with every span written out."""

import re
from dataclasses import replace

from lxml.html import HtmlElement

from driftwatch.documents.document import Cell, Place, Table
from driftwatch.documents.html.inline import is_hidden, read_cell
from driftwatch.documents.reader_input import ReaderInput
from driftwatch.documents.size_limits import MAX_CELLS, too_large

_CELL_ROLES = ("cell", "gridcell", "columnheader", "rowheader")
_WIDEST_SPAN = 200


def has_table_role(element: HtmlElement) -> bool:
    return element.tag == "table" or element.get("role") in ("table", "grid")


def is_table(element: HtmlElement) -> bool:
    """Return whether this is a table of data. One that holds other tables or headings only lays out the page."""
    return has_table_role(element) and next(element.iterdescendants("table", "h1", "h2"), None) is None


def read_table(table: HtmlElement, place: Place, given: ReaderInput) -> tuple[Table, list[HtmlElement]]:
    """Return the table, and the rows of its foot that hold notes instead of data."""
    rows = [cells for row in _rows(table) if (cells := _cells(row))]
    notes = [cells[0] for cells in rows if len(cells) == 1 and _is_note(cells[0])]
    rows = [cells for cells in rows if len(cells) > 1 or not _is_note(cells[0])]
    headers = next((index for index, cells in enumerate(rows) if not all(map(_is_header, cells))), 0)
    caption = table.find(".//caption")
    title = Cell(table.get("aria-label", "")) if caption is None else read_cell(caption, given.hints)
    text = " ".join(title.text.split())
    return Table(_spread(rows, given), headers, text, place, markers=title.markers, links=title.links), notes


def _rows(table: HtmlElement) -> list[HtmlElement]:
    found = [row for row in table.iter() if row.tag in ("tr", "thead") or row.get("role") == "row"]
    return [row for row in found if not is_hidden(row)]


def _cells(row: HtmlElement) -> list[HtmlElement]:
    cells = []
    for child in row:
        if child.tag in ("td", "th") or child.get("role") in _CELL_ROLES:
            cells.append(child)
        elif isinstance(child.tag, str) and child.tag != "tr":
            cells += _cells(child)
    return cells


def _is_header(cell: HtmlElement) -> bool:
    in_head = next(cell.iterancestors("thead"), None) is not None
    return in_head or cell.tag == "th" or cell.get("role") == "columnheader"


def _is_note(cell: HtmlElement) -> bool:
    if next(cell.iterancestors("tfoot"), None) is not None:
        return True
    row = cell.getparent()
    is_last = row is not None and row.getnext() is None and row.getprevious() is not None
    return is_last and _span(cell, "colspan") > 1 and not _is_header(cell)


def _span(cell: HtmlElement, name: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", cell.get(name, ""))
    return max(1, min(int(digits[1]), _WIDEST_SPAN)) if digits else 1


def _spread(rows: list[list[HtmlElement]], given: ReaderInput) -> tuple[tuple[Cell, ...], ...]:
    grid: list[dict[int, Cell]] = [{} for _ in rows]
    width = 0
    for top, elements in enumerate(rows):
        left = 0
        for element in elements:
            while left in grid[top]:
                left += 1
            cell, across = read_cell(element, given.hints), _span(element, "colspan")
            width = max(width, left + across)
            if width * len(rows) > MAX_CELLS:
                raise too_large(given.file.source, f"has a table of over {MAX_CELLS:,} cells")
            covered = grid[top : top + _span(element, "rowspan")]
            if across > 1 or len(covered) > 1:
                copies = dict.fromkeys(range(left, left + across), replace(cell, continued=True))
                for line in covered:
                    line.update(copies)
            grid[top][left] = cell
            left += across
    empty = Cell("")
    return tuple(tuple(line.get(column, empty) for column in range(width)) for line in grid)
