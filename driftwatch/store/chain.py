"""The hash chain that makes edits of stored evidence detectable. Each finished job adds a link.

What a link's hash covers can never change, because old alerts quote it.
"""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Table, exists, insert, or_
from sqlmodel import Field, Session, SQLModel, col, select

from driftwatch.base.files import canonical_json, sha256
from driftwatch.store import coverage
from driftwatch.store.column_types import TableRow
from driftwatch.store.jobs import JobRow
from driftwatch.store.store import DURABLE

ChainEntry = tuple[str, str, str]
"""A record's table, key and digest."""


class LinkRow(TableRow, table=True):
    __tablename__ = "link"

    number: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    job: str
    at: str
    """ISO 8601, as it is hashed."""
    layout: str
    """JSON: the columns of each table that this link's digests cover, so that adding a column later breaks none."""
    previous: str | None
    hash: str


class SealedRow(TableRow, table=True):
    """The digest of one record, and the link that covers it."""

    __tablename__ = "sealed"

    kind: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    digest: str
    link: int


def link_hash(link: LinkRow, entries: Iterable[ChainEntry]) -> str:
    return sha256(canonical_json([link.number, link.job, link.at, link.layout, link.previous, sorted(entries)]))


def last_link(session: Session) -> LinkRow | None:
    return session.exec(select(LinkRow).order_by(col(LinkRow.number).desc()).limit(1)).first()


def seal(session: Session, job: str, at: datetime) -> str | None:
    """Add a link for the records of this finished job, and of any other that ended without one. Return the newest hash.

    A record that appears later under a sealed job is never added, so `verify` keeps reporting it.
    """
    session.flush()
    connection, tables = session.connection(), coverage.evidence_tables()
    ended = or_(col(JobRow.finished_at).is_not(None), col(JobRow.abandoned_at).is_not(None))
    due = or_(col(JobRow.id) == job, _unsealed(SQLModel.metadata.tables["job"]))
    jobs = session.exec(select(JobRow.id).where(ended, due)).all()
    entries: list[ChainEntry] = []
    layout = {}
    for table in tables:
        columns = table.columns.keys()
        for key, _, values in coverage.read_rows(connection, table, *coverage.owned_by(table, jobs), _unsealed(table)):
            entries.append((table.name, key, coverage.digest_of(values, columns)))
            layout[table.name] = columns
    last = last_link(session)
    if not entries:
        return last.hash if last else None
    link = LinkRow(
        number=last.number + 1 if last else 1,
        job=job,
        at=at.astimezone(UTC).isoformat(timespec="seconds"),
        layout=json.dumps(layout, separators=(",", ":")),
        previous=last.hash if last else None,
        hash="",
    )
    link.hash = link_hash(link, entries)
    session.add(link)
    rows = [{"kind": kind, "key": key, "digest": digest, "link": link.number} for kind, key, digest in entries]
    connection.execute(insert(SealedRow), rows)
    session.info[DURABLE] = True
    return link.hash


def _unsealed(table: Table) -> ColumnElement[bool]:
    return ~exists().where(col(SealedRow.kind) == table.name, col(SealedRow.key) == coverage.key_of(table))
