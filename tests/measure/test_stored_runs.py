"""What is stored, `show` and `regrade`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import func, select

from driftwatch.base.errors import Unavailable
from driftwatch.measure.runs.take_run import measure
from driftwatch.reproduce.messages import Reply, ToolCall, Usage
from driftwatch.reproduce.records import Execution, Key, Outcome, Selection
from driftwatch.store.blobs import Blob
from driftwatch.store.run_records import BatchRow, Journal, JournalRow, read_records
from tests.support.running import chat, doubling, number_in
from tests.support.web import Response

TEXT = st.builds(str.__mul__, st.text('a"\\/\n\0é😀\udc80', max_size=5), st.sampled_from([1, 100]))


def rows_in(job, table):
    with job.store.read() as session:
        return session.exec(select(func.count()).select_from(table)).one()


def test_the_bytes_sent_and_received_can_be_had_again(desk, serve):
    body = json.dumps(
        chat("é\n" * 99, id="c-1", model="m-7", system_fingerprint="fp").body, ensure_ascii=False, indent=3
    )
    desk.endpoint(server := serve(lambda request: Response(body, headers={"X-Request-Id": "r-1"}))).protocol(1).run()
    execution = desk.attempt("--raw")["executions"][0]
    assert (execution["request"].encode(), execution["raw"]) == (server.requests[0].body, body)
    assert [execution[name] for name in ("request_id", "model", "fingerprint", "finish")] == [
        "r-1",
        "m-7",
        "fp",
        "stop",
    ]


@pytest.mark.slow
def test_records_are_the_same_from_the_journal_and_from_a_batch(desk):
    with desk.replay([{"id": 0, "output": ""}]).protocol(1).job() as job:
        run = measure(job, desk.plan(), "e", 1).id

        @settings(max_examples=25)
        @given(TEXT, TEXT, st.booleans())
        def check(text, other, as_ascii):
            key, raw = Key(0, other, 0), other + json.dumps({"text": text}, ensure_ascii=as_ascii)
            reply = Reply(text, other, "refused", (ToolCall("f", {other: None}),), [0], usage=Usage(1, 2), logprob=0.0)
            records = [
                Execution(key, 0, "mark", 1.5, 0.1, text, raw, 200, reply=reply, cost=0.0),
                Execution(key, 1, "mark", 1.5, 0.1, other, error=text),
                Outcome(key, "failed", 0.25, text),
                Selection(key, 0),
            ]
            (journal := Journal(job.store, run)).append(records)
            for _ in range(2):
                with job.store.read() as session:
                    assert list(read_records(session, run, bodies=True))[-4:] == records
                journal.seal()

        check()


def test_what_recurs_is_stored_once(desk, serve):
    desk.endpoint(serve(lambda request: chat(f"{number_in(request)} " * 100))).protocol(50)
    blobs = []
    for _ in range(2):
        with desk.job() as job:
            measure(job, desk.plan(), "e", 2)
            blobs.append(rows_in(job, Blob))
            assert rows_in(job, JournalRow) == 0
    assert blobs[0] <= 2 * 50 + 5  # Requests and replies; then ids, tasks, manifest, records and raw replies.
    assert blobs[1] - blobs[0] <= 2


@pytest.mark.slow
def test_outcomes_outlive_the_raw_replies(desk, serve):
    desk.endpoint(serve(doubling)).protocol(2).run()
    with desk.job() as job, job.store.write() as session:
        session.exec(select(BatchRow)).one().raw = None
    attempt = desk.attempt("--raw")
    assert (attempt["status"], attempt["output"], attempt["executions"][0]["raw"]) == ("passed", "0", None)


def test_a_store_that_fails_stops_the_spending(desk, serve, monkeypatch):
    def full(self, records):
        raise Unavailable("the disk is full")

    monkeypatch.setattr(Journal, "append", full)
    result = desk.endpoint(server := serve(doubling), concurrency=4).protocol(500).cli("run", "p")
    assert (result.code, "the disk is full" in result.err, len(server.requests) <= 16) == (3, True, True)


def test_show_takes_a_prefix_and_needs_no_lock(desk, serve):
    run = desk.endpoint(serve(lambda request: chat("0"))).protocol(3).run()
    with desk.job():
        assert desk.cli("run", "p").code == 3
        shown = desk.cli("show", run["run"][:5], "--json", "--failed").json_as("show")
    assert [(item["id"], item["status"]) for item in shown.pop("items")] == [("1", "failed"), ("2", "failed")]
    assert shown == run
    for arguments, told in ((["zzz"], run["run"]), (["%"], "no run '%'"), (["last", "--item", "7"], "no item '7'")):
        result = desk.cli("show", *arguments)
        assert (result.code, told in result.err) == (2, True)


@pytest.fixture
def wordy(desk, serve):
    desk.endpoint(server := serve(lambda request: chat(f"It is {2 * number_in(request)}.", model="m-1"))).protocol(5)
    server.first = desk.run("--trials", 2)
    return server


def test_regrade_is_a_new_run_without_a_request(desk, wordy):
    desk.protocol(5, "lenient", scorer={"type": "number"}).protocol(3, "fewer", scorer={"type": "contains"})
    second = desk.cli("regrade", wordy.first["run"], "lenient", "--json").json_as("run")
    assert (wordy.first["score"], second["score"], second["trials"], second["served_models"]) == (
        0,
        100,
        2,
        {"m-1": 10},
    )
    third = desk.cli("regrade", second["run"], "--protocol", "fewer", "--json").json_as("run")
    assert (third["counts"]["passed"], third["regraded_from"], len(wordy.requests)) == (6, wordy.first["run"], 10)
    assert (desk.attempt()["output"], desk.attempt()["status"]) == ("It is 0.", "passed")
    assert desk.cli("show", wordy.first["run"], "--json").json["score"] == 0


@pytest.mark.parametrize(
    ("items", "keys", "told"),
    [
        (5, {"prompt": {"system": "Be brief."}}, "its prompt or decode settings for item '0' differ"),
        (5, {"decode": {"temperature": 1}}, "its prompt or decode settings"),
        (5, {"attempts": {"samples": 2}}, "takes more samples"),
        (6, {}, "its item '5' is not in"),
    ],
)
def test_regrade_refuses_other_questions(desk, wordy, items, keys, told):
    result = desk.protocol(items, "other", **keys).cli("regrade", "last", "other")
    assert (result.code, told in result.err) == (2, True)
