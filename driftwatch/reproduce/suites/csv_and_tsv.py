"""Reads tables whose header names the columns: CSV and TSV files, and the cells of a worksheet."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.reproduce.suites.cells import DuplicateColumn, Row, column_key, is_blank

HEADER_WITHIN = 50

CellGrid = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Layout:
    """The protocol's hints for reading a file."""

    wanted: frozenset[str]
    """The columns that the protocol may use. They distinguish the header from a title above it."""
    columns: tuple[str, ...] = ()
    """The names of the columns, where there is no header."""
    sheet: str | None = None
    required: frozenset[str] = frozenset()
    """The columns that every item has. They distinguish a single item from an object that holds a list of items."""


def find_header(top: Sequence[Sequence[Any]], layout: Layout) -> tuple[int, int, int]:
    """Find the likeliest header among these rows. Return its number of wanted columns, its width and its position."""

    def fit(position: int) -> tuple[int, int, int]:
        names = {column_key(str(cell)) for cell in top[position] if not is_blank(cell)}
        return len(names & layout.wanted), len(names), position

    return max(map(fit, range(len(top))), key=lambda found: (found[0], found[0] or found[1]), default=(0, 0, 0))


def read_grid(grid: CellGrid, file: str, layout: Layout, *, delimiter: str | None = None) -> Iterator[Row]:
    lines = iter(grid)
    top = list(itertools.islice(lines, HEADER_WITHIN))
    if not top:
        return
    start = 0 if layout.columns else find_header(top, layout)[2] + 1
    header = layout.columns or top[start - 1]
    names = ["" if is_blank(name) else column_key(str(name)) for name in header]
    repeated = {name: DuplicateColumn for name in names if name and names.count(name) > 1}
    width = max((position for position, name in enumerate(names, 1) if name), default=0)
    index = 0
    for number, line in enumerate(itertools.chain(top[start:], lines), start + 1):
        # Files that were joined repeat their header.
        if all(map(is_blank, line)) or (line == header and width > 1):
            continue
        cells = dict(itertools.zip_longest(names, line[: len(names)])) | repeated
        row = Row(file, number, index, cells, has_semicolons=delimiter == ";")
        if delimiter and not all(map(is_blank, line[len(names) :])):
            problem = f"has {len(line)} cells, but there are {width} columns"
            raise row.error(problem, "Put double quotes around a cell that holds the separator.")
        row.cells.pop("", None)
        yield row
        index += 1


def read_delimited(data: bytes, file: str, layout: Layout, *, tabs: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 64 * MB))
    delimiter = _find_delimiter(data, layout, "\t,;|" if tabs else ",;\t|")
    top = _top(data, delimiter)
    header = top[find_header(top, layout)[2]] if top and not layout.columns else []
    # A header typed as "id, input" shows that the space after a comma is not part of a cell.
    is_spaced = len(header) > 1 and not header[0].startswith(" ") and all(name.startswith(" ") for name in header[1:])
    options: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": is_spaced}
    if delimiter == "\t" and b'"' in data and not _is_well_quoted(data):
        options["quoting"] = csv.QUOTE_NONE
    return read_grid(_cells(data, file, options), file, layout, delimiter=delimiter)


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _top(data: bytes, delimiter: str) -> list[list[str]]:
    try:
        return list(itertools.islice(csv.reader(_lines(data), delimiter=delimiter), HEADER_WITHIN))
    except csv.Error:
        return []


def _find_delimiter(data: bytes, layout: Layout, candidates: str) -> str:
    if declared := re.match(rb'"?sep=([,;|\t])', data):
        return declared[1].decode()

    def fit(delimiter: str) -> tuple[int, int]:
        top = _top(data, delimiter)
        if layout.columns:
            return sum(len(line) == len(layout.columns) for line in top), 0
        return find_header(top, layout)[:2]

    return max(candidates, key=fit)


def _is_well_quoted(data: bytes) -> bool:
    """Return whether a TSV file uses quoting, as spreadsheets do. Scripts seldom do, and then a quote is plain text."""
    try:
        for _ in csv.reader(_lines(data), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def _cells(data: bytes, file: str, options: dict[str, Any]) -> Iterator[list[str]]:
    number = 0
    try:
        for line in csv.reader(_lines(data), strict=True, **options):
            number += 1
            # ="007" is how people keep a spreadsheet from dropping the zeros.
            yield [cell[2:-1] if cell.startswith('="') and re.fullmatch(r'="\d+"', cell) else cell for cell in line]
    except csv.Error as error:
        fix = 'Close each quoted cell, and write a quote inside one as "".'
        raise InputError(f"its quotes do not pair up ({error})", where=f"{file}: row {number + 1}", fix=fix) from None
