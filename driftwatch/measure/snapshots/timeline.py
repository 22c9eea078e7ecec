"""A claim's history, read from the stored snapshots by today's extractor. It makes no request."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from driftwatch.base.errors import InputError
from driftwatch.cards.claim import Card, Claim
from driftwatch.cards.select import select_claim
from driftwatch.cards.sources.source_names import mask_sources, name_of
from driftwatch.cards.sources.source_routes import Target
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.measure.snapshots.card_cache import CardCache, describes
from driftwatch.measure.snapshots.fetching import require_same_language
from driftwatch.spec.clause import Clause, Headline, Release
from driftwatch.store import snapshots
from driftwatch.store.snapshots import LIVE, FetchRow, Snapshot
from driftwatch.verdict.claim_versions import Observation, Version, is_flapping, versions_of


@dataclass(frozen=True)
class Timeline:
    """One model's claim in one source."""

    source: str
    model: str
    versions: list[Version]
    flapping: bool
    fetches: Sequence[FetchRow]
    unreadable: int
    """Fetches that say nothing about the claim: failed, read in part, or with several matches."""


@dataclass(frozen=True)
class _Look:
    row: FetchRow
    card: Card
    snapshots: tuple[str, ...]


def releases(clause: Clause) -> list[Release]:
    """The contract's own, then each successor."""
    return [clause.release_on(day) for day in sorted({date.min, *(each.since for each in clause.successors)})]


def timelines(shelf: CardCache, clause: Clause, headline: Headline) -> list[Timeline]:
    found: dict[tuple[str, str], Timeline] = {}
    mask_sources(clause.pages)
    for release in releases(clause):
        names, model = list(dict.fromkeys(map(name_of, release.sources))), release.model or headline.model
        for name in names:
            fetches = _fetches(shelf, name)
            looks = list(_looks(shelf, fetches, _documents(shelf, name, names)))
            seen = _observe(shelf, looks, headline, model)
            flapping = is_flapping([each.claim.value for each in seen if each.claim])
            found[name, model] = Timeline(
                name, model, versions_of(seen), flapping, fetches, _count_unreadable(fetches, seen)
            )
    shelf.save()
    return list(found.values())


def _count_unreadable(fetches: Sequence[FetchRow], seen: Sequence[Observation]) -> int:
    told = {(each.at, each.snapshots[0]) for each in seen}
    return sum(bool(row.error) or (row.at, row.snapshot) not in told for row in fetches)


def _fetches(shelf: CardCache, name: str) -> Sequence[FetchRow]:
    with shelf.store.read() as session:
        return snapshots.fetches_of(session, name)


def _good(shelf: CardCache, rows: Sequence[FetchRow]) -> list[tuple[FetchRow, Snapshot]]:
    good = [row for row in rows if row.snapshot and not row.error]
    copies = shelf.find([str(row.snapshot) for row in good]) or []
    return [(row, copy) for row, copy in zip(good, copies, strict=True) if shelf.readable(copy)]


def linked_documents(shelf: CardCache, name: str) -> list[Target]:
    """The methodology documents that any stored version of the source links to."""
    copies = {copy.id: copy for _, copy in _good(shelf, _fetches(shelf, name))}
    return list({link.name: link for copy in copies.values() for link in shelf.links(copy)[0]}.values())


def _documents(shelf: CardCache, name: str, names: list[str]) -> list[str]:
    """The other listed sources that explain this one's scores, by the rule that a check uses."""
    cards = {each: [shelf.card(copy) for _, copy in _good(shelf, _fetches(shelf, each))] for each in names}
    later = names[names.index(name) + 1 :]
    return [
        other
        for other in names
        if other != name and cards[other] and cards[name]
        if not any(card.claims for card in cards[other])
        or (other in later and describes(cards[other][-1], cards[name][-1]))
    ]


def _looks(shelf: CardCache, fetches: Sequence[FetchRow], listed: list[str]) -> Iterator[_Look]:
    """The card with its documents as they stood, at each fetch of the card and each imported edit of a document."""
    if not (own := _good(shelf, fetches)):
        return
    name, latest = fetches[0].source, shelf.card(own[-1][1])
    others = {*listed, *(link.name for link in linked_documents(shelf, name))} - {name}
    events = own + [event for other in others for event in _good(shelf, _fetches(shelf, other))]
    events.sort(key=lambda event: (event[0].at, event[0].id))
    # Before its first copy, a document counts as it was then: our first sight of it is not the vendor's edit.
    standing = {row.source: copy for row, copy in reversed(events) if row.source != name}
    for _, together in groupby(events, key=lambda event: _occasion(event[0])):
        group = list(together)
        row = next((row for row, _ in group if row.source == name), group[0][0])
        standing |= {row.source: copy for row, copy in group}
        if name not in standing or (row.source != name and row.origin == LIVE):
            continue
        wanted = {*listed, *(link.name for link in shelf.links(standing[name])[0])}
        documents = [standing[each] for each in sorted(wanted) if each in standing]
        with suppress(SourceUnreadable):
            card = shelf.card(standing[name], documents)
            require_same_language(latest, card, name)
            yield _Look(row, card, tuple(copy.id for copy in (standing[name], *documents)))


def _occasion(row: FetchRow) -> object:
    """What was fetched in one job, or changed in one commit, changed together."""
    return row.job if row.origin == LIVE else (row.origin, row.revision)


def _observe(shelf: CardCache, looks: list[_Look], headline: Headline, model: str) -> list[Observation]:
    """The claim is followed both ways from the last look that the clause's own words match, through renamed rows."""
    where = headline.where.model_dump(exclude_none=True)
    found: dict[int, Claim | None] = {}

    def find(place: int, previous: Claim | None) -> Claim | None:
        card = looks[place].card
        with suppress(InputError, SourceUnreadable):
            claim = select_claim(card, model, headline.benchmark, where, previous=previous, benchmarks=shelf.benchmarks)
            if claim or (card.complete and not card.needs_browser):
                found[place] = claim
        return found.get(place)

    anchor = next((place for place in reversed(range(len(looks))) if find(place, None)), None)
    if anchor is not None:
        for places in (range(anchor + 1, len(looks)), range(anchor - 1, -1, -1)):
            known = found[anchor]
            for place in places:
                known = find(place, known) or known
    return [
        Observation(look.row.at, found[place], look.snapshots, look.row.origin, look.row.revision)
        for place, look in enumerate(looks)
        if place in found
    ]
