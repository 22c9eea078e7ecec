"""Joins runs of characters into words, with raised marks set apart and text at an angle made level."""

import re
from dataclasses import replace

from driftwatch.documents.pdf.page import Word, turn

_MARK = r"(?:\d{1,3}|[a-zA-Zα-ω]|[*†‡§¶#‖⋄⋆∘◦⊳⊲\u25a0-\u27bf]{1,3})"
_MARKS = re.compile(rf"[(\[]?{_MARK}(?:,\s?{_MARK}|[*†‡§¶])*[)\]]?,?")
_EACH_MARK = re.compile(r"\d+|[^\W\d]|([^\w\s,()\[\]])\1*")
_SYMBOLS = re.compile(r"[^\w\s]{1,3}")
_NAMES_A_MARK = re.compile(r"with|by|as|an?|marked|where|and|symbol")
"""The words after which a mark is itself the subject, as in "scores marked with † are ours"."""
_EXPLAINS = re.compile(r"(?:indicat|denot|mean|mark|represent|signifi)e?s")
_POWER_OF_TEN = re.compile(r"(?:^|[×x·(~≈])10$")


def attach_scripts(pieces: list[tuple[Word, bool]]) -> list[Word]:
    """Make words from pieces in file order, each of which comes with whether a space precedes it."""
    words: list[Word] = []
    for index, (piece, spaced) in enumerate(pieces):
        last = words[-1] if words else None
        after = pieces[index + 1][0] if index + 1 < len(pieces) else None
        if spaced and last and after and last.size == piece.size == after.size:
            words.append(piece)
            continue
        leads = after is not None and spaced and _is_label(piece, after) and _touches(piece, after)
        if last and spaced and _is_raised(piece, last) and _SYMBOLS.fullmatch(piece.text):
            is_explained = after and _EXPLAINS.fullmatch(after.text) and last.text[-1] == ","
            if _NAMES_A_MARK.fullmatch(last.text) or is_explained:
                words.append(replace(piece, baseline=last.baseline, size=last.size))
                continue
            leads |= last.text[-1] in ".;" and after is not None and _is_label(piece, after)
        if last and not leads and _is_raised(piece, last) and -0.5 < (piece.left - last.right) / last.size < 0.6:
            inside = after is not None and _touches(piece, after) and bool(re.match(r"-?[^\W\d]|-$", after.text))
            _attach_raised(last, piece, inside and not pieces[index + 1][1])
        elif after and _is_label(piece, after):
            after.label, after.left = piece.text.strip("()[]"), piece.left
        elif last and not spaced and _touches(last, piece):
            _attach_level(last, piece)
        else:
            words.append(piece)
    return words


def _is_raised(small: Word, base: Word) -> bool:
    return small.size < 0.9 * base.size and 0.15 * base.size < base.baseline - small.baseline < 0.75 * base.size


def _is_label(piece: Word, after: Word) -> bool:
    near = -0.2 * after.size < after.left - piece.right < 1.2 * after.size
    return near and after.text[0] not in ".,;:)" and _is_raised(piece, after) and bool(_MARKS.fullmatch(piece.text))


def _touches(last: Word, piece: Word) -> bool:
    size = max(last.size, piece.size)
    return abs(piece.baseline - last.baseline) < 0.6 * size and -0.6 * size < piece.left - last.right < 0.15 * size


def _attach_raised(last: Word, piece: Word, inside: bool) -> None:
    if _POWER_OF_TEN.search(last.text) and re.fullmatch(r"[-−]\d+|\d\d", piece.text):
        last.text += "^" + piece.text
    elif _MARKS.fullmatch(piece.text) and not inside:
        last.markers += tuple(match[0] for match in _EACH_MARK.finditer(piece.text))
    elif piece.text != ",":
        last.text += _as_suffix(last, piece)
    last.right = max(last.right, piece.right)


def _attach_level(last: Word, piece: Word) -> None:
    last.text += _as_suffix(last, piece) if piece.size < 0.9 * last.size else piece.text
    last.right = max(last.right, piece.right)
    if piece.size > last.size and len(piece.text) > len(last.text) / 2:
        last.size, last.baseline = piece.size, piece.baseline


def _as_suffix(last: Word, small: Word) -> str:
    """Return small text as it is appended to a word, so that a standard error's digits do not run into the score."""
    if last.text[-1].isdigit() and (small.text[0].isdigit() or re.match(r"[-+−]\d", small.text)):
        return f" ({small.text})"
    if len(last.text) > 2 and small.text[0].isalpha() and small.baseline > last.baseline + 0.1 * last.size:
        return " " + small.text
    return small.text


def as_turned_words(words: list[Word], turns: int, width: float, height: float) -> list[Word]:
    """Turn each line, which is level on a page of this size, into one word on that page turned by quarters."""
    phrases: list[Word] = []
    for word in words:
        last = phrases[-1] if phrases else None
        if last and abs(word.baseline - last.baseline) < 1 and -1 < word.left - last.right < 0.7 * last.size:
            last.text, last.right = f"{last.text} {word.text}", word.right
        else:
            phrases.append(replace(word, turned=True))
    for phrase in phrases:
        box = turn((phrase.left, phrase.top, phrase.right, phrase.bottom), turns, width, height)
        phrase.left, phrase.right, phrase.baseline = box[0], box[2], (box[1] + box[3]) / 2 + 0.3 * phrase.size
    return phrases
