"""Resumes a command that a spending cap stopped. Run again within a day, it reuses the replies that it paid for."""

import json
from collections.abc import Callable

from sqlmodel import Session, col, select

from driftwatch.measure.job import Job
from driftwatch.spec.lock import read_lock
from driftwatch.store.jobs import RESUMABLE_FOR, JobKind, JobRow
from driftwatch.store.run_records import copy_records
from driftwatch.store.runs import RunRow


def copy_capped_run(session: Session, job: Job, row: RunRow, id_in: Callable[[str], str]) -> None:
    """Copy the records of the same run in this command's last job to a new run, if a cap stopped that job.

    `id_in` gives the run's id in a job. Replies that a verdict or a baseline rests on would count twice, so those of a
    check and of a pinned run are never copied.
    """
    if job.kind is JobKind.CHECK:
        return
    command = session.get_one(JobRow, job.id).command
    recent = select(JobRow.id).where(
        JobRow.command == command, JobRow.id != job.id, JobRow.started_at > job.clock() - RESUMABLE_FOR
    )
    jobs = session.exec(recent.order_by(col(JobRow.started_at).desc())).all()
    runs = (session.get(RunRow, id_in(name)) for name in jobs)
    if (earlier := next(filter(None, runs), None)) is None:
        return
    failures = session.exec(select(RunRow.failure).where(RunRow.job == earlier.job))
    was_capped = any(failure and json.loads(failure)["kind"] == "cap" for failure in failures)
    if was_capped and abs(row.at - earlier.at) < RESUMABLE_FOR and not _is_pinned(job, earlier.id):
        row.at = earlier.at
        copy_records(session, earlier, row)


def _is_pinned(job: Job, run: str) -> bool:
    clauses = read_lock(job.workspace.root).clauses.values() if job.kind is JobKind.PIN else ()
    return any(run in pin.runs for clause in clauses for pin in clause.suites.values())
