"""Memory stays bounded, whatever the size and the number of replies."""

import io
import json
import sys
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base import spill
from driftwatch.net.time_limits import TimeLimit
from driftwatch.reproduce.endpoints import reply_memory
from driftwatch.reproduce.endpoints.apis import replay
from driftwatch.reproduce.runner import run_loop
from tests.support.formats import APIS, Speech, spoken, streamed
from tests.support.judging import RUBRIC, verdict
from tests.support.machine import need
from tests.support.memory import KINDS, MB, large_workspace, long_text, peak_of
from tests.support.running import chat


@pytest.fixture
def linux():
    need(sys.platform == "linux", "reads peak memory from /proc")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_twenty_replies_of_25_mb_are_refused_in_little_memory(tmp_path, serve, linux, kind):
    large_workspace(tmp_path, serve, kind, 8 if kind == "replay" else 20, 25 * MB, 20)
    code, told, peak = peak_of(tmp_path, "run", "p")
    assert (code, "the limit of 8 MB" in told) == (2 if kind == "replay" else 3, True)
    assert peak < 330


@pytest.mark.slow
def test_the_steps_after_a_run_do_not_hold_all_its_replies(tmp_path, serve, linux):
    """The text is sent as reasoning, which is stored but not searched, so that this is quick."""
    desk = large_workspace(tmp_path, serve, "plain", 100, 1, 50)
    reply = chat("yes", message={"reasoning": long_text(2 * MB)}, usage={"completion_tokens": 9})
    reply.body = json.dumps(reply.body).encode()
    desk.endpoint(serve(lambda request: reply), concurrency=50, price={"input": 0, "output": 0})
    least = peak_of(tmp_path, "run", "p", "--dry-run")[2]
    for step, more in {"pin": 330, "regrade last": 170, "export last -o run.csv": 170}.items():
        code, _, peak = peak_of(tmp_path, *step.split())
        assert (step, code, peak < least + more) == (step, 0, True), peak - least


@pytest.mark.slow
def test_a_reply_that_is_too_large_is_no_breach_and_counts_as_spent(buyer):
    buyer.settings["endpoints"]["acme"]["price"] = {"input": 0, "output": 1000}
    buyer("pin")
    large = chat("no" + " " * 9 * MB)
    buyer.api = lambda question: question in ("code 1", "code 2", "code 3") and large
    code, findings = buyer.look()
    assert (code, set(findings) <= {"evidence_incomplete"}, buyer.result["status"] != "breached") == (3, True, True)
    assert buyer.result["pinned"]["latest"]["cost"] > 3 * 1.024


@pytest.mark.slow
@pytest.mark.parametrize("api", APIS)
def test_a_stream_is_broken_off_once_its_reply_is_too_large(ask, api):
    sent = []

    def respond(request):
        chunks = spoken(api, Speech("x" * 40 * MB, piece=50_000), request).body
        return streamed(api, (sent.append(len(chunk)) or chunk for chunk in chunks))

    assert ask(api, respond).too_large
    assert sum(sent) < 30 * MB or api == "openai-responses", "that one is read from its last event"


def test_an_event_that_never_ends_is_too_large(ask):
    endless = streamed("openai-chat", (b"data: " + b"x" * 60_000 for _ in range(600)))
    assert ask("openai-chat", endless).message == "the reply is larger than the limit of 8 MB"


@pytest.mark.slow
def test_a_call_waits_for_memory_off_the_clock():
    seen = {}

    def second():
        with reply_memory.reserve() as claim, TimeLimit(1) as deadline:
            deadline.abort = lambda: None
            reply_memory.make_room(8 * MB, deadline)
            seen.update(waited=claim.waited > 0, missed=deadline.expired)

    with reply_memory.reserve():
        reply_memory.make_room(100 * MB)
        (thread := threading.Thread(target=second)).start()
        time.sleep(1.4)
        assert seen == {}
    thread.join()
    assert seen == {"waited": True, "missed": False}


@pytest.mark.slow
def test_results_are_the_same_when_every_reply_goes_through_a_file(desk, serve, monkeypatch):
    monkeypatch.setattr(spill, "_IN_MEMORY", 0)
    monkeypatch.setattr(run_loop, "_LARGE_REPLY", 0)
    monkeypatch.setattr(reply_memory, "_POOL_BYTES", 0)
    text = long_text(100_000)
    server = serve(lambda request: chat(verdict("yes") if request.json["model"] == "j" else text))
    free = {"price": {"input": 0, "output": 0}, "concurrency": 4}
    desk.endpoint(server, **free).endpoint(server, "j", judge=True, model="j", **free)
    desk.protocol(6, attempts={"samples": 2}, scorer=RUBRIC | {"model": "j"})
    first = desk.run()
    assert (first["score"], desk.attempt()["output"]) == (100, text)
    assert desk.cli("regrade", "last", "--json").json["counts"] == first["counts"]


@given(st.lists(st.dictionaries(st.text(max_size=2), st.text(max_size=3), max_size=1), max_size=30), st.booleans())
def test_rows_are_read_alike_wherever_the_buffer_ends(rows, as_array):
    text = json.dumps(rows, indent=1) if as_array else "".join(json.dumps(row) + "\n" for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "MAX_REPLY_BYTES", 90)
        found = list(replay.json_values(io.StringIO(text), "rows"))
    assert [value for _, _, value in found] == rows
    assert all(text.split("\n")[number - 1].lstrip().startswith("{") for number, _, _ in found)
