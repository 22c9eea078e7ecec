"""The steps of `review import`: record all of a file's labels, or none of them if one is wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import one_line
from driftwatch.measure.job import start_job
from driftwatch.measure.runs.run_labels import apply_label, why_not_labellable
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.reproduce.records import Key
from driftwatch.spec.workspace import Workspace
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, find_run
from driftwatch.workflows.review.blind_sample import attempts_by_code
from driftwatch.workflows.review.label_file import ReviewLabel, read_labels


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
    labels, blank = read_labels(path, by)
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
            raise label.row.error(
                f"does not say which {name} it labels", f"Give the column '{name}', 0 to {total - 1}."
            )
    return Key(label.trial or 0, label.item, label.sample or 0)
