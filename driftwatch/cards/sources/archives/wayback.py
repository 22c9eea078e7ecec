"""Lists a page's captures in the Wayback Machine."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from urllib.parse import unquote_plus, urlencode, urlsplit

from driftwatch.base.files import MB
from driftwatch.base.urls import masked_url
from driftwatch.cards.sources.archives.edition import Edition, NoArchive, read_time
from driftwatch.cards.sources.card_client import CardClient, FetchOptions, is_challenge
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_names import base_url
from driftwatch.cards.sources.web_page import as_fetched, json_list, require_ok
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.net.addresses import NetworkZone
from driftwatch.net.connections import zones_of_host

_PUBLIC = "https://web.archive.org"
_OPTIONS = FetchOptions(robots=False, silence=60)  # The archive is often slow to start a reply.
_PER_PAGE = 2000
_MAX_PAGES = 50
# The rates that the public archive's own client keeps to.
_LISTING_PAUSE, _CAPTURE_PAUSE = 2.5, 0.125


def captures(client: CardClient, url: str) -> list[Edition]:
    """Return each capture that differs from the one before it, oldest first."""
    base, url = base_url("DRIFTWATCH_WAYBACK_URL", _PUBLIC), url.partition("#")[0]
    if masked_url(url) != url or (
        base == _PUBLIC and zones_of_host(urlsplit(url).hostname or "") != {NetworkZone.PUBLIC}
    ):
        raise NoArchive("is not a public page, so the Wayback Machine was not asked about it")

    def fetch(stamp: str, original: str) -> tuple[datetime, FetchedPage | None]:
        client.stopping.wait(_CAPTURE_PAUSE if base == _PUBLIC else 0)
        reply = client.get(f"{base}/web/{stamp}id_/{original}", _OPTIONS)[-1]
        try:
            at = parsedate_to_datetime(reply.headers["memento-datetime"])
        except (KeyError, ValueError):
            require_ok(reply)
            raise SourceUnreadable("the archive sent a page of its own in place of the capture") from None
        page = replace(as_fetched(url, reply), location=url) if reply.ok and not is_challenge(reply) else None
        return at.replace(tzinfo=at.tzinfo or UTC), page

    return [
        Edition("wayback", stamp, read_time(f"{stamp[:8]}T{stamp[8:]}"), partial(fetch, stamp, original))
        for stamp, original in sorted(_index(client, base, url).items())
    ]


def _index(client: CardClient, base: str, url: str) -> dict[str, str]:
    """Return the URL as it was captured, by timestamp."""
    query = {"url": url, "output": "json", "filter": "statuscode:200", "collapse": "digest"}
    query |= {"limit": str(_PER_PAGE), "showResumeKey": "true"}
    found = {}
    for _ in range(_MAX_PAGES):
        reply = client.get(f"{base}/cdx/search/cdx?{urlencode(query)}", replace(_OPTIONS, max_bytes=20 * MB))[-1]
        require_ok(reply)
        rows = [list(map(str, row)) for row in json_list(reply) if isinstance(row, list)] if reply.body.strip() else []
        for row in rows[1:]:
            capture = dict(zip(rows[0], row, strict=False))
            if re.fullmatch(r"\d{14}", capture.get("timestamp", "")) and "original" in capture:
                found[capture["timestamp"]] = capture["original"]
        # An empty row and then a key end a page that has a next one.
        if [len(row) for row in rows[-2:]] != [0, 1]:
            return found
        query["resumeKey"] = unquote_plus(rows[-1][0])  # It arrives encoded.
        client.stopping.wait(_LISTING_PAUSE if base == _PUBLIC else 0)
    raise SourceUnreadable(f"the archive's index has more than {_MAX_PAGES} pages")
