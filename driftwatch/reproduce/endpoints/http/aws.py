"""AWS's signed requests and binary streams. botocore would do both, at 33 MB; the tests compare the two."""

import hmac
import struct
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from urllib.parse import quote, urlsplit

from driftwatch.base.files import sha256

_ALGORITHM = "AWS4-HMAC-SHA256"
_PRELUDE = struct.Struct(">III")
_CHECKSUM_BYTES = 4
_FIXED_HEADER_BYTES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""The size of a header's value, by its type. Bytes and strings state their own length."""


def sign(url: str, body: bytes, now: datetime, region: str, key_id: str, secret: str, token: str) -> dict[str, str]:
    """Return the headers of Signature Version 4 for Bedrock: a POST of JSON, or else a GET. `now` is in UTC."""
    parts, timestamp = urlsplit(url), now.strftime("%Y%m%dT%H%M%SZ")
    added = {"host": parts.netloc, "x-amz-date": timestamp}
    if token:
        added["x-amz-security-token"] = token
    signed = {"content-type": "application/json", **added}
    names = ";".join(signed)
    lines = "".join(f"{name}:{value}\n" for name, value in signed.items())
    # The path is already encoded for the wire, and is encoded once more here.
    canonical = "\n".join(("POST" if body else "GET", quote(parts.path), "", lines, names, sha256(body)))
    scope = (timestamp[:8], region, "bedrock", "aws4_request")
    key = f"AWS4{secret}".encode()
    for part in (*scope, "\n".join((_ALGORITHM, timestamp, "/".join(scope), sha256(canonical.encode())))):
        key = hmac.digest(key, part.encode(), "sha256")
    fields = f"Credential={key_id}/{'/'.join(scope)}, SignedHeaders={names}, Signature={key.hex()}"
    return added | {"Authorization": f"{_ALGORITHM} {fields}"}


def frames(chunks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """Yield the name and data of each frame's event. Raises ValueError for a frame that is damaged or cut short."""
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= _PRELUDE.size:
            size, header_size, checksum = _PRELUDE.unpack_from(buffer)
            if zlib.crc32(buffer[: _PRELUDE.size - _CHECKSUM_BYTES]) != checksum or size < _PRELUDE.size:
                raise ValueError("a frame's lengths are damaged")
            if len(buffer) < size:
                break
            yield _frame(bytes(buffer[:size]), header_size)
            del buffer[:size]
    if buffer:
        raise ValueError("a frame is cut short")


def _frame(frame: bytes, header_size: int) -> tuple[str, str]:
    content, checksum = frame[:-_CHECKSUM_BYTES], frame[-_CHECKSUM_BYTES:]
    if zlib.crc32(content) != int.from_bytes(checksum):
        raise ValueError("a frame is damaged")
    end = _PRELUDE.size + header_size
    headers = dict(_headers(content[_PRELUDE.size : end]))
    name = headers.get(":event-type") or headers.get(":exception-type") or "error"
    return name, content[end:].decode(errors="replace") or headers.get(":error-message", "")


def _headers(data: bytes) -> Iterator[tuple[str, str]]:
    while data:
        name, kind, data = data[1 : 1 + data[0]], data[1 + data[0]], data[2 + data[0] :]
        if (size := _FIXED_HEADER_BYTES.get(kind)) is None:
            size, data = int.from_bytes(data[:2]), data[2:]
        yield name.decode(), data[:size].decode(errors="replace")
        data = data[size:]
