"""Reads plain text: its paragraphs, and the tables that are laid out with tabs, bars or spaces."""

import re
from collections.abc import Iterator
from itertools import groupby

from driftwatch.documents.document import Block, Cell, Document, Paragraph, Table
from driftwatch.documents.reader_input import ReaderInput

_PARAGRAPH_BREAK = re.compile(
    r"\n\s*\n|\f|\n(?=[ \t]*(?:\d{1,3}(?:\.\d{1,3})*\.?[ \t]+[A-Z“\"]|\([a-z]+\) |[-•*] |\|))"
)
_LABELLED_LINE = re.compile(r"^[A-Z][\w .+@-]{0,30}: .{0,40}?(?:[A-Z\d]\S{0,30})$(?!\n[a-z(\d])", re.MULTILINE)
_LONGEST_CELL = 80
_RULE = re.compile(r"[\s|+:=_-]*[=_-]{3}[\s|+:=_-]*")
REFERENCE = re.compile(r"[A-Z]{0,4}[- ]?\d{1,3}(?:\.\d{1,3})*\.?|\(\w{1,4}\)")
"""The number of a section or a row, as in "7.2", "SLA-3" or "(a)"."""


def read_text(given: ReaderInput) -> Document:
    blocks: list[Block] = []
    for part in _split_off_tables(re.sub(r"\r\n?", "\n", given.text)):
        if isinstance(part, Table):
            blocks.append(part)
            continue
        prose = re.sub(r" ?\n ?", "\n", re.sub(r"[ \t]+", " ", part))
        paragraphs = _PARAGRAPH_BREAK.split(_LABELLED_LINE.sub(r"\n\g<0>\n", prose))
        blocks += [Paragraph(paragraph.replace("-\n", "-")) for paragraph in paragraphs if paragraph.strip()]
    return Document("text", tuple(blocks))


def _split_off_tables(text: str) -> Iterator[str | Table]:
    """Yield the prose and, in its place, each table that is laid out with tabs, bars or runs of spaces."""
    lines = ((line, _cells(line)) for line in text.split("\n") if not _RULE.fullmatch(line[:300]))
    prose: list[str] = []
    for width, group in groupby(lines, lambda pair: len(pair[1])):
        run = list(group)
        if width and len(run) > 1:
            yield "\n".join(prose)
            yield Table(tuple(tuple(map(Cell, cells)) for _, cells in run), header_rows=0)
            prose = []
        else:
            prose += [line for line, _ in run]
    yield "\n".join(prose)


def _cells(line: str) -> list[str]:
    """Split a row into cells. Prose has none, even where a tab follows its number or two spaces its full stop."""
    line = line.strip()
    gap = r"\|" if "|" in line else r"\t+" if "\t" in line else r"(?<![.:;,\s]) {2,}| {3,}"
    cells = [cell.strip() for cell in re.split(gap, line.strip("|"))]
    is_numbered = len(cells) == 2 and (REFERENCE.fullmatch(cells[0]) or len(cells[0]) < 2)
    is_justified = gap.endswith("}") and "   " not in line and any(cell[:1].islower() for cell in cells[1:])
    is_row = len(cells) > 1 and max(map(len, cells)) <= _LONGEST_CELL and not (is_numbered or is_justified)
    return cells if is_row else []


READER = read_text
