"""A contract's file as sentences, each with its section and page."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from driftwatch.base.errors import InputError
from driftwatch.base.text import decode, one_line
from driftwatch.cards.document import Document, Heading, Paragraph, Table
from driftwatch.cards.formats import read_document
from driftwatch.cards.sentences import split_sentences
from driftwatch.cards.served import Served, SourceUnreadable

MOST_CHARACTERS = 2_000_000
_LONGEST_SENTENCE = 3000
_NUMBERING = (
    r"(?:(?i:section|clause|article|§) ?(\d{1,3}(?:\.\d{1,3})*)|((?i:schedule|exhibit|annex|appendix) [A-Z\d]{1,3})\b"
    r"|([A-Z]?\d{0,3}(?:\.\d{1,3})+(?=\.?\s)|\d{1,3}(?=\.(?:\s|$))))[.:)]?(?:\s+(?=[^a-z%\s])|$)"
)
_SECTION = re.compile(_NUMBERING)
_PARAGRAPH_BREAK = re.compile(
    r"\n\s*\n|\f|\n(?=[ \t]*(?:\d{1,3}(?:\.\d{1,3})*\.?[ \t]+[A-Z“\"]|\([a-z]+\) |[-•*] |\|))"
)
_LABELLED_LINE = re.compile(r"^[A-Z][\w .+@-]{0,30}: .{0,40}?(?:[A-Z\d]\S{0,30})$(?!\n[a-z(\d])", re.MULTILINE)
_LIST_MARK = re.compile(r"\(\w{1,4}\) |[-•*] |[a-z]\) ")


@dataclass(frozen=True)
class Passage:
    text: str
    block: int
    """The same for the sentences of one paragraph."""
    section: str | None = None
    page: int | None = None

    @property
    def place(self) -> str:
        section = self.section and (f"section {self.section}" if " " not in self.section else self.section)
        return ", ".join(filter(None, [section, f"page {self.page}" if self.page else None]))


def read_contract(body: bytes, source: str) -> tuple[list[Passage], tuple[str, ...]]:
    """Its sentences and table rows, and warnings about what could not be read."""
    document = _document(body, source)
    pieces = list(_pieces(document))
    if sum(len(text) for text, _, _ in pieces) > MOST_CHARACTERS:
        problem = f"holds more than the limit of {MOST_CHARACTERS:,} characters"
        raise InputError(problem, where=source, fix="Save the sections on performance apart.")
    passages, section = [], None
    for block, (text, page, is_row) in enumerate(pieces):
        text = one_line(unicodedata.normalize("NFKC", re.sub("[\u00ad\u200b\ufeff]", "", text)))
        for sentence in [text] if is_row else split_sentences(text):
            if not is_row and (numbered := _SECTION.match(sentence)):
                section, sentence = next(filter(None, numbered.groups())), sentence[numbered.end() :]
            starts = range(0, len(sentence), _LONGEST_SENTENCE)
            passages += [Passage(sentence[start : start + _LONGEST_SENTENCE], block, section, page) for start in starts]
    if not passages:
        raise InputError("holds no text", where=source, fix="If it is a scan, give its text instead.")
    return passages, document.warnings


def _document(body: bytes, source: str) -> Document:
    if body.startswith(b"PK\x03\x04"):
        from driftwatch.contracts.docx import read_docx

        return read_docx(body, source)
    if body.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise InputError("is an old or encrypted Word file", where=source, fix="Save it as DOCX, PDF or text.")
    is_marked_up = source.lower().endswith((".md", ".markdown", ".html", ".htm")) or b"%PDF-" in body[:1024]
    if not is_marked_up and _is_plain(text := decode(body)):
        text = re.sub(r" ?(?:\r\n?|\n) ?", "\n", re.sub(r"[ \t\x00]+", " ", text))
        paragraphs = _PARAGRAPH_BREAK.split(_LABELLED_LINE.sub(r"\n\g<0>\n", text))
        return Document("text", tuple(Paragraph(part.replace("-\n", "-")) for part in paragraphs if part))
    try:
        return read_document(Served(source, source, body))
    except SourceUnreadable as error:
        problem = error.problem.replace("the card", "the file")
        raise InputError(problem, where=source, fix="Give the contract as text, PDF or DOCX.") from None


def _is_plain(text: str) -> bool:
    start = text[:4000].strip()
    return not start.startswith("<") and len(re.findall("[\x00-\x08]", start)) <= len(start) / 100


def _pieces(document: Document) -> Iterator[tuple[str, int | None, bool]]:
    """Text, its page, and whether it is a table's row. An item of a list gets the words that lead into the list."""
    lead = ""
    for block in document.blocks:
        if isinstance(block, Table):
            yield from ((row, block.place.page, True) for row in _rows(block))
            continue
        text, item = block.text.strip(), None if isinstance(block, Heading) else block.item
        is_item = item is not None or _LIST_MARK.match(text) or text[:1].islower()
        if lead and is_item:
            yield f"{lead} {text}", block.place.page, False
            continue
        yield f"{item}. {text}" if item else text, block.place.page, False
        lead = _SECTION.sub("", split_sentences(text[-400:])[-1], count=1) if text.endswith(":") else ""


def _rows(table: Table) -> Iterator[str]:
    """Each cell after its column's heading, as in "Benchmark: MMLU; Minimum: 80"."""
    rows = [[cell.text.strip() for cell in row] for row in table.rows]
    has_header = len(rows) > 1 and (table.header_rows or not any(re.search(r"\d ?%|\d\.\d", cell) for cell in rows[0]))
    header = rows.pop(0) if has_header else []
    for row in rows:
        labelled = zip([*header, *[""] * len(row)], row, strict=False)
        yield "; ".join(f"{label}: {text}" if label else text for label, text in labelled if text)
