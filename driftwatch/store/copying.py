"""Copies a database's rows, and writes an SQLite file atomically."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Table
from sqlalchemy.exc import OperationalError

from driftwatch.base.errors import Unavailable
from driftwatch.base.files import draft_beside

# A blob can be a card of 100 MB.
_BYTES_AT_ONCE = 16_000_000
_ROWS_AT_ONCE = 1000


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield an empty private file next to `path`. It is removed afterwards, with any log that SQLite left."""
    with draft_beside(path) as draft:
        draft.touch(mode=0o600)
        try:
            yield draft
        except (sqlite3.OperationalError, OperationalError) as error:
            reason = getattr(error, "orig", error)
            raise Unavailable(f"cannot be written ({reason})", where=path, fix="Check the disk's free space.") from None
        finally:
            for log in logs_of(draft):
                log.unlink()


def logs_of(database: Path) -> list[Path]:
    beside = (database.with_name(database.name + suffix) for suffix in ("-wal", "-shm", "-journal"))
    return [log for log in beside if log.exists()]


def put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(path)


def copy_sqlite(source: Path, target: Path) -> None:
    """Copy a consistent snapshot, even while another process writes."""
    with closing(sqlite3.connect(source, timeout=60)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
        new.execute("PRAGMA journal_mode=DELETE")


def copy_rows(source: Connection, target: Connection, tables: Iterable[Table]) -> None:
    """Copy all rows. `tables` must be in the order of their foreign keys."""
    for table in tables:
        to_itself = (key.parent.is_not(None) for key in table.foreign_keys if key.column.table is table)
        query = table.select().order_by(*to_itself).execution_options(yield_per=50)
        rows, size = [], 0
        for row in source.execute(query).mappings():
            rows.append(dict(row))
            size += sum(len(value) for value in row.values() if isinstance(value, bytes))
            if len(rows) >= _ROWS_AT_ONCE or size >= _BYTES_AT_ONCE:
                target.execute(table.insert(), rows)
                rows, size = [], 0
        if rows:
            target.execute(table.insert(), rows)
