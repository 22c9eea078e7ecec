"""Gets a picture of one place in a PDF from the worker process."""

from driftwatch.documents.document import Box
from driftwatch.documents.pdf.isolation import run_in_worker


def crop_png(pdf_bytes: bytes, page: int, box: Box) -> bytes:
    """The page's whole width around a claim's `box`, which is marked, 1,400 pixels wide.

    Raises SourceUnreadable if the file cannot be opened or has no such place. Safe to call from threads.
    """
    return run_in_worker("crop", (pdf_bytes, page, box), "the stored PDF", bytes)
