"""Relates tables to the text around them: their captions, their parts on later pages, and charts that look alike."""

import re
from dataclasses import replace

from driftwatch.documents.document import Box, Cell, Table
from driftwatch.documents.pdf.dehyphenation import LineJoiner
from driftwatch.documents.pdf.lines import is_score
from driftwatch.documents.pdf.paragraphs import BodyStyle, PdfParagraph, starts_note
from driftwatch.documents.pdf.tables.from_layout import count_scores

PageElement = Table | PdfParagraph

_CONTINUED = re.compile(r"\bcont(?:inued|['’]?d|\.)", re.I)
_FARTHEST_CAPTION = 60


def drop_charts(items: list[PageElement], style: BodyStyle) -> list[PageElement]:
    """Drop from one page's items the labels and tick marks above each figure's caption."""
    kept: list[PageElement] = []
    for item in items:
        if isinstance(item, PdfParagraph) and item.caption and not item.caption["table"]:
            start = len(kept)
            while start and _is_in_figure(kept[start - 1], item, style):
                start -= 1
            before = kept[start - 1] if start else None
            if isinstance(before, PdfParagraph) and before.caption and before.caption["table"]:
                start += start < len(kept) and isinstance(kept[start], Table)
            kept[start:] = [other for other in kept[start:] if isinstance(other, Table) and _is_solid(other)]
        kept.append(item)
    return kept


def _is_in_figure(item: PageElement, caption: PdfParagraph, style: BodyStyle) -> bool:
    if _box(item)[1] > _box(caption)[1]:
        return False
    if isinstance(item, Table):
        return True
    if item.caption or starts_note(item.lines[0]):
        return False
    if abs(item.size - style.size) < 0.03 * style.size:
        return all(is_score(word.text) for line in item.lines for word in line.words)
    return not any(line.is_wordy for line in item.lines) and not (item.is_heading(style) and item.lines[0].bold)


def _is_solid(table: Table) -> bool:
    """Return whether this is surely a table, even under a figure's caption."""
    body = table.rows[table.header_rows :]
    cells = [cell for row in body for cell in row]
    named = table.header_rows > 0 and all(cell.text for cell in table.rows[table.header_rows - 1][1:])
    return named and len(body) > 1 and sum(bool(cell.text) for cell in cells) > 0.85 * len(cells)


def _box(item: PageElement) -> Box:
    return item.place.box or (0, 0, 0, 0)


def attach_captions(items: list[PageElement], joiner: LineJoiner) -> list[PageElement]:
    options = {
        at: [(distance, other) for other in _neighbours(items, at) if (distance := _distance(item, items[other])) >= 0]
        for at, item in enumerate(items)
        if isinstance(item, PdfParagraph) and item.caption and item.caption["table"]
    }
    # Between two tables, a caption goes the way that the document's unambiguous ones do.
    habit = sum(1 if found[0][1] > at else -1 for at, found in options.items() if len(found) == 1)
    owners: dict[int, int] = {}
    for at, found in sorted(options.items(), key=lambda pair: (len(pair[1]), pair[0] * (1 if habit >= 0 else -1))):
        free = [(gap - 15 * ((other - at) * habit > 0), other) for gap, other in found if other not in owners]
        if free:
            owners[min(free)[1]] = at
    for at, caption_at in list(owners.items()):
        owners |= dict.fromkeys(_siblings(items, at, 1 if at > caption_at else -1, owners), caption_at)
    result: list[PageElement] = []
    used = set(owners.values())
    for at, item in enumerate(items):
        if isinstance(item, Table) and isinstance(caption := items[owners.get(at, at)], PdfParagraph):
            title, *notes = caption.cut_at_notes()
            text = title.paragraph(joiner)
            result += [replace(item, caption=text.text, markers=text.markers, links=text.links), *notes]
        elif at not in used:
            result.append(item)
    return result


def _siblings(items: list[PageElement], at: int, direction: int, owners: dict[int, int]) -> list[int]:
    """Return the other tables under one caption: those beside or close to it, perhaps as parts (a) and (b)."""
    found, last = [], items[at]
    for other in range(at + direction, len(items) if direction > 0 else -1, direction):
        item = items[other]
        gap = max(_box(item)[1] - _box(last)[3], _box(last)[1] - _box(item)[3])
        if other in owners or item.place.page != last.place.page or gap > 30:
            break
        if isinstance(item, Table):
            found.append(other)
        elif not re.match(r"\([a-h]\) ", item.lines[0].text):
            break
        last = item
    return found


def _neighbours(items: list[PageElement], at: int) -> list[int]:
    """Return the tables next to a caption, past any notes or subtitle between."""
    found = []
    for direction in (-1, 1):
        for other in range(at + direction, at + 5 * direction, direction):
            item = items[other] if 0 <= other < len(items) else None
            if isinstance(item, Table):
                found.append(other)
            if not isinstance(item, PdfParagraph) or item.caption or len(item.lines) > 3:
                break
    return found


def _distance(caption: PdfParagraph, table: PageElement) -> float:
    """Return the gap between a caption and a table, or -1 if they are too far apart."""
    a, b = _box(caption), _box(table)
    if table.place.page == caption.page.number + 1 and a[3] > 0.7 * caption.page.height and b[1] < 130:
        return _FARTHEST_CAPTION
    gap = max(0, a[1] - b[3], b[1] - a[3], a[0] - b[2] - 150, b[0] - a[2] - 150)
    return gap if table.place.page == caption.page.number and gap < _FARTHEST_CAPTION else -1


def continue_tables(items: list[PageElement]) -> list[PageElement]:
    """Give the part of a table that starts a page the header of the part before, and all its parts one caption."""
    result: list[PageElement] = []
    runs: list[dict[int, Table]] = []
    last: Table | None = None
    for item in items:
        if isinstance(item, Table):
            rest = _as_rest_of(last, item) if last else None
            if not rest:
                runs.append({})
            runs[-1][len(result)] = last = rest or item
        elif last and _says_continued(item):
            continue
        elif not (item.is_footnote or starts_note(item.lines[0])):
            last = None
        result.append(item)
    for run in runs:
        named = next((part for part in run.values() if part.caption), next(iter(run.values())))
        for at, part in run.items():
            result[at] = replace(part, caption=named.caption, markers=named.markers, links=named.links)
    parts = (pair for run in runs if len(run) > 1 for pair in run.items())
    lone_headers = {at for at, part in parts if len(part.rows) == part.header_rows}
    return [item for at, item in enumerate(result) if at not in lone_headers]


def _says_continued(paragraph: PdfParagraph) -> bool:
    first, *rest = paragraph.all_lines()
    return not rest and len(first.words) < 9 and bool(_CONTINUED.search(first.text))


def _as_rest_of(before: Table, table: Table) -> Table | None:
    if len(before.rows) == 1 and len(before.rows[0]) == len(table.rows[0]) - 1:  # a lone header with an empty corner
        before = replace(before, rows=((Cell(""), *before.rows[0]),))
    if (table.place.page or 0) - (before.place.page or 0) != 1 or len(table.rows[0]) != len(before.rows[0]):
        return None
    if table.caption and before.caption and not _CONTINUED.search(table.caption):
        return None
    header, own = before.rows[: before.header_rows], table.rows[: table.header_rows]
    if [[cell.text for cell in row] for row in own] == [[cell.text for cell in row] for row in header]:
        return table
    of_text = bool(before.caption) and not count_scores(before.rows[before.header_rows :]) and not table.caption
    if not own or of_text or count_scores(own) >= len(own[0]) / 2:
        return replace(table, rows=header + table.rows, header_rows=len(header))
    return None
