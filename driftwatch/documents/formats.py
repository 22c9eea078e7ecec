"""One reader per format. The bytes choose the reader, since servers and file names often lie."""

import re
from urllib.parse import urlsplit

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.documents.document import Document
from driftwatch.documents.served import Served, SourceUnreadable
from driftwatch.documents.size_limits import MOST_BYTES, MOST_MARKUP_BYTES, too_large

_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*", re.DOTALL)
_ARCHIVE = re.compile(rb"PK\x03\x04|\x1f\x8b|\xd0\xcf\x11\xe0|\x28\xb5\x2f\xfd|\xfd7zXZ")
_PAGE = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_PREAMBLE = re.compile(r"(?:\s|<\?xml[^>]*>|<!--.*?-->)*", re.DOTALL)
_MARKDOWN_LINE = re.compile(r"^(?:#{1,6} \S|\|? *:?-{3,}:? *\||```)", re.MULTILINE)
_AS_BROWSERS_READ = dict.fromkeys(("iso-8859-1", "iso8859-1", "latin1", "latin-1"), "windows-1252")
_AS_BROWSERS_READ |= {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "utf-16": "utf-8"}
_FORMATS = "Give the card as Markdown, HTML or PDF."


def read_document(served: Served) -> Document:
    body, source = served.body, served.source
    if len(body) > MOST_BYTES:
        raise too_large(source, f"is over {MOST_BYTES >> 20} MB")
    if re.match(rb"\s*%PDF-", body) or (b"%PDF-" in body[:1024] and b"%%EOF" in body[-2048:]):
        from driftwatch.documents.pdf import read_pdf

        return read_pdf(body, source)
    if _PICTURE.match(body):
        return _read_picture(body, source)
    if _ARCHIVE.match(body):
        raise SourceUnreadable("this is an archive or an office file", where=source, fix=_FORMATS)
    if len(body) > MOST_MARKUP_BYTES:
        raise too_large(source, f"is over {MOST_MARKUP_BYTES >> 20} MB of text")
    text = text_of(served)
    start = text[:4000]
    if len(re.findall("[\x00-\x08\x0e-\x1a\ufffd]", start)) > max(8, len(start) / 20):
        raise SourceUnreadable("this is not a text document", where=source, fix=_FORMATS)
    # Results pasted from a terminal bring its colour codes along.
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    text = re.sub("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", re.sub("\r\n?|\x0c", "\n", text))
    if _is_html(text, served):
        from driftwatch.documents.html import read_html

        return read_html(text, source)
    from driftwatch.documents.markdown import read_markdown

    return read_markdown(text, source)


def is_binary(body: bytes) -> bool:
    return bool(_PICTURE.match(body) or _ARCHIVE.match(body))


def text_of(served: Served) -> str:
    try:
        return decode_text(served.body, served.source, declared_charsets(served))
    except InputError as error:
        raise SourceUnreadable(error.problem, where=error.where, fix=error.fix) from None


def declared_charsets(served: Served) -> list[str]:
    """Return the charset that the server declares, then the one that the page declares, as browsers read them."""
    from bs4.dammit import EncodingDetector

    header = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", (served.content_type or "").lower())
    page = EncodingDetector.find_declared_encoding(served.body[:4096], is_html=True, search_entire_document=True)
    return [_AS_BROWSERS_READ.get(name, name) for name in (header[1] if header else None, page) if name]


def _read_picture(body: bytes, source: str) -> Document:
    from driftwatch.documents.pdf import ocr

    if not ocr.available():
        fix = "Install the extra that reads pictures: pip install 'driftwatch-clauses[ocr]'."
        raise SourceUnreadable("the card is a picture", where=source, fix=fix)
    return ocr.read_image(body, source)


def _is_html(text: str, served: Served) -> bool:
    preamble = _PREAMBLE.match(text[:20_000])
    start = preamble.end() if preamble else 0
    if _PAGE.match(text, start):
        return True
    path = urlsplit(served.location).path if "://" in served.location else served.location
    if path.lower().endswith((".md", ".markdown", ".mdx")) or _MARKDOWN_LINE.search(text):
        return bool(_PAGE.search(text[:2000])) and not _MARKDOWN_LINE.search(text)
    declared = "html" in (served.content_type or "").lower() or path.lower().endswith((".html", ".htm"))
    return text.startswith("<", start) or (declared and "</" in text)
