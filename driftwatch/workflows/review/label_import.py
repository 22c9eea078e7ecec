"""Labels into adjudications: all of a file's, or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import one_line
from driftwatch.measure.job import Job
from driftwatch.reproduce.aggregation import aggregate
from driftwatch.reproduce.records import SELECTION, Key
from driftwatch.spec.asking import Attempts
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import Run, find_run
from driftwatch.workflows.review.blind_sample import RunUnderReview
from driftwatch.workflows.review.label_file import ReviewLabel


@dataclass(frozen=True)
class LabelImport:
    run: str
    recorded: int
    repeated: int
    """Labels that were on record already."""
    replaced: int
    """Those of the recorded ones that differ from an earlier label."""
    skipped: dict[str, int]
    """Labels that cannot stand, by the reason."""


def adjudicate(job: Job, labels: Sequence[ReviewLabel], run_id: str | None) -> LabelImport:
    """Without `run_id`, on the run that the labels' keys name."""
    with job.store.read() as session:
        reviewed = RunUnderReview(session, _run_of(session, labels, run_id))
        past = adjudications_of(session, [reviewed.run.id])
    # By its own reviewer's last word, so that an old file read again does not undo another's correction.
    own = {(row.key, row.by): (row.status, row.note) for row in past}
    rows: list[AdjudicationRow] = []
    repeated, replaced, skipped = 0, 0, Counter[str]()
    for key, label in _placed(reviewed, labels).items():
        if reason := reviewed.bar(key):
            skipped[reason] += 1
        elif own.get((key, label.by)) == (label.status, label.note):
            repeated += 1
        else:
            earlier = reviewed.attempts.labels.get(key)
            replaced += bool(earlier and earlier.status != label.status)
            given = {"at": job.clock(), "by": label.by, "status": label.status, "note": label.note}
            rows.append(_row(job, reviewed, key, len(past) + len(rows), given))
    with job.store.write() as session:
        session.add_all(rows)
    return LabelImport(reviewed.run.id, len(rows), repeated, replaced, dict(skipped))


def carry_labels(job: Job, origin: str, run: Run) -> None:
    """Put the labels of a run on the one that stands in for it, but for items whose expected answer has changed."""
    with job.store.read() as session:
        if not (labels := adjudications_of(session, [origin])) or adjudications_of(session, [run.id]):
            return
        reviewed, before, after = RunUnderReview(session, run), tasks_of(session, origin), tasks_of(session, run.id)
    same = {item for item, task in after.items() if task.expected == before[item].expected}
    rows = [
        _row(job, reviewed, label.key, label.number, label.model_dump(include={"at", "by", "status", "note"}))
        for label in labels
        if label.item in same and label.trial < run.trials and not reviewed.bar(label.key)
    ]
    with job.store.write() as session:
        session.add_all(rows)


def _run_of(session: Session, labels: Sequence[ReviewLabel], run_id: str | None) -> Run:
    named = {label.run for label in labels}
    if run_id is None and (len(named) > 1 or None in named):
        problem = "names items, and not their run" if None in named else "holds rows of several runs"
        raise InputError(problem, where=labels[0].row.file, fix="Keep to one run, and name it with --run.")
    return find_run(session, run_id or labels[0].run or "")


def _placed(reviewed: RunUnderReview, labels: Sequence[ReviewLabel]) -> dict[Key, ReviewLabel]:
    codes = {reviewed.code(key): key for key in reviewed.every_key()} if any(label.code for label in labels) else {}
    placed: dict[Key, ReviewLabel] = {}
    for label in labels:
        key = codes.get(label.code) if label.code else _named(reviewed, label)
        if key is None:
            raise label.row.error(f"its key is of no reply in run {reviewed.run.id}", "Check the key, and --run.")
        if key in placed and placed[key].status != label.status:
            raise label.row.error(f"contradicts {placed[key].row.place}, on the same reply", "Settle on one label.")
        placed[key] = label
    return placed


def _named(reviewed: RunUnderReview, label: ReviewLabel) -> Key:
    run = reviewed.run
    if label.item is None or label.item not in reviewed.columns:
        problem = f"run {run.id} has no item '{one_line(label.item or '', 60)}'"
        raise label.row.error(problem, f"Its ids look like '{run.items[0]}'.")
    for name, number, many in (("trial", label.trial, run.trials), ("sample", label.sample, run.settings["samples"])):
        if (number is None and many > 1) or (number or 0) >= many:
            raise label.row.error(f"does not say which {name} it labels", f"Give the column '{name}', 0 to {many - 1}.")
    return Key(label.trial or 0, label.item, label.sample or 0)


def _row(job: Job, reviewed: RunUnderReview, key: Key, number: int, given: Mapping[str, Any]) -> AdjudicationRow:
    """`given` is the label: its time, reviewer, status and note."""
    attempts, column = reviewed.attempts, reviewed.columns[key.item]
    row = attempts.labels[key] = AdjudicationRow(
        run=reviewed.run.id,
        number=number,
        job=job.id,
        trial=key.trial,
        item=key.item,
        sample=key.sample,
        item_status=given["status"],
        item_passes=0,
        **given,
    )
    samples = reviewed.run.settings["samples"]
    outcomes = [attempts.outcome(key._replace(sample=sample), column) for sample in range(samples)]
    choice = attempts.choices.get(key._replace(sample=SELECTION))
    settings = Attempts.model_validate({"samples": samples} | reviewed.manifest.get("attempts", {}))
    row.item_status, row.item_score = aggregate(settings, outcomes, choice.chosen if choice else None)
    row.item_passes = sum(outcome.status == "passed" for outcome in outcomes)
    return row
