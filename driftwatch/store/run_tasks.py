"""Stores what each item of a run asked, so that a run can be read without its test set."""

import json
from collections.abc import Iterable
from typing import Any

from sqlmodel import Session

from driftwatch.reproduce.items import Item
from driftwatch.store import blobs
from driftwatch.store.runs import RunRow

STORED_FIELDS = ("id", "input", "expected", "slice", "choices", "history", "follow_ups", "shown")
"""The fields of an `Item` that are stored with a run. An item that is read back has the defaults in the others."""


def put_tasks(session: Session, items: Iterable[Item]) -> str:
    """Store the items, and return the blob's name for `RunRow.tasks`. Runs on the same items share the blob."""
    rows = [{key: value for key in STORED_FIELDS if (value := getattr(item, key)) not in (None, ())} for item in items]
    return blobs.put(session, json.dumps(rows, separators=(",", ":")).encode())


def tasks_of(session: Session, run: str) -> dict[str, Item]:
    rows = json.loads(blobs.get(session, session.get_one(RunRow, run).tasks))
    return {row["id"]: _task(row) for row in rows}


def _task(row: dict[str, Any]) -> Item:
    lists: dict[str, Any] = {name: tuple(row.get(name, ())) for name in ("choices", "follow_ups")}
    lists["history"] = tuple(map(tuple, row.get("history", ())))
    return Item(**row | lists)
