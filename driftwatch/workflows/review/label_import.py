"""The steps of `review import`: read a file of labels as people save one, and record all of them or none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, read_bytes
from driftwatch.base.text import one_line
from driftwatch.measure.job import start_job
from driftwatch.measure.runs.run_labels import apply_label, why_not_labellable
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.reproduce.records import AttemptStatus, Key
from driftwatch.reproduce.suites.cells import DuplicateColumn, Row, as_text
from driftwatch.reproduce.suites.csv_and_tsv import Layout
from driftwatch.reproduce.suites.rows import read_rows
from driftwatch.spec.workspace import Workspace
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, find_run
from driftwatch.workflows.review.blind_sample import attempts_by_code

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


@dataclass(frozen=True)
class LabelImport:
    """What an import did with the rows of a file, as counts."""

    run: str
    recorded: int
    repeated: int
    """Labels that were on record already."""
    replaced: int
    """Recorded labels that differ from an earlier label on the same attempt."""
    skipped: dict[str, int]
    """Labels on attempts that cannot take one, by the reason."""
    blank: int


def import_labels(workspace: Workspace, path: Path, by: str | None, run_id: str | None) -> LabelImport:
    """Record a file's labels on the run `run_id`, or by default on the run that their keys name."""
    labels, blank = _read_labels(path, by)
    rows: list[AdjudicationRow] = []
    repeated, replaced, skipped = 0, 0, Counter[str]()
    with start_job(workspace, JobKind.REVIEW) as job:
        with job.store.read() as session:
            stored = StoredRun(session, _run_of(session, labels, run_id))
            past = adjudications_of(session, [stored.run.id])
            # Repeats are found per reviewer, so that an old file read again does not undo someone else's correction.
            latest = {(row.key, row.by): (row.status, row.note) for row in past}
            for key, label in _by_attempt(stored.run, labels).items():
                if reason := why_not_labellable(stored, key):
                    skipped[reason] += 1
                elif latest.get((key, label.by)) == (label.status, label.note):
                    repeated += 1
                else:
                    replaced += key in stored.labels and stored.labels[key].status != label.status
                    number = len(past) + len(rows)
                    rows.append(apply_label(job, stored, key, number, job.clock(), label.by, label.status, label.note))
        with job.store.write() as session:
            session.add_all(rows)
    return LabelImport(stored.run.id, len(rows), repeated, replaced, dict(skipped), blank)


def _run_of(session: Session, labels: Sequence[ReviewLabel], run_id: str | None) -> Run:
    named = {label.run for label in labels}
    if run_id is None and (len(named) > 1 or None in named):
        problem = "names items, and not their run" if None in named else "holds rows of several runs"
        raise InputError(problem, where=labels[0].row.file, fix="Keep to one run, and name it with --run.")
    return find_run(session, run_id or labels[0].run or "")


def _by_attempt(run: Run, labels: Sequence[ReviewLabel]) -> dict[Key, ReviewLabel]:
    codes = attempts_by_code(run) if any(label.code for label in labels) else {}
    by_key: dict[Key, ReviewLabel] = {}
    for label in labels:
        key = codes.get(label.code) if label.code else _named_attempt(run, label)
        if key is None:
            raise label.row.error(f"its key matches no reply in run {run.id}", "Check the key, and --run.")
        if key in by_key and by_key[key].status != label.status:
            raise label.row.error(f"contradicts {by_key[key].row.place}, on the same reply", "Settle on one label.")
        by_key[key] = label
    return by_key


def _named_attempt(run: Run, label: ReviewLabel) -> Key:
    if label.item is None or label.item not in run.columns:
        problem = f"run {run.id} has no item '{one_line(label.item or '', 60)}'"
        raise label.row.error(problem, f"Its ids look like '{run.items[0]}'.")
    for name, number, total in (("trial", label.trial, run.trials), ("sample", label.sample, run.settings.samples)):
        if (number is None and total > 1) or (number or 0) >= total:
            fix = f"Give the column '{name}', 0 to {total - 1}."
            raise label.row.error(f"does not say which {name} it labels", fix)
    return Key(label.trial or 0, label.item, label.sample or 0)


def _read_labels(path: Path, by: str | None) -> tuple[list[ReviewLabel], int]:
    """Return the labels and the number of blank rows. `by` is the reviewer of the rows that name none."""
    rows = list(read_rows(read_bytes(path, MAX_FILE_BYTES), str(path), _LAYOUT))
    columns = {name for row in rows for name in row.cells}
    if "label" not in columns or not columns & {"key", "id"}:
        found = f"only {one_line(', '.join(sorted(columns)), 100)}" if columns else "and no rows"
        problem = f"has no column '{'key' if 'label' in columns else 'label'}', {found}"
        raise InputError(problem, where=path, fix="Use the file from `review export`, or the columns id and label.")
    labels = [_label(row, by) for row in rows if _cell(row, "label")]
    if not labels:
        fix = "Write pass, fail or unsure in the column 'label', and save."
        raise InputError("holds no label", where=path, fix=fix)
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
        fix = "Write pass, fail or unsure; remarks go in 'note'."
        raise row.error(f"'{one_line(written, 40)}' is not a label", fix)
    if not (reviewer := one_line(_cell(row, "reviewer") or by or "", 200)):
        raise row.error("names no reviewer", "Give --by NAME, or fill in the column 'reviewer'.")
    note = one_line(_cell(row, "note"), _LONGEST_NOTE) or None
    if key := _KEY.fullmatch(_cell(row, "key").lower()):
        return ReviewLabel(row, status, reviewer, note, run=key[1], code=key[2])
    if _cell(row, "key") or not (item := _cell(row, "id")):
        raise row.error("its key is missing or was changed", "Copy it from the file that `review export` wrote.")
    trial, sample = _number(row, "trial"), _number(row, "sample")
    return ReviewLabel(row, status, reviewer, note, item=item, trial=trial, sample=sample)


def _number(row: Row, name: str) -> int | None:
    if not (text := _cell(row, name)):
        return None
    if not (whole := re.fullmatch(r"([0-9]{1,9})(?:[.,]0+)?", text)):
        raise row.error(f"its {name} '{one_line(text, 20)}' is not a whole number", "Count from 0, as `show` does.")
    return int(whole[1])
