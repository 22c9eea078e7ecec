"""Stores each clause's result in each job, and which runs are its suites' looks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime

from sqlalchemy import bindparam
from sqlmodel import Field, Index, Session, col, func, select

from driftwatch.base.record import Record
from driftwatch.store import blobs
from driftwatch.store.column_types import Moment, TableRow
from driftwatch.verdict.result import ClauseResult, HeadlineResult


class ResultRow(TableRow, table=True):
    __tablename__ = "result"
    __table_args__ = (Index("ix_result_clause", "clause", "id"),)

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str
    at: Moment
    claim_read: bool
    body: str = Field(foreign_key="blob.hash")


class LookRow(TableRow, table=True):
    """A run that a check added to the history of one clause's suite."""

    __tablename__ = "look"
    __table_args__ = (Index("ix_look_history", "clause", "baseline", "id"),)

    id: int | None = Field(default=None, primary_key=True)
    clause: str
    baseline: str
    """The id of the baseline run, which a clone's store may lack."""
    run: str
    at: Moment
    release: date | None = None
    items: str | None = Field(default=None, foreign_key="blob.hash")
    """For a growing suite, each item's digest, so that an edit of an item added after the pin is noticed."""


class _Reading(Record):
    headline: HeadlineResult


# Built once: a check asks these of every clause.
_NEWEST = select(ResultRow.body).where(ResultRow.clause == bindparam("clause")).order_by(col(ResultRow.id).desc())
_NEWEST_FEW = _NEWEST.limit(bindparam("last"))
_NEWEST_READ = _NEWEST_FEW.where(ResultRow.claim_read, ResultRow.at >= bindparam("since"))


def add_result(session: Session, job: str, at: datetime, result: ClauseResult) -> None:
    body = blobs.put(session, result.model_dump_json().encode())
    claim_read = result.headline is not None and result.headline.value is not None
    session.add(ResultRow(job=job, clause=result.id, at=at, claim_read=claim_read, body=body))


def results_of(session: Session, clause: str, *, last: int | None = None) -> list[ClauseResult]:
    """Return the clause's results, or only the `last` few, oldest first."""
    query = _NEWEST if last is None else _NEWEST_FEW
    bodies = session.connection().execute(query, {"clause": clause, "last": last}).scalars().all()
    return [ClauseResult.model_validate_json(body) for body in _oldest_first(session, bodies)]


def times_by_clause(session: Session) -> defaultdict[str, list[datetime]]:
    """Return the times of each clause's results, in the order in which they were stored."""
    found: defaultdict[str, list[datetime]] = defaultdict(list)
    for clause, at in session.exec(select(ResultRow.clause, ResultRow.at).order_by(col(ResultRow.id))):
        found[clause].append(at)
    return found


def last_jobs(session: Session) -> dict[str, tuple[str, datetime]]:
    """Return the job and the time of each clause's last result."""
    lasts = select(func.max(ResultRow.id)).group_by(ResultRow.clause)
    query = select(ResultRow.clause, ResultRow.job, ResultRow.at).where(col(ResultRow.id).in_(lasts))
    return {clause: (job, at) for clause, job, at in session.exec(query)}


def readings_of(session: Session, clause: str, *, since: datetime, last: int) -> list[HeadlineResult]:
    """Return the headline of the last results in which the claim was read, oldest first."""
    bodies = (
        session.connection().execute(_NEWEST_READ, {"clause": clause, "since": since, "last": last}).scalars().all()
    )
    return [_Reading.model_validate_json(body).headline for body in _oldest_first(session, bodies)]


def _oldest_first(session: Session, newest_first: Sequence[str]) -> Iterator[bytes]:
    bodies = blobs.get_many(session, newest_first)
    return (bodies.get(name) or blobs.get(session, name) for name in reversed(newest_first))


def looks_of(session: Session, clause: str, baselines: Sequence[str]) -> list[LookRow]:
    query = select(LookRow).where(LookRow.clause == clause, col(LookRow.baseline).in_(baselines))
    return list(session.exec(query.order_by(col(LookRow.id))))
