"""A card at a URL, asked for only if it has changed."""

from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus

from driftwatch.cards.sources.card_client import LANGUAGE, CardClient, FetchOptions, is_challenge
from driftwatch.cards.sources.fetch_errors import NotFound
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_names import name_of, without_query
from driftwatch.documents.source_file import SourceFile, SourceUnreadable
from driftwatch.net.redirects import HttpReply

_FIXES = {
    401: "If it needs a login, write it in the URL: https://user:password@host/page.",
    403: "If a browser can open it, ask the vendor to allow driftwatch, or save the page and name the file.",
    404: "Check the URL; the page may have moved.",
    410: "Ask the vendor where the page has gone.",
}


def fetch_url(client: CardClient, source: str, url: str, previous: SourceFile | None, ask: FetchOptions) -> FetchedPage:
    def conditions(hop: str) -> Mapping[str, str]:
        # A validator belongs to the page that gave it, and a redirect may now lead to another.
        same = previous and name_of(hop) == previous.location
        return validators(previous) if same else {}

    answer = client.get(url, replace(ask, headers=conditions))[-1]
    if answer.status == HTTPStatus.NOT_MODIFIED and not (conditions(answer.url) and _confirms(answer, previous)):
        answer = client.get(url, ask)[-1]
    return as_fetched(source, answer, previous)


def validators(previous: SourceFile | None) -> dict[str, str]:
    pairs = {"If-None-Match": previous.etag, "If-Modified-Since": previous.last_modified} if previous else {}
    return {name: value for name, value in pairs.items() if value}


def _confirms(answer: HttpReply, previous: SourceFile | None) -> bool:
    """False for the 304 that a server gives, by date alone, after a rollback to an older file."""
    if previous is None or previous.etag:
        return previous is not None
    return answer.headers.get("last-modified") in (None, previous.last_modified)


def as_fetched(source: str, answer: HttpReply, previous: SourceFile | None = None) -> FetchedPage:
    """The document in an answer. A 304 stands for `previous`."""
    name, location, headers = name_of(source), name_of(answer.url), answer.headers
    if answer.status == HTTPStatus.NOT_MODIFIED and previous and validators(previous):
        language = previous.language if isinstance(previous, FetchedPage) else None
        held = (previous.body, previous.content_type, previous.etag, previous.last_modified)
        return FetchedPage(name, location, *held, zone=answer.zone, language=language)
    require_ok(answer)
    # Dates count whole seconds: a page written in the second of this reply could change again under the same date.
    modified = headers.get("last-modified") if headers.get("last-modified") != headers.get("date") else None
    language = _language(answer)
    declared = (_clean(headers.get("content-type")), _clean(headers.get("etag")), _clean(modified))
    return FetchedPage(name, location, answer.body, *declared, zone=answer.zone, language=language)


def _clean(header: str | None) -> str | None:
    """Only a header that can be stored and sent back as it came."""
    return header if header and header.isprintable() and len(header) <= 1000 else None


def _language(answer: HttpReply) -> str | None:
    tags = [tag.strip().lower().partition("-")[0] for tag in answer.headers.get("content-language", "").split(",")]
    return LANGUAGE if LANGUAGE in tags else tags[0] if tags[0].isalpha() and len(tags[0]) <= 3 else None


def require_ok(answer: HttpReply) -> None:
    if is_challenge(answer):
        raise SourceUnreadable(f"blocked by a bot challenge at {name_of(without_query(answer.url))}", fix=_FIXES[403])
    if not answer.ok:
        phrase = next((f" {status.phrase}" for status in HTTPStatus if status == answer.status), "")
        kind = NotFound if answer.status == 404 else SourceUnreadable
        raise kind(f"the server answered HTTP {answer.status}{phrase}", fix=_FIXES.get(answer.status))
