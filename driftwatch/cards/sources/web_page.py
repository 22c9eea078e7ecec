"""Fetches a card at a URL, with a conditional request if there is an earlier copy, and the paged lists of APIs."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import urljoin

from driftwatch.base.files import MB
from driftwatch.base.json_object import json_or_none
from driftwatch.base.urls import origin_of
from driftwatch.cards.sources.card_client import LANGUAGE, CardClient, FetchOptions, is_challenge
from driftwatch.cards.sources.fetched_page import FetchedPage, NotFound
from driftwatch.cards.sources.source_names import name_of, without_query
from driftwatch.documents.source_file import SourceFile, SourceUnreadable
from driftwatch.net.redirects import HttpReply

_FIXES = {
    401: "If it needs a login, write it in the URL: https://user:password@host/page.",
    403: "If a browser can open it, ask the vendor to allow driftwatch, or save the page and name the file.",
    404: "Check the URL; the page may have moved.",
    410: "Ask the vendor where the page has gone.",
}
_MAX_PAGES = 100
_NEXT_LINK = re.compile(r"""<([^<>]+)>[^<]*?;\s*rel=["']?next\b""")
_JSON = {"Accept": "application/json"}


def fetch_url(
    client: CardClient, source: str, url: str, previous: SourceFile | None, options: FetchOptions
) -> FetchedPage:
    def conditions(hop: str) -> Mapping[str, str]:
        # A validator belongs to the page that gave it, and a redirect may now lead to another.
        same = previous and name_of(hop) == previous.location
        return validators(previous) if same else {}

    reply = client.get(url, replace(options, headers=conditions))[-1]
    # A server that goes by date alone also sends a 304 after a rollback.
    is_credible = previous and (previous.etag or reply.headers.get("last-modified") in (None, previous.last_modified))
    if reply.status == HTTPStatus.NOT_MODIFIED and not (conditions(reply.url) and is_credible):
        reply = client.get(url, options)[-1]
    return as_fetched(source, reply, previous)


def validators(previous: SourceFile | None) -> dict[str, str]:
    """Return the headers of a conditional request."""
    pairs = {"If-None-Match": previous.etag, "If-Modified-Since": previous.last_modified} if previous else {}
    return {name: value for name, value in pairs.items() if value}


def as_fetched(source: str, reply: HttpReply, previous: SourceFile | None = None) -> FetchedPage:
    """Return the document in a reply, or `previous` for a 304. Raises SourceUnreadable for any other status."""
    name, location, headers = name_of(source), name_of(reply.url), reply.headers
    if reply.status == HTTPStatus.NOT_MODIFIED and previous and validators(previous):
        language = previous.language if isinstance(previous, FetchedPage) else None
        held = (previous.body, previous.content_type, previous.etag, previous.last_modified)
        return FetchedPage(name, location, *held, zone=reply.zone, language=language)
    require_ok(reply)
    # Dates count whole seconds: a page written in the second of this reply could change again under the same date.
    modified = headers.get("last-modified") if headers.get("last-modified") != headers.get("date") else None
    language = _language(reply)
    declared = (_clean(headers.get("content-type")), _clean(headers.get("etag")), _clean(modified))
    return FetchedPage(name, location, reply.body, *declared, zone=reply.zone, language=language)


def _clean(header: str | None) -> str | None:
    """Return the header if it can be stored and sent back as it came."""
    return header if header and header.isprintable() and len(header) <= 1000 else None


def _language(reply: HttpReply) -> str | None:
    tags = [tag.strip().lower().partition("-")[0] for tag in reply.headers.get("content-language", "").split(",")]
    return LANGUAGE if LANGUAGE in tags else tags[0] if tags[0].isalpha() and len(tags[0]) <= 3 else None


def require_ok(reply: HttpReply) -> None:
    """Raise SourceUnreadable unless the reply is a document."""
    if is_challenge(reply):
        raise SourceUnreadable(f"blocked by a bot challenge at {name_of(without_query(reply.url))}", fix=_FIXES[403])
    if not reply.ok:
        phrase = next((f" {status.phrase}" for status in HTTPStatus if status == reply.status), "")
        kind = NotFound if reply.status == 404 else SourceUnreadable
        raise kind(f"the server answered HTTP {reply.status}{phrase}", fix=_FIXES.get(reply.status))


class NoListing(SourceUnreadable):
    """The server answered, but not with a list."""


def json_list(reply: HttpReply) -> list[Any]:
    rows = json_or_none(reply.body)
    if not isinstance(rows, list):
        raise NoListing("the server's listing is no JSON list")
    return rows


def list_rows(
    client: CardClient, url: str, options: FetchOptions, require: Callable[[HttpReply], None] = require_ok
) -> Iterator[dict[str, Any]]:
    """Yield the objects on each page, following the Link header. `require` raises for a failed page."""
    home = origin_of(url)
    for _ in range(_MAX_PAGES):
        reply = client.get(url, replace(options, max_bytes=20 * MB, robots=False, headers=lambda url: _JSON))[-1]
        require(reply)
        yield from (row for row in json_list(reply) if isinstance(row, dict))
        if not (following := _NEXT_LINK.search(reply.headers.get("link", ""))):
            return
        url = urljoin(reply.url, following[1])
        # The next page would get the token too.
        if not url.startswith(f"{home}/"):
            raise SourceUnreadable("the server's listing goes on at another host")
    raise SourceUnreadable(f"the server's listing has more than {_MAX_PAGES} pages")
