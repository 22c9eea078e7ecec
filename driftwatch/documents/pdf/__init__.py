"""Reads a PDF. The work is done in a worker process, and starts in build_document.py."""

from driftwatch.documents.document import Document
from driftwatch.documents.pdf.isolation import run_in_worker
from driftwatch.documents.reader_input import ReaderInput


def read_pdf(given: ReaderInput) -> Document:
    """Raises SourceUnreadable for a file that is damaged, encrypted or past the limits. Safe to call from threads."""
    return run_in_worker("pdf", (given.file.body, given.hints), given.file.source, Document)


READER = read_pdf
