"""When each clause last had a full check, so that a job which has stopped shows."""

from collections.abc import Mapping
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, func, select

from driftwatch.store.columns import MaybeMoment, Moment
from driftwatch.store.results import ResultRow


class LastCheckRow(SQLModel, table=True):
    __tablename__ = "last_check"

    clause: str = Field(primary_key=True)
    at: Moment
    good_at: MaybeMoment = None
    """The last one in which all of the clause could be read and measured."""


def last_checks(session: Session) -> dict[str, LastCheckRow]:
    return {row.clause: row for row in session.exec(select(LastCheckRow))}


def note_checks(session: Session, at: datetime, good: Mapping[str, bool]) -> None:
    """`good` is by clause."""
    known = last_checks(session)
    for clause, is_good in good.items():
        row = known.get(clause) or LastCheckRow(clause=clause, at=at)
        row.at, row.good_at = at, at if is_good else row.good_at
        session.add(row)


def first_results(session: Session) -> dict[str, datetime]:
    """When each clause was pinned, or first checked in this store."""
    firsts = select(func.min(ResultRow.id)).group_by(ResultRow.clause)
    return dict(session.exec(select(ResultRow.clause, ResultRow.at).where(col(ResultRow.id).in_(firsts))).all())
