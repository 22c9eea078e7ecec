"""Stores snapshots, which are the bytes that a source served, and a record of every fetch, failed ones too."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from sqlalchemy import Index, func, insert
from sqlmodel import Field, Session, col, select

from driftwatch.base.files import canonical_json, sha256
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_names import without_query
from driftwatch.net.addresses import NetworkZone
from driftwatch.store import blobs
from driftwatch.store.column_types import Moment, TableRow

LIVE = "live"
"""The `origin` of a fetch of our own. Other values name the archive that a version was imported from."""


class SnapshotRow(TableRow, table=True):
    __tablename__ = "snapshot"

    id: str = Field(primary_key=True)
    """The SHA-256 of the other columns as canonical JSON."""
    source: str
    location: str
    zone: str
    content_type: str | None
    rendered: bool
    body: str = Field(foreign_key="blob.hash")
    extras: str
    """A JSON list of [name, blob]."""


class FetchRow(TableRow, table=True):
    __tablename__ = "source_fetch"
    __table_args__ = (Index("source_fetch_by_source", "source", "id"),)

    id: int | None = Field(default=None, primary_key=True)
    job: str
    source: str
    at: Moment
    origin: str = LIVE
    snapshot: str | None = Field(default=None, foreign_key="snapshot.id")
    """Also set for a failed fetch that returned bytes, such as a bot wall."""
    error: str | None = None
    claims: int = 0
    location: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    language: str | None = None
    revision: str | None = None


@dataclass(frozen=True)
class Snapshot:
    id: str
    page: FetchedPage
    """The page, with only the fields that the id covers."""

    @classmethod
    def of(cls, fetched: FetchedPage) -> Self:
        # A CDN signs its URLs anew for each request.
        location = without_query(fetched.location)
        page = replace(fetched, location=location, etag=None, last_modified=None, revision=None, language=None)
        return cls(sha256(canonical_json(_columns(page))), page)


@dataclass(frozen=True)
class FetchState:
    """What the store knows of a source from our own fetches."""

    last_good: Snapshot | None = None
    previous: FetchedPage | None = None
    """That snapshot with its ETag and date, for a conditional request."""
    last_good_at: datetime | None = None
    failures_in_a_row: int = 0
    held_claims: bool = False


def _columns(page: FetchedPage) -> dict[str, object]:
    return {
        "source": page.source,
        "location": page.location,
        "zone": page.zone.value,
        "content_type": page.content_type,
        "rendered": page.rendered,
        "body": sha256(page.body),
        "extras": json.dumps([[name, sha256(body)] for name, body in page.extras]),
    }


def record(session: Session, fetches: Sequence[FetchRow], snapshots: Iterable[Snapshot]) -> None:
    """Store the fetches, and those of their snapshots that are new."""
    new = {snapshot.id: snapshot.page for snapshot in snapshots}
    for batch in blobs.per_query(new):
        for known in session.exec(select(SnapshotRow.id).where(col(SnapshotRow.id).in_(batch))):
            del new[known]
    blobs.put_many(session, (body for page in new.values() for body in (page.body, *dict(page.extras).values())))
    if new:
        session.connection().execute(insert(SnapshotRow), [{"id": key, **_columns(page)} for key, page in new.items()])
    if fetches:
        session.connection().execute(insert(FetchRow), [row.model_dump(exclude={"id"}) for row in fetches])


def load_snapshots(session: Session, ids: Iterable[str]) -> dict[str, Snapshot]:
    """Return those of the snapshots that the store has."""
    queries = (select(SnapshotRow).where(col(SnapshotRow.id).in_(batch)) for batch in blobs.per_query(ids))
    rows = [row for query in queries for row in session.exec(query)]
    extras = {row.id: json.loads(row.extras) for row in rows}
    bodies = blobs.get_many(session, [row.body for row in rows] + [blob for row in rows for _, blob in extras[row.id]])
    return {
        row.id: Snapshot(
            row.id,
            FetchedPage(
                row.source,
                row.location,
                bodies[row.body],
                row.content_type,
                extras=tuple((name, bodies[blob]) for name, blob in extras[row.id]),
                zone=NetworkZone(row.zone),
                rendered=row.rendered,
            ),
        )
        for row in rows
    }


def fetch_states(session: Session, sources: Collection[str]) -> dict[str, FetchState]:
    found = dict.fromkeys(sources, FetchState())
    for batch in blobs.per_query(sources):
        ours = (col(FetchRow.source).in_(batch), col(FetchRow.origin) == LIVE)
        latest = (
            select(FetchRow.source, func.max(FetchRow.id).label("id"), func.max(FetchRow.claims).label("claims"))
            .where(*ours, col(FetchRow.error).is_(None))
            .group_by(FetchRow.source)
            .subquery()
        )
        good = session.exec(select(FetchRow, latest.c.claims).join(latest, col(FetchRow.id) == latest.c.id)).all()
        held = _undamaged(session, [str(row.snapshot) for row, _ in good])
        for row, claims in good:
            snapshot = held.get(str(row.snapshot))
            previous = _as_fetched(snapshot, row) if snapshot else None
            found[row.source] = FetchState(snapshot, previous, row.at, held_claims=claims > 0)
        failures = (
            select(FetchRow.source, func.count(col(FetchRow.job).distinct()))
            .outerjoin(latest, col(FetchRow.source) == latest.c.source)
            .where(*ours, col(FetchRow.id) > func.coalesce(latest.c.id, 0))
            .group_by(FetchRow.source)
        )
        for source, count in session.exec(failures):
            found[source] = replace(found[source], failures_in_a_row=count)
    return found


def _undamaged(session: Session, ids: list[str]) -> dict[str, Snapshot]:
    """Load the snapshots that are intact, so that a damaged one does not stop other sources from being fetched."""
    try:
        return load_snapshots(session, ids)
    except blobs.DamagedBlob:
        return {key: copy for each in ids if len(ids) > 1 for key, copy in _undamaged(session, [each]).items()}


def _as_fetched(snapshot: Snapshot, row: FetchRow) -> FetchedPage:
    return replace(
        snapshot.page,
        location=row.location or snapshot.page.location,
        etag=row.etag,
        last_modified=row.last_modified,
        language=row.language,
        revision=row.revision,
    )


def first_good(session: Session, source: str) -> str | None:
    """Return the id of the first snapshot of the source that we fetched and could read."""
    ours = (FetchRow.source == source, FetchRow.origin == LIVE, col(FetchRow.error).is_(None))
    return session.exec(select(FetchRow.snapshot).where(*ours).order_by(col(FetchRow.id)).limit(1)).first()


def fetches_of(session: Session, source: str) -> Sequence[FetchRow]:
    """Return the source's fetches, imported ones included, oldest first."""
    order = (col(FetchRow.at), col(FetchRow.id))
    return session.exec(select(FetchRow).where(FetchRow.source == source).order_by(*order)).all()
