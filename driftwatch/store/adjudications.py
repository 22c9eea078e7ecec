"""Stores reviewers' labels on attempts. Rows are only added, and override a run's grades, even later ones."""

from collections.abc import Sequence

from sqlmodel import Field, Session, col, select

from driftwatch.reproduce.records import Key
from driftwatch.store.column_types import Moment, TableRow
from driftwatch.store.jobs import JobRow


class AdjudicationRow(TableRow, table=True):
    __tablename__ = "adjudication"

    run: str = Field(primary_key=True, foreign_key="run.id")
    number: int = Field(primary_key=True)
    """The label's place in its run. Of several labels on one attempt, the highest counts."""
    job: str = Field(foreign_key=f"{JobRow.__tablename__}.id", index=True)
    at: Moment
    by: str
    trial: int
    item: str
    sample: int
    status: str
    """passed, failed or unjudgeable."""
    note: str | None = None
    item_status: str
    """With `item_score` and `item_passes`: the item's new result in that trial, so that no reply need be read."""
    item_score: float | None = None
    item_passes: int

    @property
    def key(self) -> Key:
        return Key(self.trial, self.item, self.sample)


def adjudications_of(session: Session, runs: Sequence[str]) -> Sequence[AdjudicationRow]:
    """Return the labels on these runs, the oldest first."""
    query = select(AdjudicationRow).where(col(AdjudicationRow.run).in_(runs))
    return session.exec(query.order_by(col(AdjudicationRow.number))).all()
