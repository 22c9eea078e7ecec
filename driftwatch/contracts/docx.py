"""A Word file's text, with its tracked changes accepted."""

import io
import zipfile
import zlib
from collections.abc import Iterator

from lxml import etree

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.cards.document import Block, Cell, Document, Paragraph, Table

MOST_XML_BYTES = 50 * MB
_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_CHARACTERS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr")
_FIX = "Save it again as DOCX, PDF or text."


def read_docx(body: bytes, source: str) -> Document:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    blocks: list[Block] = []
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if _PARTS[0] not in archive.namelist():
                raise InputError("is an archive, but no Word document", where=source, fix=_FIX)
            for name in (name for name in _PARTS if name in archive.namelist()):
                if archive.getinfo(name).file_size > MOST_XML_BYTES:
                    problem = f"unpacks to more than the limit of {MOST_XML_BYTES // MB} MB"
                    raise InputError(problem, where=source, fix="Save the sections on performance apart.")
                blocks += _blocks(etree.fromstring(archive.read(name), parser))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, etree.XMLSyntaxError):
        raise InputError("is damaged, or protected by a password", where=source, fix=_FIX) from None
    return Document("docx", tuple(blocks))


def _children(element: etree._Element) -> Iterator[tuple[str, etree._Element]]:
    named = ((str(child.tag).rpartition("}")[2], child) for child in element)
    return ((name, child) for name, child in named if name not in _NOT_SHOWN)


def _blocks(element: etree._Element) -> Iterator[Block]:
    for name, child in _children(element):
        if name == "p":
            yield Paragraph(_text(child))
        elif name == "tbl":
            rows = (tuple(Cell(_text(cell)) for cell in _inside(row, "tc")) for row in _inside(child, "tr"))
            yield Table(tuple(rows), header_rows=0)
        else:
            yield from _blocks(child)


def _inside(element: etree._Element, wanted: str) -> Iterator[etree._Element]:
    for name, child in _children(element):
        yield from [child] if name == wanted else _inside(child, wanted)


def _text(element: etree._Element) -> str:
    return "".join(
        (child.text or "") if name == "t" else _CHARACTERS.get(name) or _text(child) + " " * (name == "p")
        for name, child in _children(element)
    )
