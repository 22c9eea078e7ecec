"""Joins the events of a stream into the body that the same request would have had unstreamed."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.http.stream_events import StreamEvent, server_sent
from driftwatch.reproduce.endpoints.wire import Json

_KEEP_ALIVES = ("ping", "keepalive", "keep-alive", "heartbeat")


class _Pieces:
    """A text that arrives in pieces. They are joined only when the whole is asked for."""

    def __init__(self, first: Any, is_json: bool) -> None:
        self.pieces = [first] if isinstance(first, str) else []
        self.is_json = is_json

    def whole(self) -> Any:
        self.pieces = [text := "".join(self.pieces)]
        return wire.arguments_in(text) if self.is_json else text


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_Pieces.whole).encode


class Stream:
    """One reply as it arrives. Each API says what its events add to `body`."""

    def __init__(self) -> None:
        self.body: Json = {}
        self.finished = False
        """The server has said why the reply ended, so no part of it is missing."""
        self.closed = False
        """The last event has come."""
        self.generated = 0
        """The characters that the model has written so far."""
        self.events_read = 0

    def events(self, chunks: Iterable[bytes]) -> Iterator[StreamEvent]:
        return server_sent(chunks)

    def add(self, name: str, data: Json) -> None:
        """Takes in an event that is no error."""
        raise NotImplementedError

    def error_in(self, name: str, data: Any) -> Any:
        """The error that an event reports, if any."""
        is_error = name == "error" or wire.dig(data, "type") == "error"
        return wire.dig(data, "error") or ((data or name) if is_error else None)

    def read(self, chunks: Iterable[bytes]) -> None:
        """Reads up to the last event or the first error. Raises any of `MALFORMED` for events of another shape."""
        for name, written in self.events(chunks):
            self.events_read += 1
            if written.strip() == "[DONE]":
                self.closed = True
            elif name == "error" or (written.strip() and name not in _KEEP_ALIVES):
                self._take(name, written)
            if self.closed:
                return

    def _take(self, name: str, written: str) -> None:
        data = wire.json_or_text(written)
        if error := self.error_in(name, data):
            self.body["error"] = error
            self.finished = self.closed = True
        else:
            self.add(wire.dig(data, "type") or name, data)

    def append(self, holder: Json, key: str, piece: str | None, *, is_json: bool = False) -> None:
        """Adds a piece to the text under `key`. With `is_json`, the body holds the value that the text spells."""
        if piece is None:
            return
        if not isinstance(held := holder.get(key), _Pieces):
            held = holder[key] = _Pieces(held, is_json)
        held.pieces.append("" + piece)
        self.generated += len(piece)

    def as_json(self) -> str:
        return _encode(self.body)


def update(holder: Json, newer: Json | None, *, but: Iterable[str] = ()) -> None:
    """Takes over the fields of a later event, except those that it leaves empty."""
    holder.update({key: value for key, value in (newer or {}).items() if value not in (None, "") and key not in but})
