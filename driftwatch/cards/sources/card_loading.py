"""From a source to its card, with nothing stored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from driftwatch.base.errors import DriftwatchError
from driftwatch.cards.claim import Card
from driftwatch.cards.extractor import read_card
from driftwatch.cards.sources.browser import NoBrowser, render
from driftwatch.cards.sources.card_client import CardClient
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_routes import Target, fetch_target, follow_links, not_followed
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.spec.secret import Tokens


def load(source: str, follow: bool, benchmarks: Mapping[str, Sequence[str]], tokens: Tokens | None) -> Card:
    def read(page: FetchedPage) -> Card:
        return read_card(page, benchmarks=benchmarks)

    with CardClient(tokens=tokens) as client:
        page, card = read_page(client, Target(source), fetch_target(client, Target(source), None), read, lenient=True)
        targets, warnings = follow_links(page, card, None) if follow else ([], [])
        with ThreadPoolExecutor(max(1, len(targets))) as pool:
            arrivals = [pool.submit(fetch_target, client, target, None) for target in targets]
        linked = []
        for target, arrival in zip(targets, arrivals, strict=True):
            try:
                linked.append(read_page(client, target, arrival.result(), read)[0])
            except DriftwatchError as failure:
                warnings.append(not_followed(target.name, failure))
    if linked:
        card = carry_over_warnings(card, read_card(page, linked=linked, benchmarks=benchmarks))
    return with_warnings(card, warnings)


def read_page(
    client: CardClient, target: Target, page: FetchedPage, read: Callable[[FetchedPage], Card], *, lenient: bool = False
) -> tuple[FetchedPage, Card]:
    """The page and its card, as a browser shows them where scripts build the page.

    An empty shell with no browser at hand is unreadable or, if `lenient`, a card that holds only a warning.
    """
    card = read(page)
    if not card.needs_browser:
        return page, card
    try:
        built, missing = render(client, page, target.source)
    except SourceUnreadable as failure:
        if card.claims or (lenient and isinstance(failure, NoBrowser)):
            warning = f"What scripts add to this page was not read: {failure.problem}. {failure.fix or ''}".strip()
            return page, _in_part(card, warning)
        problem = f"scripts build this page, and {failure.problem}"
        raise SourceUnreadable(problem, where=page.source, fix=failure.fix) from None
    card = read(built)
    if not missing:
        return built, card
    # It may be a tracker, or the scores themselves: a claim that is not there proves nothing.
    if not card.claims:
        raise SourceUnreadable(f"a part of the page did not load ({missing})", where=page.source)
    return built, _in_part(card, f"A part of the page did not load ({missing}).")


def _in_part(card: Card, warning: str) -> Card:
    return with_warnings(card.model_copy(update={"complete": False}), [warning])


def carry_over_warnings(alone: Card, joined: Card) -> Card:
    """The card read with its documents, keeping the doubts that arose in getting it."""
    return with_warnings(joined if alone.complete else joined.model_copy(update={"complete": False}), alone.warnings)


def with_warnings(card: Card, warnings: Iterable[str]) -> Card:
    joined = tuple(dict.fromkeys((*card.warnings, *warnings)))
    return card if joined == card.warnings else card.model_copy(update={"warnings": joined})
