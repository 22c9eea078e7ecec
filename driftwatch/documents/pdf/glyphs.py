"""Gathers a page's characters from pdfium into runs, from which words are made."""

import ctypes
import math
import re
import unicodedata
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import pypdfium2.raw as raw

from driftwatch.documents.document import Box
from driftwatch.documents.pdf.limits import MAX_PAGE_CHARACTERS
from driftwatch.documents.pdf.page import Word, turn
from driftwatch.documents.source_file import SourceUnreadable

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx|cmb\d|[-.]bd?$|T[BZ]I?$", re.I)
_ITALIC = re.compile(r"ital|oblique|cmti|sfti|-it$", re.I)
_MONOSPACED = re.compile(r"courier|mono(?!type)|consol|menlo|cmtt|sftt|nimbusmon", re.I)
_LINE_END_HYPHENS = (0x02, 0xAD, 0xFFFE)
_SPELLED_OUT = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)} | {
    # TeX's fonts keep ligatures and dashes at control codes, which show through where a file has no Unicode map.
    0x1B: "ff",
    0x1C: "fi",
    0x1D: "fl",
    0x1E: "ffi",
    0x1F: "ffl",
    0x0E: "ffi",
    0x0F: "ffl",
    0x0B: "ff",
    0x0C: "fi",
    **dict.fromkeys((*_LINE_END_HYPHENS, 0x2010, 0x2011), "-"),
    **dict.fromkeys((0xF0B7, 0xF0A7), "•"),
    0x10: "“",
    0x11: "”",
    0x15: "–",
    0x16: "—",
    0x2217: "*",
}
_BLANKS = frozenset((0x09, 0x0A, 0x0D, 0x20, 0xA0, *range(0x2000, 0x2010), 0x2060, 0x202F, 0x3000, 0xFEFF))
_BREAKS = {0x0A: "\n", 0x0D: "\n"}
"""The line breaks that pdfium guesses at, sometimes between every two letters. Positions are a better guide."""
_PLAIN_WORD = re.compile(r"\(?[A-Za-z][A-Za-z-]*[.,;:)]*")
_SCORE_ENDS = frozenset("0123456789%")
_UNMAPPED = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\uffff]")


def _unchecked(function: Any, result: Any) -> Any:
    """Wrap a pdfium function to skip the check of its arguments, which is most of the cost of a call per letter."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result))


_get_unicode = _unchecked(raw.FPDFText_GetUnicode, ctypes.c_uint)
_get_box = _unchecked(raw.FPDFText_GetLooseCharBox, ctypes.c_int)
_get_object = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)


@dataclass(slots=True)
class GlyphRun:
    """Touching characters of one size on one baseline, placed as on the page turned to make them level."""

    word: Word
    turns: int
    spaced: bool
    slanted: bool
    origin: tuple[float, float]
    """The origin of the last character, on the unturned page."""


class GlyphReader:
    def __init__(self, text_page: Any, crop: Box) -> None:
        self._page = text_page
        self._left, bottom, right, self._top = crop
        self._width, self._height = right - self._left, self._top - bottom
        self._fonts: dict[bytes, tuple[bool, bool, bool]] = {}
        self._matrix, self._rect = raw.FS_MATRIX(), raw.FS_RECTF()
        self._rect_address = ctypes.byref(self._rect)
        self._last_measured: tuple[int, float, float, Word] | None = None
        """The last word that was measured in full: its text object, top and bottom, and what was found."""
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._edges = [ctypes.c_double() for _ in range(4)]
        self._name = ctypes.create_string_buffer(128)

    def pieces(self) -> list[GlyphRun]:
        count = raw.FPDFText_CountChars(self._page)
        if count > MAX_PAGE_CHARACTERS:
            raise SourceUnreadable(f"a page of the PDF has more than the limit of {MAX_PAGE_CHARACTERS:,} characters")
        codes = list(map(_get_unicode, repeat(self._page), range(count)))
        letters = {code: " " if code in _BLANKS else chr(min(code, 0x10FFFF)) for code in set(codes)}
        text = "".join(map((letters | _BREAKS).__getitem__, codes))
        pieces: list[GlyphRun] = []
        end = 0
        for match in re.finditer("[^ \n]+", text):
            spaced = not end or " " in text[end : match.start()]
            if not (_PLAIN_WORD.fullmatch(match[0]) and self._add_word(pieces, match.start(), match[0], spaced)):
                self._add_letters(pieces, match.start(), match[0], spaced)
            end = match.end()
        for piece in pieces:
            if not (piece.word.text.isascii() and piece.word.text.isprintable()):
                piece.word.text = _normalise(piece.word.text)
        return pieces

    def _box(self, index: int) -> Box:
        rect = self._rect
        _get_box(self._page, index, self._rect_address)
        return rect.left - self._left, self._top - rect.top, rect.right - self._left, self._top - rect.bottom

    def _is_shown(self, box: Box) -> bool:
        return box[2] >= 0 and box[0] <= self._width and box[3] >= 0 and box[1] <= self._height

    def _add_word(self, pieces: list[GlyphRun], start: int, text: str, spaced: bool) -> bool:
        """Add a word by measuring only its two ends. Return False if its letters must be measured one by one."""
        first, last = self._box(start), self._box(start + len(text) - 1)
        level = abs(first[3] - last[3]) < 0.05 and 0 < last[2] - first[0] < len(text) * (first[3] - first[1])
        if not (level and self._is_shown(first)):
            return False
        owner, model = _get_object(self._page, start), self._last_measured
        if model and model[0] == owner and abs(model[2] - first[3]) < 0.01 and abs(model[1] - first[1]) < 0.01:
            like = model[3]
            word = Word(text, first[0], last[2], like.baseline, like.size, start, like.bold, like.italic)
            word.monospaced, word.content_id = like.monospaced, like.content_id
            piece = GlyphRun(word, 0, spaced, False, (first[0], word.baseline))
        else:
            piece = self._piece(start, text, (*first[:2], *last[2:]), spaced)
            if piece.turns or piece.slanted:
                return False
            self._last_measured = owner, first[1], first[3], piece.word
        _add(pieces, piece)
        return True

    def _add_letters(self, pieces: list[GlyphRun], start: int, letters: str, spaced: bool) -> None:
        last: Word | None = None
        floor = math.inf
        before = pieces[-1].word.text[-1] if pieces and not spaced else ""
        for index, letter in enumerate(letters, start):
            text, box = _SPELLED_OUT.get(ord(letter), letter), self._box(index)
            raised = (letter in _SCORE_ENDS or before in _SCORE_ENDS) and self._is_raised(index, letter)
            before = letter
            if last and not raised and abs(box[3] - floor) < 0.05 and last.left <= box[0] < last.right + 0.5:
                last.text += text
                last.right = max(last.right, box[2])
            elif self._is_shown(box):
                piece = self._piece(index, text, box, spaced)
                if raised:
                    piece.word.baseline -= 0.35 * piece.word.size
                    piece.word.size *= 0.65
                _add(pieces, piece)
                last = None if piece.turns or piece.slanted or raised else pieces[-1].word
                spaced, floor = False, box[3]

    def _is_raised(self, index: int, text: str) -> bool:
        """Detect a font's own superscript by its ink, as it has the size and baseline of its neighbours."""
        if not (text.isascii() and text.isalnum()):
            return False
        left, right, bottom, top = self._edges
        raw.FPDFText_GetCharBox(self._page, index, left, right, bottom, top)
        raw.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        height = top.value - bottom.value
        if not 0 < 0.4 * height < bottom.value - self._y.value:
            return False
        raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        return bool(self._matrix.a > 0 and abs(self._matrix.b) < 0.1 * self._matrix.a)

    def _piece(self, index: int, text: str, box: Box, spaced: bool) -> GlyphRun:
        page, matrix = self._page, self._matrix
        raw.FPDFText_GetMatrix(page, index, matrix)
        raw.FPDFText_GetCharOrigin(page, index, self._x, self._y)
        nominal = raw.FPDFText_GetFontSize(page, index)
        angle = math.degrees(math.atan2(matrix.b, matrix.a)) + (180 if nominal < 0 else 0)
        angle = angle if math.isfinite(angle) else 0
        slanted = 10 < angle % 90 < 80
        turns = (math.floor(angle / 90) if slanted else round(angle / 90)) % 4
        x, y = origin = self._x.value - self._left, self._top - self._y.value
        if turns:
            box = turn(box, turns, self._width, self._height)
            y = turn((x, y, x, y), turns, self._width, self._height)[1]
        size = abs(nominal) * math.hypot(matrix.c, matrix.d)
        if not 0.3 * (box[3] - box[1]) < size < 1000:  # a Type 3 font has a scale of its own
            size = box[3] - box[1]
        word = Word(text, box[0], box[2], y, max(size, 0.5), index, *self._style(index))
        word.content_id = raw.FPDFPageObj_GetMarkedContentID(raw.FPDFText_GetTextObject(page, index))
        return GlyphRun(word, turns, spaced, slanted, origin)

    def _style(self, index: int) -> tuple[bool, bool, bool]:
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._page, index, self._name, len(self._name), None)
        key = self._name.value
        if key not in self._fonts:
            name = key.decode("latin-1").rpartition("+")[2]
            self._fonts[key] = (bool(_BOLD.search(name)), bool(_ITALIC.search(name)), bool(_MONOSPACED.search(name)))
        return self._fonts[key]


def _add(pieces: list[GlyphRun], piece: GlyphRun) -> None:
    if pieces and (piece.slanted or not piece.spaced) and _continues(pieces[-1], piece):
        last = pieces[-1].word
        last.text += " " * (piece.slanted and piece.spaced) + piece.word.text
        pieces[-1].origin = piece.origin
        last.right = max(last.right, piece.word.right)
    else:
        pieces.append(piece)


def _continues(before: GlyphRun, piece: GlyphRun) -> bool:
    last, word = before.word, piece.word
    if before.slanted or piece.slanted:
        near = math.dist(before.origin, piece.origin) < 1.3 * last.size
        return before.slanted and piece.slanted and near
    return (
        not piece.spaced
        and before.turns == piece.turns
        and abs(word.baseline - last.baseline) < 0.1 * last.size
        and abs(word.size - last.size) < 0.05 * last.size
        and last.left - 0.1 * last.size <= word.left < last.right + 0.14 * last.size
    )


def _normalise(text: str) -> str:
    """Join surrogate pairs, spell out mathematical letters and mark what the font does not explain."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = "".join(unicodedata.normalize("NFKC", c) if "\U0001d400" <= c <= "\U0001d7ff" else c for c in text)
    return unicodedata.normalize("NFC", _UNMAPPED.sub("\ufffd", text))
