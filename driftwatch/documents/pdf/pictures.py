"""Finds the pictures on a page that may hold scores, and reads each by OCR or warns that it was not read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from driftwatch.documents.document import Box
from driftwatch.documents.pdf import ocr
from driftwatch.documents.pdf.limits import MAX_OCR_PICTURES
from driftwatch.documents.pdf.lines import CAPTION, gather_lines
from driftwatch.documents.pdf.page import PdfPage, enclose, holds, turn
from driftwatch.documents.pdf.pdfium_pages import PageContent

if TYPE_CHECKING:
    from driftwatch.documents.pdf.ink import Grey

_GLANCE_PIXELS = 1400
_READING_PIXELS = 2200
_MAX_PARTS = 400
_COSTLY_PIXELS = 5_000_000
"""The size above which decoding is so slow that a picture with a figure's caption is skipped unseen."""


@dataclass(slots=True)
class PdfPicture:
    number: int
    box: Box
    """The picture's place on the page as a viewer shows it."""
    is_page: bool
    """Whether the picture is the whole page, as in a scan."""


def find_pictures(page: Any, scan: PageContent) -> list[PdfPicture]:
    """Return the pictures that could well hold scores."""
    view = scan.views[0]
    width, height = page.get_size()
    unturned = (height, width) if page.get_rotation() % 180 else (width, height)
    images = [(turn(box, page.get_rotation() // 90, *unturned), pixels) for box, pixels in scan.drawing.images]
    costly = [box for box, pixels in images if pixels > _COSTLY_PIXELS and _is_figure(box, view, width, height)]
    boxes = _merge([box for box, _ in images if box not in costly], 1)
    if len(scan.drawing.outlines) > 60:
        boxes.append(turn(enclose(scan.drawing.outlines), page.get_rotation() // 90, *unturned))
    found = []
    for box in [(0, 0, width, height)] if scan.garbled else _merge(boxes, -20):
        box = max(box[0] - 2, 0), max(box[1] - 2, 0), min(box[2] + 2, width), min(box[3] + 2, height)
        area = (box[2] - box[0]) * (box[3] - box[1])
        read = turn(box, -view.turns, width, height)
        # Text over a picture is its background, or what a scanner has already recognised.
        if box[2] - box[0] < 100 or box[3] - box[1] < 25 or sum(holds(read, word) for word in view.words) > 25:
            continue
        picture = PdfPicture(view.number, box, len(view.words) < 25 and area > 0.6 * width * height)
        if _could_hold_scores(_render(page, box, _GLANCE_PIXELS), picture):
            found.append(picture)
    return found


def _is_figure(box: Box, view: PdfPage, width: float, height: float) -> bool:
    bottom = turn(box, -view.turns, width, height)[3]
    below = gather_lines(word for word in view.words if bottom - 5 < word.baseline < bottom + 45)
    captions = [match for line in below for phrase in line.phrases if (match := CAPTION.match(phrase.text))]
    return bool(captions) and not any(match["table"] for match in captions)


def _could_hold_scores(grey: "Grey", picture: PdfPicture) -> bool:
    from driftwatch.documents.pdf.ink import looks_like_table, looks_like_text

    return looks_like_table(grey) or (picture.is_page and looks_like_text(grey))


def _merge(boxes: list[Box], gap: float) -> list[Box]:
    """Join the boxes that are closer than `gap`, since some programs cut one picture into strips or tiles."""
    if len(boxes) > _MAX_PARTS:
        return [enclose(boxes)]
    merged: list[Box] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        near = [
            other
            for other in merged
            if max(box[0] - other[2], other[0] - box[2], box[1] - other[3], other[1] - box[3]) < gap
        ]
        merged = [*(other for other in merged if other not in near), enclose([box, *near])]
    return merged


def _render(page: Any, box: Box, pixels: int) -> "Grey":
    width, height = page.get_size()
    scale = min(pixels / max(box[2] - box[0], box[3] - box[1]), pixels / 450)
    crop = (box[0], height - box[3], width - box[2], box[1])
    bitmap = page.render(scale=scale, crop=crop, grayscale=True, draw_annots=False, may_draw_forms=False)
    grey: Grey = bitmap.to_numpy().reshape(bitmap.height, bitmap.width).copy()
    return grey


def read_pictures(
    document: Any, pictures: list[PdfPicture], step: Callable[[], None]
) -> tuple[list[PdfPage], list[str]]:
    """Return a page for each picture that OCR read, and warnings about what it did not."""
    pages, warnings = [], []
    step()
    obstacle = ocr.obstacle() if pictures else None
    readable = [] if obstacle else pictures[:MAX_OCR_PICTURES]
    for picture in readable:
        step()
        page = document[picture.number - 1]
        seen, unclear = ocr.recognise(_render(page, picture.box, _READING_PIXELS), picture.box)
        seen.number, (seen.width, seen.height), seen.inset = picture.number, page.get_size(), not picture.is_page
        page.close()
        pages.append(seen)
        if unclear:
            warnings.append(f"On page {picture.number}, {ocr.describe_unclear(unclear)}")
    if unread := sorted({picture.number for picture in pictures[len(readable) :]}):
        where = f"page{'s' * (len(unread) > 1)} {', '.join(map(str, unread[:12]))}{' and more' * (len(unread) > 12)}"
        why = obstacle or f"OCR stops at {MAX_OCR_PICTURES} pictures a file."
        warnings.append(f"A picture that may hold scores was not read, on {where}. {why}")
    return pages, warnings
