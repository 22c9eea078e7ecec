"""Jobs: each call of a command that makes evidence."""

import secrets
from collections.abc import Collection
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement
from sqlmodel import Field, Session, col, select

from driftwatch.store.column_types import MaybeMoment, Moment, TableRow

RESUMABLE_FOR = timedelta(days=1)


class JobKind(StrEnum):
    """What a job does. The values are stored in `JobRow.command` and hash-chained, so they never change."""

    CHECK = "check"
    CARDS_CHECK = "check --cards-only"
    PIN = "pin"
    DOCTOR = "doctor"
    HISTORY = "history"
    RUN = "run"
    REGRADE = "regrade"
    IMPORT = "import"
    REVIEW = "review"
    COMPARE = "compare"
    JUDGE = "judge"
    EXPLAIN = "explain"
    SENSITIVITY = "sensitivity"
    STUDY = "study"
    PACK = "pack"
    PRUNE = "store prune"
    REBUILD_LOCK = "store rebuild-lock"
    RECOVER = "recover"

    @property
    def has_shared_cap(self) -> bool:
        """Whether `max_cost.check` caps all the runs of such a job together."""
        return self in (JobKind.CHECK, JobKind.PIN)


class JobRow(TableRow, table=True):
    __tablename__ = "job"

    id: str = Field(primary_key=True)
    command: str
    """A `JobKind`, then a space and the job's subject if it has one. Only an equal command resumes a job."""
    started_at: Moment
    finished_at: MaybeMoment = None
    abandoned_at: MaybeMoment = None
    """When a later job found it interrupted and too old to be resumed."""
    shard: str | None = None


def is_kind(kind: JobKind) -> ColumnElement[bool]:
    """Return the SQL condition for the jobs of this kind, whatever their subject."""
    command = col(JobRow.command)
    return (command == kind.value) | (command.startswith(f"{kind} ") & command.not_in([one.value for one in JobKind]))


def resume_or_start(session: Session, command: str, now: datetime, shard: str | None = None) -> JobRow:
    """Return the command's job that was interrupted less than a day ago, or a new one. The caller holds the lock."""
    unended = select(JobRow).where(col(JobRow.finished_at).is_(None), col(JobRow.abandoned_at).is_(None))
    resumable = None
    for job in session.exec(unended).all():
        may_be_at_work = shard is not None and job.shard not in (None, shard)
        if abs(now - job.started_at) >= RESUMABLE_FOR and not may_be_at_work:
            job.abandoned_at = now
        elif (job.command, job.shard) == (command, shard):
            resumable = job
    if resumable:
        return resumable
    job = JobRow(id=new_id(now), command=command, started_at=now, shard=shard)
    session.add(job)
    return job


def new_id(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def finished_among(session: Session, ids: Collection[str]) -> set[str]:
    query = select(JobRow.id).where(col(JobRow.id).in_(set(ids)), col(JobRow.finished_at).is_not(None))
    return set(session.exec(query))


def follows_interrupted_job(session: Session, job_id: str) -> bool:
    """Whether the last job of the same command and shard before this one never came to its end."""
    job = session.get_one(JobRow, job_id)
    same = select(JobRow).where(JobRow.command == job.command, JobRow.shard == job.shard, JobRow.id != job_id)
    last = session.exec(same.order_by(col(JobRow.started_at).desc()).limit(1)).first()
    return last is not None and last.finished_at is None


def finish(session: Session, job_id: str, now: datetime) -> None:
    job = session.get_one(JobRow, job_id)
    job.finished_at = job.finished_at or now
