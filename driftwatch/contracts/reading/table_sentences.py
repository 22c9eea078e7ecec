"""Turns each row of a contract's table into a sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from driftwatch.documents.document import Table
from driftwatch.documents.text import REFERENCE

_FIGURE = re.compile(r"\d ?%|^[≥≤<>= ]*\d[\d.,]*$|\((?:\d[\d.]*)\)|(?:^|[≥≤<>=] ?|\b[a-z]+ )\d+\.\d")
_KIND_OF_FIGURE = re.compile(
    r"(?i)(?:\w+ )?(?:min(?:imum|\.)|max(?:imum|\.)|floor|threshold|target|commit\w+|guarantee\w*|required|warranted"
    r"|published|baseline|current|score)(?: \w+){0,2}(?: \(%\))?:?"
)


def rows_of(table: Table) -> Iterator[str]:
    """Yield each row with its cells after their columns' headings, as in "Benchmark: MMLU; Minimum: 80"."""
    rows = [[cell.text.strip().rstrip(":") for cell in row] for row in table.rows]
    while len(rows) > 1 and len(title := set(filter(None, rows[0]))) <= 1 < len(set(rows[1])):
        yield from title
        rows.pop(0)
    if _runs_across(rows):
        rows = [list(column) for column in zip_longest(*rows, fillvalue="")]
    header = _take_header(rows, table.header_rows)
    if all(len(row) > 2 and REFERENCE.fullmatch(row[0]) for row in rows):
        header, rows = header[1:], [row[1:] for row in rows]
    for row in rows:
        labelled = zip_longest(header, row, fillvalue="")
        yield "; ".join(f"{label}: {text}" if label else text for label, text in labelled if text)


def _runs_across(rows: Sequence[list[str]]) -> bool:
    """Return whether each column is a promise, so that the headings stand at the left."""
    left, top = [row[0] for row in rows[1:] if row], rows[0][1:] if rows else []
    return any(map(_KIND_OF_FIGURE.fullmatch, left)) and not any(map(_KIND_OF_FIGURE.fullmatch, top))


def _take_header(rows: list[list[str]], marked: int) -> list[str]:
    """Remove and return the header. It includes a second row where a heading spans several of that row's cells."""
    if len(rows) < 2 or not (marked or not any(map(_FIGURE.search, rows[0]))):
        return []
    header = rows.pop(0)
    if len(rows) > 1 and len(set(header)) < len(header) and not any(map(_FIGURE.search, rows[0])):
        pairs = zip_longest(header, rows.pop(0), fillvalue="")
        return [" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    return header
