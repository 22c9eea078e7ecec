"""Opens a PDF with pdfium, and reads each page into words and rules."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from driftwatch.documents.document import Box
from driftwatch.documents.pdf.drawing import Drawing, read_drawing, read_links
from driftwatch.documents.pdf.glyphs import GlyphReader, GlyphRun
from driftwatch.documents.pdf.limits import MAX_PAGES, check_streams, damaged
from driftwatch.documents.pdf.lines import gather_lines, is_score
from driftwatch.documents.pdf.page import PdfPage, RuledLine, Word, holds, join_rules, turn
from driftwatch.documents.pdf.words import as_turned_words, attach_scripts
from driftwatch.documents.source_file import SourceUnreadable

_TYPED_RULE = re.compile(r"[-=_─━═+|:┼├┤┌┐└┘┬┴]{5,}")

_MAX_BULLETS = 100


@dataclass(slots=True)
class PageContent:
    views: list[PdfPage]
    """The page turned so that most of its text is level, then again for a table printed sideways on it."""
    drawing: Drawing
    garbled: bool
    """Whether the page's fonts do not say which characters they draw."""


def open_pdf(body: bytes) -> Any:
    try:
        document = pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            fix = "Save a copy with no password, and give that."
            raise SourceUnreadable("the PDF is encrypted and needs a password", fix=fix) from None
        raise damaged("the PDF is damaged and cannot be opened") from None
    if len(document) > MAX_PAGES:
        raise SourceUnreadable(f"the PDF has {len(document):,} pages, more than the limit of {MAX_PAGES:,}")
    if raw.FPDF_GetSecurityHandlerRevision(document) < 0:
        check_streams(body)
    return document


def scan_page(document: Any, page: Any, number: int) -> PageContent:
    crop = page.get_bbox()
    size = crop[2] - crop[0], crop[3] - crop[1]
    drawing = read_drawing(page.raw, crop)
    text = page.get_textpage()
    pieces = GlyphReader(text.raw, crop).pieces()
    text.close()
    characters = "".join(piece.word.text for piece in pieces)
    garbled = characters.count("\ufffd") > max(20, 0.3 * len(characters))
    words = _words_by_turns([] if garbled else pieces)
    if 0 in words and 0 < len(drawing.dots) < _MAX_BULLETS:
        words[0] = _with_bullets(words[0], drawing.dots)
    for box, url in read_links(document.raw, page.raw, crop):
        for turns, own in words.items():
            _link(own, turn(box, turns, *size), url)
    shown = page.get_rotation() // 90
    main = max(words, key=lambda turns: sum(len(word.text) for word in words[turns]), default=shown)
    sideways = [turns for turns, own in words.items() if turns != main and _holds_a_table(own)]
    views = [_view(number, size, turns, shown, words[turns], drawing) for turns in (main, *sideways)]
    if main and 0 not in sideways:  # a page that is printed sideways keeps its number and running header upright
        words[0] = [word for word in words[0] if 0.13 < word.baseline / size[1] < 0.87]
    for turns in sorted(words.keys() - {main, *sideways}):
        views[0].words += as_turned_words(words[turns], main - turns, *(size[::-1] if turns % 2 else size))
    return PageContent(views, drawing, garbled)


def _words_by_turns(pieces: list[GlyphRun]) -> dict[int, list[Word]]:
    grouped: dict[int, list[tuple[Word, bool]]] = defaultdict(list)
    for piece in pieces:
        word = piece.word
        if piece.slanted:
            if word.size > 24:  # a watermark
                continue
            word.turned, word.right = True, word.left + word.size
        grouped[piece.turns].append((word, piece.spaced))
    return defaultdict(list, {turns: attach_scripts(own) for turns, own in grouped.items()})


def _with_bullets(words: list[Word], dots: list[Box]) -> list[Word]:
    """Insert a bullet before each line that has a dot drawn beside it, as browsers draw a list's bullets."""
    bullets: dict[Word, Word] = {}
    for line in gather_lines(words):
        first = line.words[0]
        for left, top, right, bottom in dots:
            if 0 < first.left - right < 1.5 * first.size and first.top < (top + bottom) / 2 < first.baseline:
                bullets[first] = Word("•", left, right, first.baseline, first.size, first.order)
    return [each for word in words for each in ((bullets[word], word) if word in bullets else (word,))]


def _link(words: list[Word], box: Box, url: str) -> None:
    for word in words:
        is_level = box[1] < word.baseline - 0.3 * word.size < box[3]
        if is_level and (holds(box, word) or word.left <= (box[0] + box[2]) / 2 <= word.right):
            word.url = url


def _holds_a_table(words: list[Word]) -> bool:
    lines = gather_lines(words)
    rows = [line for line in lines if line.is_tabular and not is_score(line.text) and is_score(line.words[-1].text)]
    return len(rows) >= 2 and any(line.text[0].isalpha() for line in rows)


def _typed_bars(words: list[Word]) -> set[Word]:
    """Find the bars between a typed table's cells. Unlike those of a caption or formula, they come line after line."""
    lines = gather_lines(word for word in words if word.text in ("|", "│"))
    alike = ((a, b) for a, b in pairwise(lines) if len(a.words) == len(b.words))
    pairs = [(a, b) for a, b in alike if b.baseline - a.baseline < 3.5 * a.size]
    return {word for pair in pairs for line in pair for word in line.words if len(line.words) > 1 or word.monospaced}


def _view(
    number: int, size: tuple[float, float], turns: int, shown: int, words: list[Word], drawing: Drawing
) -> PdfPage:
    rules, vertical_rules, kept = [], [], []
    for line in drawing.lines:
        left, top, right, bottom = turn(line, turns, *size)
        if right - left > bottom - top:
            rules.append(RuledLine((top + bottom) / 2, left, right))
        else:
            vertical_rules.append(RuledLine((left + right) / 2, top, bottom))
    bars = _typed_bars(words)
    for word in words:
        if _TYPED_RULE.fullmatch(word.text):
            rules.append(RuledLine(word.baseline - 0.3 * word.size, word.left - word.size, word.right + word.size))
        elif word in bars:
            vertical_rules.append(RuledLine((word.left + word.right) / 2, word.top, word.bottom))
        else:
            kept.append(word)
    width, height = size[::-1] if turns % 2 else size
    return PdfPage(number, width, height, kept, join_rules(rules), join_rules(vertical_rules), (shown - turns) % 4)
