"""Reads what a page draws besides text: rules, pictures and links."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as raw

from driftwatch.documents.document import Box
from driftwatch.documents.pdf.limits import MAX_NESTING, MAX_PIXELS
from driftwatch.documents.pdf.page import enclose
from driftwatch.documents.source_file import SourceUnreadable

_Matrix = tuple[float, float, float, float, float, float]
_THIN = 2.5
_MAX_SEGMENTS = 2_000


@dataclass(slots=True)
class Drawing:
    """The shapes on a page, as boxes from the top left of the unturned page."""

    lines: list[Box] = field(default_factory=list)
    images: list[tuple[Box, int]] = field(default_factory=list)
    """Each image's box and number of pixels."""
    outlines: list[Box] = field(default_factory=list)
    """Small filled curves, which may be text that was turned into shapes."""
    dots: list[Box] = field(default_factory=list)
    """Discs, rings and squares of a bullet's size."""


def read_drawing(page: Any, crop: Box) -> Drawing:
    drawing = Drawing()
    objects = (raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page)))
    _walk(objects, (1, 0, 0, -1, -crop[0], crop[3]), drawing, 0)
    return drawing


def _walk(objects: Iterator[Any], matrix: _Matrix, drawing: Drawing, depth: int) -> None:
    if depth > MAX_NESTING:
        raise SourceUnreadable(f"the PDF nests drawings deeper than the limit of {MAX_NESTING}")
    for thing in objects:
        kind = raw.FPDFPageObj_GetType(thing)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            _read_path(thing, matrix, drawing)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            width, height = ctypes.c_uint(), ctypes.c_uint()
            raw.FPDFImageObj_GetImagePixelSize(thing, width, height)
            if width.value * height.value > MAX_PIXELS:
                raise SourceUnreadable(f"a picture in the PDF has more than the limit of {MAX_PIXELS:,} pixels")
            drawing.images.append((_bounds(thing, matrix), width.value * height.value))
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            children = (raw.FPDFFormObj_GetObject(thing, index) for index in range(raw.FPDFFormObj_CountObjects(thing)))
            _walk(children, _within(thing, matrix), drawing, depth + 1)


def _read_path(path: Any, matrix: _Matrix, drawing: Drawing) -> None:
    box = _bounds(path, matrix)
    short, long = sorted((box[2] - box[0], box[3] - box[1]))
    segments = raw.FPDFPath_CountSegments(path)
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    if short > 1.5 and long < min(7, 1.2 * short):
        drawing.dots.append(box)
    if segments <= 5 and short <= _THIN * (2 if segments == 2 else 1):
        if long > 3:
            drawing.lines.append(box)
    elif filled.value and not stroked.value and segments > 8 and short < 20:
        drawing.outlines.append(box)
    elif stroked.value and long > 12 and segments <= _MAX_SEGMENTS:
        drawing.lines.extend(_straight_sides(path, segments, _within(path, matrix)))


def _straight_sides(path: Any, segments: int, matrix: _Matrix) -> Iterator[Box]:
    x, y = ctypes.c_float(), ctypes.c_float()
    last = (0.0, 0.0)
    for index in range(segments):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = _apply(matrix, x.value, y.value)
        short, long = sorted((abs(point[0] - last[0]), abs(point[1] - last[1])))
        if short < 0.3 and long > 3 and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            yield enclose([(*last, *last), (*point, *point)])
        last = point


def _apply(matrix: _Matrix, x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def _within(thing: Any, outer: _Matrix) -> _Matrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(thing, own)
    linear = (*outer[:4], 0.0, 0.0)
    return (*_apply(linear, own.a, own.b), *_apply(linear, own.c, own.d), *_apply(outer, own.e, own.f))


def _bounds(thing: Any, matrix: _Matrix) -> Box:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(thing, left, bottom, right, top)
    (x0, y0), (x1, y1) = _apply(matrix, left.value, bottom.value), _apply(matrix, right.value, top.value)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def read_links(document: Any, page: Any, crop: Box) -> Iterator[tuple[Box, str]]:
    position, link, rect = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        size = raw.FPDFAction_GetURIPath(document, action, None, 0) if action else 0
        if size > 1 and raw.FPDFLink_GetAnnotRect(link, rect):
            address = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, address, size)
            left, right = sorted((rect.left - crop[0], rect.right - crop[0]))
            top, bottom = sorted((crop[3] - rect.top, crop[3] - rect.bottom))
            yield (left, top, right, bottom), address.value.decode(errors="replace").strip()
