"""The HTTP client for cards. It adds to `net` the rules for redirects, robots.txt, rate limits and brief retries."""

import html
import math
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from protego import Protego

from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.urls import is_url, masked_url
from driftwatch.cards.sources.fetched_page import OutOfBounds, TooManyRedirects
from driftwatch.cards.sources.source_names import name_of
from driftwatch.documents.source_file import MAX_FILE_BYTES, SourceUnreadable
from driftwatch.net.addresses import ANYWHERE, NetworkZone, within_reach
from driftwatch.net.http_client import HttpClient, Timeouts, retry_after
from driftwatch.net.network_error import NetworkError
from driftwatch.net.redirects import HttpReply, RedirectChain
from driftwatch.net.retries import AttemptFailed, Backoff, retry
from driftwatch.spec.secret import TOKEN_VARIABLES, Tokens, reveal

LANGUAGE = "en"
CONNECT_SECONDS = 5.0
SILENCE_SECONDS = 15.0
TOTAL_SECONDS = 120.0
MAX_REDIRECTS = 10
PAUSES = (0.25, 0.75)
"""The seconds before the second and the third attempt, unless the server asks for more."""
MAX_WAIT_SECONDS = 10.0
"""The total wait for one request. A server that asks for more is not asked again until that time has passed."""
CONNECTIONS_PER_HOST = 8

_HEADERS = {"Accept": "text/html, text/markdown, application/pdf, */*;q=0.8", "Accept-Language": LANGUAGE}
_TRANSIENT_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
_ROBOT_NAME = "driftwatch"
_ROBOTS_BYTES = 512 * 1024
_STUB_BYTES = 2048
_REFRESH = re.compile(rb"""<meta\s+http-equiv=["']?refresh["']?\s+content=["']\d\s*;\s*url=['"]?([^"'>]+)""", re.I)


@dataclass(frozen=True)
class FetchOptions:
    """How to fetch one URL."""

    zones: frozenset[NetworkZone] = ANYWHERE
    """The zones that the first hop may reach. Each later hop must also be within reach of the one before."""
    authorization: str | None = None
    """The header's value. It is sent to the first hop's origin alone."""
    headers: Callable[[str], Mapping[str, str]] = lambda url: {}
    """Returns further headers for the URL of a hop."""
    robots: bool = True
    """Whether to obey robots.txt, which does not govern APIs."""
    max_bytes: int = MAX_FILE_BYTES
    truncate: bool = False
    """Whether a longer body is cut, instead of being an error."""
    deadline: float = math.inf
    """On the monotonic clock."""
    silence: float = SILENCE_SECONDS


@dataclass
class _HostState:
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(CONNECTIONS_PER_HOST))
    robots_lock: threading.Lock = field(default_factory=threading.Lock)
    robots: Protego | SourceUnreadable | None = None
    limited_until: float = 0.0
    """When the host's rate limit ends, on the monotonic clock."""


class _TransientStatus(AttemptFailed):
    def __init__(self, reply: HttpReply, wait: float, *, retryable: bool) -> None:
        super().__init__(f"HTTP {reply.status}", retryable=retryable, retry_after=wait)
        self.reply = reply


class CardClient:
    """The client of one check. It remembers each host's robots.txt and rate limit, and is thread-safe."""

    def __init__(self, stopping: threading.Event | None = None, tokens: Tokens | None = None) -> None:
        self._tokens = dict(tokens or ())
        self.stopping = stopping or threading.Event()
        self._http = HttpClient(CONNECTIONS_PER_HOST, self.stopping)
        self._hosts: dict[str, _HostState] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def authorization(self, host: Literal["huggingface", "github"]) -> str | None:
        """Return the header for the token in driftwatch.yaml, or else for that in the host's usual variable."""
        if written := self._tokens.get(host):
            token = reveal(written, where := f"driftwatch.yaml: tokens.{host}")
        else:
            token = os.environ.get(where := TOKEN_VARIABLES[host], "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("holds characters that no token has", where=where, fix="Copy the token again.")
        return f"Bearer {secrets.remember(token)}" if token else None

    def get(self, url: str, options: FetchOptions) -> list[HttpReply]:
        """Follow the URL's redirects, and return the reply of each hop. The last may have any other status."""
        options = replace(options, deadline=min(options.deadline, time.monotonic() + _total_seconds()))
        hops: list[HttpReply] = []
        try:
            chain = RedirectChain(self._http, url, MAX_REDIRECTS, options.authorization)
            while True:
                host = self._hosts.setdefault(chain.origin, _HostState())
                if options.robots:
                    self._obey_robots(chain, host, options)
                hops.append(reply := self._get_with_retries(chain, host, options))
                if not (location := reply.location or _refresh_target(reply)):
                    return hops
                chain.follow(location)
                if not is_url(chain.url):
                    raise OutOfBounds(f"redirects to '{masked_url(name_of(chain.url))[:80]}', which is no web address")
                options = replace(options, zones=options.zones & within_reach(reply.zone))
        except NetworkError as error:
            raise _unreadable(error) from None

    def _get_with_retries(self, chain: RedirectChain, host: _HostState, options: FetchOptions) -> HttpReply:
        wait_until = min(options.deadline, time.monotonic() + MAX_WAIT_SECONDS)
        headers = {**_HEADERS, **options.headers(chain.url)}

        def attempt() -> HttpReply:
            if (wait := host.limited_until - time.monotonic()) > 0:
                if host.limited_until > wait_until:
                    raise SourceUnreadable(f"the server limits requests, and asks for a wait of {wait:.0f} s")
                self.stopping.wait(wait)
            with host.slots:
                timeouts = Timeouts(CONNECT_SECONDS, options.silence, options.deadline - time.monotonic())
                reply = chain.get(
                    timeouts, options.max_bytes, headers, truncate=options.truncate, allowed_zones=options.zones
                )
            if not is_transient(reply):
                return reply
            if (asked := _requested_wait(reply)) is not None and reply.status in (403, 429):
                host.limited_until = max(host.limited_until, time.monotonic() + asked)
                raise _TransientStatus(reply, 0, retryable=True)
            # An outage may be this page's alone, so other requests to the host do not wait.
            raise _TransientStatus(reply, asked or 0, retryable=time.monotonic() + (asked or 0) < wait_until)

        try:
            # A second timeout would make a dead source slow.
            return retry(attempt, AttemptFailed, Backoff(PAUSES, timeout_retries=0), self.stopping.wait)
        except _TransientStatus as last:
            return last.reply

    def _obey_robots(self, chain: RedirectChain, host: _HostState, options: FetchOptions) -> None:
        with host.robots_lock:
            if host.robots is None:
                host.robots = self._read_robots(chain.origin, options)
        if isinstance(host.robots, SourceUnreadable):
            raise SourceUnreadable(host.robots.problem)
        if not host.robots.can_fetch(chain.url, _ROBOT_NAME):
            raise SourceUnreadable(
                f"the robots.txt of {chain.origin} forbids fetching it",
                fix=f"Ask the vendor to allow the agent '{_ROBOT_NAME}', or save the page and name the file.",
            )

    def _read_robots(self, origin: str, options: FetchOptions) -> Protego | SourceUnreadable:
        """Return the host's rules. By RFC 9309, a missing file allows all, and a failing server forbids all."""
        limits = FetchOptions(options.zones, robots=False, max_bytes=_ROBOTS_BYTES, truncate=True)
        try:
            reply = self.get(f"{origin}/robots.txt", replace(limits, deadline=options.deadline))[-1]
        except OutOfBounds:
            if options.zones != ANYWHERE:
                raise  # Not remembered, since the user may name this host too.
            return Protego.parse("")
        except TooManyRedirects:
            return Protego.parse("")
        except SourceUnreadable as failure:
            return failure
        if (reply.status >= 500 or reply.status == 429) and not is_challenge(reply):
            return SourceUnreadable(f"the server answered HTTP {reply.status} for robots.txt, so it was not fetched")
        return Protego.parse(reply.body.decode("utf-8-sig", errors="replace") if reply.ok else "")


def is_challenge(reply: HttpReply) -> bool:
    """Whether the reply is a bot challenge of Cloudflare or AWS."""
    return reply.headers.get("cf-mitigated", "").lower() == "challenge" or "x-amzn-waf-action" in reply.headers


def is_transient(reply: HttpReply) -> bool:
    """Whether the reply is an error that a later request may not get."""
    is_rate_limit = reply.status == 403 and _requested_wait(reply) is not None  # GitHub sends 403 for 429.
    return (reply.status in _TRANSIENT_STATUSES or is_rate_limit) and not is_challenge(reply)


def _requested_wait(reply: HttpReply) -> float | None:
    """Return the seconds in Retry-After, or else in the rate-limit headers of the Hub or of GitHub."""
    if (seconds := retry_after(reply.headers)) is not None:
        return seconds
    if hub := re.search(r"\br=0; ?t=(\d{1,9})", reply.headers.get("ratelimit", "")):
        return float(hub[1])
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"\d{1,12}", reset):
        return max(0.0, int(reset) - time.time())
    return None


def _refresh_target(reply: HttpReply) -> str | None:
    """Return the target of the stub that a static site leaves in place of a moved page."""
    if not reply.ok or len(reply.body) >= _STUB_BYTES or is_challenge(reply):
        return None
    if b"<noscript" in reply.body or b"<table" in reply.body or not (refresh := _REFRESH.search(reply.body)):
        return None
    return html.unescape(refresh[1].decode(errors="replace"))


def _unreadable(error: NetworkError) -> SourceUnreadable:
    if error.kind == "blocked":
        return OutOfBounds(str(error))
    if error.kind == "redirects":
        return TooManyRedirects(str(error), fix="Check the URL in a browser.")
    if error.kind == "too_large":
        return SourceUnreadable(str(error), fix="Check that this is the card.")
    return SourceUnreadable(f"could not be fetched: {error}")


def _total_seconds() -> float:
    written = os.environ.get("DRIFTWATCH_FETCH_TIMEOUT", "").strip()
    if written and not (re.fullmatch(r"\d+(\.\d+)?", written) and float(written)):
        raise InputError(f"'{written}' is no time", where="DRIFTWATCH_FETCH_TIMEOUT", fix="Give seconds, as in 120.")
    return float(written or TOTAL_SECONDS)
