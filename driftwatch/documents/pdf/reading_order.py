"""Lays pages out as blocks in reading order, without their running headers, footers and page numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from driftwatch.documents.document import Block, Heading, Table
from driftwatch.documents.pdf.dehyphenation import LineJoiner
from driftwatch.documents.pdf.lines import TextLine, bounds, gather_lines, is_score
from driftwatch.documents.pdf.page import PdfPage, Word
from driftwatch.documents.pdf.paragraphs import SECTION_NUMBER, BodyStyle, PdfParagraph, gather_paragraphs, starts_note
from driftwatch.documents.pdf.regions import split_regions
from driftwatch.documents.pdf.tables.detection import find_tables
from driftwatch.documents.pdf.tables.from_layout import build_table, is_contents, is_regular, split_side_by_side
from driftwatch.documents.pdf.tables.from_tags import TaggedTables
from driftwatch.documents.pdf.tables.placement import PageElement, attach_captions, continue_tables, drop_charts
from driftwatch.documents.pdf.tables.structure_tags import TaggedTable
from driftwatch.documents.reader_input import Hints

_LEADERS = re.compile(r"(?:\. ?){5,} ?\d+$")

_HEADER_ZONE = 0.14
_PAGE_NUMBER = re.compile(r"(?:page |p\. ?)?[-–—]? ?(?:\d{1,4}|[ivx]{1,5}) ?[-–—]?(?: ?(?:of|/) ?\d{1,4})?", re.I)
_COUNTER = re.compile(r"(?<![\w.@-])\d{1,4}(?![\w.%-])")


def lay_out(
    pages: Sequence[PdfPage], tagged: Iterable[TaggedTable], hints: Hints, step: Callable[[], None]
) -> tuple[Block, ...]:
    """Return the blocks. A page may come several times: for its text, its sideways text, and each picture OCR read."""
    joiner = LineJoiner((word for page in pages for word in page.words), hints.known_words)
    declared = TaggedTables(pages, joiner).take(tagged)
    taken = {word for parts in declared.values() for _, words in parts for word in words}
    for page in pages:
        page.words = [word for word in page.words if word not in taken]
    _drop_running_headers([page for page in pages if not page.inset])
    regions = []
    for page in pages:
        step()
        regions.append([gather_lines(words, page.vertical_rules) for words in split_regions(page.words, page.rules)])
    style = BodyStyle.of(lines for own in regions for lines in own)
    by_page: dict[int, list[PageElement]] = {}
    for page, own in zip(pages, regions, strict=True):
        step()
        ready = [] if page.inset else [table for table, _ in declared.pop(page.number, ())]
        items = by_page.setdefault(page.number, [])
        found = _page_items(page, own, ready, style, joiner, hints)
        if page.inset:
            _insert(items, found)
        else:
            items += found
    items = [item for own in by_page.values() for item in drop_charts(own, style)]
    items = continue_tables(attach_captions(_join_paragraphs(items, style), joiner))
    return _blocks(items, style, joiner)


def _page_items(
    page: PdfPage, regions: list[list[TextLine]], ready: list[Table], style: BodyStyle, joiner: LineJoiner, hints: Hints
) -> list[PageElement]:
    items: list[PageElement] = []
    for lines in regions:
        margin = _margin(lines, page)
        done = 0
        for span in find_tables(lines, page.rules, hints):
            table = build_table(lines[span.start : span.stop], page, joiner)
            if table and (is_regular(table) or _is_captioned(lines, span)):
                items += gather_paragraphs(_prose_lines(lines[done : span.start]), page, margin, style)
                items += [] if is_contents(table) else split_side_by_side(table)
                done = span.stop
        items += gather_paragraphs(_prose_lines(lines[done:]), page, margin, style)
    for table in ready:
        _insert(items, [table])
    _mark_footnotes(items, page, style)
    return [item for item in items if isinstance(item, PdfParagraph) or item.rows]


def _is_captioned(lines: list[TextLine], span: range) -> bool:
    near = [*lines[max(0, span.start - 5) : span.start], *lines[span.stop : span.stop + 1]]
    return any(line.is_caption and line.text.lower().startswith("tab") for line in near)


def _margin(lines: list[TextLine], page: PdfPage) -> float:
    """Return the x at which this column's prose would wrap."""
    ends = sorted(
        line.right
        for line, following in pairwise(lines)
        if line.is_running_text and not line.is_tabular and line.text[-1] not in ".:" and following.text[0].islower()
    )
    left, _, right, _ = bounds(lines)
    return ends[-1 - len(ends) // 10] if ends else max(right, min(left + 460, page.width - left))


def _prose_lines(lines: Sequence[TextLine]) -> list[TextLine]:
    """Drop the stamps and axis titles that are set at an angle, and the entries of a table of contents."""
    kept: list[TextLine] = []
    for line in lines:
        words: list[Word] = [word for word in line.words if not word.turned]
        if words and not _LEADERS.search(line.text[-40:]):
            kept.append(line if len(words) == len(line.words) else TextLine(words))
    return kept


def _insert(items: list[PageElement], new: list[PageElement]) -> None:
    """Insert the new items before the first item that lies below them in their column."""
    if not new or not (box := new[0].place.box):
        return
    boxes = [item.place.box or box for item in items]
    beside = [at for at, other in enumerate(boxes) if other[0] < box[2] and other[2] > box[0] - 100]
    at = next((at for at in beside if boxes[at][1] > box[1]), beside[-1] + 1 if beside else len(items))
    items[at:at] = new


def _mark_footnotes(items: list[PageElement], page: PdfPage, style: BodyStyle) -> None:
    """Mark small print low on the page that starts with a mark, or follows a short rule or another footnote."""
    before: PageElement | None = None
    for item in items:
        if isinstance(item, PdfParagraph) and item.size < 0.96 * style.size and item.lines[0].top > page.height / 2:
            first = item.lines[0]
            ruled = any(
                0 < first.top - rule.at + 2 < 16 and -20 < rule.start - first.left < 3 and 30 < rule.length < 220
                for rule in page.rules
            )
            follows = isinstance(before, PdfParagraph) and before.is_footnote and before.lines[0].top < first.top
            under_table = isinstance(before, Table)
            item.is_footnote = not item.caption and (follows or (not under_table and (ruled or starts_note(first))))
        before = item


def _join_paragraphs(items: list[PageElement], style: BodyStyle) -> list[PageElement]:
    """Join the paragraphs that a column's end, a page's end, a table or a figure has cut."""
    joined: list[PageElement] = []
    open_ended: PdfParagraph | None = None
    note: PdfParagraph | None = None
    cut = False
    for before, item in zip([None, *items], items, strict=False):
        if isinstance(before, PdfParagraph) and isinstance(item, PdfParagraph) and _was_split(before, item, style):
            before.continuation = item
            open_ended = item if open_ended is before else open_ended
            continue
        if isinstance(item, Table) or item.caption or item.page.inset:
            cut = True
        elif item.is_footnote:
            is_numbered = item.lines[0].text[0].isdigit()
            if note and note.page is not item.page and note.continues_in(item, style) and not is_numbered:
                note.continuation = note = item
                continue
            note = item
        elif open_ended and (cut or _is_elsewhere(open_ended, item)) and open_ended.continues_in(item, style):
            open_ended.continuation = item
            open_ended, cut = item, False
            continue
        elif item.size > 0.9 * style.size or not open_ended or open_ended.size < 0.9 * style.size:
            open_ended, cut = None if item.is_heading(style) else item, False
        joined.append(item)
    return joined


def _was_split(before: PdfParagraph, after: PdfParagraph, style: BodyStyle) -> bool:
    """Detect a sentence split by a line that is set further off, or that the columns below it drew in."""
    last, first = before.lines[-1], after.lines[0]
    is_next = before.page is after.page and 0 < first.baseline - last.baseline < 2.6 * last.size
    return is_next and first.text[0].islower() and last.is_wordy and before.continues_in(after, style)


def _is_elsewhere(before: PdfParagraph, after: PdfParagraph) -> bool:
    last, first = before.lines[-1], after.lines[0]
    return before.page is not after.page or first.baseline < last.baseline or before.margin != after.margin


def _blocks(items: list[PageElement], style: BodyStyle, joiner: LineJoiner) -> tuple[Block, ...]:
    paragraphs = [item for item in items if isinstance(item, PdfParagraph) and not item.page.inset]
    levels = _levels([paragraph for paragraph in paragraphs if paragraph.is_heading(style)])
    blocks: list[Block] = []
    for item in items:
        if isinstance(item, Table):
            blocks.append(item)
        elif item in levels:
            heading = item.paragraph(joiner)
            blocks.append(Heading(item.text(joiner), levels[item], item.place, heading.markers))
        elif (paragraph := item.paragraph(joiner)).text:
            blocks.append(paragraph)
    return tuple(blocks)


def _levels(headings: list[PdfParagraph]) -> dict[PdfParagraph, int]:
    """Give each heading a level: by its number, else as numbered headings of its size, else by its size's rank."""
    numbered: dict[PdfParagraph, int] = {}
    by_size: dict[int, int] = {}
    for heading in headings:
        number = SECTION_NUMBER.match(heading.lines[0].text)
        if number and not (number[0] == "A " and len(heading.lines[0].phrases) == 1):
            numbered[heading] = level = number[1].count(".") + 1
            by_size[round(heading.size)] = min(level, by_size.get(round(heading.size), level))
    sizes = sorted({round(heading.size) for heading in headings}, reverse=True)
    levels: dict[PdfParagraph, int] = {}
    depth = 0
    for heading in headings:
        size = round(heading.size)
        if heading in numbered:
            level = depth = numbered[heading]
        elif not by_size:
            level = sizes.index(size) + 1
        elif size >= max(by_size) and (len(by_size) > 1 or size > max(by_size) or _is_back_matter(heading)):
            level = depth = 1
        else:
            level = 1 if _is_back_matter(heading) else depth + 1
        levels[heading] = min(level, 6)
    return levels


def _is_back_matter(heading: PdfParagraph) -> bool:
    return bool(re.match(r"appendi|references$|bibliography|acknowledg|abstract$", heading.lines[0].text, re.I))


def _drop_running_headers(pages: Sequence[PdfPage]) -> None:
    seen: dict[tuple[str, bool], list[tuple[PdfPage, TextLine]]] = defaultdict(list)
    for page in pages:
        for line in _outer_lines(page):
            seen[_COUNTER.sub("#", line.text), line.baseline < page.height / 2].append((page, line))
    dropped: set[Word] = set()
    for found in seen.values():
        for page, line in found:
            alike = {other.number for other, twin in found[:50] if abs(twin.baseline - line.baseline) < 3}
            repeats = len(alike) >= max(2, min(4, 0.4 * len(pages))) and _only_counts_pages(found)
            if _PAGE_NUMBER.fullmatch(line.text) or (repeats and not (page.number == 1 and line.size > 13)):
                dropped.update(line.words)
    for page in pages:
        page.words = [word for word in page.words if word not in dropped]


def _only_counts_pages(found: list[tuple[PdfPage, TextLine]]) -> bool:
    """Return whether each number that varies goes up with the page, as no score or table number does for long."""
    numbers = [[int(text) for text in _COUNTER.findall(line.text)] for _, line in found[:50]]
    return all(
        len(set(series)) == 1 or len({n - page.number for n, (page, _) in zip(series, found, strict=False)}) <= 2
        for series in zip(*numbers, strict=False)
    )


def _outer_lines(page: PdfPage) -> Iterator[TextLine]:
    """Yield up to three lines at the top and at the bottom that a space sets off from the rest."""
    level = [word for word in page.words if not word.turned]
    top = gather_lines(word for word in level if word.baseline < 0.25 * page.height)
    bottom = gather_lines(word for word in level if word.baseline > 0.75 * page.height)
    for lines in (top, bottom[::-1]):
        pending: list[TextLine] = []
        for at, line in enumerate(lines[:3]):
            inner = lines[at + 1] if at + 1 < len(lines) else None
            if _HEADER_ZONE < line.baseline / page.height < 1 - _HEADER_ZONE or _is_content(line, inner):
                break
            pending.append(line)
            if inner is None or abs(inner.baseline - line.baseline) > 1.75 * line.size:
                yield from pending
                pending = []


def _is_content(line: TextLine, inner: TextLine | None) -> bool:
    """Return whether this is a table's row or header, or a note. Those may stand at one place on page after page."""
    if line.is_caption or line.words[0].label or line.text[0] in "*†‡" or len(line.phrases) > 3:
        return True
    if any(is_score(phrase.text) and not phrase.text.isdigit() for phrase in line.phrases[1:]):
        return not _PAGE_NUMBER.fullmatch(line.phrases[-1].text)
    near = inner is not None and abs(inner.baseline - line.baseline) < 3 * line.size
    return near and inner is not None and len(inner.phrases) == len(line.phrases) > 1
