"""Builds a Document from a whole PDF or image. This runs in the worker process."""

import io
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from driftwatch.documents.document import Block, Document, Heading, Table
from driftwatch.documents.pdf import ocr
from driftwatch.documents.pdf.limits import MAX_PIXELS, StepBudget, check_blank_pages, check_envelope, damaged
from driftwatch.documents.pdf.lines import is_score
from driftwatch.documents.pdf.page import PdfPage
from driftwatch.documents.pdf.pdfium_pages import open_pdf, scan_page
from driftwatch.documents.pdf.pictures import PdfPicture, find_pictures, read_pictures
from driftwatch.documents.pdf.reading_order import lay_out
from driftwatch.documents.pdf.tables.structure_tags import TagReader
from driftwatch.documents.reader_input import Hints
from driftwatch.documents.source_file import SourceUnreadable

_PICTURE_PIXELS = 2400


def build_from_pdf(body: bytes, hints: Hints, budget: StepBudget) -> Document:
    budget.step()
    check_envelope(body)
    document = open_pdf(body)
    pages: list[PdfPage] = []
    pictures: list[PdfPicture] = []
    blank: list[int] = []
    tags = TagReader()
    for number in range(1, len(document) + 1):
        budget.step()
        try:
            page = document[number - 1]
            scan = scan_page(document, page, number)
            pictures += find_pictures(page, scan)
        except pdfium.PdfiumError:
            raise damaged(f"the PDF is damaged: page {number} cannot be read") from None
        tags.read(page.raw, number)
        pages += scan.views
        if not raw.FPDFPage_CountObjects(page.raw):
            blank.append(number)
        page.close()
    if blank:
        check_blank_pages(body, blank)
    recognised, warnings = read_pictures(document, pictures, budget.ocr_step)
    insets = [page for page in recognised if page.inset]
    with_scores = {page.number for page in insets if sum(is_score(word.text) for word in page.words) >= 6}
    pages = sorted(pages + recognised, key=lambda page: page.number)
    blocks = lay_out(pages, tags.tables.values(), hints, budget.ocr_step if recognised else budget.step)
    with_tables = {block.place.page for block in blocks if isinstance(block, Table) and block.ocr}
    for number in sorted(with_scores - with_tables):
        warnings.append(f"On page {number}, OCR found numbers in a picture but could not make a table of them.")
    if not blocks and not warnings:
        raise damaged("the PDF has no text: it is blank or damaged")
    return Document("pdf", blocks, _title(document, blocks), tuple(warnings), complete=not warnings)


def _title(document: Any, blocks: tuple[Block, ...]) -> str:
    """Return the tallest of the first headings, or else the file's own title, which is often only its name."""
    headings = [block for block in blocks[:8] if isinstance(block, Heading) and block.place.page == 1]
    if headings:
        return min(headings, key=lambda heading: heading.level).text
    try:
        return " ".join(document.get_metadata_value("Title").split())
    except UnicodeError:
        return ""


def build_from_image(body: bytes, hints: Hints, budget: StepBudget) -> Document:
    import numpy as np
    from PIL import Image, ImageOps

    from driftwatch.documents.pdf.ink import looks_like_table, looks_like_text

    budget.ocr_step()
    Image.MAX_IMAGE_PIXELS = None
    try:
        opened = Image.open(io.BytesIO(body), formats=("PNG", "JPEG", "WEBP", "GIF"))
        if opened.width * opened.height > MAX_PIXELS:
            raise SourceUnreadable(f"the picture has more than the limit of {MAX_PIXELS:,} pixels")
        image = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, SyntaxError, ValueError):
        raise damaged("the picture is damaged, or is not a PNG, JPEG, WebP or GIF") from None
    width, height = image.size
    scale = min(2.0, _PICTURE_PIXELS / max(width, height), max(1.0, 1400 / width))
    image = image.resize((max(1, round(scale * width)), max(1, round(scale * height))), Image.Resampling.LANCZOS)
    grey = np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("L"))
    if not (looks_like_table(grey) or looks_like_text(grey)):
        raise SourceUnreadable("the picture holds no table or text")
    if obstacle := ocr.obstacle():
        raise SourceUnreadable(f"the file is a picture. {obstacle}")
    # The layout's distances are in points, so the picture is given a page's width.
    points = 600 / width
    page, unclear = ocr.recognise(grey, (0, 0, 600, points * height))
    page.inset, page.zoom = True, 1 / points
    warnings = (ocr.describe_unclear(unclear),) if unclear else ()
    return Document("image", lay_out([page], (), hints, budget.ocr_step), warnings=warnings, complete=not warnings)
