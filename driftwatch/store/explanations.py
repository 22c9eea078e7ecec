"""Stores explanations, so that each is paid for only once."""

from sqlmodel import Field, Session, col, select

from driftwatch.store.column_types import Moment, TableRow
from driftwatch.verdict.result import ClauseResult, Explanation


class ExplanationRow(TableRow, table=True):
    __tablename__ = "explanation"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str = Field(index=True)
    at: Moment
    subject: str
    """A fingerprint of what was explained: the pin, the card's number and method, and the model release."""
    body: str | None = None
    """An `Explanation`, as JSON. None where a check paid for one and could not finish it."""

    @property
    def explanation(self) -> Explanation | None:
        return None if self.body is None else Explanation.model_validate_json(self.body)


def explanations_of(session: Session, clause: str) -> list[ExplanationRow]:
    """Return the clause's explanations, newest first."""
    query = select(ExplanationRow).where(ExplanationRow.clause == clause)
    return list(session.exec(query.order_by(col(ExplanationRow.id).desc())))


def current_explanation(session: Session, result: ClauseResult) -> Explanation | None:
    """Return an explanation that was made after this result, or else the result's own."""
    since = result.checked_at
    later = (row for row in explanations_of(session, result.id) if row.body and since and row.at > since)
    return next((row.explanation for row in later), result.explanation)
