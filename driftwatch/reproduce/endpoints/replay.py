"""Recorded outputs: JSONL rows {id, output}. Rows that share an id are its attempts, in order."""

import gzip
import io
import json
import statistics
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, read_bytes, sha256
from driftwatch.base.secrets import redact
from driftwatch.base.text import decode, one_line
from driftwatch.reproduce.endpoints import neutral, wire
from driftwatch.reproduce.endpoints.client import Answer, CallFailed, Client, Place
from driftwatch.reproduce.endpoints.wire import Json
from driftwatch.reproduce.exchange import Prompt
from driftwatch.spec.endpoint import Endpoint

MAX_FILE_BYTES = 512 * MB

_ROW_FORM = 'Write one object a line, as in {"id": "7", "output": "..."}.'


class Replay(Client):
    free = True

    def __init__(self, name: str, endpoint: Endpoint, root: Path) -> None:
        super().__init__(name, endpoint, root)
        self._file = self.expand(endpoint.file or "", "file")
        data = _unzipped(root / Path(PureWindowsPath(self._file).as_posix()).expanduser(), self._file)
        self._sha256 = sha256(data)
        rows = list(_rows(decode(data), self._file))
        if not rows:
            raise InputError("holds no rows", where=self._file, fix=_ROW_FORM)
        self._attempts: dict[str, list[str]] = defaultdict(list)
        for item, _, line in [row for row in rows if row[1] == self.model] or rows:
            self._attempts[item].append(line)

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        return {"file": self.endpoint.file, "sha256": self._sha256}

    def attempts_recorded(self, items: Iterable[str]) -> int:
        """As many as most items have, so that a stray row neither adds a trial nor takes one away."""
        counts = [len(self._attempts[item]) for item in items if item in self._attempts]
        return statistics.median_high(counts) if counts else 0

    def encode(self, prompt: Prompt, place: Place) -> str:
        return json.dumps(wire.neutral_request(prompt, place.item))

    def send(self, body: str, prompt: Prompt, place: Place) -> Answer:
        lines = self._attempts.get(place.item, ())
        if place.attempt >= len(lines):
            known = one_line(next(iter(self._attempts)), 40)
            problem = "too few rows for this id" if lines else f"no row for this id; its ids look like '{known}'"
            return Answer(CallFailed("unrecorded", f"{self._file} has {problem}"))
        line = redact(lines[place.attempt])
        row = _parse(line)
        if not neutral.holds_reply(row, row.get("output")):
            return Answer(CallFailed("unrecorded", f"the output in {self._file} is null"), line)
        turns = row.get("turns") or ()
        return Answer(
            neutral.read_reply(row, turns[place.turn] if place.turn < len(turns) else row.get("output")), line
        )


def _unzipped(path: Path, shown: str) -> bytes:
    data = read_bytes(path, MAX_FILE_BYTES, shown=shown)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("is a damaged gzip file", where=shown, fix="Copy it again.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"unpacks to more than the limit of {MAX_FILE_BYTES // MB} MB", where=shown, fix="Split it.")
    return data


def _rows(text: str, name: str) -> Iterator[tuple[str, str | None, str]]:
    """The id, model and JSON of each row. Rows stay text until they are needed, which takes far less memory."""
    for number, line in _values(text, name):
        try:
            row = _parse(line)
            neutral.read_reply(row, None)
            if not isinstance(row.get("turns") or [], list):
                raise TypeError
        except wire.MALFORMED:
            raise InputError("is not a row of outputs", where=f"{name}:{number}", fix=_ROW_FORM) from None
        absent = (
            "id" if row.get("id") is None else None if row.keys() & {"output", "tool_calls", "effects"} else "output"
        )
        if absent:
            problem = f"has no '{absent}', only {one_line(', '.join(row), 80) or 'nothing'}"
            raise InputError(problem, where=f"{name}:{number}", fix=_ROW_FORM)
        yield _id_text(row["id"]), wire.label(row.get("model")), line


def _values(text: str, name: str) -> Iterator[tuple[int, str]]:
    """Each JSON value and its line, also where they are spread over lines or held in one array."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip(" \t\n\x1a")
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    decoder, position, number = json.JSONDecoder(strict=False), 0, 1
    while position < len(text):
        if text[position] in " \t\n,\ufeff":
            number += text[position] == "\n"
            position += 1
            continue
        try:
            end = decoder.raw_decode(text, position)[1]
        except (ValueError, RecursionError) as error:
            problem = f"is not JSON ({getattr(error, 'msg', 'too large or deep')})"
            raise InputError(problem, where=f"{name}:{number}", fix=_ROW_FORM) from None
        yield number, text[position:end]
        number += text.count("\n", position, end)
        position = end


def _parse(line: str) -> Json:
    row: Json = wire.loads(line)
    return {key.strip().lower(): value for key, value in row.items()} | row


def _id_text(value: Any) -> str:
    """Spreadsheets and data frames write the id 7 as 7.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value.strip() if isinstance(value, str) else json.dumps(value)


CLIENT = Replay
