"""Builds tables from lines that stand in columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from driftwatch.documents.document import Cell, Place, Table
from driftwatch.documents.pdf.dehyphenation import LineJoiner
from driftwatch.documents.pdf.lines import TextLine, bounds, is_score, is_value
from driftwatch.documents.pdf.page import PdfPage, RuledLine
from driftwatch.documents.pdf.tables.detection import rules_across
from driftwatch.documents.pdf.tables.table_columns import Column, find_columns
from driftwatch.documents.pdf.tables.table_headers import Slot, count_header_lines, header_slots
from driftwatch.documents.pdf.tables.table_rows import RowBuilder

_MAX_COLUMNS = 60


def build_table(lines: Sequence[TextLine], page: PdfPage, joiner: LineJoiner) -> Table | None:
    box = bounds(lines)
    rules = [rule for rule in page.rules if box[1] - 5 < rule.at < box[3] and rule.end > box[0] and rule.start < box[2]]
    rules = [rule for rule in rules if not _underlines(rule, lines)]
    count = count_header_lines(lines, rules_across(lines, rules))
    header, body = lines[:count], lines[count:]
    columns = find_columns(body, header) if body else []
    if len(lines) == 1 or _is_ragged(header, body, columns):
        width = len(lines[-1].phrases)
        slots: list[list[Slot]] = [
            [[] for _ in range(width - len(line.phrases))] + [[phrase] for phrase in line.phrases] for line in lines
        ]
        head, rest = slots[:count], slots[count:]
    elif 2 <= len(columns) <= _MAX_COLUMNS and (rest := RowBuilder(body, columns, rules).slots()):
        head = header_slots(header, columns, replace(page, rules=rules))
    else:
        return None
    rows = _cells([*head, *rest], page, joiner)
    return Table(rows, len(head), place=Place(page.number, box=page.shown(box)), ocr=page.ocr)


def _is_ragged(header: Sequence[TextLine], body: Sequence[TextLine], columns: Sequence[Column]) -> bool:
    """Detect lines with equally many cells that do not line up, because spaces pad them in a proportional font."""
    widths = {len(line.phrases) for line in body}
    if len(header) != 1 or len(widths) != 1 or (width := widths.pop()) - len(header[0].phrases) not in (0, 1):
        return False
    if width < 2 or not all(any(is_value(phrase.text) for phrase in line.phrases[1:]) for line in body):
        return False
    names = header[0].phrases
    met = [sum(map(column.meets, names)) for column in columns[1:]]
    if len(names) < width:
        return len(columns) != width
    return columns[0].meets(names[0]) and met != [1] * (width - 1)


def _underlines(rule: RuledLine, lines: Sequence[TextLine]) -> bool:
    """Return whether a rule underlines text, such as a link or a second-best score, and so separates nothing."""
    near = [line for line in lines if -0.1 < (rule.at - line.baseline) / line.size < 0.35]
    phrases = [phrase for line in near for phrase in line.phrases]
    return any(phrase.left - 1.5 < rule.start and rule.end < phrase.right + 1.5 for phrase in phrases)


def _cells(rows: list[list[Slot]], page: PdfPage, joiner: LineJoiner) -> tuple[tuple[Cell, ...], ...]:
    made: dict[int, Cell] = {}

    def cell(slot: Slot) -> Cell:
        if slot and id(slot) in made:
            return replace(made[id(slot)], continued=True)
        made[id(slot)] = joiner.cell([slot], page)
        return made[id(slot)]

    return tuple(tuple(cell(slot) for slot in row) for row in rows)


def is_regular(table: Table) -> bool:
    """Return whether the rows are named and full, unlike the labels of a chart or the parts of a formula."""
    if len(table.rows) == table.header_rows:
        return all(0 < len(cell.text) < 40 and cell.text[-1] not in ",;" for cell in table.rows[0])
    body = [row for row in table.rows[table.header_rows :] if len({cell.text for cell in row} - {""}) > 1]
    cells = [cell for row in body for cell in row]
    named = [row for row in body if any(re.search(r"[^\W\d]{2}|\d[BM]|[^\W\d]\d", cell.text) for cell in row[:2])]
    spanning = sum(cell.continued for row in table.rows for cell in row[1:])
    if not count_scores(table.rows[table.header_rows :]) and (len(body) < 2 or spanning > len(cells) / 5):
        return False
    return bool(body) and len(named) >= 0.7 * len(body) and sum(bool(cell.text) for cell in cells) >= 0.6 * len(cells)


def count_scores(rows: Sequence[Sequence[Cell]]) -> int:
    return sum(is_score(cell.text.partition("\n")[0]) for row in rows for cell in row[1:])


def is_contents(table: Table) -> bool:
    """Return whether this is a table of contents, whose page numbers are not scores."""
    ends = [next((cell.text for cell in reversed(row) if cell.text), "") for row in table.rows]
    numbers = [int(match[1]) for text in ends if (match := re.search(r"(?:^|[. ] )(\d{1,4})$", text))]
    if len(numbers) < max(4, 0.8 * len(ends)) or numbers != sorted(numbers) or len(table.rows[0]) > 5:
        return False
    return ends[0].rpartition(" ")[2].isdigit() and not any(is_score(c.text) for row in table.rows for c in row[2:-1])


def split_side_by_side(table: Table) -> list[Table]:
    """Split tables that stand side by side, which repeat the name of their first column."""
    names = [cell.text for cell in table.rows[table.header_rows - 1]] if table.header_rows else [""]
    starts = [at for at, name in enumerate(names) if name and name == names[0] and not table.rows[0][at].continued]
    spans = list(zip(starts, [*starts[1:], len(names)], strict=False))
    if len(starts) < 2 or any(stop - start < 2 for start, stop in spans):
        return [table]
    return [
        replace(table, rows=tuple(row[start:stop] for row in table.rows if any(cell.text for cell in row[start:stop])))
        for start, stop in spans
    ]
