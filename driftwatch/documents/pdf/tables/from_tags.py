"""Builds tables from a PDF's own tags. When those add up to a grid, they are better than any guess from the layout."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

from driftwatch.documents.document import Cell, Place, Table
from driftwatch.documents.pdf.dehyphenation import LineJoiner
from driftwatch.documents.pdf.lines import bounds, gather_lines, is_score
from driftwatch.documents.pdf.page import PdfPage, Word, holds
from driftwatch.documents.pdf.tables.from_layout import count_scores
from driftwatch.documents.pdf.tables.structure_tags import TaggedCell, TaggedTable
from driftwatch.documents.source_file import MAX_CELLS

TaggedRows = list[list[TaggedCell]]
Middle = Callable[[TaggedCell], float | None]
"""A function that gives the x at which a cell's text is centred, or None for an empty cell."""


class TaggedTables:
    def __init__(self, pages: Sequence[PdfPage], joiner: LineJoiner) -> None:
        self._joiner = joiner
        self._pages = {page.number: page for page in reversed(pages) if not page.ocr}
        self._words: dict[tuple[int, int], list[Word]] = defaultdict(list)
        for page in self._pages.values():
            for word in page.words:
                self._words[page.number, word.content_id].append(word)

    def take(self, tagged: Iterable[TaggedTable]) -> dict[int, list[tuple[Table, list[Word]]]]:
        """Return each page's tables with the words that they hold. A table over several pages has a part on each."""
        found: dict[int, list[tuple[Table, list[Word]]]] = defaultdict(list)
        for table in tagged:
            grid = full_grid([row for _, row in sorted(table.items())], self._middle)
            if grid and not any(map(self._is_layout, (cell for row in grid for cell in row))):
                for part, words in self._parts(grid):
                    found[part.place.page or 0].append((part, words))
        return found

    def _paragraphs(self, cell: TaggedCell) -> list[tuple[int, list[Word]]]:
        found = [
            (number, [word for content in contents for word in self._words.get((number, content), ())])
            for number, contents in cell.paragraphs
        ]
        return [(number, words) for number, words in found if words]

    def _middle(self, cell: TaggedCell) -> float | None:
        words = [word for _, words in self._paragraphs(cell) for word in words]
        return (min(word.left for word in words) + max(word.right for word in words)) / 2 if words else None

    def _is_layout(self, cell: TaggedCell) -> bool:
        """Return whether the cell holds a whole table, in which case its own table only arranges the page."""
        words = [word for _, words in self._paragraphs(cell) for word in words]
        return len(words) > 12 and sum(is_score(word.text) for word in words) > max(8, len(words) / 4)

    def _parts(self, grid: TaggedRows) -> Iterable[tuple[Table, list[Word]]]:
        made: dict[int, Cell] = {}
        words: dict[int, list[Word]] = defaultdict(list)
        rows: list[tuple[int, tuple[Cell, ...], bool]] = []
        for row in grid:
            cells, pages = [], Counter[int]()
            for cell in row:
                if id(cell) in made:
                    cells.append(replace(made[id(cell)], continued=True))
                    continue
                paragraphs = self._paragraphs(cell)
                for number, own in paragraphs:
                    words[number] += own
                pages.update(number for number, _ in paragraphs[:1])
                made[id(cell)] = self._cell(paragraphs)
                cells.append(made[id(cell)])
            if pages:
                is_marked = all(cell.is_header or not cell.paragraphs for cell in row)
                rows.append((pages.most_common(1)[0][0], tuple(cells), is_marked))
        if len(rows) < 2 or any(_has_strays(self._pages[number], own) for number, own in words.items()):
            return
        count = _count_header_rows([cells for _, cells, _ in rows], [marked for _, _, marked in rows])
        header = tuple(cells for _, cells, _ in rows[:count])
        texts = [[cell.text for cell in cells] for cells in header]
        body = {number: [row[1] for row in own] for number, own in groupby(rows[count:], key=lambda row: row[0])}
        for number, own_words in words.items():
            page = self._pages[number]
            box = bounds(own_words)
            own_rows = tuple(row for row in body.get(number, ()) if [cell.text for cell in row] not in texts)
            table = Table(header + own_rows if own_rows else (), count, place=Place(number, box=page.shown(box)))
            yield table, own_words + _repeated_header(page, box[1], texts)

    def _cell(self, paragraphs: list[tuple[int, list[Word]]]) -> Cell:
        if not paragraphs:
            return Cell("")
        page = self._pages[paragraphs[0][0]]
        by_page = groupby(paragraphs, key=lambda paragraph: paragraph[0])
        if len({tuple(word.text for _, words in own for word in words) for _, own in by_page}) == 1:
            # A header that is printed again on each page may be tagged as more of the same cell.
            paragraphs = [(number, words) for number, words in paragraphs if number == page.number]
        cell = self._joiner.cell([gather_lines(words) for _, words in paragraphs], page)
        first = [word for number, words in paragraphs if number == page.number for word in words]
        return replace(cell, box=page.shown(bounds(first)))


def _has_strays(page: PdfPage, words: list[Word]) -> bool:
    """Return whether the tags leave out text that lies in the table, and so cannot be trusted."""
    box, own = bounds(words), set(words)
    left_out = (word for word in page.words if word not in own and not word.turned)
    return any(word.text[0].isalnum() and holds(box, word) for word in left_out)


def _repeated_header(page: PdfPage, top: float, header: list[list[str]]) -> list[Word]:
    """Return the words of the header that some programs print again, untagged, at the top of each page."""
    text = "".join(name for row in header for name in row).replace("\n", "").replace(" ", "")
    repeated: list[Word] = []
    for line in reversed(gather_lines(word for word in page.words if word.baseline < top)):
        if not all(word.text.rstrip("-") in text for word in line.words):
            break
        repeated += line.words
    return repeated if 2 * sum(len(word.text) for word in repeated) > len(text) else []


def _count_header_rows(rows: list[tuple[Cell, ...]], marked: list[bool]) -> int:
    count = next((at for at, is_header in enumerate(marked) if not is_header), 0)
    # Google Docs marks every row of some tables, and Word none unless asked to.
    if count == 0 or count_scores(rows[1:count]):
        count = 0 if count_scores(rows[:1]) and not marked[0] else 1
    while 0 < count < len(rows) - 1 and not count_scores([rows[count]]):
        if not any(cell.continued and cell.text for cell in rows[count - 1][1:]) or len(set(rows[count][1:])) < 2:
            break
        count += 1
    return count


def full_grid(rows: TaggedRows, middle: Middle) -> TaggedRows | None:
    """Return the grid, with each cell in every position that it spans, or None if the cells do not add up to one."""
    if sum(cell.rows * cell.columns for row in rows for cell in row) > MAX_CELLS:
        return None
    if not rows[0] or rows[0][0].paragraphs:
        return _grid(rows) or _grid_with_gaps(rows, middle)
    # pdfium does not show how far an empty cell spans, and the one in the corner often does.
    corners = (TaggedCell(rows=down, columns=across) for down in (1, 2, 3) for across in (1, 2, 3))
    grids = (_grid([[corner, *rows[0][1:]], *rows[1:]]) for corner in corners)
    return next(filter(None, grids), None) or _grid_with_gaps(rows, middle)


def _grid(rows: TaggedRows) -> TaggedRows | None:
    grid: list[dict[int, TaggedCell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            _put(grid, cell, top, left)
    width = len(grid[0])
    if width < 2 or any(sorted(row) != list(range(width)) for row in grid):
        return None
    return [[row[at] for at in range(width)] for row in grid]


def _grid_with_gaps(rows: TaggedRows, middle: Middle) -> TaggedRows | None:
    """Put each cell in the column where its text stands, since browsers leave empty cells out of the tags."""
    columns = _column_middles(rows, middle)
    if len(columns) < 2:
        return None
    grid: list[dict[int, TaggedCell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        start = 0
        for cell in row:
            if (x := middle(cell)) is None:
                continue
            offsets = {
                at: abs(x - (columns[at] + columns[at + cell.columns - 1]) / 2)
                for at in range(start, len(columns) - cell.columns + 1)
                if grid[top].keys().isdisjoint(range(at, at + cell.columns))
            }
            if not offsets:
                return None
            start = min(offsets, key=offsets.__getitem__)
            _put(grid, cell, top, start)
    return [[row.get(at) or TaggedCell() for at in range(len(columns))] for row in grid]


def _column_middles(rows: TaggedRows, middle: Middle) -> list[float]:
    """Return each column's middle, from the rows that lack no cell. Return [] if those leave one unknown."""
    width = max(sum(cell.columns for cell in row) for row in rows)
    found: dict[int, list[float]] = {}
    for row in (row for row in rows if sum(cell.columns for cell in row) == width):
        at = 0
        for cell in row:
            if cell.columns == 1 and (x := middle(cell)) is not None:
                found.setdefault(at, []).append(x)
            at += cell.columns
    return [median(found[at]) for at in range(width)] if len(found) == width else []


def _put(grid: list[dict[int, TaggedCell]], cell: TaggedCell, top: int, left: int) -> None:
    for row in grid[top : top + cell.rows]:
        row.update(dict.fromkeys(range(left, left + cell.columns), cell))
