"""Reads a Word file's text, with its automatic numbers and with its tracked changes accepted."""

import io
import zipfile
import zlib
from collections.abc import Iterator

from lxml import etree

from driftwatch.base.files import MB
from driftwatch.documents.document import Block, Cell, Document, Paragraph, Table
from driftwatch.documents.docx.numbering import Numbering, child_of, int_or, setting
from driftwatch.documents.reader_input import ReaderInput
from driftwatch.documents.size_limits import too_large
from driftwatch.documents.source_file import SourceUnreadable

MAX_XML_BYTES = 50 * MB
_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_RULES = ("word/numbering.xml", "word/styles.xml")
_MAX_SPANNED = 30
_CHARACTERS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr")
_FIX = "Open it in Word, and save it again with no password."


def read_docx(given: ReaderInput) -> Document:
    source = given.file.source
    try:
        with zipfile.ZipFile(io.BytesIO(given.file.body)) as archive:
            if _PARTS[0] not in archive.namelist():
                raise SourceUnreadable(
                    "is an archive, but no Word document", where=source, fix="Check that this is the right file."
                )
            numbering = Numbering(*(_part(archive, name, source) for name in _RULES))
            parts = (_part(archive, name, source) for name in _PARTS)
            blocks = [block for part in parts if part is not None for block in _blocks(part, numbering)]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, etree.XMLSyntaxError):
        raise SourceUnreadable("is damaged, or protected by a password", where=source, fix=_FIX) from None
    return Document("docx", tuple(blocks))


def _part(archive: zipfile.ZipFile, name: str, source: str) -> etree._Element | None:
    if name not in archive.namelist():
        return None
    if archive.getinfo(name).file_size > MAX_XML_BYTES:
        raise too_large(source, f"unpacks to over {MAX_XML_BYTES // MB} MB")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(archive.read(name), parser)


def _children(element: etree._Element) -> Iterator[tuple[str, etree._Element]]:
    named = ((str(child.tag).rpartition("}")[2], child) for child in element)
    return ((name, child) for name, child in named if name not in _NOT_SHOWN)


def _blocks(element: etree._Element, numbering: Numbering) -> Iterator[Block]:
    for name, child in _children(element):
        if name == "p":
            yield from _paragraph(child, numbering)
        elif name == "tbl":
            yield Table(tuple(_rows(child, numbering)), header_rows=0)
        else:
            yield from _blocks(child, numbering)


def _paragraph(element: etree._Element, numbering: Numbering) -> Iterator[Paragraph]:
    text = _text(element)
    if text.strip() or child_of(element, "pPr", "rPr", "del") is None:  # A deleted paragraph has no number.
        yield Paragraph(f"{numbering.label(element)} {text}".strip())


def _rows(table: etree._Element, numbering: Numbering) -> Iterator[tuple[Cell, ...]]:
    """Yield a table's rows, with a merged cell in every position that it covers."""
    above: list[Cell] = []
    for row in _inside(table, "tr"):
        cells: list[Cell] = []
        for cell in _inside(row, "tc"):
            parts = (part.text for paragraph in _inside(cell, "p") for part in _paragraph(paragraph, numbering))
            own = Cell(" ".join(parts))
            if child_of(cell, "tcPr", "vMerge") is not None and not own.text and len(cells) < len(above):
                own = above[len(cells)]
            cells += [own] * min(int_or(setting(cell, "tcPr", "gridSpan"), 1), _MAX_SPANNED)
        yield tuple(above := cells)


def _inside(element: etree._Element, wanted: str) -> Iterator[etree._Element]:
    for name, child in _children(element):
        yield from [child] if name == wanted else _inside(child, wanted)


def _text(element: etree._Element) -> str:
    return "".join(
        (child.text or "") if name == "t" else _CHARACTERS.get(name) or _text(child) + " " * (name == "p")
        for name, child in _children(element)
    )


READER = read_docx
