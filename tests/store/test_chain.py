import re
import zlib
from datetime import timedelta

import pytest
from sqlalchemy import Column, Integer, String, Table

from driftwatch.base.clock import utc_now
from driftwatch.measure.job import start_job
from driftwatch.spec.workspace import Workspace
from driftwatch.store import coverage, migrate
from driftwatch.store.audit import audit_store
from driftwatch.store.jobs import JobKind
from tests.support.stores import opened, problems, sql


def verified(buyer):
    return buyer("verify", "--json").json_as("verify")


@pytest.mark.slow
def test_every_job_seals_all_that_it_stored(stored):
    stored.drift()
    heads = [verified(stored)["head"]]
    for command in (["check"], ["run", "code", "--endpoint", "acme"], ["check", "--cards-only"], ["pack", "acme"]):
        assert stored(*command).code in (0, 1)
        found = verified(stored)
        rows = sum(sql(stored, f'SELECT count(*) FROM "{table.name}"')[0][0] for table in coverage.evidence_tables())
        assert (found["problems"], found["notes"], found["checked"]["records"]) == ([], [], rows)
        heads.append(found["head"])
    assert len(set(heads)) == len(heads)


def test_no_table_is_forgotten():
    """A table is left out of the chain only by being listed, and that list is short and true."""
    chained = {table.name for table in coverage.evidence_tables()}
    others = set(migrate.all_tables().tables) - chained
    assert others == {*coverage.WORKING_STATE, *coverage.SELF_CHECKING}
    assert others == {"alert", "blob", "cached_reading", "delivery", "finding", "heard", "last_check", "link", "sealed"}
    assert all(len(table.primary_key) for table in coverage.evidence_tables())


@pytest.mark.slow
def test_a_new_table_joins_the_chain_by_itself_and_a_new_column_breaks_nothing(stored):
    tables = migrate.all_tables()
    later = Table("later", tables, Column("id", Integer, primary_key=True), Column("job", String), Column("x", String))
    try:
        with start_job(Workspace.open(stored.root), JobKind.REVIEW) as job, job.store.write() as session:
            later.create(session.connection())
            session.execute(later.insert().values(id=7, job=job.id, x="a"))
        sql(stored, "ALTER TABLE later ADD COLUMN y INTEGER DEFAULT 3")
        later.append_column(Column("y", Integer))
        assert problems(stored) == ""
        sql(stored, "UPDATE later SET x = 'b'")
        assert problems(stored).startswith("later 7: was changed")
    finally:
        tables.remove(later)


def changed(value):
    if isinstance(value, bytes | memoryview):
        return bytes(value)[:-1] + bytes([bytes(value)[-1] ^ 1])
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value[:-1] + ("1" if value.endswith("0") else "0")
    return value + (1 if isinstance(value, int | float) else timedelta(days=1))


@pytest.mark.slow
def test_a_change_to_any_column_of_any_record_is_named(stored):
    stored.drift()
    stored.look()
    tried = 0
    with opened(stored) as store:
        for table in coverage.evidence_tables():
            for column in (one.name for one in table.columns if not one.primary_key and not one.foreign_keys):
                with store.read() as session:
                    run = session.connection().exec_driver_sql
                    value = run(f'SELECT "{column}" FROM "{table.name}" WHERE "{column}" IS NOT NULL').scalar()
                    if value is None:
                        continue
                    mark = "?" if store.engine.dialect.name == "sqlite" else "%s"
                    run(
                        f'UPDATE "{table.name}" SET "{column}" = {mark} WHERE "{column}" = {mark}',
                        (changed(value), value),
                    )
                    found = audit_store(store, session, with_blobs=False).problems  # And then rolled back.
                assert {bool(re.match(f"{table.name} .*: was changed", one)) for one in found} == {True}, column
                tried += 1
    assert tried > 35


@pytest.mark.slow
def test_a_changed_or_removed_blob_is_named_with_its_record(stored):
    ((name, data),) = sql(stored, "SELECT hash, data FROM blob JOIN result ON body = hash")
    data = bytes(data)
    for damaged in (zlib.compress(b"{}"), data[:-1], data + b"\0", data[:40] + bytes([data[40] ^ 4]) + data[41:]):
        sql(stored, "UPDATE blob SET data = :data WHERE hash = :name", data=damaged, name=name)
        assert problems(stored).startswith(f"blob {name}, part of result 1 (acme): ")
    names = {name for (name,) in sql(stored, "SELECT hash FROM blob")}
    lists = {name for (name,) in sql(stored, "SELECT records FROM batch")}
    for name in names - lists:
        sql(stored, "DELETE FROM blob WHERE hash = :name", name=name)
    assert set(re.findall(r"blob (\w+), part of .*: was removed", problems(stored))) == names - lists


@pytest.mark.slow
def test_a_removed_or_slipped_in_record_is_named_also_after_later_checks(stored):
    stored.look()
    sql(stored, "INSERT INTO look (clause, baseline, run, at) SELECT 'other', baseline, run, at FROM look WHERE id = 1")
    sql(stored, "DELETE FROM result WHERE id = 1")
    assert stored.look()[0] == 0
    assert re.fullmatch(
        r"look 3 \(other\): was added after its job was sealed\nresult 1: was removed .*", problems(stored)
    )


def test_covering_the_tracks_breaks_the_chain(stored):
    stored.look()
    sql(stored, "DELETE FROM result WHERE id = 1")
    sql(stored, "DELETE FROM sealed WHERE kind = 'result' AND key = '1'")
    assert re.fullmatch(r"link 1 of the chain .*: it, or its list of records, was changed", problems(stored))
    sql(stored, "DELETE FROM link WHERE number = 1")
    assert "does not follow from the link before it" in problems(stored)


@pytest.mark.slow
def test_an_alerts_head_shows_a_store_that_was_put_back(stored):
    stored("store", "backup", "before.db")
    stored.drift()
    stored.look()
    head = stored.hook.requests[0].json["data"]["chain_head"]
    stored.look()
    assert (problems(stored, "--head", head), problems(stored, "--head", head[:16].upper())) == ("", "")
    stored("store", "restore", "before.db", "--force")
    assert (problems(stored), f"head {head}: is not in the chain" in problems(stored, "--head", head)) == ("", True)
    assert stored("verify", "--head", "abc").code == 2


@pytest.mark.slow
def test_an_interrupted_job_is_sealed_when_it_is_resumed_or_given_up(stored):
    def interrupt(*command, after=timedelta()):
        workspace = Workspace.open(stored.root)
        with pytest.raises(KeyboardInterrupt), start_job(workspace, *command, clock=lambda: utc_now() + after):
            raise KeyboardInterrupt

    interrupt(JobKind.CHECK)
    interrupt(JobKind.RUN, "x", after=-timedelta(days=2))
    assert (problems(stored), verified(stored)["notes"][0].startswith("2 records")) == ("", True)
    stored.look()
    assert (problems(stored), verified(stored)["notes"]) == ("", [])


def test_an_edited_baseline_in_the_lock_is_named(stored):
    lock = stored.root / "driftwatch.lock"
    lock.write_text(lock.read_text().replace("[0.0, 0.0]", "[1.0, 1.0]", 1))
    assert problems(stored).startswith("driftwatch.lock: acme: code: the baseline differs")


def test_a_broken_file_is_damage_and_no_store_is_no_success(small):
    assert small("verify").code == 2
    small.look("pin")
    path = small.root / ".driftwatch/store.db"
    whole = path.read_bytes()
    for broken in (whole[: len(whole) // 2], whole[:-20_000] + b"\xff" * 20_000, b"not a database" * 100, b""):
        path.write_bytes(broken)
        assert problems(small)
