"""What lies on a page, whether pdfium or OCR saw it. Points run right and down, as the text is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from driftwatch.documents.document import Box


@dataclass(slots=True, eq=False)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int = 0
    """Its turn in the file. Most writers go cell by cell and column by column, but none has to."""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    turned: bool = False
    """Set at an angle to the page's text, as narrow headers are. Such a word may be a whole phrase."""
    markers: tuple[str, ...] = ()
    label: str | None = None
    """A raised mark before the word, as a footnote starts with."""
    url: str | None = None
    content_id: int = -1
    """The marked content that the file's tags know it by."""

    @property
    def top(self) -> float:
        return self.baseline - 0.8 * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.2 * self.size


@dataclass(frozen=True, slots=True)
class RuledLine:
    """A straight line: at a height from left to right, or, if upright, at an x from top to bottom."""

    at: float
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    def covers(self, point: float) -> bool:
        return self.start <= point <= self.end


@dataclass(slots=True)
class PdfPage:
    number: int
    width: float
    height: float
    words: list[Word]
    rules: list[RuledLine] = field(default_factory=list)
    uprights: list[RuledLine] = field(default_factory=list)
    turns: int = 0
    """The clockwise quarter turns from the page as it is read here to the page as a viewer shows it."""
    zoom: float = 1
    ocr: bool = False
    inset: bool = False
    """It holds only the text of one picture on its page."""

    def shown(self, box: Box) -> Box:
        left, top, right, bottom = (self.zoom * edge for edge in turn(box, self.turns, self.width, self.height))
        return round(left, 1), round(top, 1), round(right, 1), round(bottom, 1)


class Positioned(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def top(self) -> float: ...
    @property
    def right(self) -> float: ...
    @property
    def bottom(self) -> float: ...


def bounds(things: Iterable[Positioned]) -> Box:
    return enclose((thing.left, thing.top, thing.right, thing.bottom) for thing in things)


def enclose(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def holds(box: Box, word: Word) -> bool:
    return box[0] <= (word.left + word.right) / 2 <= box[2] and box[1] <= word.baseline - 0.3 * word.size <= box[3]


def turn(box: Box, turns: int, width: float, height: float) -> Box:
    """Where a box lies once its page, of this size, is turned clockwise by quarters."""
    for _ in range(turns % 4):
        box = height - box[3], box[0], height - box[1], box[2]
        width, height = height, width
    return box


def join_rules(pieces: Iterable[RuledLine]) -> list[RuledLine]:
    """Whole lines, from borders that were drawn a cell at a time."""
    levels: list[list[RuledLine]] = []
    for piece in sorted(pieces, key=lambda rule: rule.at):
        if levels and piece.at - levels[-1][0].at < 1:
            levels[-1].append(piece)
        else:
            levels.append([piece])
    whole: list[RuledLine] = []
    for level in levels:
        first, *rest = sorted(level, key=lambda rule: rule.start)
        whole.append(first)
        for piece in rest:
            last = whole[-1]
            if piece.start <= last.end + 1.5:
                whole[-1] = RuledLine(last.at, last.start, max(last.end, piece.end))
            else:
                whole.append(piece)
    return sorted(whole, key=lambda rule: rule.at)
