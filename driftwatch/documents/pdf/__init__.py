"""PDFs, read into the Document model."""

from driftwatch.documents.document import Document
from driftwatch.documents.pdf.isolation import FIX, read_apart
from driftwatch.documents.pdf.limits import MAX_BYTES, PdfRefused, check_envelope
from driftwatch.documents.served import SourceUnreadable


def read_pdf(body: bytes, source: str) -> Document:
    """Raises SourceUnreadable for a file that is damaged, encrypted or past the limits. Safe to call from threads."""
    try:
        check_envelope(body)
    except PdfRefused as refusal:
        raise SourceUnreadable(str(refusal), where=source, fix=FIX if len(body) <= MAX_BYTES else None) from None
    return read_apart("pdf", body, source)
