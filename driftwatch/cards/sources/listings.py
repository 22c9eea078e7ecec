"""Reads the paged lists of the Hub's and GitHub's APIs."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from driftwatch.base.files import MB
from driftwatch.cards.sources.card_client import CardClient, FetchOptions
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.net.logins import origin_of
from driftwatch.net.redirects import HttpReply

_MAX_PAGES = 100
_NEXT_LINK = re.compile(r"""<([^<>]+)>[^<]*?;\s*rel=["']?next\b""")
_JSON = {"Accept": "application/json"}


class NoListing(SourceUnreadable):
    """The server answered, but not with a list."""


def json_list(reply: HttpReply) -> list[Any]:
    try:
        rows = json.loads(reply.body)
    except (ValueError, RecursionError):
        rows = None
    if not isinstance(rows, list):
        raise NoListing("the server's listing is no JSON list")
    return rows


def list_rows(
    client: CardClient, url: str, options: FetchOptions, require_ok: Callable[[HttpReply], None]
) -> Iterator[dict[str, Any]]:
    """Yield the objects on each page, following the Link header. `require_ok` raises for a failed page."""
    home = origin_of(url)
    for _ in range(_MAX_PAGES):
        reply = client.get(url, replace(options, max_bytes=20 * MB, robots=False, headers=lambda url: _JSON))[-1]
        require_ok(reply)
        yield from (row for row in json_list(reply) if isinstance(row, dict))
        if not (following := _NEXT_LINK.search(reply.headers.get("link", ""))):
            return
        url = urljoin(reply.url, following[1])
        # The next page would get the token too.
        if not url.startswith(f"{home}/"):
            raise SourceUnreadable("the server's listing goes on at another host")
    raise SourceUnreadable(f"the server's listing has more than {_MAX_PAGES} pages")
