"""The store's copy of each clause's pin. The lock is checked against it, and can be rebuilt from it."""

import zlib

from sqlmodel import Field, Session, col, func, select

from driftwatch.base.files import sha256
from driftwatch.spec.lock import ClausePin
from driftwatch.store.column_types import TableRow


class PinRow(TableRow, table=True):
    __tablename__ = "pin"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str
    digest: str
    """The hash of the pin's JSON, which saves reading `body` when the lock has not changed."""
    body: bytes
    """A `ClausePin` as JSON, compressed with zlib."""


def as_json(pin: ClausePin) -> bytes:
    return pin.model_dump_json(exclude_defaults=True).encode()


def add_pin(session: Session, job: str, clause: str, written: bytes) -> None:
    """Store a pin, given as `as_json` writes it."""
    session.add(PinRow(job=job, clause=clause, digest=sha256(written), body=zlib.compress(written)))


def latest_digests(session: Session) -> dict[str, str]:
    newest = select(func.max(PinRow.id)).group_by(PinRow.clause)
    return dict(session.exec(select(PinRow.clause, PinRow.digest).where(col(PinRow.id).in_(newest))).all())


def latest_json(session: Session, clause: str) -> bytes | None:
    query = select(PinRow.body).where(PinRow.clause == clause).order_by(col(PinRow.id).desc()).limit(1)
    body = session.exec(query).first()
    return body and zlib.decompress(body)
