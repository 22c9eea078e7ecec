"""Backs up and restores a store. A backup is one SQLite file, for PostgreSQL too."""

import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import IntegrityError

from driftwatch.base.errors import DriftwatchError, InputError
from driftwatch.base.files import reading
from driftwatch.spec.workspace import Workspace
from driftwatch.store import copying, last_checks, results
from driftwatch.store.audit import Audit, audit_store
from driftwatch.store.engines import STORE_FILE, STORE_FOLDER, has_store, plain_sqlite_engine, store_folder
from driftwatch.store.locks import locked
from driftwatch.store.migrate import all_tables, migrate, revision_of, write_backup
from driftwatch.store.register import read_register, recover_from_register, update_register
from driftwatch.store.store import Store, StoreDamaged, translate_db_errors

_SQLITE = b"SQLite format 3\0"
_NO_BACKUP = "Give a file that `driftwatch store backup` wrote."


@dataclass(frozen=True)
class LostRecords:
    """One clause's checks that the backup lacks, and its open findings, which are carried over."""

    clause: str
    checks: list[datetime]
    findings: list[str]


@dataclass(frozen=True)
class Restored:
    audit: Audit
    """The audit of the backup."""
    replaced: Path | None
    """Where the replaced store was kept."""
    dropped: list[LostRecords]


def require_store(workspace: Workspace) -> None:
    """Raise unless a store exists, for commands that would otherwise create an empty one and report success."""
    if not has_store(workspace):
        fix = "`driftwatch pin` makes one, and `driftwatch store restore FILE` brings one back."
        raise InputError("there is no store here", where=workspace.root, fix=fix)


def back_up(workspace: Workspace, path: Path, *, force: bool = False) -> Audit:
    """Write a backup and return its audit. A check may be running meanwhile."""
    require_store(workspace)
    if path.resolve() == (workspace.root / STORE_FOLDER / STORE_FILE).resolve():
        raise InputError("is the store itself", where=path, fix="Name another file.")
    if path.exists() and not path.is_file():
        raise InputError("is a folder or a device", where=path, fix="Name a file.")
    with Store.open(workspace) as store, store.frozen() as session, copying.scratch_beside(path) as draft:
        if not force and path.exists() and path.stat().st_size:
            _require_earlier_backup(session.connection(), path)
        write_backup(session.connection(), draft)
        with Store(plain_sqlite_engine(draft), str(path)) as copy, copy.frozen() as copied:
            audit = audit_store(copy, copied)
        if not (audit.problems and path.exists()):  # The file may be the last sound copy.
            copying.put_in_place(draft, path)
    return audit


def _require_earlier_backup(store: Connection, path: Path) -> None:
    """Raise unless the file is an earlier backup of this store. Any other may be the only copy of its evidence."""
    fix = "Name another file, or add --force to replace it."
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as old:
            head = old.execute("SELECT hash FROM link WHERE layout IS NOT NULL ORDER BY number DESC").fetchone()
    except sqlite3.DatabaseError:
        raise InputError("exists, and is no backup that can be read", where=path, fix=fix) from None
    links = all_tables().tables["link"]
    if head and not store.execute(select(links).where(links.c.hash == head[0])).first():
        raise InputError("is a backup with evidence that this store lacks", where=path, fix=fix)


def restore(workspace: Workspace, path: Path, now: datetime, *, replace: bool = False) -> Restored:
    """Replace the store with a backup. What the register has and the backup lacks is carried over."""
    with reading(path) as file:
        if file.read(len(_SQLITE)) != _SQLITE:
            raise InputError("is no backup of a store", where=path, fix=_NO_BACKUP)
    folder = store_folder(workspace.root)
    aside = folder / f"replaced-{now:%Y%m%d-%H%M%S-%f}.backup.db"
    with locked(workspace) as holder, copying.scratch_beside(folder / STORE_FILE) as draft:
        occupied = _holds_evidence(workspace)
        if occupied and not replace:
            fix = f"Add --force to replace it. It is then kept in {STORE_FOLDER}/."
            raise InputError("the store here holds evidence already", where=workspace.root, fix=fix)
        had = _register_the_store(workspace) if occupied else {}
        with _migrated_copy(path, draft) as copy, copy.frozen() as source:
            audit = audit_store(copy, source)
            if workspace.settings.database:
                with Store.open(workspace, holder=holder) as store, store.write() as session:
                    if occupied:
                        write_backup(session.connection(), aside)
                    _fill_postgres(source.connection(), session.connection(), path)
        if not workspace.settings.database:
            _swap(draft, folder / STORE_FILE, aside if occupied else None)
        with Store.open(workspace, holder=holder) as store:
            dropped = [] if audit.problems else _carry_over(workspace, store, had, now)
    return Restored(audit, aside if occupied else None, dropped)


def _register_the_store(workspace: Workspace) -> Mapping[str, list[datetime]]:
    """Write any missing register files before the store is replaced. Return the times of each clause's results."""
    with suppress(DriftwatchError), Store.open(workspace) as store:
        with store.read() as session:
            times = results.times_by_clause(session)
        update_register(workspace.root, store, times.keys() - read_register(workspace.root).keys())
        return times
    return {}  # The register as the last check left it stands in for a store that cannot be read.


def _carry_over(
    workspace: Workspace, store: Store, had: Mapping[str, list[datetime]], now: datetime
) -> list[LostRecords]:
    with store.write() as session:
        has, watches = results.times_by_clause(session), last_checks.watch_states(session)
        for clause in has.keys() - read_register(workspace.root).keys():
            last_checks.save_watch_state(session, clause, watches[clause].unsure(has[clause][-1]))
    return [
        LostRecords(
            one.clause,
            [at for at in had.get(one.clause) or filter(None, [one.at]) if at not in has[one.clause]],
            [tracked.finding.id for tracked in one.findings if tracked.is_open],
        )
        for one in recover_from_register(read_register(workspace.root), store, now, on_purpose=True)
    ]


def _holds_evidence(workspace: Workspace) -> bool:
    try:
        with Store.open(workspace) as store, store.read() as session:
            return session.execute(select(all_tables().tables["blob"].c.hash).limit(1)).first() is not None
    except StoreDamaged:
        return True
    except InputError:
        if workspace.settings.database:
            raise
        return True  # A newer release's store: going back to a backup is how an upgrade is undone.


@contextmanager
def _migrated_copy(path: Path, draft: Path) -> Iterator[Store]:
    """Yield a migrated copy of the backup, which itself is never changed."""
    damaged = InputError("is damaged or incomplete", where=path, fix="Use another backup.")
    try:
        copying.copy_sqlite(path, draft)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        raise damaged from None
    with Store(plain_sqlite_engine(draft), str(path)) as copy:
        try:
            with copy.read() as session:
                if revision_of(session.connection()) is None:
                    raise InputError("is no backup of a store", where=path, fix=_NO_BACKUP)
            with translate_db_errors(copy.name):
                migrate(copy.engine, copy.name, None)
            yield copy
        except StoreDamaged:
            raise damaged from None


def _fill_postgres(source: Connection, target: Connection, path: Path) -> None:
    tables = all_tables().sorted_tables
    for table in reversed(tables):
        target.execute(table.delete())
    try:
        copying.copy_rows(source, target, tables)
    except IntegrityError:
        fix = "Use another backup, or restore this one into SQLite, where `driftwatch verify` names them."
        raise InputError("lacks records that others refer to", where=path, fix=fix) from None
    for table in tables:
        if (counter := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(f'"{table.name}"', counter.name)
            target.execute(select(func.setval(sequence, func.coalesce(func.max(counter), 0) + 1, False)))


def _swap(draft: Path, path: Path, aside: Path | None) -> None:
    """Put `draft` in place of the store. The old files, which may be unreadable, are copied to `aside`."""
    if aside:
        for log in copying.logs_of(path):
            shutil.copy(log, aside.with_name(log.name.replace(path.name, aside.name)))
        shutil.copy(path, aside)
    for log in copying.logs_of(path):
        log.unlink()
    copying.put_in_place(draft, path)
