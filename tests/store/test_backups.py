import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from driftwatch.base.clock import utc_now
from driftwatch.measure.job import start_job
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.workflows.check import check
from driftwatch.workflows.pin import pin
from tests.support.stores import problems, sql


def state(buyer):
    found = buyer("verify", "--json").json
    return found["problems"], found["head"], found["checked"], buyer("status", "--json").json["clauses"][0]["findings"]


@pytest.mark.slow
def test_a_store_moves_to_postgresql_and_back_with_its_chain_and_what_it_owes(small, new_database):
    small.look("pin")
    small.drift()
    small.hook_status = 500
    assert small.look()[0] == 3
    before = state(small)
    small.settings["database"] = new_database()
    assert small("store", "restore", ".driftwatch/store.db", "--json").json_as("store-restore")["replaced"] is None
    assert state(small) == before

    small.hook_status = 200
    assert (small.look()[1]["headline_divergence"], len(small.news)) == ("open", 1)
    later = state(small)
    assert small("store", "backup", "out/all.db", "--json").json_as("store-backup")["head"] == later[1]
    del small.settings["database"]
    assert small("store", "restore", "out/all.db", "--force").code == 0
    assert (state(small), (small.root / "out/all.db").stat().st_mode & 0o077) == (later, 0)


@pytest.mark.slow
def test_restore_replaces_evidence_only_when_told_and_keeps_it(stored):
    stored("store", "backup", "old.db")
    stored.look()
    newer = state(stored)
    refused = stored("store", "restore", "old.db")
    assert (refused.code, "--force" in refused.err, state(stored)) == (2, True, newer)
    kept = stored("store", "restore", "old.db", "--force", "--json").json["replaced"]
    assert state(stored) != newer
    assert (stored("store", "restore", kept, "--force").code, state(stored)) == (0, newer)


def test_restore_refuses_what_is_no_backup_and_changes_nothing(stored):
    stored("store", "backup", "good.db")
    good, before = (stored.root / "good.db").read_bytes(), state(stored)
    for name, content in {"text.db": b"hello", "cut.db": good[: len(good) // 2], "newer.db": good}.items():
        (stored.root / name).write_bytes(content)
    for name, statement in {
        "newer.db": "UPDATE alembic_version SET version_num = 'z'",
        "other.db": "CREATE TABLE t (x)",
    }.items():
        with closing(sqlite3.connect(stored.root / name)) as database, database:
            database.execute(statement)
    names = ("text.db", "cut.db", "newer.db", "other.db", "absent.db")
    results = {name: stored("store", "restore", name, "--force") for name in names}
    assert {name: (result.code, name in result.err) for name, result in results.items()} == dict.fromkeys(
        names, (2, True)
    )
    assert (state(stored), list(stored.root.glob(".driftwatch/*.tmp*"))) == (before, [])


@pytest.mark.slow
def test_a_file_too_damaged_to_open_can_be_replaced(small):
    small.look("pin")
    small("store", "backup", "good.db")
    (small.root / ".driftwatch/store.db").write_bytes(b"garbage" * 1000)
    assert (small("store", "restore", "good.db", "--force").code, small.look()) == (0, (0, {}))


def test_a_backup_spares_other_files_and_the_last_sound_copy(stored):
    assert [stored("store", "backup", name).code for name in ("driftwatch.lock", ".driftwatch/store.db")] == [2, 2]
    with start_job(Workspace.open(stored.root), JobKind.CHECK):
        assert stored("store", "backup", "weekly.db").code == 0
    sound = (stored.root / "weekly.db").read_bytes()
    sql(stored, "UPDATE trial SET notes = '{}'")
    result = stored("store", "backup", "weekly.db", "--json")
    assert (result.code, result.json["written"], (stored.root / "weekly.db").read_bytes()) == (1, False, sound)


@pytest.fixture
def year(either):
    """Quiet, then a drop, then quiet again, all long ago; and one check today."""

    def week(number, call=check):
        result = call(Workspace.open(either.root), clock=lambda: utc_now() - timedelta(weeks=52 - number))
        return {suite.latest.run for suite in result.clauses[0].suites}

    runs = {"pin": week(0, pin), "before": week(1)}
    either.right["tickets"] = 10
    runs["finding"] = week(2)
    either.right["tickets"] = 18
    runs["recovering"] = week(3) | week(4)
    runs["quiet"], runs["today"] = week(5), week(52)
    return either, runs


def with_raw(buyer):
    return {run for (run,) in sql(buyer, "SELECT run FROM batch WHERE raw IS NOT NULL")}


@pytest.mark.slow
def test_prune_drops_only_what_nothing_cites_and_the_chain_holds(year):
    buyer, runs = year
    everything, head = with_raw(buyer), state(buyer)[1]
    planned = buyer("store", "prune", "--dry-run", "--json").json_as("store-prune")
    assert with_raw(buyer) == everything
    pruned = buyer("store", "prune", "--older-than", "180d", "--json").json_as("store-prune")
    assert (pruned["runs"], pruned["bytes"] > 0) == (planned["runs"], True)
    assert runs["quiet"] <= set(pruned["runs"]) == everything - with_raw(buyer)
    assert runs["pin"] | runs["before"] | runs["finding"] | runs["today"] <= with_raw(buyer)

    assert (problems(buyer, "--head", head), buyer("show", pruned["runs"][0]).code) == ("", 0)
    assert (buyer("pack", "acme").code, problems(buyer, "acme.zip")) == (0, "")
    assert buyer("store", "prune", "--json").json["runs"] == []
    sql(buyer, "UPDATE batch SET raw = NULL WHERE run = :run", run=min(runs["finding"]))
    assert problems(buyer).startswith(f"batch {min(runs['finding'])}/0: was changed")
