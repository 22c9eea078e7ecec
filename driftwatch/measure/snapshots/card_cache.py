"""Caches snapshots and the cards read from them, so that one version of the extractor parses each only once."""

from collections.abc import Sequence

from driftwatch.base.files import canonical_json, sha256
from driftwatch.cards import extractor
from driftwatch.cards.claim import Card
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_routes import Target, follow_links
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.spec.workspace import Workspace
from driftwatch.store import cached_cards, snapshots
from driftwatch.store.snapshots import Snapshot
from driftwatch.store.store import Store


class CardCache:
    """A cache in memory and in the store. Like the PDF reader, it serves one thread at a time."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self.root, self.store = workspace.root, store
        self.benchmarks = workspace.settings.benchmarks
        self._extractor = sha256(canonical_json([extractor.extractor_version(), self.benchmarks]))
        self._snapshots: dict[str, Snapshot] = {}
        self._cards: dict[str, Card] = {}
        self._unsaved: dict[str, Card] = {}

    def add(self, page: FetchedPage) -> Snapshot:
        snapshot = Snapshot.of(page)
        return self._snapshots.setdefault(snapshot.id, snapshot)

    def find(self, ids: Sequence[str]) -> list[Snapshot] | None:
        """Return the snapshots with these ids, or None if the store lacks any of them."""
        if missing := [each for each in ids if each not in self._snapshots]:
            with self.store.read() as session:
                self._snapshots |= snapshots.load_snapshots(session, missing)
        return [self._snapshots[each] for each in ids] if all(each in self._snapshots for each in ids) else None

    def card(self, snapshot: Snapshot, documents: Sequence[Snapshot] = ()) -> Card:
        """Return the card in a snapshot, with the methodology documents read into it."""
        documents = in_order(documents)
        key = sha256(canonical_json([snapshot.id, *(document.id for document in documents)]))
        if key not in self._cards:
            with self.store.read() as session:
                card = cached_cards.load_reading(session, key, self._extractor)
            if card is None:
                linked = [document.page for document in documents]
                card = extractor.read_card(snapshot.page, linked=linked, benchmarks=self.benchmarks)
                self._unsaved[key] = card
            self._cards[key] = card
        return self._cards[key]

    def readable(self, snapshot: Snapshot, documents: Sequence[Snapshot] = ()) -> Card | None:
        try:
            return self.card(snapshot, documents)
        except SourceUnreadable:
            return None

    def links(self, snapshot: Snapshot) -> tuple[list[Target], list[str]]:
        """Return the methodology documents that the card links to, and a warning for each that may not be fetched."""
        return follow_links(snapshot.page, self.card(snapshot), self.root)

    def save(self) -> None:
        if self._unsaved:
            with self.store.write() as session:
                cached_cards.save_readings(session, self._unsaved, self._extractor)
            self._unsaved = {}


def in_order(documents: Sequence[Snapshot]) -> list[Snapshot]:
    """Return each document once, in an order that no edit to a card or a clause can change."""
    return sorted({document.id: document for document in documents}.values(), key=lambda each: each.page.source)


def describes(document: Card, card: Card) -> bool:
    """Whether a listed source with scores of its own only explains the card: it names none of the card's models."""
    models = {claim.model.casefold() for claim in document.claims}
    return bool(models) and models.isdisjoint(claim.model.casefold() for claim in card.claims)
