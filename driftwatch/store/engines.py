"""Creates the database engines for SQLite and PostgreSQL."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.files import writing
from driftwatch.spec.secret import Secret, reveal
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace

STORE_FOLDER = ".driftwatch"
STORE_FILE = "store.db"
DATABASE_KEY = f"{SETTINGS_FILE}: database"
LOCK_SPACE = "hashtext('driftwatch ' || coalesce(current_schema(), ''))"
"""The first key of our advisory locks. It differs by schema, so two stores in one database do not block each other."""
WRITE_LOCK = f"pg_advisory_xact_lock({LOCK_SPACE}, 0)"

_BUSY_SECONDS = 60
_CONNECT_SECONDS = 20


def has_store(workspace: Workspace) -> bool:
    """Return whether the workspace names a database or has a store file, without creating either."""
    return bool(workspace.settings.database) or (workspace.root / STORE_FOLDER / STORE_FILE).exists()


def store_folder(root: Path) -> Path:
    """Return the store's folder, creating it if needed. Only its owner can read it, and git ignores it."""
    folder = root / STORE_FOLDER
    with writing(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        if not (ignore := folder / ".gitignore").exists() or not ignore.stat().st_size:
            ignore.touch(mode=0o600)
            ignore.write_text("*\n")
    for path in (folder, folder / STORE_FILE):
        with suppress(OSError):  # A copy or an unpacked archive may have given the group and others access.
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)
    return folder


def is_sqlite(engine: Engine) -> bool:
    return engine.dialect.name == "sqlite"


def plain_sqlite_engine(path: Path) -> Engine:
    """Return an engine without a write-ahead log, so that a backup is a single file."""
    return create_engine(URL.create("sqlite", database=str(path)))


def sqlite_engine(path: Path) -> Engine:
    with writing(path):
        if not path.exists():
            path.touch(mode=0o600)
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, record: object) -> None:
        _use_wal(connection)
        # In WAL mode, NORMAL survives any kill, and a power cut can lose the last commits but never break the file.
        for pragma in ("synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _use_wal(connection: sqlite3.Connection) -> None:
    """Switch to WAL mode, retrying because SQLite does not wait if two processes switch a new file at once."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def postgres_engine(written: Secret) -> Engine:
    try:
        engine = create_engine(_postgres_url(written), pool_pre_ping=True, max_overflow=-1)
    except ImportError:
        fix = "Install driftwatch with its `postgres` extra."
        raise InputError("needs the PostgreSQL driver", where=DATABASE_KEY, fix=fix) from None

    @event.listens_for(engine, "do_connect")
    def use_current_login(dialect: object, record: object, arguments: object, options: dict[str, Any]) -> None:
        """Read the password again, since one that a command printed may have expired."""
        options.update(engine.dialect.create_connect_args(_postgres_url(written))[1])

    return engine


def _postgres_url(written: Secret) -> URL:
    try:
        url = make_url(reveal(written, DATABASE_KEY))
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("is not a PostgreSQL URL", where=DATABASE_KEY, fix="Write postgresql://user@host/name.")
    secrets.remember(url.password or "")
    query = {"connect_timeout": str(_CONNECT_SECONDS), "keepalives_idle": "60", **url.query}
    return url.set(drivername="postgresql+psycopg", query=query)
