"""Chooses the proxy for an HTTP request, and tunnels through one for SMTP."""

import os
import socket
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from driftwatch.base.urls import basic_auth, split_login

_MAX_RESPONSE_BYTES = 16_384


def proxy_for(origin: str) -> str | None:
    """Return the proxy that HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY choose, in either letter case."""
    if not any(name.lower().endswith("_proxy") and value for name, value in os.environ.items()):
        return None
    from urllib.request import getproxies, proxy_bypass  # Slow to import.

    parts, proxies = urlsplit(origin), getproxies()
    proxy, host = proxies.get(parts.scheme) or proxies.get("all"), parts.hostname or ""
    if not proxy or proxy_bypass(host) or proxy_bypass(parts.netloc):
        return None
    for network in proxies.get("no", "").split(","):  # urllib does not read ranges such as 10.0.0.0/8.
        with suppress(ValueError):
            if ip_address(host) in ip_network(network.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"


def proxy_address(proxy: str) -> tuple[str | None, int]:
    parts = urlsplit(proxy)
    return parts.hostname, parts.port or 80


def open_tunnel(connection: socket.socket, proxy: str, host: str, port: int) -> None:
    """Turn a connection to the proxy into one to the host, for a protocol in which the server sends first."""
    target = f"[{host}]:{port}" if ":" in host else f"{host.encode('idna').decode()}:{port}"
    request = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n"
    if login := split_login(proxy)[1]:
        request += f"Proxy-Authorization: {basic_auth(login)}\r\n"
    connection.sendall(f"{request}\r\n".encode())
    status = _read_response(connection).split()[1:2]
    if status != [b"200"]:
        raise OSError(0, f"the proxy refused the tunnel (HTTP {b''.join(status).decode(errors='replace')[:3]})")


def _read_response(connection: socket.socket) -> bytes:
    """Read a byte at a time, because a buffer would swallow the server's greeting."""
    head = b""
    while not head.endswith(b"\r\n\r\n") and len(head) < _MAX_RESPONSE_BYTES and (byte := connection.recv(1)):
        head += byte
    return head
