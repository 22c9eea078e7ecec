"""Visiting sources: each fetched once in a job, many at a time, and every outcome recorded."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime

from driftwatch.base.errors import DriftwatchError
from driftwatch.base.secrets import redact
from driftwatch.base.text import one_line
from driftwatch.cards.claim import Card
from driftwatch.cards.sources.card_client import LANGUAGE, CardClient
from driftwatch.cards.sources.card_loading import read_page
from driftwatch.cards.sources.fetch_errors import OutOfBounds
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_routes import Target, fetch_target
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.measure.job import Job
from driftwatch.measure.snapshots.card_cache import CardCache
from driftwatch.store import snapshots
from driftwatch.store.jobs import JobKind
from driftwatch.store.snapshots import FetchRow, FetchState, Snapshot

AT_ONCE = 16
_BROWSER = "Check the `browser` extra and Chromium with `driftwatch extract` on this source."


@dataclass(frozen=True)
class SourceFetch:
    target: Target
    before: FetchState
    page: FetchedPage | None = None
    """What was served, readable or not."""
    snapshot: Snapshot | None = None
    card: Card | None = None
    error: DriftwatchError | None = None

    @property
    def good_copy(self) -> Snapshot | None:
        """Today's snapshot, or else the last good one."""
        copy = self.before.last_good if self.error else self.snapshot
        return copy if copy and self.target.admits(copy.page.zone) else None

    @property
    def was_refused(self) -> bool:
        """A link that the guard stopped, which is no failure of the source that it names."""
        return isinstance(self.error, OutOfBounds) and self.target.linked_from is not None


class SourceFetcher:
    def __init__(self, job: Job, shelf: CardCache) -> None:
        self.job, self.shelf = job, shelf
        self._visits: dict[Target, SourceFetch] = {}
        self._named: dict[str, SourceFetch] = {}

    def __getitem__(self, target: Target) -> SourceFetch:
        return self._visits[target]

    def visit(self, targets: Iterable[Target]) -> None:
        """Fetch, read and record those that this job has not yet."""
        pending = [target for target in dict.fromkeys(targets) if not self._is_known(target)]
        if not pending:
            return
        with self.job.store.read() as session:
            before = snapshots.standings(session, {target.name for target in pending})
        at, visits = self.job.clock(), self._make_visits(pending, before)
        with self.job.store.write() as session:
            rows = [fetch_row(self.job, visit, at) for visit in visits if not visit.was_refused]
            snapshots.record(session, rows, (visit.snapshot for visit in visits if visit.snapshot))
        self.shelf.save()
        self._visits |= {visit.target: visit for visit in visits}
        self._named |= {visit.target.source: visit for visit in visits if visit.target.linked_from is None}

    def _is_known(self, target: Target) -> bool:
        """A link to what the user lists too needs no second fetch, though it gains no right to what was fetched."""
        if target not in self._visits and (named := self._named.get(target.source)):
            if named.page and not target.admits(named.page.zone):
                refusal = OutOfBounds(f"leads to a {named.page.zone} address, where that page may not send us")
                named = SourceFetch(target, FetchState(), error=refusal)
            self._visits[target] = replace(named, target=target)
        return target in self._visits

    def _make_visits(self, targets: list[Target], before: dict[str, FetchState]) -> list[SourceFetch]:
        job, visits = self.job, []
        with (
            CardClient(job.stopping, job.workspace.settings.tokens) as client,
            job.progress.task("Cards", len(targets)) as advance,
        ):
            pool = ThreadPoolExecutor(AT_ONCE, thread_name_prefix="fetch")
            try:
                arrivals = [
                    pool.submit(fetch_target, client, target, job.workspace.root, before[target.name].previous)
                    for target in targets
                ]
                for target, arrival in zip(targets, arrivals, strict=True):
                    visits.append(self._receive(client, SourceFetch(target, before[target.name]), arrival))
                    advance(1)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
        if job.stopping.is_set():
            raise KeyboardInterrupt  # The fetches that we cut short say nothing about their sources.
        return visits

    def _receive(self, client: CardClient, visit: SourceFetch, arrival: Future[FetchedPage]) -> SourceFetch:
        def read(page: FetchedPage) -> Card:
            nonlocal visit
            visit = replace(visit, page=page, snapshot=(snapshot := self.shelf.add(page)))
            return self.shelf.card(snapshot)

        try:
            page, card = read_page(client, visit.target, arrival.result(), read)
            self._require_same_kind(visit, page, card)
        except DriftwatchError as error:
            return replace(visit, error=error)
        except Exception as error:  # One card that trips a reader must not cost the others their check.
            bug = DriftwatchError(f"this is a bug in driftwatch: {error!r}", where=visit.target.name)
            return replace(visit, error=bug)
        return replace(visit, card=card)

    def _require_same_kind(self, visit: SourceFetch, page: FetchedPage, card: Card) -> None:
        """Refuse what differs from the last good copy because of how it reached us, and not by the vendor's edit."""
        last = visit.before.last_good
        # A pin is how a user accepts a card that has changed its language for good.
        if not last or last == visit.snapshot or self.job.kind is JobKind.PIN:
            return
        if last.page.rendered and not page.rendered and card.needs_browser:
            raise SourceUnreadable("was read in a browser before, and cannot be now", where=page.source, fix=_BROWSER)
        if visit.before.previous and page.language not in (None, LANGUAGE, visit.before.previous.language):
            raise _translated(page.source, page.language)
        if card.language not in (None, LANGUAGE) and (earlier := self.shelf.readable(last)):
            require_same_language(earlier, card, page.source)


def fetch_row(job: Job, visit: SourceFetch, at: datetime) -> FetchRow:
    row = FetchRow(job=job.id, source=visit.target.name, at=at, claims=len(visit.card.claims) if visit.card else 0)
    if visit.error:
        row.error = one_line(redact(visit.error.problem), 500)
    if (page := visit.page) and visit.snapshot:
        row.snapshot, row.location, row.revision = visit.snapshot.id, page.location, page.revision
        row.etag, row.last_modified, row.language = page.etag, page.last_modified, page.language
    return row


def require_same_language(earlier: Card, card: Card, source: str) -> None:
    """A translation has other words in every note, and is no edit to any of them."""
    if card.language in (None, LANGUAGE, earlier.language):
        return
    notes = {note for claim in earlier.claims for note in claim.notes}
    # An earlier copy may have too little prose to tell its language. It is another if none of its notes is left.
    if earlier.language or (notes and notes.isdisjoint(note for claim in card.claims for note in claim.notes)):
        raise _translated(source, card.language)


def _translated(source: str, language: str | None) -> SourceUnreadable:
    return SourceUnreadable(
        f"arrived in another language ({language}) than before, though we ask for English",
        where=source,
        fix="Name the English page's own URL or, if the card stays so, pin it again.",
    )
