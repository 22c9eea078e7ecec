"""Sets the limits on a PDF, and makes the checks that pdfium omits: it silently reads what it can of a damaged file."""

import io
import re
import signal
import sys
import zlib

from driftwatch.documents.source_file import SourceUnreadable

MAX_PAGES = 1_000
MAX_INFLATED_BYTES = 256 * 2**20
MAX_NESTING = 24
MAX_PIXELS = 150_000_000
MAX_PAGE_CHARACTERS = 100_000
MAX_OCR_PICTURES = 40
MAX_MEMORY_BYTES = 2**30
MAX_STEP_SECONDS = 10
"""Processor time to open the file, or to read or lay out one page."""
MAX_OCR_SECONDS = 180
"""Processor time for one picture."""
MAX_WAIT_SECONDS = 1_200

_STREAM = re.compile(rb">>\s{0,8}stream(?:\r\n|\n|\r)")
_FLATE = re.compile(rb"/Filter\s*\[?\s*/FlateDecode")
_NO_TEXT = re.compile(rb"/Subtype\s*/Image|/Type\s*/EmbeddedFile")
_PIECE = 2**16


def damaged(problem: str) -> SourceUnreadable:
    fix = "Check that the source serves the whole file, or save a plain copy and give that."
    return SourceUnreadable(problem, fix=fix)


class StepBudget:
    """The limits of each step of the work. The operating system ends the process if a step goes past them."""

    def step(self) -> None:
        _allow(MAX_STEP_SECONDS, MAX_MEMORY_BYTES)

    def ocr_step(self) -> None:
        _allow(MAX_OCR_SECONDS, 8 * MAX_MEMORY_BYTES)


def _allow(seconds: int, memory: int) -> None:
    if sys.platform != "win32":
        import resource

        signal.setitimer(signal.ITIMER_PROF, seconds)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if sys.platform == "linux":
            _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
            soft_limit = memory if hard_limit < 0 else min(memory, hard_limit)
            resource.setrlimit(resource.RLIMIT_DATA, (soft_limit, hard_limit))


def check_envelope(body: bytes) -> None:
    end = body.rfind(b"%%EOF")
    if end < 0 or re.search(rb"\d \d+ obj\b", body[end:]):
        raise damaged("the PDF is damaged: its end is missing, as after a broken download")


def check_streams(body: bytes) -> None:
    """Refuse compressed text that is corrupt, whose loss would look like a withdrawn claim, or that inflates hugely."""
    room = MAX_INFLATED_BYTES
    position = 0
    while match := _STREAM.search(body, position):
        head = body[max(position, match.start() - 4096) : match.start()].rpartition(b" obj")[2]
        position = body.find(b"endstream", match.end())
        if position < 0:
            raise damaged("the PDF is damaged: a stream has no end")
        if _FLATE.search(head) and not _NO_TEXT.search(head) and position - match.end() > 2:
            room -= _inflated_size(memoryview(body)[match.end() :], room)


def check_blank_pages(body: bytes, numbers: list[int]) -> None:
    """Refuse a page whose content is missing from the file, which pdfium shows just as an empty one."""
    from pypdf import PdfReader
    from pypdf.generic import ArrayObject, StreamObject

    try:
        pages = PdfReader(io.BytesIO(body)).pages
        with_content = [number for number in numbers if "/Contents" in pages[number - 1]]
        contents = {number: pages[number - 1].raw_get("/Contents").get_object() for number in with_content}
        lost = [number for number, own in contents.items() if not isinstance(own, ArrayObject | StreamObject)]
    except Exception:  # pypdf raises many kinds, also for sound files that it lacks a cipher for
        return
    if lost:
        raise damaged(f"the PDF is damaged: page {lost[0]} has lost its content")


def _inflated_size(data: memoryview, room: int) -> int:
    inflater = zlib.decompressobj()
    size = 0
    for start in range(0, len(data), _PIECE):
        try:
            size += len(inflater.decompress(data[start : start + _PIECE]))
        except zlib.error:
            break
        if size > room:
            raise SourceUnreadable(f"the PDF decompresses to more than the limit of {MAX_INFLATED_BYTES // 2**20} MB")
        if inflater.eof:
            return size
    raise damaged("the PDF is damaged: part of it cannot be decompressed")
