"""Creates a store's tables, or migrates an older store. Alembic is slow to import, so only a migration loads it."""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, Engine, MetaData, PrimaryKeyConstraint, String, Table, inspect
from sqlalchemy.exc import DBAPIError
from sqlmodel import SQLModel

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import one_line
from driftwatch.store import copying
from driftwatch.store.engines import WRITE_LOCK, is_sqlite, plain_sqlite_engine

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).with_name("migrations")
_VERSION = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32)),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


@functools.cache
def all_tables() -> MetaData:
    """Return every table, by importing each module of `store` and of its subpackages."""
    for module in pkgutil.walk_packages([str(MIGRATIONS.parent)], f"{__package__}."):
        importlib.import_module(module.name)
    return SQLModel.metadata


def revisions() -> list[str]:
    """Return the migrations' revisions, oldest first. A migration's file name starts with its revision."""
    return sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def migrate(engine: Engine, name: str, backups: Callable[[], Path] | None) -> None:
    """Bring the store to the newest revision. An older one is first backed up in the folder from `backups`."""
    newest = revisions()[-1]
    with engine.connect() as connection:
        if _known_revision(connection, name) == newest:
            return
    with engine.begin() as connection:
        # One transaction, which a second process waits for: the store is the old one or the new one, never between.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite(engine) else f"SELECT {WRITE_LOCK}")
        found = _known_revision(connection, name)
        if found is None:
            _create(connection)
        elif found != newest:
            if backups:
                write_backup(connection, backups() / f"store-{found}.backup.db")
            try:
                _upgrade(connection, newest)
            except DBAPIError as error:
                problem = f"could not be upgraded, and is as it was ({one_line(str(error.orig), 200)})"
                raise Unavailable(problem, where=name, fix="The earlier driftwatch can still use it.") from None


def write_backup(connection: Connection, path: Path) -> None:
    """Write the store, of any database and revision, as one SQLite file."""
    with copying.scratch_beside(path) as draft:
        if is_sqlite(connection.engine):
            copying.copy_sqlite(Path(str(connection.engine.url.database)), draft)
        else:
            engine = plain_sqlite_engine(draft)
            try:
                with engine.begin() as target:
                    copying.copy_rows(connection, target, _make_tables(target, str(revision_of(connection))))
            finally:
                engine.dispose()
        copying.put_in_place(draft, path)


def _make_tables(connection: Connection, revision: str) -> list[Table]:
    if revision == revisions()[-1]:
        _create(connection)
        return all_tables().sorted_tables
    _upgrade(connection, revision)
    old = MetaData()
    old.reflect(connection)
    return [table for table in old.sorted_tables if table.name != _VERSION.name]


def _create(connection: Connection) -> None:
    all_tables().create_all(connection, checkfirst=False)
    _VERSION.create(connection)
    connection.execute(_VERSION.insert().values(version_num=revisions()[-1]))


def _upgrade(connection: Connection, revision: str) -> None:
    from alembic import command

    command.upgrade(alembic_config(connection), revision)


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def revision_of(connection: Connection) -> str | None:
    return connection.scalar(_VERSION.select()) if inspect(connection).has_table(_VERSION.name) else None


def _known_revision(connection: Connection, name: str) -> str | None:
    if (found := revision_of(connection)) is not None and found not in revisions():
        raise InputError("was written by a newer driftwatch", where=name, fix="Upgrade driftwatch.")
    return found
