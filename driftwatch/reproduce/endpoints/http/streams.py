"""Joins the events of a stream into the body that the same request would have had unstreamed."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from sseclient import SSEClient

from driftwatch.base.json_object import Json, dig
from driftwatch.reproduce.endpoints import wire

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
    """One reply as it arrives. Each API has a subclass, whose `add` merges an event into `body`."""

    def __init__(self) -> None:
        self.body: Json = {}
        self.parts: dict[Any, Json] = {}
        """The blocks or tool calls of `body`, by the index that later events refer to them by."""
        self.finished = False
        """Whether the server has said why the reply ended, so no part of it is missing."""
        self.closed = False
        """Whether the last event has come."""
        self.generated = 0
        """The number of characters that the model has written so far."""
        self.events_read = 0

    def events(self, chunks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
        """Yield the name and data of each event."""
        return ((event.event, event.data) for event in SSEClient(chunks).events())

    def add(self, name: str, data: Json) -> None:
        """Merge an event that is no error into `body`, and set `finished` and `closed` when they come true."""
        raise NotImplementedError

    def error_in(self, name: str, data: Any) -> Any:
        """Return the error that an event reports, if any."""
        is_error = name == "error" or dig(data, "type") == "error"
        return dig(data, "error") or ((data or name) if is_error else None)

    def read(self, chunks: Iterable[bytes]) -> None:
        """Read up to the last event or the first error. Raises one of `MALFORMED` for events of another shape."""
        for name, text in self.events(chunks):
            self.events_read += 1
            if text.strip() == "[DONE]":
                self.closed = True
            elif name == "error" or (text.strip() and name not in _KEEP_ALIVES):
                data = wire.json_or_text(text)
                if error := self.error_in(name, data):
                    self.body["error"] = error
                    self.finished = self.closed = True
                else:
                    self.add(dig(data, "type") or name, data)
            if self.closed:
                return

    def append(self, target: Json, key: str, piece: str | None, *, is_json: bool = False) -> None:
        """Append a piece to the text under `key`. With `is_json`, the joined text is parsed as JSON."""
        if piece is None:
            return
        if not isinstance(partial_text := target.get(key), _Pieces):
            partial_text = target[key] = _Pieces(partial_text, is_json)
        partial_text.pieces.append("" + piece)  # Raises TypeError for a piece that is no text.
        self.generated += len(piece)

    def as_json(self) -> str:
        return _encode(self.body)


def update(target: Json, newer: Json | None, *, skip: Iterable[str] = ()) -> None:
    """Copy in the fields of a later event, except the empty ones and those in `skip`."""
    target.update({key: value for key, value in (newer or {}).items() if value not in (None, "") and key not in skip})
