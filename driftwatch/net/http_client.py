"""The HTTP client. It bounds each request in time and size, follows no redirect and makes no retry."""

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from http.client import HTTPException
from typing import NamedTuple

import urllib3

from driftwatch import __version__
from driftwatch.base.files import MB
from driftwatch.base.urls import basic_auth, split_login
from driftwatch.net.addresses import NetworkZone
from driftwatch.net.certificates import https_context
from driftwatch.net.connections import POOL_CLASSES, RequestState, StaleConnection, current_request, zones_of_host
from driftwatch.net.network_error import NetworkError, classify, invalid_url
from driftwatch.net.proxies import proxy_for
from driftwatch.net.time_limits import TimeLimit

USER_AGENT = f"driftwatch/{__version__}"
DEFAULT_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
CHUNK_BYTES = 64 * 1024

_MAX_POOLS = 32
_FAILURES = (urllib3.exceptions.HTTPError, HTTPException, OSError, ValueError)
_socket_timeout = lru_cache(urllib3.Timeout)


class Timeouts(NamedTuple):
    """The seconds that a request may take."""

    connect: float
    silence: float
    """For each read."""
    total: float
    """From the DNS look-up to the body's last byte."""


class RequestTimedOut(NetworkError):
    """The time ran out after the request was sent, so the server may have acted on it."""

    def __init__(self) -> None:
        super().__init__("timeout", "timed out")


class HttpResponse:
    """A response whose body is read as it arrives. Reading raises NetworkError."""

    def __init__(self, raw: urllib3.BaseHTTPResponse, request: RequestState) -> None:
        self.raw = raw
        self.status: int = raw.status
        self.headers: Mapping[str, str] = raw.headers
        """Names match in any letter case."""
        self.zone = request.zone
        self.time_limit = request.time_limit
        self._request = request

    def chunks(self) -> Iterator[bytes]:
        """Yield the decompressed body in pieces."""
        try:
            while chunk := self.raw.read1(CHUNK_BYTES):
                if not self.raw.connection:  # It is back in the pool, and may carry another thread's request.
                    self.time_limit.abort = None
                yield chunk
        except _FAILURES as error:
            raise _failure(error, self._request, "the reply was cut short") from None
        self.time_limit.abort = None
        if self.time_limit.expired:  # A body of no stated length seems to end where it was cut.
            raise RequestTimedOut

    def read(self, max_bytes: int, *, truncate: bool = False) -> bytes:
        """Return the decompressed body. One that is longer than `max_bytes` is an error or, with `truncate`, is cut."""
        too_large = NetworkError("too_large", f"it is larger than the limit of {max_bytes / MB:g} MB")
        if not truncate and (self.raw.length_remaining or 0) > max_bytes:
            raise too_large
        body = bytearray()
        for chunk in self.chunks():
            body += chunk
            if len(body) > max_bytes:
                if truncate:
                    return bytes(body[:max_bytes])
                raise too_large
        return bytes(body)


class _Destination(NamedTuple):
    pool: urllib3.HTTPConnectionPool
    target: str
    """The path or, for a proxy that forwards the request, the whole URL."""
    proxied_host: str | None


class HttpClient:
    """Keeps connections open, and uses the proxy and the certificate authorities of the environment. Thread-safe."""

    def __init__(self, connections_per_host: int = 1, cancel: threading.Event | None = None) -> None:
        """Once `cancel` is set, all requests time out."""
        self._connections, self._cancel = connections_per_host, cancel
        self._managers: dict[str | None, urllib3.PoolManager] = {}
        # Parsing a URL and searching the environment cost as much as the rest of a request.
        self._proxy_for = lru_cache(None)(proxy_for)
        self._destination = lru_cache(_MAX_POOLS)(self._find_destination)

    def check_url(self, url: str) -> None:
        """Raise the error that a request would for a wrong URL, proxy or CA bundle. Nothing is sent."""
        self._destination(url)

    @contextmanager
    def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        timeouts: Timeouts,
        *,
        body: bytes | None = None,
        allowed_zones: frozenset[NetworkZone] | None = None,
    ) -> Iterator[HttpResponse]:
        """Send a request, and yield its response, whatever the status. Raises NetworkError if there is none.

        `allowed_zones` turns the address guard on. A login in the URL is not sent: put it in `headers`.
        """
        with TimeLimit(timeouts.total, self._cancel) as time_limit:
            request = RequestState(time_limit, allowed_zones)
            token = current_request.set(request)
            try:
                raw = self._send(method, self._destination(url), headers, timeouts, body, request)
            except _FAILURES as error:
                raise _failure(error, request) from None
            finally:
                current_request.reset(token)
            try:
                if time_limit.expired:  # Headers seem to end where they were cut.
                    raise RequestTimedOut
                yield HttpResponse(raw, request)
            finally:
                if raw.connection:  # Part of the body is unread.
                    raw.close()
                    raw.release_conn()

    def close(self) -> None:
        """Close the idle connections. The client can still be used."""
        self._destination.cache_clear()
        while self._managers:
            pools = self._managers.popitem()[1].pools
            for key in pools.keys():  # noqa: SIM118 - the container cannot be iterated
                pools[key].close()

    def _send(
        self,
        method: str,
        destination: _Destination,
        headers: Mapping[str, str],
        timeouts: Timeouts,
        body: bytes | None,
        request: RequestState,
    ) -> urllib3.BaseHTTPResponse:
        if destination.proxied_host and request.allowed_zones is not None:
            # The proxy picks the address, so each one that the name has here must pass.
            request.admit(zones_of_host(destination.proxied_host))
        while request.time_limit.seconds_left():
            with suppress(StaleConnection):  # Each stale connection is closed, and a new one is never stale.
                return destination.pool.urlopen(
                    method,
                    destination.target,
                    body=body,
                    headers=headers,
                    retries=False,
                    redirect=False,
                    assert_same_host=False,
                    timeout=_socket_timeout(connect=timeouts.connect, read=timeouts.silence),
                    preload_content=False,
                    release_conn=False,
                )
        raise TimeoutError

    def _find_destination(self, url: str) -> _Destination:
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            raise invalid_url() from None
        if parts.scheme not in POOL_CLASSES or not parts.host:
            raise invalid_url()
        proxy = self._proxy_for(origin := f"{parts.scheme}://{parts.netloc}")
        manager = self._managers.get(proxy) or self._managers.setdefault(proxy, self._new_manager(proxy))
        uses_tls = "https" in (parts.scheme, manager.proxy and manager.proxy.scheme)
        pool = manager.connection_from_url(origin, {"ssl_context": https_context()} if uses_tls else None)
        target = origin + parts.request_uri if proxy and parts.scheme == "http" else parts.request_uri
        return _Destination(pool, target, parts.host.strip("[]") if proxy else None)

    def _new_manager(self, proxy: str | None) -> urllib3.PoolManager:
        manager = urllib3.PoolManager(_MAX_POOLS, maxsize=self._connections)
        if proxy:
            url, login = split_login(proxy)
            try:
                manager = urllib3.ProxyManager(
                    url,
                    _MAX_POOLS,
                    maxsize=self._connections,
                    proxy_headers={"Proxy-Authorization": basic_auth(login)} if login else None,
                    proxy_ssl_context=https_context() if url.lower().startswith("https:") else None,
                )
            except ValueError:
                problem = "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is no http:// or https:// URL"
                raise NetworkError("invalid_url", problem) from None
        manager.pool_classes_by_scheme = POOL_CLASSES
        return manager


def _failure(error: BaseException, request: RequestState, fallback: str | None = None) -> NetworkError:
    failure = classify(TimeoutError() if request.time_limit.expired else error, fallback)
    return RequestTimedOut() if failure.timed_out and request.sent else failure


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a response asks us to wait. `headers` must ignore case."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    try:
        until = parsedate_to_datetime(headers["retry-after"])
    except (KeyError, ValueError):
        return None
    return max(0.0, (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
