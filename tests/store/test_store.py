import shutil
import zlib
from datetime import timedelta

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Unavailable
from driftwatch.measure.job import start_job
from driftwatch.spec.workspace import Workspace
from driftwatch.store import blobs, migrate
from driftwatch.store.engines import postgres_engine
from driftwatch.store.jobs import JobKind
from driftwatch.store.store import Store
from tests.support.mail import free_port
from tests.support.stores import problems, sql


@pytest.fixture
def workspace(either):
    return Workspace.open(either.root)


def test_the_migrations_make_the_tables_of_the_models(workspace):
    url = workspace.settings.database
    engine = postgres_engine(url) if url else create_engine("sqlite://")
    with engine.begin() as connection:
        command.upgrade(migrate.alembic_config(connection), "head")
        assert compare_metadata(MigrationContext.configure(connection), migrate.all_tables()) == []
    engine.dispose()


def add_migration(tmp_path, monkeypatch, *statements):
    folder = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    head = f"from alembic import op\nrevision, down_revision = '9999', '{migrate.revisions()[-1]}'\ndef upgrade():\n"
    (folder / "versions/9999_next.py").write_text(head + "".join(f"    op.execute({s!r})\n" for s in statements))
    monkeypatch.setattr(migrate, "MIGRATIONS", folder)


@pytest.mark.slow
def test_an_older_store_is_copied_and_then_migrated_and_so_is_that_copy(stored, monkeypatch):
    add_migration(stored.root, monkeypatch, "CREATE TABLE later (x INTEGER)")
    assert (sql(stored, "SELECT * FROM later"), stored.look(), problems(stored)) == ([], (0, {}), "")
    (backup,) = stored.root.glob(".driftwatch/store-*.backup.db")
    content = backup.read_bytes()
    assert (b"later" in content, backup.stat().st_mode & 0o077) == (False, 0)
    assert (stored("store", "restore", backup, "--force").code, backup.read_bytes()) == (0, content)
    assert (sql(stored, "SELECT * FROM later"), stored.look(), problems(stored)) == ([], (0, {}), "")


def test_a_migration_that_fails_changes_nothing(either, workspace, monkeypatch):
    before = sql(either, "SELECT * FROM alembic_version")
    with monkeypatch.context() as patch:
        add_migration(either.root, patch, "CREATE TABLE later (x INTEGER)", "DROP TABLE absent")
        with pytest.raises(Unavailable, match="could not be upgraded, and is as it was"):
            Store.open(workspace)
    with Store.open(workspace) as store:
        assert (inspect(store.engine).has_table("later"), sql(either, "SELECT * FROM alembic_version")) == (
            False,
            before,
        )


def test_a_newer_store_is_refused(stored):
    sql(stored, "UPDATE alembic_version SET version_num = '9999'")
    assert (stored("check").code, "a newer driftwatch" in stored("status").err) == (2, True)


@pytest.mark.slow
def test_a_store_that_is_damaged_or_out_of_reach_exits_3(small):
    small.write(".driftwatch/store.db", "not a database" * 100)
    assert (small("check").code, "restore a backup" in small("status").err) == (3, True)
    small.settings["database"] = f"postgresql://user:hunter2hunter2@127.0.0.1:{free_port()}/none"
    results = [small(command) for command in ("check", "status", "verify")]
    assert [(result.code, "hunter2" in result.err) for result in results] == [(3, False)] * 3


def test_a_blob_is_stored_once_and_checked_when_read(either, workspace):
    with Store.open(workspace) as store:
        with store.write() as session:
            (name,) = {*blobs.put_many(session, [b"a", b"a"]), blobs.put(session, b"a")}
        sql(either, "UPDATE blob SET data = :data", data=zlib.compress(b"b"))
        with store.read() as session, pytest.raises(Unavailable, match=f"{name} does not match"):
            blobs.get(session, name)


@pytest.mark.slow
def test_only_the_owner_can_read_the_evidence_also_in_a_copy(small):
    small.look("pin")
    folder = small.root / ".driftwatch"
    folder.chmod(0o755)
    (folder / "store.db").chmod(0o644)
    for call in (["check", "--shard", "1/1"], ["pack", "acme"], ["store", "backup", "all.db"]):
        assert small(*call).code == 0
    with Store.open(Workspace.open(small.root)):
        paths = (folder, *folder.iterdir(), small.root / "acme.zip", small.root / "all.db")
        assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_an_interrupted_job_is_resumed_for_a_day_and_a_failed_one_is_not(workspace):
    def job_id(ending, after=timedelta()):
        with pytest.raises(type(ending)), start_job(workspace, JobKind.CHECK, clock=lambda: utc_now() + after) as job:
            raise ending
        return job.id

    first = job_id(KeyboardInterrupt())
    assert job_id(Unavailable("down"), timedelta(hours=23)) == first
    second = job_id(KeyboardInterrupt(), timedelta(hours=23))
    assert len({first, second, job_id(KeyboardInterrupt(), timedelta(hours=48))}) == 3


@pytest.mark.slow
def test_the_weekly_job(stored):
    stored.drift()
    assert (stored.look()[1]["headline_divergence"], len(stored.news)) == ("new", 1)
    assert [stored(*call).code for call in (["report"], ["show", "last"], ["history", "acme"])] == [0, 0, 0]
    assert (stored.root / ".driftwatch/store.db").exists() == ("database" not in stored.settings)


@pytest.mark.slow
def test_a_command_gives_the_url_anew_for_later_connections(small, new_database):
    first, second = new_database(), new_database()
    small.write("url.txt", first)
    small.settings["database"] = {"command": "cat url.txt"}
    assert small("pin").code == 0
    written = Workspace.open(small.root).settings.database
    engine = postgres_engine(written)
    small.write("url.txt", second)
    written.expire()
    with engine.connect() as connection:
        assert second.endswith(connection.exec_driver_sql("SELECT current_database()").scalar_one())
    engine.dispose()
