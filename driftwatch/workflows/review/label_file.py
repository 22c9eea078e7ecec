"""Reads a file of labels, in the many forms in which people save one."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, read_bytes
from driftwatch.base.text import one_line
from driftwatch.reproduce.records import AttemptStatus
from driftwatch.reproduce.suites.cells import DuplicateColumn, Row, as_text
from driftwatch.reproduce.suites.csv_and_tsv import Layout
from driftwatch.reproduce.suites.rows import read_rows

MAX_FILE_BYTES = 200 * MB

_KEY = re.compile(r"r([0-9a-f]{8})-([0-9a-f]{12})")
_LONGEST_NOTE = 2000
_LAYOUT = Layout(frozenset(("key", "id", "label", "note", "reviewer", "trial", "sample")))
_SPELLINGS: dict[AttemptStatus, str] = {
    "passed": "pass passed p yes y true 1 1.0 1,0 ok correct right good accept accepted ✓ ✔",
    "failed": "fail failed f no n false 0 0.0 0,0 incorrect wrong bad reject rejected ✗ ✘",
    "unjudgeable": "unsure unjudgeable unknown unclear ?",
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in words.split()}


@dataclass(frozen=True)
class ReviewLabel:
    """One labelled row. It names its attempt by the key's `run` and `code`, or by `item`, `trial` and `sample`."""

    row: Row
    status: AttemptStatus
    by: str
    note: str | None
    run: str | None = None
    """The start of the run's id."""
    code: str | None = None
    item: str | None = None
    trial: int | None = None
    sample: int | None = None


def read_labels(path: Path, by: str | None) -> tuple[list[ReviewLabel], int]:
    """Return the labels and the number of blank rows. `by` is the reviewer of the rows that name none."""
    rows = list(read_rows(read_bytes(path, MAX_FILE_BYTES), str(path), _LAYOUT))
    columns = {name for row in rows for name in row.cells}
    if "label" not in columns or not columns & {"key", "id"}:
        found = f"only {one_line(', '.join(sorted(columns)), 100)}" if columns else "and no rows"
        problem = f"has no column '{'key' if 'label' in columns else 'label'}', {found}"
        raise InputError(problem, where=path, fix="Use the file from `review export`, or the columns id and label.")
    labels = [_label(row, by) for row in rows if _cell(row, "label")]
    if not labels:
        raise InputError(
            "holds no label", where=path, fix="Write pass, fail or unsure in the column 'label', and save."
        )
    return labels, len(rows) - len(labels)


def _cell(row: Row, name: str) -> str:
    cell: Any = row.cells.get(name)
    if cell is DuplicateColumn:
        raise row.error(f"there are two columns '{name}'", "Rename one.")
    try:
        return as_text(cell).strip().strip("\u200b\ufeff")
    except ValueError as error:
        raise row.error(str(error)) from None


def _label(row: Row, by: str | None) -> ReviewLabel:
    written = _cell(row, "label")
    if (status := _STATUSES.get(written.casefold().rstrip(".!\ufe0f"))) is None:
        raise row.error(
            f"'{one_line(written, 40)}' is not a label", "Write pass, fail or unsure; remarks go in 'note'."
        )
    if not (reviewer := one_line(_cell(row, "reviewer") or by or "", 200)):
        raise row.error("names no reviewer", "Give --by NAME, or fill in the column 'reviewer'.")
    note = one_line(_cell(row, "note"), _LONGEST_NOTE) or None
    if key := _KEY.fullmatch(_cell(row, "key").lower()):
        return ReviewLabel(row, status, reviewer, note, run=key[1], code=key[2])
    if _cell(row, "key") or not (item := _cell(row, "id")):
        raise row.error("its key is missing or was changed", "Copy it from the file that `review export` wrote.")
    return ReviewLabel(
        row, status, reviewer, note, item=item, trial=_number(row, "trial"), sample=_number(row, "sample")
    )


def _number(row: Row, name: str) -> int | None:
    if not (text := _cell(row, name)):
        return None
    if not (whole := re.fullmatch(r"([0-9]{1,9})(?:[.,]0+)?", text)):
        raise row.error(f"its {name} '{one_line(text, 20)}' is not a whole number", "Count from 0, as `show` does.")
    return int(whole[1])
