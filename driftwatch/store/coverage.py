"""Says which tables the hash chain covers, which job a record belongs to, and which columns name blobs.

A new table is covered unless it is listed here as working state.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, Column, ColumnElement, Connection, String, Table, cast, select, type_coerce
from sqlalchemy.types import NullType

from driftwatch.base.files import canonical_json, sha256
from driftwatch.store.migrate import all_tables

WORKING_STATE = {
    "finding": "where each finding stands now; its past is in the results",
    "alert": "alerts, pending and sent",
    "delivery": "attempts to reach a channel",
    "heard": "when each channel was last notified",
    "last_check": "when each clause and each of its parts was last checked",
    "cached_reading": "can be read again from the snapshots",
}
"""Tables whose rows change, and on which no verdict rests."""
SELF_CHECKING = ("blob", "link", "sealed")

PARTS_OF_A_RUN = ("trial", "batch", "journal", "look")
_BLOBS_WITHOUT_A_FOREIGN_KEY = {"run": ("items", "tasks", "manifest"), "batch": ("records", "raw")}

Values = dict[str, Any]


def evidence_tables() -> list[Table]:
    return [table for table in all_tables().sorted_tables if table.name not in (*WORKING_STATE, *SELF_CHECKING)]


def blob_columns(table: Table) -> list[Column[Any]]:
    unmarked = _BLOBS_WITHOUT_A_FOREIGN_KEY.get(table.name, ())
    return [
        column
        for column in table.columns
        if column.name in unmarked or any(key.target_fullname == "blob.hash" for key in column.foreign_keys)
    ]


def key_of(table: Table) -> ColumnElement[str]:
    """Return a record's primary key as text, spelled the same on both databases."""
    first, *others = (cast(column, String) for column in table.primary_key)
    key: ColumnElement[str] = first
    for other in others:
        key = key + "/" + other
    return key


def owner_of(table: Table) -> ColumnElement[str] | None:
    """Return the job that may change a record until it ends, or None where records are final once written."""
    if table.name in PARTS_OF_A_RUN:
        runs = table.metadata.tables["run"]
        return select(runs.c.job).where(runs.c.id == table.c.run).scalar_subquery()
    return table.c.id if table.name == "job" else table.c.get("job")


def owned_by(table: Table, jobs: Sequence[str]) -> list[ColumnElement[bool]]:
    if table.name in PARTS_OF_A_RUN:
        runs = table.metadata.tables["run"]
        return [table.c.run.in_(select(runs.c.id).where(runs.c.job.in_(jobs)))]
    owner = owner_of(table)
    return [] if owner is None else [owner.in_(jobs)]


def read_rows(connection: Connection, table: Table, *where: ColumnElement[bool]) -> Iterator[tuple[str, Any, Values]]:
    """Yield each record's key, job and values. Values are not parsed, so that a damaged record can still be named."""
    owner = owner_of(table)
    unparsed = (type_coerce(column, NullType()) for column in table.columns)
    query = select(key_of(table), *unparsed, *(() if owner is None else (owner,))).where(*where)
    columns = list(table.columns)
    for key, *values in connection.execute(query.execution_options(yield_per=500)):
        job = None if owner is None else values.pop()
        yield key, job, {column.name: _spelled(column, value) for column, value in zip(columns, values, strict=True)}


def _spelled(column: Column[Any], value: Any) -> Any:
    """Return the value as SQLite stores it, so that the chain stays valid when a store moves to PostgreSQL."""
    if isinstance(value, bytes | memoryview):
        return {"sha256": sha256(bytes(value))}
    if isinstance(value, datetime):
        return value.isoformat(" ", "microseconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float):
        return repr(value + 0.0)
    if isinstance(value, bool):
        return int(value)
    return json.loads(value) if isinstance(column.type, JSON) and isinstance(value, str) else value


def digest_of(values: Values, columns: Sequence[str]) -> str:
    return sha256(canonical_json({name: values.get(name) for name in columns}))
