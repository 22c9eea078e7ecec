"""Stores what each item of a run asked, so that a run can be read without its test set."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from driftwatch.reproduce.items import Item
from driftwatch.store import blobs
from driftwatch.store.runs import RunRow

_FIELDS = ("id", "input", "expected", "slice", "choices", "history", "follow_ups", "shown")


@dataclass(frozen=True, slots=True)
class Task:
    """The part of an `Item` that is stored with a run."""

    id: str
    input: str = ""
    expected: Any = None
    slice: str | None = None
    choices: tuple[str, ...] = ()
    history: tuple[tuple[str, str], ...] = ()
    follow_ups: tuple[str, ...] = ()
    shown: Mapping[str, Any] | None = None


def put_tasks(session: Session, items: Iterable[Item | Task]) -> str:
    """Store the items, and return the blob's name for `RunRow.tasks`. Runs on the same items share the blob."""
    rows = [{name: value for name in _FIELDS if (value := getattr(item, name)) not in (None, ())} for item in items]
    return blobs.put(session, json.dumps(rows, separators=(",", ":")).encode())


def tasks_of(session: Session, run: str) -> dict[str, Task]:
    rows = json.loads(blobs.get(session, session.get_one(RunRow, run).tasks))
    return {row["id"]: _task(row) for row in rows}


def _task(row: dict[str, Any]) -> Task:
    lists: dict[str, Any] = {name: tuple(row.get(name, ())) for name in ("choices", "follow_ups")}
    lists["history"] = tuple(map(tuple, row.get("history", ())))
    return Task(**row | lists)
