"""Reads a PNG, JPEG, WebP or GIF by OCR, in the PDF worker. Boxes are in the image's pixels."""

from driftwatch.documents.document import Document
from driftwatch.documents.pdf import ocr
from driftwatch.documents.pdf.worker import run_in_worker
from driftwatch.documents.reader_input import ReaderInput
from driftwatch.documents.source_file import SourceUnreadable


def read_image(given: ReaderInput) -> Document:
    if not ocr.available():
        raise SourceUnreadable("the file is a picture", where=given.file.source, fix=ocr.INSTALL)
    return run_in_worker("image", (given.file.body, given.hints), given.file.source, Document)


READER = read_image
