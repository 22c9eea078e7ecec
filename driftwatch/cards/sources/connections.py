"""Connections that go only to permitted addresses, and never outlast their call's deadline.

A host is resolved once, and the socket is opened to an address that passed the guard, so a name that
resolves differently the second time gains nothing.
"""

import http.client
import io
import socket
import threading
import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import select_proxy
from urllib3.connection import HTTPConnection, HTTPSConnection

from driftwatch.cards.sources.fetch_errors import OutOfBounds
from driftwatch.net.addresses import NetworkZone, zone_of
from driftwatch.net.certificates import trusting

CONNECT_SECONDS = 5.0
_POLL_SECONDS = 0.25
_MOST_ADDRESSES = 3


@dataclass
class RequestTerms:
    """The terms of the request that this thread is making."""

    zones: frozenset[NetworkZone]
    deadline: float
    """On the monotonic clock."""
    silence: float
    """The longest that the server may send nothing."""
    stopping: threading.Event
    reached: NetworkZone = NetworkZone.PUBLIC

    def patience(self, most: float) -> float:
        """How long the next wait may last."""
        left = self.deadline - time.monotonic()
        if left <= 0 or self.stopping.is_set():
            raise TimeoutError
        return min(left, most)

    def refusal(self, zone: NetworkZone) -> OutOfBounds:
        return OutOfBounds(f"leads to a {zone} address, where that page may not send us")


current_call: ContextVar[RequestTerms] = ContextVar("current_call")


def _connect(host: str, port: int, call: RequestTerms) -> socket.socket:
    found = [(family, address) for family, *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    permitted = [(family, address) for family, address in found if zone_of(str(address[0])) in call.zones]
    if not permitted:
        raise call.refusal(zone_of(str(found[0][1][0])))
    # One address of each family comes first, so that a network without IPv6 still gets through.
    firsts = list({family: (family, address) for family, address in reversed(permitted)}.values())
    failure: OSError = TimeoutError()
    for family, address in sorted(permitted, key=lambda each: each not in firsts)[:_MOST_ADDRESSES]:
        try:
            return _open(family, address, call)
        except OSError as error:
            failure = error
    raise failure


def _open(family: int, address: Any, call: RequestTerms) -> socket.socket:
    sock = socket.socket(family, socket.SOCK_STREAM)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(call.patience(CONNECT_SECONDS))
        sock.connect(address)
    except OSError:
        sock.close()
        raise
    return sock


class _PacedReader(io.RawIOBase):
    """A socket's timeout bounds one read. This bounds them all, against a server that drips its reply."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock, self._call = sock, current_call.get()
        self._stream = sock.makefile("rb", buffering=0)  # Keeps the socket open until the reply is read.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        # In short waits, so that Ctrl-C need not sit out a silent server.
        give_up = time.monotonic() + self._call.silence
        while time.monotonic() < give_up:
            self._sock.settimeout(self._call.patience(_POLL_SECONDS))
            with suppress(TimeoutError):
                return self._sock.recv_into(buffer)
        raise TimeoutError

    def close(self) -> None:
        self._stream.close()
        super().close()


class _PacedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        unpaced, self.fp = self.fp, io.BufferedReader(_PacedReader(sock))
        unpaced.close()


class _Connection(HTTPConnection):
    response_class = _PacedResponse
    zone: NetworkZone | None = None

    def _new_conn(self) -> socket.socket:
        if self.proxy:
            return super()._new_conn()
        call = current_call.get()
        sock = _connect(self.host, self.port, call)
        self.zone = call.reached = zone_of(sock.getpeername()[0])
        return sock

    def request(self, *args: Any, **kwargs: Any) -> None:
        # A connection kept alive was opened under the terms of another call.
        if self.sock is not None and self.zone is not None:
            call = current_call.get()
            if self.zone not in call.zones:
                raise call.refusal(self.zone)
            call.reached = self.zone
        super().request(*args, **kwargs)


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


_POOLS: Any = {"http": _Pool, "https": _SecurePool}


class GuardedAdapter(HTTPAdapter):
    """Sends under the terms of `current_call`."""

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, **kwargs)
        self.poolmanager.pool_classes_by_scheme = _POOLS

    def proxy_manager_for(self, proxy: str, **proxy_kwargs: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **proxy_kwargs)
        if isinstance(manager, urllib3.ProxyManager):
            manager.pool_classes_by_scheme = _POOLS
        return manager

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        authorities = verify if isinstance(verify, str) else requests.utils.DEFAULT_CA_BUNDLE_PATH
        return host, {"ssl_context": trusting(authorities)} if host["scheme"] == "https" else {}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies."""

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        if select_proxy(str(request.url), kwargs.get("proxies")):
            _guard_proxied(urlsplit(str(request.url)).hostname or "", current_call.get())
        return super().send(request, *args, **kwargs)


def zones_of_host(host: str) -> set[NetworkZone]:
    """A name that is unknown here counts as public: behind a proxy, most are."""
    try:
        return {zone_of(str(found[4][0])) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)}
    except (OSError, UnicodeError):
        return {NetworkZone.PUBLIC}


def _guard_proxied(host: str, call: RequestTerms) -> None:
    """The proxy picks the address, so each one that the name has here must pass."""
    zones = zones_of_host(host)
    if refused := zones - call.zones:
        raise call.refusal(min(refused))
    call.reached = zones.pop() if len(zones) == 1 else NetworkZone.PUBLIC
