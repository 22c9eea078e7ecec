"""A contract's tables, as a sentence for each row."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from driftwatch.documents.document import Cell, Table

_LONGEST_CELL = 80
_FIGURE = re.compile(r"\d ?%|^[≥≤<>= ]*\d[\d.,]*$|\((?:\d[\d.]*)\)|(?:^|[≥≤<>=] ?|\b[a-z]+ )\d+\.\d")
_REFERENCE = re.compile(r"[A-Z]{0,4}[- ]?\d{1,3}(?:\.\d{1,3})*\.?|\(\w{1,4}\)")
_KIND_OF_FIGURE = re.compile(
    r"(?i)(?:\w+ )?(?:min(?:imum|\.)|max(?:imum|\.)|floor|threshold|target|commit\w+|guarantee\w*|required|warranted"
    r"|published|baseline|current|score)(?: \w+){0,2}(?: \(%\))?:?"
)
_RULE = re.compile(r"[\s|+:=_-]*[=_-]{3}[\s|+:=_-]*")


def rows_of(table: Table) -> Iterator[str]:
    """Each cell after its column's heading, as in "Benchmark: MMLU; Minimum: 80"."""
    rows = [[cell.text.strip().rstrip(":") for cell in row] for row in table.rows]
    while len(rows) > 1 and len(title := set(filter(None, rows[0]))) <= 1 < len(set(rows[1])):
        yield from title
        rows.pop(0)
    if _runs_across(rows):
        rows = [list(column) for column in zip_longest(*rows, fillvalue="")]
    header = _take_header(rows, table.header_rows)
    if all(len(row) > 2 and _REFERENCE.fullmatch(row[0]) for row in rows):
        header, rows = header[1:], [row[1:] for row in rows]
    for row in rows:
        labelled = zip_longest(header, row, fillvalue="")
        yield "; ".join(f"{label}: {text}" if label else text for label, text in labelled if text)


def _runs_across(rows: Sequence[list[str]]) -> bool:
    """Whether each column is a promise, so that the headings stand at the left."""
    left, top = [row[0] for row in rows[1:] if row], rows[0][1:] if rows else []
    return any(map(_KIND_OF_FIGURE.fullmatch, left)) and not any(map(_KIND_OF_FIGURE.fullmatch, top))


def _take_header(rows: list[list[str]], marked: int) -> list[str]:
    """A second row belongs to it where a heading spans several of its cells."""
    if len(rows) < 2 or not (marked or not any(map(_FIGURE.search, rows[0]))):
        return []
    header = rows.pop(0)
    if len(rows) > 1 and len(set(header)) < len(header) and not any(map(_FIGURE.search, rows[0])):
        pairs = zip_longest(header, rows.pop(0), fillvalue="")
        return [" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    return header


def split_off_tables(text: str) -> Iterator[str | Table]:
    """Plain text, and in its place each table that is laid out with tabs, bars or runs of spaces."""
    lines = ((line, _cells(line)) for line in text.split("\n") if not _RULE.fullmatch(line[:300]))
    prose: list[str] = []
    for width, group in groupby(lines, lambda pair: len(pair[1])):
        run = list(group)
        if width and len(run) > 1:
            yield "\n".join(prose)
            yield Table(tuple(tuple(map(Cell, cells)) for _, cells in run), header_rows=0)
            prose = []
        else:
            prose += [line for line, _ in run]
    yield "\n".join(prose)


def _cells(line: str) -> list[str]:
    """Empty for a line of prose, also where a tab follows its number or two spaces its full stop."""
    line = line.strip()
    gap = r"\|" if "|" in line else r"\t+" if "\t" in line else r"(?<![.:;,\s]) {2,}| {3,}"
    cells = [cell.strip() for cell in re.split(gap, line.strip("|"))]
    is_numbered = len(cells) == 2 and (_REFERENCE.fullmatch(cells[0]) or len(cells[0]) < 2)
    is_justified = gap.endswith("}") and "   " not in line and any(cell[:1].islower() for cell in cells[1:])
    is_row = len(cells) > 1 and max(map(len, cells)) <= _LONGEST_CELL and not (is_numbered or is_justified)
    return cells if is_row else []
