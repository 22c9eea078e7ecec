"""Reads a study that was run elsewhere, from a table with a row of counts for each cell."""

import re
import unicodedata
from pathlib import Path

from pydantic import ValidationError

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, read_bytes
from driftwatch.base.text import one_line
from driftwatch.reproduce.suites.cells import DuplicateColumn, Row, as_number_text, as_text, is_blank
from driftwatch.reproduce.suites.csv_and_tsv import Layout
from driftwatch.reproduce.suites.rows import read_rows
from driftwatch.spec.scaffolds import scaffold_of
from driftwatch.spec.study import AS_WRITTEN, MAX_CELLS, format_named
from driftwatch.stats.factors import Rate
from driftwatch.studies.study.arms import Arm, StudyCell

MAX_FILE_BYTES = 20 * MB

_COLUMNS = {
    "endpoint": ("endpoint", "model"),
    "scaffold": ("scaffold", "config", "configuration"),
    "protocol": ("protocol", "benchmark"),
    "format": ("format",),
    "passed": ("passed", "n_passed", "n_pass", "n_safe", "safe", "n_correct", "correct"),
    "total": ("total", "n_total", "n", "items"),
}
_FORM = "A row needs endpoint, scaffold, protocol, passed and total."


def read_counts(path: Path) -> list[Arm]:
    layout = Layout(frozenset(name for names in _COLUMNS.values() for name in names))
    arms: dict[StudyCell, Arm] = {}
    spellings: dict[tuple[str, str], str] = {}
    for row in read_rows(read_bytes(path, MAX_FILE_BYTES), str(path), layout):
        names = {factor: _name(row, factor) for factor in StudyCell._fields}
        place = StudyCell(*(spellings.setdefault((factor, _plain(name)), name) for factor, name in names.items()))
        passed, total = _count(row, "passed"), _count(row, "total")
        if not total or passed > total:
            raise row.error(f"{passed} passes of {total} is impossible", "Give counts of items, with a total above 0.")
        if place in arms:
            raise row.error(f"repeats the cell {', '.join(place)}", "Add the two rows up, or remove one.")
        if len(arms) == MAX_CELLS:
            raise row.error(f"is past the limit of {MAX_CELLS:,} cells", "Split the study.")
        arms[place] = Arm(place, Rate(passed, total, passed))
    if not arms:
        raise InputError("holds no cells", where=path, fix=_FORM)
    return list(arms.values())


def _plain(name: str) -> str:
    """Return a key that is the same for the spellings of one level."""
    return unicodedata.normalize("NFKC", name).casefold().strip(".*` ")


def _cell(row: Row, column: str) -> object:
    default = AS_WRITTEN if column == "format" else None
    cell = next((row.cells[name] for name in _COLUMNS[column] if not is_blank(row.cells.get(name))), default)
    if cell is DuplicateColumn:
        raise row.error(f"has two columns for '{column}'", "Remove one.")
    if cell is None:
        raise row.error(f"has no '{column}' (or {', '.join(_COLUMNS[column][1:])})", _FORM)
    return cell


def _name(row: Row, factor: str) -> str:
    name = one_line(as_text(_cell(row, factor)), 100)
    if factor == "scaffold":
        try:
            return scaffold_of(name).type
        except ValidationError:
            return name
    return str(format_named(name)) if factor == "format" else name


def _count(row: Row, column: str) -> int:
    written = as_text(_cell(row, column)).strip()
    # A count has no fraction, so a mark before three digits can only separate thousands.
    grouped = re.fullmatch(r"[1-9]\d{0,2}([., '\u00a0\u202f]\d{3})+", written)
    digits = re.sub(r"\D", "", written) if grouped else as_number_text(written)
    if not re.fullmatch(r"[0-9]{1,12}", digits):
        raise row.error(f"its {column}, '{one_line(written, 30)}', is not a count", "Give a whole number of items.")
    return int(digits)
