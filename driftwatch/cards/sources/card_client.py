"""A polite HTTP client for one check: redirects under the address guard, robots.txt, and brief retries."""

import base64
import html
import math
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self
from urllib.parse import urljoin

import requests
from protego import Protego

from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.urls import masked_url
from driftwatch.cards.sources.connections import GuardedAdapter, RequestTerms
from driftwatch.cards.sources.exchange import HttpReply, NoReply, exchange
from driftwatch.cards.sources.fetch_errors import OutOfBounds
from driftwatch.cards.sources.fetched_page import MAX_BYTES
from driftwatch.cards.sources.source_names import is_url, name_of, origin_of, split_login
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.net.addresses import ANYWHERE, NetworkZone, within_reach
from driftwatch.net.sessions import new_session
from driftwatch.spec.secret import TOKEN_VARIABLES, Tokens, reveal

LANGUAGE = "en"
DEADLINE_SECONDS = 120.0
SILENCE_SECONDS = 15.0
MOST_REDIRECTS = 10
PAUSES = (0.25, 0.75)
"""Before the second and the third try, where the server names no wait."""
MOST_WAIT_SECONDS = 10.0
"""In all, for one request. A server that asks for more is left alone until the next check."""
AT_ONCE_PER_HOST = 8

_HEADERS = {
    "Accept": "text/html, text/markdown, application/pdf, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
    "Accept-Language": LANGUAGE,
}
_ROBOT = "driftwatch"
_ROBOTS_BYTES = 512 * 1024
_REDIRECTS = (301, 302, 303, 307, 308)
_STUB_BYTES = 2048
_REFRESH = re.compile(rb"""<meta\s+http-equiv=["']?refresh["']?\s+content=["']\d\s*;\s*url=['"]?([^"'>]+)""", re.I)


class Loop(SourceUnreadable):
    """Redirects without end."""


@dataclass(frozen=True)
class FetchOptions:
    """How to get a URL."""

    zones: frozenset[NetworkZone] = ANYWHERE
    """Where the first hop may lead. Each later one stays within reach of the one before."""
    authorization: str | None = None
    """Sent to the first hop's origin alone."""
    headers: Callable[[str], Mapping[str, str]] = lambda url: {}
    """Further headers, for the URL of each hop."""
    robots: bool = True
    """False for an API, which robots.txt does not govern."""
    limit: int = MAX_BYTES
    cut: bool = False
    deadline: float = math.inf
    silence: float = SILENCE_SECONDS


@dataclass
class _Host:
    turns: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(AT_ONCE_PER_HOST))
    robots_lock: threading.Lock = field(default_factory=threading.Lock)
    robots: Protego | SourceUnreadable | None = None
    quiet_until: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)


class CardClient:
    """Thread-safe. It remembers each host's robots.txt and wish for quiet for as long as it lives."""

    def __init__(self, stopping: threading.Event | None = None, tokens: Tokens | None = None) -> None:
        self._tokens = dict(tokens or ())
        self.stopping = stopping or threading.Event()
        self._adapter = GuardedAdapter(pool_connections=32, pool_maxsize=AT_ONCE_PER_HOST)
        self._hosts: dict[str, _Host] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._adapter.close()

    def authorization(self, host: Literal["huggingface", "github"]) -> str | None:
        """The header for the token that driftwatch.yaml gives, or else the host's usual variable."""
        if written := self._tokens.get(host):
            token = reveal(written, where := f"driftwatch.yaml: tokens.{host}")
        else:
            token = os.environ.get(where := TOKEN_VARIABLES[host], "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("holds characters that no token has", where=where, fix="Copy the token again.")
        return f"Bearer {secrets.remember(token)}" if token else None

    def get(self, url: str, ask: FetchOptions) -> list[HttpReply]:
        """The answer at each hop. The last is no redirect, but may have any other status."""
        url, login = split_login(url.partition("#")[0])
        authorization = f"Basic {base64.b64encode(login.encode()).decode()}" if login else ask.authorization
        ask = replace(ask, deadline=min(ask.deadline, time.monotonic() + _deadline_seconds()))
        session, home = self._session(), _origin(url)
        hops: list[HttpReply] = []
        while len(hops) <= MOST_REDIRECTS:
            if ask.robots:
                self._obey_robots(url, ask)
            headers = dict(ask.headers(url))
            if authorization and _origin(url) in (home, home.replace("http:", "https:", 1)):
                headers["Authorization"] = authorization
            hops.append(self._insist(session, url, headers, ask))
            if not (target := _redirect(hops[-1])):
                return hops
            url, ask = target, replace(ask, zones=ask.zones & within_reach(hops[-1].zone))
        raise Loop(f"redirects more than {MOST_REDIRECTS} times", fix="Check the URL in a browser.")

    def _session(self) -> requests.Session:
        """One for each call, so that cookies last through its redirects and no longer."""
        session = new_session()
        session.headers.update(_HEADERS)
        session.mount("http://", self._adapter)
        session.mount("https://", self._adapter)
        # Or requests reads a redirect's whole body, however large, even when told not to follow it.
        session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
        return session

    def _host(self, url: str) -> _Host:
        return self._hosts.setdefault(_origin(url), _Host())

    def _insist(self, session: requests.Session, url: str, headers: Mapping[str, str], ask: FetchOptions) -> HttpReply:
        host = self._host(url)
        give_up = min(ask.deadline, time.monotonic() + MOST_WAIT_SECONDS)

        # Searching the environment for proxies costs as much as the rest of a request, so it is done once a host.
        host.settings = host.settings or session.merge_environment_settings(url, {}, None, None, None)
        session.proxies, session.verify = host.settings["proxies"], host.settings["verify"]

        def attempt() -> HttpReply:
            if (wait := host.quiet_until - time.monotonic()) > 0:
                if host.quiet_until > give_up:
                    raise SourceUnreadable(f"the server limits requests, and asks for a wait of {wait:.0f} s")
                self.stopping.wait(wait)
            with host.turns:
                call = RequestTerms(ask.zones, ask.deadline, ask.silence, self.stopping)
                return exchange(session, url, headers, call, ask.limit, cut=ask.cut)

        for pause in PAUSES:
            try:
                answer = attempt()
            except NoReply as failure:
                if not failure.worth_retrying:
                    raise
            else:
                if not answer.is_transient:
                    return answer
                if (asked := answer.asked_wait) is not None and answer.status in (403, 429):
                    host.quiet_until = max(host.quiet_until, time.monotonic() + asked)
                    continue
                # An outage may be this page's alone, so it does not silence the host.
                pause = max(pause, asked or 0.0)
                if time.monotonic() + pause > give_up:
                    return answer
            self.stopping.wait(pause)
        return attempt()

    def _obey_robots(self, url: str, ask: FetchOptions) -> None:
        host = self._host(url)
        with host.robots_lock:
            if host.robots is None:
                host.robots = self._read_robots(_origin(url), ask)
        if isinstance(host.robots, SourceUnreadable):
            raise SourceUnreadable(host.robots.problem)
        if not host.robots.can_fetch(url, _ROBOT):
            raise SourceUnreadable(
                f"the robots.txt of {_origin(url)} forbids fetching it",
                fix=f"Ask the vendor to allow the agent '{_ROBOT}', or save the page and name the file.",
            )

    def _read_robots(self, origin: str, ask: FetchOptions) -> Protego | SourceUnreadable:
        """RFC 9309: no file means no rules, and a server in trouble means that all is forbidden for now."""
        terms = FetchOptions(ask.zones, robots=False, limit=_ROBOTS_BYTES, cut=True, deadline=ask.deadline)
        try:
            answer = self.get(f"{origin}/robots.txt", terms)[-1]
        except OutOfBounds:
            if ask.zones != ANYWHERE:
                raise  # Not remembered, since the user may name this host too.
            return Protego.parse("")
        except Loop:
            return Protego.parse("")
        except SourceUnreadable as failure:
            return failure
        if (answer.status >= 500 or answer.status == 429) and not answer.is_challenge:
            return SourceUnreadable(f"the server answered HTTP {answer.status} for robots.txt, so it was not fetched")
        return Protego.parse(answer.body.decode("utf-8-sig", errors="replace") if answer.ok else "")


def _deadline_seconds() -> float:
    written = os.environ.get("DRIFTWATCH_FETCH_TIMEOUT", "").strip()
    if written and not (re.fullmatch(r"\d+(\.\d+)?", written) and float(written)):
        raise InputError(f"'{written}' is no time", where="DRIFTWATCH_FETCH_TIMEOUT", fix="Give seconds, as in 120.")
    return float(written or DEADLINE_SECONDS)


def _origin(url: str) -> str:
    try:
        return origin_of(url)
    except ValueError:
        raise SourceUnreadable("is no valid URL, or leads to one that is not") from None


def _redirect(answer: HttpReply) -> str | None:
    """Where the answer sends us: by its status, or as the stub that a static site leaves for a moved page."""
    if answer.status in _REDIRECTS and answer.headers.get("location"):
        target = answer.headers["location"].encode("latin-1").decode(errors="replace")
    elif (
        answer.ok
        and len(answer.body) < _STUB_BYTES
        and not (answer.is_challenge or b"<noscript" in answer.body or b"<table" in answer.body)
        and (refresh := _REFRESH.search(answer.body))
    ):
        target = html.unescape(refresh[1].decode(errors="replace"))
    else:
        return None
    try:
        url = urljoin(answer.url, target.strip())
    except ValueError:
        raise SourceUnreadable("redirects to a URL that is not valid") from None
    if not is_url(url):
        raise OutOfBounds(f"redirects to '{masked_url(name_of(url))[:80]}', which is no web address")
    return split_login(url.partition("#")[0])[0]
