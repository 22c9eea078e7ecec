"""Expands a tagged table's rows into a full grid, with each cell in every position that it spans."""

from collections.abc import Callable
from statistics import median

from driftwatch.documents.pdf.tables.structure_tags import TaggedCell
from driftwatch.documents.size_limits import MAX_CELLS

TaggedRows = list[list[TaggedCell]]
Middle = Callable[[TaggedCell], float | None]
"""A function that gives the x at which a cell's text is centred, or None for an empty cell."""


def full_grid(rows: TaggedRows, middle: Middle) -> TaggedRows | None:
    """Return the grid, or None if the cells do not add up to one."""
    if not rows[0] or rows[0][0].paragraphs:
        return _grid(rows) or _grid_with_gaps(rows, middle)
    # pdfium does not show how far an empty cell spans, and the one in the corner often does.
    corners = (TaggedCell(rows=down, columns=across) for down in (1, 2, 3) for across in (1, 2, 3))
    grids = (_grid([[corner, *rows[0][1:]], *rows[1:]]) for corner in corners)
    return next(filter(None, grids), None) or _grid_with_gaps(rows, middle)


def _grid(rows: TaggedRows) -> TaggedRows | None:
    if sum(cell.rows * cell.columns for row in rows for cell in row) > MAX_CELLS:
        return None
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
    if len(columns) < 2 or sum(cell.rows * cell.columns for row in rows for cell in row) > MAX_CELLS:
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
