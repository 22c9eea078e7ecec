"""Splits a streamed body into its events: server-sent events, or the binary frames of AWS."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sseclient import SSEClient

_PRELUDE = struct.Struct(">III")
_CHECKSUM_BYTES = 4
_FIXED_HEADER_BYTES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""The size of a header's value, by its type. Bytes and strings state their own length."""


class StreamEvent(NamedTuple):
    name: str
    data: str


def server_sent(chunks: Iterable[bytes]) -> Iterator[StreamEvent]:
    return (StreamEvent(event.event, event.data) for event in SSEClient(chunks).events())


def aws_frames(chunks: Iterable[bytes]) -> Iterator[StreamEvent]:
    """Yield the event in each frame. Raises ValueError for a frame that is damaged or cut short."""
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


def _frame(frame: bytes, header_size: int) -> StreamEvent:
    content, checksum = frame[:-_CHECKSUM_BYTES], frame[-_CHECKSUM_BYTES:]
    if zlib.crc32(content) != int.from_bytes(checksum):
        raise ValueError("a frame is damaged")
    end = _PRELUDE.size + header_size
    headers = dict(_headers(content[_PRELUDE.size : end]))
    name = headers.get(":event-type") or headers.get(":exception-type") or "error"
    return StreamEvent(name, content[end:].decode(errors="replace") or headers.get(":error-message", ""))


def _headers(data: bytes) -> Iterator[tuple[str, str]]:
    while data:
        name, kind, data = data[1 : 1 + data[0]], data[1 + data[0]], data[2 + data[0] :]
        if (size := _FIXED_HEADER_BYTES.get(kind)) is None:
            size, data = int.from_bytes(data[:2]), data[2:]
        yield name.decode(), data[:size].decode(errors="replace")
        data = data[size:]
