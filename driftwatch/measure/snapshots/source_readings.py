"""Watching cards: what each of a clause's sources says now, and what stored snapshots say when read today."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from driftwatch.base.errors import DriftwatchError
from driftwatch.base.urls import masked_url
from driftwatch.cards.claim import Card
from driftwatch.cards.sources.card_loading import carry_over_warnings, with_warnings
from driftwatch.cards.sources.source_routes import Target, not_followed
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.measure.job import Job
from driftwatch.measure.snapshots.card_cache import CardCache, describes, in_order
from driftwatch.measure.snapshots.fetching import SourceFetch, SourceFetcher
from driftwatch.store import snapshots as stored

SnapshotGroup = tuple[str, ...]


@dataclass(frozen=True)
class SourceReading:
    source: str
    """As written in the clause, less any credentials: see `cards.sources.names.name_of`."""
    card: Card | None
    error: DriftwatchError | None
    snapshots: tuple[str, ...]
    """The card's, then those of the methodology documents that were read into it."""
    failures_in_a_row: int
    last_good_at: datetime | None
    stale: tuple[str, ...] = ()
    """Methodology documents that could not be had now. Their last good copies were read."""
    unread: tuple[str, ...] = ()
    """Linked documents of which there is no copy, so that notes which come from them are missing."""


def read_sources(job: Job, groups: Iterable[SnapshotGroup]) -> dict[SnapshotGroup, list[SourceReading]]:
    """For each clause's `sources`, a reading of each one that is not merely a methodology document."""
    groups = list(dict.fromkeys(groups))
    with _turn(job):
        shelf = _shelf(job)
        visitor = job.once("cards.visitor", lambda: SourceFetcher(job, shelf))
        visitor.visit(Target(source) for group in groups for source in group)
        cards = {group: _cards_among(visitor, group) for group in groups}
        readable = (visit.snapshot for visits in cards.values() for visit in visits if visit.card and visit.snapshot)
        visitor.visit([link for snapshot in readable for link in shelf.links(snapshot)[0]])
        readings = {group: [_reading(visitor, visit, group) for visit in cards[group]] for group in groups}
        shelf.save()
    return readings


def reread(job: Job, snapshots: Sequence[str]) -> Card | None:
    """The card that today's extractor finds in a reading's snapshots. None if the store lacks them."""
    with _turn(job):
        shelf = _shelf(job)
        if not (found := shelf.find(snapshots)) or not shelf.readable(found[0]):
            return None
        snapshot, *documents = found
        # A linked document that we first saw later counts as it was then. Its arrival is not the vendor's edit.
        for link in shelf.links(snapshot)[0]:
            if all(document.page.source != link.name for document in documents):
                with job.store.read() as session:
                    first = stored.first_good(session, link.name)
                documents += [
                    copy for copy in shelf.find([first] if first else []) or () if link.admits(copy.page.zone)
                ]
        card = shelf.readable(snapshot, documents)
        shelf.save()
    return card


def _turn(job: Job) -> threading.Lock:
    return job.once("cards.turn", threading.Lock)


def _shelf(job: Job) -> CardCache:
    return job.once("cards.shelf", lambda: CardCache(job.workspace, job.store))


def _listed(visitor: SourceFetcher, group: SnapshotGroup) -> list[SourceFetch]:
    return [visitor[Target(source)] for source in dict.fromkeys(group)]


def _could_hold_claims(visit: SourceFetch) -> bool:
    # A card that has lost all its scores is still a card, and one that was never read may be.
    return visit.before.held_claims or bool(visit.card and visit.card.claims) or not visit.good_copy


def _cards_among(visitor: SourceFetcher, group: SnapshotGroup) -> list[SourceFetch]:
    listed = _listed(visitor, group)
    return [visit for visit in listed if _could_hold_claims(visit)] or listed


def _documents_for(visitor: SourceFetcher, visit: SourceFetch, card: Card, group: SnapshotGroup) -> list[SourceFetch]:
    """The listed sources that tell how the card's scores were made."""
    listed = _listed(visitor, group)
    later = listed[listed.index(visit) + 1 :]

    def is_document(other: SourceFetch) -> bool:
        if not _could_hold_claims(other):
            return True
        own = other in later and other.good_copy and visitor.shelf.readable(other.good_copy)
        return bool(own and describes(own, card))

    return [other for other in listed if other is not visit and is_document(other)]


def _reading(visitor: SourceFetcher, visit: SourceFetch, group: SnapshotGroup) -> SourceReading:
    name, before, shelf = visit.target.name, visit.before, visitor.shelf
    if not (visit.card and visit.snapshot):
        return SourceReading(name, None, visit.error, (), before.failures_in_a_row + 1, before.last_good_at)
    links, warnings = shelf.links(visit.snapshot)
    documents = [*_documents_for(visitor, visit, visit.card, group), *(visitor[link] for link in links)]
    copies = in_order([document.good_copy for document in documents if document.good_copy])
    try:
        card = carry_over_warnings(visit.card, shelf.card(visit.snapshot, copies)) if copies else visit.card
    except SourceUnreadable as error:
        return SourceReading(name, None, error, (), before.failures_in_a_row + 1, before.last_good_at)
    failed = [(document, document.error) for document in documents if document.error]
    warnings += [not_followed(document.target.name, error) for document, error in failed]
    shown = [(document, masked_url(document.target.name)) for document, _ in failed]
    return SourceReading(
        name,
        with_warnings(card, warnings),
        None,
        (visit.snapshot.id, *(copy.id for copy in copies)),
        0,
        visitor.job.clock(),
        stale=tuple(dict.fromkeys(name for each, name in shown if each.good_copy)),
        unread=tuple(dict.fromkeys(name for each, name in shown if not (each.good_copy or each.was_refused))),
    )
