"""urllib3 connections that apply the address guard and the time limit of the request that uses them.

A host is resolved once, and the socket is opened to an address that passed the guard, so a name that resolves
differently the second time gains nothing.
"""

import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from driftwatch.net.addresses import NetworkZone, zone_of
from driftwatch.net.network_error import NetworkError
from driftwatch.net.time_limits import TimeLimit, within

_MAX_ADDRESSES = 3
_STALE_SECONDS = 1
_STREAM_TYPES = ("text/event-stream", "application/vnd.amazon.eventstream")
# Probes keep a NAT or a firewall from forgetting a connection while a model thinks. macOS has the second name.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}


@dataclass(slots=True)
class RequestState:
    """What a connection must know of the request that it carries, and what it reports back."""

    time_limit: TimeLimit
    allowed_zones: frozenset[NetworkZone] | None = None
    """None turns the address guard off."""
    zone: NetworkZone = NetworkZone.PUBLIC
    """The server's zone. It is found out only under the guard."""
    sent: bool = False
    """Whether the whole request went out, so that the server may have acted on it."""

    def admit(self, zones: set[NetworkZone]) -> None:
        """Note the server's zone, or raise NetworkError if any zone that it may be in is not allowed."""
        if self.allowed_zones is not None and (refused := zones - self.allowed_zones):
            raise NetworkError("blocked", f"leads to a {min(refused)} address, where that page may not send us")
        self.zone = min(zones) if len(zones) == 1 else NetworkZone.PUBLIC


current_request: ContextVar[RequestState] = ContextVar("current_request")
"""urllib3 passes nothing of a request on to its connection, so `HttpClient` sets this."""


class StaleConnection(Exception):
    """The server had closed the connection after its last stream, as llama.cpp does without saying so."""


def is_event_stream(status: int, headers: Mapping[str, str]) -> bool:
    return status < 300 and headers.get("content-type", "").lower().startswith(_STREAM_TYPES)


def zones_of_host(host: str) -> set[NetworkZone]:
    """Return the zones of the host's addresses. A name unknown here counts as public: behind a proxy, most are."""
    try:
        return {zone_of(str(found[4][0])) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)}
    except (OSError, UnicodeError):
        return {NetworkZone.PUBLIC}


class _Connection(HTTPConnection):
    _peer = ""
    _has_streamed = False

    def _new_conn(self) -> socket.socket:
        request = current_request.get()
        # Behind a proxy the peer is the proxy, and `HttpClient` has checked the server's name.
        sock, self._peer = _connect(self._dns_host, self.port, self._seconds, request, guard=not self.proxy)
        self._has_streamed = False
        self._attach(sock, request)
        return sock

    def request(self, *args: Any, **kwargs: Any) -> None:
        if self.sock is not None:  # It may have been opened for another request, which allowed other zones.
            self._attach(getattr(self.sock, "socket", self.sock), current_request.get())  # TLS in TLS wraps it.
        super().request(*args, **kwargs)

    def getresponse(self) -> Any:
        current_request.get().sent, sent_at = True, time.monotonic()
        try:
            response = super().getresponse()
        except ConnectionError:
            if self._has_streamed and time.monotonic() - sent_at < min(_STALE_SECONDS, self._seconds / 2):
                raise StaleConnection from None
            raise
        self._has_streamed = is_event_stream(response.status, response.headers)
        return response

    @property
    def _seconds(self) -> float:
        """The connect timeout or, once the request is sent, the read timeout."""
        return float(self.timeout)  # type: ignore[arg-type]

    def _attach(self, sock: socket.socket, request: RequestState) -> None:
        if request.allowed_zones is not None and not self.proxy:
            request.admit({zone_of(self._peer)})
        request.time_limit.abort = partial(socket.socket.shutdown, sock, socket.SHUT_RDWR)


def _connect(host: str, port: int, seconds: float, request: RequestState, *, guard: bool) -> tuple[socket.socket, str]:
    """Return a connected socket, and the IP address that it is connected to."""
    look_up = partial(socket.getaddrinfo, host.strip("[]"), port, type=socket.SOCK_STREAM)
    found = [(family, address) for family, *_, address in within(request.time_limit.seconds_left(), look_up)]
    if guard and request.allowed_zones is not None:
        allowed = [(family, address) for family, address in found if zone_of(str(address[0])) in request.allowed_zones]
        if not allowed:
            request.admit({zone_of(str(found[0][1][0]))})
        found = allowed
    # One address of each family comes first, so that a network without IPv6 still gets through.
    firsts = dict(reversed(found)).items()
    failure: OSError = TimeoutError()
    for family, address in sorted(found, key=lambda entry: entry not in firsts)[:_MAX_ADDRESSES]:
        if not (left := request.time_limit.seconds_left()):
            raise TimeoutError
        try:
            return _open_socket(family, address, min(seconds, left)), str(address[0])
        except OSError as error:
            failure = error
    raise failure


def _open_socket(family: int, address: Any, seconds: float) -> socket.socket:
    sock = socket.socket(family, socket.SOCK_STREAM)
    with suppress(OSError):
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEP_ALIVE.items():
            if hasattr(socket, name):
                sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    try:
        sock.settimeout(seconds)
        sock.connect(address)
    except OSError:
        sock.close()
        raise
    return sock


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _ConnectionPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsConnectionPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


POOL_CLASSES: Any = {"http": _ConnectionPool, "https": _TlsConnectionPool}
