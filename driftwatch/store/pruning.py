"""Drops raw replies to save space. Requests, reply texts and grades stay, and the hash chain remains valid."""

from collections.abc import Sequence

from sqlalchemy import delete, func
from sqlmodel import Field, Session, col, select

from driftwatch.store import blobs, coverage
from driftwatch.store.blobs import Blob
from driftwatch.store.column_types import TableRow
from driftwatch.store.migrate import all_tables
from driftwatch.store.run_records import BatchRow


class PrunedRow(TableRow, table=True):
    __tablename__ = "pruned"

    run: str = Field(primary_key=True)
    number: int = Field(primary_key=True)
    job: str = Field(foreign_key="job.id")
    raw: str
    """The name that the batch's blob of raw replies had."""


def raw_bytes(session: Session, runs: Sequence[str]) -> int:
    """Return the compressed size of the runs' raw replies."""
    size = select(Blob.hash, func.length(Blob.data)).join(BatchRow, col(BatchRow.raw) == Blob.hash)
    rows = (row for some in blobs.per_query(runs) for row in session.exec(size.where(col(BatchRow.run).in_(some))))
    return sum(dict(rows).values())


def drop_raw(session: Session, job: str, runs: Sequence[str]) -> None:
    names = set()
    for batch in session.exec(select(BatchRow).where(col(BatchRow.run).in_(runs))).all():
        if batch.raw:
            names.add(batch.raw)
            session.add(PrunedRow(run=batch.run, number=batch.number, job=job, raw=batch.raw))
            batch.raw = None
    session.flush()
    columns = [column for table in all_tables().sorted_tables for column in coverage.blob_columns(table)]
    for some in blobs.per_query(names):
        # Equal replies are one blob, which another record may still need.
        needed = {name for column in columns for name in session.exec(select(column).where(column.in_(some)))}
        session.execute(delete(Blob).where(col(Blob.hash).in_(set(some) - needed)))
