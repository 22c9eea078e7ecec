"""POSTs to one URL over kept connections, with no redirects, a deadline and a limit on size.

The proxy and the CA bundle are chosen once, by the rules of `requests`. Each call then goes straight to urllib3, at a
fraction of the CPU, and `requests` is not even imported unless there is a proxy or a failure to describe.
"""

import os
import socket
import ssl
from collections.abc import Mapping
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple

import urllib3

from driftwatch.base.authorities import custom_authorities
from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.reproduce.endpoints.client import MAX_REPLY_BYTES, CallFailed
from driftwatch.reproduce.endpoints.deadlines import Deadline, on_expiry

_CONNECT_SECONDS = 10
_CHUNK = 64 * 1024


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class _Abortable:
    """Mixed into the pool's connection class, to hand each call's socket to its deadline."""

    sock: socket.socket

    def getresponse(self) -> Any:
        inner = getattr(self.sock, "socket", self.sock)  # TLS through a TLS proxy wraps it once more.
        on_expiry(partial(socket.socket.shutdown, inner, socket.SHUT_RDWR))
        return super().getresponse()  # type: ignore[misc]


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
        is_forwarded = isinstance(self._manager, urllib3.ProxyManager) and self._url.scheme == "http"
        self._target = self._url.url if is_forwarded else self._url.request_uri

    def _new_pool(self) -> urllib3.HTTPConnectionPool:
        pool = self._manager.connection_from_url(self._url.url)
        pool.ConnectionCls = type("Connection", (_Abortable, pool.ConnectionCls), {})
        return pool

    def post(self, body: bytes, headers: Mapping[str, str]) -> Response:
        try:
            with Deadline(self._seconds) as deadline:
                response = self._pool.urlopen(
                    "POST",
                    self._target,
                    body=body,
                    headers=headers,
                    retries=False,
                    redirect=False,
                    assert_same_host=False,
                    timeout=self._timeout,
                    preload_content=False,
                    release_conn=False,
                )
                data = _read(response)
        except (urllib3.exceptions.HTTPError, HTTPException, OSError) as error:
            late = deadline.missed or isinstance(error, urllib3.exceptions.ReadTimeoutError)
            raise self._timed_out() if late else _unreachable(error) from None
        if deadline.missed:  # A reply of no stated length seems to end where it was cut.
            raise self._timed_out()
        return Response(response.status, response.headers, data)

    def _timed_out(self) -> CallFailed:
        return CallFailed("passing", f"timed out after {self._seconds:g} s")

    def hang_up(self) -> None:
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


def _read(response: urllib3.BaseHTTPResponse) -> bytes:
    chunks, size = [], 0
    while True:
        chunks.append(chunk := response.read(_CHUNK))
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            response.close()
            response.release_conn()
            raise CallFailed("item", f"the reply is larger than the limit of {MAX_REPLY_BYTES // MB} MB")
        if len(chunk) < _CHUNK:
            return b"".join(chunks)


def _unreachable(error: BaseException) -> CallFailed:
    from driftwatch.base.http import describe_failure

    reason = describe_failure(error)
    if isinstance(error, urllib3.exceptions.ProxyError):
        reason = f"through the proxy: {reason}"
    return CallFailed("address" if "certificate" in reason else "passing", reason)
