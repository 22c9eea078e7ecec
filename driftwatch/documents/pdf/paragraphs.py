"""Gathers lines into paragraphs, which include list items, captions, notes and headings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from driftwatch.documents.document import Paragraph, Place
from driftwatch.documents.pdf.dehyphenation import LineJoiner, links_of, markers_of
from driftwatch.documents.pdf.lines import BULLET, CAPTION, ENUMERATOR, TextLine, bounds
from driftwatch.documents.pdf.page import PdfPage

SECTION_NUMBER = re.compile(r"(?:Appendix )?((?:\d{1,2}|[A-Z])(?:\.\d{1,2})*)[.:]? +(?=[^\W_a-z]|\w+[-\d])")
_TYPED_MARK = re.compile(r"[*†‡§¶]{1,3}(?!\s*$)|[¹²³⁴⁵⁶⁷⁸⁹]")
_OPEN_END = re.compile(r"(?:[,-]|\b(?:the|an?|of|on|in|to|for|with|and|or|by|from|at|as|is|are|we|use))$")
_SENTENCE_END = re.compile(r"[.!?:。][)\"”’]*$")


@dataclass(frozen=True, slots=True)
class BodyStyle:
    """The size and line spacing of the document's running text."""

    size: float
    leading: float
    """The distance from one baseline to the next, in ems."""

    @classmethod
    def of(cls, regions: Iterable[Sequence[TextLine]]) -> "BodyStyle":
        sizes, leadings = Counter[float](), Counter[float]()
        for lines in regions:
            for line in lines:
                sizes[round(line.size, 1)] += len(line.text) * (20 if line.is_wordy else 1)
            for upper, lower in pairwise(lines):
                step = (lower.baseline - upper.baseline) / upper.size
                wraps = upper.is_wordy and not _SENTENCE_END.search(upper.text) and len(upper.text) > 35
                if wraps and 0.9 < step < 2.6:
                    leadings[round(step, 1)] += 1
        return cls(max(sizes, key=sizes.__getitem__, default=10), max(leadings, key=leadings.__getitem__, default=1.3))


@dataclass(slots=True, eq=False)
class PdfParagraph:
    lines: list[TextLine]
    page: PdfPage
    margin: float
    """The x at which the lines of its column end."""
    continuation: "PdfParagraph | None" = None
    """The rest of the paragraph, in a later column or on a later page."""
    is_footnote: bool = False

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def caption(self) -> re.Match[str] | None:
        return CAPTION.match(self.lines[0].text)

    @property
    def place(self) -> Place:
        return Place(self.page.number, box=self.page.shown(bounds(self.lines)))

    def all_lines(self) -> list[TextLine]:
        lines, part = list(self.lines), self.continuation
        while part:
            lines += part.lines
            part = part.continuation
        return lines

    def text(self, joiner: LineJoiner) -> str:
        text = ""
        for line in self.all_lines():
            text = joiner.join(text, line.text)
        return text

    def paragraph(self, joiner: LineJoiner) -> Paragraph:
        words = [word for line in self.all_lines() for word in line.words]
        text, label = self.text(joiner), words[0].label
        item = None
        if BULLET.match(text) or text[:2] in ("- ", "– "):
            text, item = text[1:].lstrip(), 0
        elif self.is_footnote and not label and (number := re.match(r"(\d{1,2})\.? (?=\D)", text)):
            text, label = text[number.end() :], number[1]
        elif number := re.match(r"\(?([1-9]\d?)[.)] ", text):
            text, item = text[number.end() :], int(number[1])
        markers = tuple(mark for mark in markers_of(words) if mark != words[0].label)
        return Paragraph(text, label, markers, links_of(words), self.place, item)

    def cut_at_notes(self) -> list["PdfParagraph"]:
        """Split a caption into its title and each note that follows in it from a raised mark."""
        parts: list[list[TextLine]] = [[]]
        before = ""
        for line in self.all_lines():
            start = 0
            for at, word in enumerate(line.words):
                if word.label and _SENTENCE_END.search(before):
                    parts[-1] += [TextLine(line.words[start:at])] if at else []
                    parts.append([])
                    start = at
                before = word.text
            parts[-1].append(TextLine(line.words[start:]))
        return [PdfParagraph(lines, self.page, self.margin) for lines in parts]

    def is_heading(self, style: BodyStyle) -> bool:
        first, last = self.lines[0], self.lines[-1]
        words = [word for line in self.lines for word in line.words]
        if len(self.lines) > 3 or len(words) > 20 or self.caption or starts_note(first) or BULLET.match(first.text):
            return False
        if not re.search(r"[^\W\d_]{2}", first.text) or self.size < 0.88 * style.size or self.is_footnote:
            return False
        if self.size > 1.12 * style.size:
            return last.text[-1] not in ".,;" or len(words) < 6
        if all(line.bold for line in self.lines):
            return len(self.lines) < 3 and last.text[-1] not in ",;" and (last.text[-1] != "." or len(words) < 7)
        if len(self.lines) > 1 or len(words) > 9 or last.text[-1] in ".,;:":
            return False
        number = SECTION_NUMBER.match(first.text)
        set_off = first.text.isupper() or words[-1].italic or (number is not None and "." in number[1])
        return (number is not None and set_off) or bool(re.match(r"(?:Appendix|APPENDIX)\b(?! \w+ [a-z])", first.text))

    def continues_in(self, other: "PdfParagraph", style: BodyStyle) -> bool:
        """Return whether `other`, at the top of a column or under a figure, is the rest of this paragraph."""
        last, first = self.lines[-1], other.lines[0]
        if abs(last.size - first.size) > 0.05 * first.size or _starts_item(first, last) or other.is_heading(style):
            return False
        if _SENTENCE_END.search(last.text) and not re.search(r"\b(?:al|e\.g|i\.e|vs|Fig|Tab)\.$", last.text):
            return False
        full = not _has_room(last, first, self.margin) and last.width > 12 * last.size
        return full or (first.text[0].islower() and last.is_wordy)


def starts_note(line: TextLine) -> bool:
    return bool(line.words[0].label or _TYPED_MARK.match(line.text))


def gather_paragraphs(lines: Sequence[TextLine], page: PdfPage, margin: float, style: BodyStyle) -> list[PdfParagraph]:
    paragraphs: list[PdfParagraph] = []
    for line in lines:
        for part in _notes_on(line):
            if paragraphs and not _starts_new_paragraph(paragraphs[-1], part, style):
                paragraphs[-1].lines.append(part)
            else:
                paragraphs.append(PdfParagraph([part], page, margin))
    return paragraphs


def _notes_on(line: TextLine) -> list[TextLine]:
    """Split a line that several short notes share."""
    starts = [0, *(at for at, word in enumerate(line.words) if at and word.label), len(line.words)]
    if len(starts) == 2 or not starts_note(line):
        return [line]
    return [TextLine(line.words[start:stop]) for start, stop in pairwise(starts)]


def _starts_item(line: TextLine, before: TextLine) -> bool:
    first = line.words[0].text
    if BULLET.match(first) or starts_note(line):
        return True
    listed = ENUMERATOR.fullmatch(first) or first in ("-", "–")
    return bool(listed and len(line.words) > 1 and (before.text[-1] in ".:;" or line.left < before.left - 2))


def _has_room(last: TextLine, line: TextLine, margin: float) -> bool:
    """Return whether the next line's first word would have fitted on the last, so that the author broke it there."""
    word = line.words[0]
    return margin - last.right > word.right - word.left + 1.2 * last.size


def _starts_new_paragraph(paragraph: PdfParagraph, line: TextLine, style: BodyStyle) -> bool:
    lines, last = paragraph.lines, paragraph.lines[-1]
    step = (line.baseline - last.baseline) / max(line.size, last.size)
    leading = (last.baseline - lines[-2].baseline) / last.size if len(lines) > 1 else max(style.leading, 1.25)
    if step > leading + 0.22 or abs(line.size - last.size) > 0.09 * line.size:
        return True
    if _starts_item(line, last):
        return not (paragraph.caption and line.words[0].label)
    ended = bool(_SENTENCE_END.search(last.text))
    margin = paragraph.margin
    if line.left - lines[0].left > 0.5 * line.size or paragraph.caption or len(lines) > 1:
        margin = min(margin, max(line.right, *(other.right for other in lines[-8:])))
    if line.is_caption and (_has_room(last, line, margin) or ended) and re.match(r"\S+ \S+( ?[:|]|\. \w)", line.text):
        return True
    if paragraph.caption and len(lines) == 1 and len(last.words) < 3:
        return False
    if _has_room(last, line, margin):
        centred = abs(last.middle - line.middle) < 2 and abs(last.left - line.left) > 2
        ragged = last.is_wordy and last.width > 0.75 * (margin - last.left) and len(last.words) > 8
        unfinished = line.text[0].islower() or bool(_OPEN_END.search(last.text))
        return ended or last.bold != line.bold or not (centred or ragged or unfinished)
    is_heading = last.bold and len(lines) < 3 and lines[0].bold and SECTION_NUMBER.match(lines[0].text)
    if is_heading and not line.words[0].bold:
        return True
    indented = len(lines) > 1 and 0.7 * line.size < line.left - last.left < 4 * line.size
    return ended and (indented or (line.words[0].bold and not last.words[-1].bold))
