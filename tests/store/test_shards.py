import shutil
import threading
from contextlib import ExitStack

import pytest

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.measure.job import start_job
from driftwatch.spec.workspace import Workspace
from driftwatch.store import locks
from driftwatch.store.jobs import JobKind
from driftwatch.store.locks import Shard, parse_shard
from tests.support.buyer import card
from tests.support.stores import ended, problems, sql, start_check

ENDPOINTS = ("a", "b", "c", "d")
CLAUSES = {"acme", "card-only", *(f"on-{name}" for name in ENDPOINTS)}


@pytest.fixture
def fleet(either):
    either.clause["trials"] = {"baseline": 1, "max": 1}
    for name in ENDPOINTS:
        either.settings["endpoints"][name] = either.settings["endpoints"]["acme"] | {"model": f"model-{name}"}
        either.write(f"clauses/on-{name}.yaml", either.clause | {"id": f"on-{name}", "endpoint": name, "private": []})
    watching = {key: either.clause[key] for key in ("contract", "headline")}
    either.write("clauses/card-only.yaml", watching | {"id": "card-only"})
    assert either("pin").code == 0
    return either


@pytest.mark.slow
def test_two_shards_at_once_check_each_clause_once(fleet, tmp_path_factory):
    fleet.pages["/card"] = card("84.5")
    roots = [fleet.root, fleet.root]
    if "database" in fleet.settings:  # Another machine shares the database and nothing else.
        roots[1] = shutil.copytree(fleet.root, tmp_path_factory.mktemp("other") / "clone")
    both_began = threading.Event()

    def hold_until_both_measure(question):
        models = {request.json["model"] for request in list(fleet.vendor.requests) if request.method == "POST"}
        if len(models) == len(ENDPOINTS) + 1:
            both_began.set()
        both_began.wait(60)

    fleet.api = hold_until_both_measure
    fleet.vendor.requests.clear()
    shards = [start_check(root, "--shard", f"{number}/2") for number, root in enumerate(roots, 1)]
    assert ([ended(shard) for shard in shards], both_began.is_set(), fleet.paid) == ([1, 1], True, 20 * 6)
    told = [finding["clause"] for post in fleet.hook.requests for finding in post.json["data"]["findings"]]
    checked = sql(fleet, "SELECT clause, shard FROM result JOIN job ON job.id = result.job WHERE command = 'check'")
    assert sorted(clause for clause, _ in checked) == sorted(told) == sorted(CLAUSES)
    assert ({shard for _, shard in checked}, problems(fleet)) == ({"0/2", "1/2"}, "")


@pytest.mark.slow
@pytest.mark.parametrize("either", ["sqlite"], indirect=True)
def test_each_clause_has_one_shard_whatever_the_others_are(fleet):
    fleet.write("clauses/broken.yaml", "id: broken\n")

    def split():
        results = [fleet("check", "--cards-only", "--shard", f"{number}/7", "--json") for number in range(7)]
        assert {result.code for result in results} <= {0, 2}
        return sorted((one["id"], n) for n, result in enumerate(results) for one in result.json["clauses"])

    first = split()
    assert [clause for clause, _ in first] == sorted({*CLAUSES, "broken"})
    (fleet.root / "clauses/on-a.yaml").unlink()
    assert [entry for entry in split() if entry[0] != "on-a"] == [entry for entry in first if entry[0] != "on-a"]


@pytest.mark.slow
def test_who_excludes_whom(either, monkeypatch):
    monkeypatch.setattr(locks, "SHARD_WAIT_SECONDS", 0.05)
    workspace = Workspace.open(either.root)

    def together(*shards):
        try:
            with ExitStack() as stack:
                return (
                    len({stack.enter_context(start_job(workspace, JobKind.CHECK, shard=one)).id for one in shards}) == 2
                )
        except locks.Busy:
            return False

    first = Shard(0, 2)
    pairs = [(None, None), (None, first), (first, None), (first, first), (first, Shard(1, 3)), (first, Shard(1, 2))]
    assert [together(*pair) for pair in pairs] == [False] * 5 + [True]
    with start_job(workspace, JobKind.CHECK), locks.named_lock(workspace, "ops"), locks.named_lock(workspace, "buyers"):
        assert (either("check").code, either("store", "prune").code) == (3, 3)
        with pytest.raises(locks.Busy), locks.named_lock(workspace, "ops", wait=0.05):
            pass


@pytest.mark.slow
@pytest.mark.parametrize("either", ["postgresql"], indirect=True)
def test_a_job_that_lost_its_lock_writes_no_more(either):
    ours = "locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    with pytest.raises(Unavailable, match="lock was lost"), start_job(Workspace.open(either.root), JobKind.CHECK):
        sql(either, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE {ours}")
    assert sql(either, "SELECT finished_at FROM job") == [(None,)]


def test_shards_count_from_zero_or_from_one():
    assert [parse_shard(text) for text in ("0/3", " 2 / 3", "3/3", "1 of 1")] == [(0, 3), (2, 3), (0, 3), (0, 1)]
    for text in ("4/3", "1/0", "-1/2", "1", "a/b", "", "1/5000"):
        with pytest.raises(InputError, match="is not a shard"):
            parse_shard(text)


def test_a_shards_dry_run_makes_no_store(buyer):
    assert buyer("check", "--dry-run", "--shard", "0/1", "--json").json["forecasts"]
    assert not (buyer.root / ".driftwatch/store.db").exists()
