"""Which characters the fonts of this machine cannot draw. Typst would print a box for each, and say nothing."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import pypdf
import typst
from pypdf.generic import ByteStringObject, TextStringObject

_PROBE = b"#for character in json(bytes(sys.inputs.data)) { page(character) }"
_MISSING_GLYPH = b"\0\0"
# The fonts that come with typst have all of these.
_ALWAYS_THERE = {*map(chr, range(0x7F)), *"·…“”’–—"}


def undrawable(text: str, fonts: typst.Fonts) -> set[str]:
    """Found by drawing each character on a page of its own."""
    if not (doubtful := sorted(set(text) - _ALWAYS_THERE)):
        return set()
    probe = typst.compile(_PROBE, font_paths=fonts, sys_inputs={"data": json.dumps(doubtful)})
    pages = pypdf.PdfReader(io.BytesIO(probe)).pages
    return {character for character, page in zip(doubtful, pages, strict=True) if _has_a_box(page)}


def _has_a_box(page: pypdf.PageObject) -> bool:
    if (contents := page.get_contents()) is None:
        return False
    shown = [operands for operands, operator in contents.operations if operator in (b"Tj", b"TJ")]
    return _MISSING_GLYPH in _strings(shown)


def _strings(operands: Iterable[Any]) -> Iterator[bytes]:
    for operand in operands:
        if isinstance(operand, list):
            yield from _strings(operand)
        elif isinstance(operand, TextStringObject | ByteStringObject):
            yield operand.original_bytes
