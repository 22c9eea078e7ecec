"""Recorded outputs: JSONL rows {id, output}. Rows that share an id are its attempts, in order."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, TextIO

from driftwatch.base.errors import InputError
from driftwatch.base.json_object import Json
from driftwatch.base.secrets import redact
from driftwatch.base.spill import Kept, Spill
from driftwatch.base.text import one_line, suggest
from driftwatch.reproduce.endpoints import native_format, wire
from driftwatch.reproduce.endpoints.client import CallFailed, CallId, CallResult, ModelClient
from driftwatch.reproduce.endpoints.recordings import ROW_FORM, json_values, open_recording
from driftwatch.reproduce.endpoints.reply_memory import make_room
from driftwatch.reproduce.messages import Prompt
from driftwatch.reproduce.suites.cells import as_text
from driftwatch.spec.endpoint import Endpoint


class _Row(NamedTuple):
    item: str
    model: str | None
    line: Kept[str]
    """The row's text. It is parsed only when needed, which takes far less memory."""


class Replay(ModelClient):
    free = True

    def __init__(self, name: str, endpoint: Endpoint, root: Path) -> None:
        super().__init__(name, endpoint, root)
        self._file = self.expand(endpoint.file or "", "file")
        path = root / Path(PureWindowsPath(self._file).as_posix()).expanduser()
        with open_recording(path, self._file) as (self._sha256, text):
            rows = list(_rows(text, self._file))
        if not rows:
            raise InputError("holds no rows", where=self._file, fix=ROW_FORM)
        self._attempts: dict[str, list[Kept[str]]] = defaultdict(list)
        for row in self._of_the_model(rows):
            self._attempts[row.item].append(row.line)
        for item in [item for item in self._attempts if item.endswith(".0")]:  # Data frames write the id 7 as 7.0.
            self._attempts.setdefault(item.removesuffix(".0"), self._attempts[item])

    def _of_the_model(self, rows: list[_Row]) -> list[_Row]:
        if own := [row for row in rows if row.model == self.model]:
            return own
        if self.model and len({(row.item, row.model) for row in rows}) > len({row.item for row in rows}):
            problem = f"{self._file} holds the outputs of several models, and none is '{self.model}'"
            fix = suggest(self.model, sorted({row.model for row in rows if row.model}))
            raise InputError(problem, where=self.where("model"), fix=fix)
        return rows

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        return {"file": self.endpoint.file, "sha256": self._sha256}

    def attempts_recorded(self, items: Iterable[str]) -> int:
        """Return the median count of rows for an item, so that a stray row neither adds a trial nor takes one away."""
        counts = [len(self._attempts[item]) for item in items if item in self._attempts]
        return statistics.median_high(counts) if counts else 0

    def encode(self, prompt: Prompt, call_id: CallId) -> str:
        return json.dumps(wire.native_request(prompt, call_id.item))

    def send(self, body: str, prompt: Prompt, call_id: CallId) -> CallResult:
        lines = self._attempts.get(call_id.item, ())
        if call_id.attempt >= len(lines):
            known = one_line(next(iter(self._attempts)), 40)
            problem = "too few rows for this id" if lines else f"no row for this id; its ids look like '{known}'"
            return CallResult(CallFailed("unrecorded", f"{self._file} has {problem}"))
        line = redact(lines[call_id.attempt]())
        make_room(len(line))
        row = _parse(line)
        if not native_format.holds_reply(row, row.get("output")):
            return CallResult(CallFailed("unrecorded", f"the output in {self._file} is null"), line)
        turns = row.get("turns") or ()
        output = turns[call_id.turn] if call_id.turn < len(turns) else row.get("output")
        try:
            return CallResult(native_format.read_reply(row, output), line)
        except CallFailed as failure:
            return CallResult(CallFailed("unrecorded", f"in {self._file}, {failure.message}"), line)


def _rows(text: TextIO, name: str) -> Iterator[_Row]:
    spill = Spill()
    for number, line, written in json_values(text, name):
        try:
            row = _parse(line)
            native_format.read_reply(row | {"finish_reason": None}, None)
            if not isinstance(row.get("turns") or [], list):
                raise TypeError
            item = as_text(_with_plain_keys(written).get("id")).strip()
        except wire.MALFORMED:
            raise InputError("is not a row of outputs", where=f"{name}:{number}", fix=ROW_FORM) from None
        absent = "id" if not item else None if row.keys() & {"output", "tool_calls", "effects"} else "output"
        if absent:
            problem = f"has no '{absent}', only {one_line(', '.join(row), 80) or 'nothing'}"
            raise InputError(problem, where=f"{name}:{number}", fix=ROW_FORM)
        yield _Row(item, wire.as_label(row.get("model")), spill.keep(line, len(line)))


def _parse(line: str) -> Json:
    return _with_plain_keys(wire.loads(line))


def _with_plain_keys(row: Json) -> Json:
    return {key.strip().lower(): value for key, value in row.items()} | row


CLIENT = Replay
