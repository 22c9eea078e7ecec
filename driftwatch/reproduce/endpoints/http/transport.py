"""POSTs to one server over kept connections, with no redirects, time limits and a limit on size.

The proxy and the CA bundle are chosen once, by the rules of `requests`. Each call then goes straight to urllib3, at a
fraction of the CPU, and `requests` is not even imported unless there is a proxy or a failure to describe.
"""

import os
import socket
import ssl
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPException
from itertools import chain
from pathlib import Path
from typing import Any

import urllib3

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.net.certificates import custom_authorities
from driftwatch.net.time_limits import TimeLimit, on_expiry
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.reply_memory import make_room, require_size

MAX_STREAM_BYTES = 128 * MB
"""A stream wraps each token in an event of a few hundred bytes."""
STREAM_TIMEOUTS = 20
"""A whole stream may last this many times as long as its longest silence."""

_CONNECT_SECONDS = 10
_DRAIN_SECONDS = 0.5
_STALE_SECONDS = 1
_CHUNK = 64 * 1024
_BLANK = b" \t\r\n\xef\xbb\xbf"
_STREAM_TYPES = ("text/event-stream", "application/vnd.amazon.eventstream")
_BROKEN = (urllib3.exceptions.HTTPError, HTTPException, OSError)
# Probes keep a NAT or a firewall from forgetting a connection while the model thinks. macOS names the first otherwise.
_PROBES = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}


class Response:
    """A response whose body is read as it arrives."""

    def __init__(self, response: urllib3.BaseHTTPResponse, deadline: TimeLimit, timeout: float) -> None:
        self.status: int = response.status
        self.headers: Mapping[str, str] = response.headers
        self.is_stream = _says_stream(response)
        self.has_begun = False
        self._response, self._deadline, self._timeout = response, deadline, timeout

    def chunks(self) -> Iterable[bytes]:
        """The body. Its first bytes settle `is_stream`, since servers mislabel both streams and plain JSON."""
        rest, first = self._read(), b""
        while not (start := first.lstrip(_BLANK)[:1]) and (chunk := next(rest, b"")):
            first = chunk if len(first) > _CHUNK else first + chunk
        looks_streamed = start in (b"d", b"e", b":", b"\0") or (self.is_stream and start not in (b"{", b"[", b"<"))
        self.is_stream = self.status < 300 and looks_streamed
        self.has_begun = True
        if self.is_stream:
            self._deadline.move(STREAM_TIMEOUTS * self._timeout)
        return chain([first], rest)

    def drain(self) -> None:
        """Reads what follows a stream's last event, so that the connection can be used again, but waits little."""
        self._deadline.move(_DRAIN_SECONDS)
        with suppress(*_BROKEN):
            while self._response.read1(_CHUNK):
                pass

    def make_room(self, size: int) -> None:
        make_room(size, self._deadline)

    def _read(self) -> Iterator[bytes]:
        size = 0
        while chunk := self._response.read1(_CHUNK):
            size += len(chunk)
            if self.is_stream:
                require_size(size, MAX_STREAM_BYTES)
            else:
                require_size(size)
                self.make_room(size)
            yield chunk
        if self._deadline.missed:  # A reply of no stated length seems to end where it was cut.
            raise TimeoutError


def _says_stream(response: urllib3.BaseHTTPResponse) -> bool:
    return response.status < 300 and response.headers.get("content-type", "").lower().startswith(_STREAM_TYPES)


class _Stale(Exception):
    """The server had closed the connection after its last stream, as llama.cpp does without saying so."""


class _Watched:
    """Mixed into the pool's connection class, to keep its socket alive and hand it to each call's deadline."""

    sock: socket.socket
    timeout: float
    _has_streamed = False

    @property
    def _socket(self) -> socket.socket:
        return getattr(self.sock, "socket", self.sock)  # TLS through a TLS proxy wraps it once more.

    def connect(self) -> None:
        super().connect()  # type: ignore[misc]
        self._has_streamed = False
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _PROBES.items():
                if hasattr(socket, name):
                    self._socket.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    def getresponse(self) -> Any:
        on_expiry(partial(socket.socket.shutdown, self._socket, socket.SHUT_RDWR))
        sent = time.monotonic()
        try:
            response = super().getresponse()  # type: ignore[misc]
        except ConnectionError:
            if self._has_streamed and time.monotonic() - sent < min(_STALE_SECONDS, self.timeout / 2):
                raise _Stale from None
            raise
        self._has_streamed = _says_stream(response)
        return response


class Transport:
    def __init__(self, url: str, *, connections: int, timeout: float, where: str) -> None:
        self._seconds = timeout
        self._timeout = urllib3.Timeout(connect=min(timeout, _CONNECT_SECONDS), read=timeout)
        try:
            self._url = urllib3.util.parse_url(url)
            self._manager = _pool_manager(url, connections, _tls_context() if self._url.scheme == "https" else None)
            self._pool = self._new_pool()
        except (urllib3.exceptions.HTTPError, ValueError):
            fix = "Check it, and the proxy variables (HTTPS_PROXY, HTTP_PROXY, ALL_PROXY)."
            raise InputError("cannot be used as a URL", where=where, fix=fix) from None
        self._is_forwarded = isinstance(self._manager, urllib3.ProxyManager) and self._url.scheme == "http"

    def target(self, url: str) -> str:
        """What a request names to reach a URL on this server."""
        parsed = urllib3.util.parse_url(url)
        return parsed.url if self._is_forwarded else parsed.request_uri

    def _new_pool(self) -> urllib3.HTTPConnectionPool:
        pool = self._manager.connection_from_url(self._url.url)
        pool.ConnectionCls = type("Connection", (_Watched, pool.ConnectionCls), {})
        return pool

    @contextmanager
    def post(self, target: str, body: bytes, headers: Mapping[str, str]) -> Iterator[Response]:
        """Raises CallFailed where the connection fails or the time runs out, also while the body is read."""
        received = response = None
        try:
            with TimeLimit(self._seconds) as deadline:
                received = self._open(target, body, headers)
                yield (response := Response(received, deadline, self._seconds))
        except _BROKEN as error:
            if not (deadline.missed or isinstance(error, urllib3.exceptions.ReadTimeoutError)):
                raise _unreachable(error) from None
            told = f"{self._seconds:g} s"
            if response and response.is_stream:
                is_endless = deadline.missed and response.has_begun
                told = f"{STREAM_TIMEOUTS * self._seconds:g} s of streaming" if is_endless else f"{told} of silence"
            raise CallFailed("transient", f"timed out after {told}", slow=True) from None
        finally:
            if received is not None and received.connection:  # Part of the body is unread.
                received.close()
                received.release_conn()

    def _open(self, target: str, body: bytes, headers: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
        while True:  # Each stale connection is closed, and a new one is never stale.
            with suppress(_Stale):
                return self._pool.urlopen(
                    "POST",
                    target,
                    body=body,
                    headers=headers,
                    retries=False,
                    redirect=False,
                    assert_same_host=False,
                    timeout=self._timeout,
                    preload_content=False,
                    release_conn=False,
                )

    def close_connections(self) -> None:
        self._pool.close()
        self._manager.clear()
        self._pool = self._new_pool()


def _pool_manager(url: str, connections: int, tls: ssl.SSLContext | None) -> urllib3.PoolManager:
    if any(name.lower().endswith("_proxy") for name in os.environ):
        from requests import adapters, utils

        if proxy := utils.select_proxy(url, utils.get_environ_proxies(url)):
            proxy = proxy if "://" in proxy else f"http://{proxy}"
            options = {"proxy_ssl_context": _tls_context()} if proxy.startswith("https:") else {}
            options |= {"ssl_context": tls} if tls else {}
            adapter = adapters.HTTPAdapter(pool_maxsize=connections)
            manager: urllib3.PoolManager = adapter.proxy_manager_for(proxy, **options)
            return manager
    return urllib3.PoolManager(maxsize=connections, ssl_context=tls)


def _tls_context() -> ssl.SSLContext:
    """One for all the connections, since reading a CA bundle takes longer than a handshake."""
    import certifi

    trusted = custom_authorities() or certifi.where()
    context = urllib3.util.create_urllib3_context()
    context.load_verify_locations(*((None, trusted) if Path(trusted).is_dir() else (trusted,)))
    return context


def _unreachable(error: BaseException) -> CallFailed:
    from driftwatch.net.sessions import describe_failure

    reason = describe_failure(error)
    if isinstance(error, urllib3.exceptions.ProxyError):
        reason = f"through the proxy: {reason}"
    return CallFailed("address" if "certificate" in reason else "transient", reason)
