"""Records each start of a study, before its first request is sent."""

from sqlmodel import Field, Session, col, select

from driftwatch.store.column_types import Moment, TableRow


class StudyRow(TableRow, table=True):
    __tablename__ = "study"

    job: str = Field(primary_key=True, foreign_key="job.id")
    study: str = Field(index=True)
    at: Moment
    digest: str
    plan: str
    """The JSON that the digest was taken of."""


def starts_of(session: Session, study: str) -> list[StudyRow]:
    """Return the study's starts, oldest first."""
    return list(session.exec(select(StudyRow).where(StudyRow.study == study).order_by(col(StudyRow.at))))
