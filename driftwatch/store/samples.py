"""Stores sampled looks. They have their own table, so that nothing which reads a suite's looks can meet one."""

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Mapped
from sqlmodel import Field, Index, Session, col, select

from driftwatch.store.column_types import Moment, TableRow


class SampleRow(TableRow, table=True):
    __tablename__ = "sample"
    __table_args__ = (Index("ix_sample_history", "clause", "baseline", "id"),)

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str
    baseline: str
    """The id of the baseline run under the grading of that day, so that a regrade leaves earlier samples behind."""
    at: Moment
    run: str
    again: str | None = None
    """The run in which the sure items that failed were asked again."""
    share: float
    """The per cent of a full trial's tokens that the items were expected to take."""
    trigger: str | None = None
    """Why it called for a full look, if it did."""


def samples_of(session: Session, clause: str, baseline: str) -> list[SampleRow]:
    query = select(SampleRow).where(SampleRow.clause == clause, SampleRow.baseline == baseline)
    return list(session.exec(query.order_by(col(SampleRow.id))))


def is_sample(run: Mapped[str]) -> ColumnElement[bool]:
    """Return the SQL condition for a run that belongs to a sampled look."""
    again = select(SampleRow.again).where(col(SampleRow.again).is_not(None))
    return run.in_(select(SampleRow.run)) | run.in_(again)
