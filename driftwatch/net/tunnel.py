"""A connection through an HTTP proxy, for a protocol in which the server speaks first."""

import base64
import socket
from urllib.parse import unquote, urlsplit

_LONGEST_ANSWER = 16_384


def proxy_address(proxy: str) -> tuple[str | None, int]:
    parts = urlsplit(proxy)
    return parts.hostname, parts.port or 80


def open_tunnel(connection: socket.socket, proxy: str, host: str, port: int) -> None:
    """Turn a connection to the proxy into one to the host."""
    parts = urlsplit(proxy)
    target = f"[{host}]:{port}" if ":" in host else f"{host.encode('idna').decode()}:{port}"
    request = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n"
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        request += f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}\r\n"
    connection.sendall(f"{request}\r\n".encode())
    status = _answer(connection).split()[1:2]
    if status != [b"200"]:
        raise OSError(0, f"the proxy refused the tunnel (HTTP {b''.join(status).decode(errors='replace')[:3]})")


def _answer(connection: socket.socket) -> bytes:
    """Read by the byte, because a buffer would swallow the server's greeting."""
    answer = b""
    while not answer.endswith(b"\r\n\r\n") and len(answer) < _LONGEST_ANSWER and (byte := connection.recv(1)):
        answer += byte
    return answer
