"""Records each evidence pack, with the keys that are needed to reveal its private items later."""

from sqlmodel import Field

from driftwatch.store.column_types import Moment, TableRow


class PackRow(TableRow, table=True):
    __tablename__ = "pack"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str
    at: Moment
    digest: str = Field(index=True)
    """The SHA-256 of the pack's manifest."""
    withheld: str = Field(foreign_key="blob.hash")
    """JSON: for each private suite, the key of its salts, its item ids and its runs."""
