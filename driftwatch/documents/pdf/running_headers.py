"""Drops running headers, footers and page numbers, which are no part of the text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from driftwatch.documents.pdf.lines import TextLine, gather_lines, is_score
from driftwatch.documents.pdf.page import PdfPage, Word

_MARGIN = 0.14
_PAGE_NUMBER = re.compile(r"(?:page |p\. ?)?[-–—]? ?(?:\d{1,4}|[ivx]{1,5}) ?[-–—]?(?: ?(?:of|/) ?\d{1,4})?", re.I)
_COUNTER = re.compile(r"(?<![\w.@-])\d{1,4}(?![\w.%-])")


def drop_running_headers(pages: Sequence[PdfPage]) -> None:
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
            if _MARGIN < line.baseline / page.height < 1 - _MARGIN or _is_content(line, inner):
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
