"""Ctrl-C and kills, by real signals to a real process."""

import signal
import subprocess
import sys
import threading
from collections import Counter
from datetime import timedelta

import pytest

from driftwatch.base.clock import utc_now
from driftwatch.measure.runs.take_run import measure
from tests.support.running import chat, doubling, error, number_in


def interrupted(desk, serve, respond, *, after, sign, **keys):
    """Run in a child process, and signal it when the server gets its request number `after`."""
    once = threading.Lock()

    def counting(request):
        if len(server.requests) >= after and once.acquire(blocking=False):
            child.send_signal(sign)
        return respond(request)

    desk.endpoint(server := serve(counting), **keys)
    child = subprocess.Popen([sys.executable, "-m", "driftwatch", "run", "p"], cwd=desk.root, stderr=subprocess.DEVNULL)
    try:
        assert child.wait(120) == (-sign if sign == signal.SIGKILL else 130)
    finally:
        child.kill()
    return server


@pytest.mark.slow
def test_a_kill_at_half_costs_at_most_twice_the_concurrency(desk, serve):
    server = interrupted(desk.protocol(2000), serve, doubling, after=1000, sign=signal.SIGKILL, concurrency=16)
    assert desk.cli("show", "last").code == 3
    run = desk.run()
    assert (run["score"], run["counts"]["scheduled"]) == (100, 2000)
    assert len(server.requests) <= 2000 + 2 * 16
    assert all(len(item["attempts"]) == 1 for item in desk.show()["items"])


@pytest.mark.slow
def test_a_kill_keeps_the_turns_of_unfinished_conversations(desk, serve):
    desk.protocol([{"input": f"{n}", "follow_ups": ["1", "2", "3", "4", f"{n}"], "expected": 2 * n} for n in range(40)])
    server = interrupted(desk, serve, doubling, after=120, sign=signal.SIGKILL, concurrency=8)
    assert desk.run()["score"] == 100
    assert len(server.requests) <= 240 + 2 * 8


@pytest.mark.slow
def test_ctrl_c_loses_nothing_and_missing_items_are_tried_again(desk, serve):
    down = {3}

    def respond(request):
        return error(400) if number_in(request) in down else doubling(request)

    server = interrupted(desk.protocol(600), serve, respond, after=100, sign=signal.SIGINT)
    down.clear()
    assert desk.run()["score"] == 100
    assert Counter(map(number_in, server.requests)) == {n: 1 + (n == 3) for n in range(600)}
    attempt = desk.attempt("--item", 3)
    assert (attempt["status"], [each["status"] for each in attempt["executions"]]) == ("passed", [400, 200])


def stopped_midway(desk, serve, respond, *, after, **keys):
    def counting(request):
        if len(server.requests) == after:
            job.stopping.set()
            threading.Event().wait(0.4)
        return respond(request)

    desk.endpoint(server := serve(counting), concurrency=1, **keys)
    with pytest.raises(KeyboardInterrupt), desk.run_job() as job:
        measure(job, desk.plan(), "e", 1)
    return server


@pytest.mark.slow
def test_a_changed_endpoint_does_not_inherit_replies(desk, serve):
    server = stopped_midway(desk.protocol(10), serve, doubling, after=5)
    desk.endpoint(server, model="another").run()
    assert sum(request.json["model"] == "another" for request in server.requests) == 10


@pytest.mark.slow
def test_another_run_or_a_missing_key_does_not_end_the_interrupted_one(desk, serve, monkeypatch):
    monkeypatch.setenv("KEY", "k")
    server = stopped_midway(desk.protocol(10).protocol(3, "q"), serve, doubling, after=5, api_key="${KEY}")
    assert desk.cli("run", "q").code == 0
    with monkeypatch.context() as unset:
        unset.delenv("KEY")
        desk.run(code=2)
    assert (desk.run()["score"], len(server.requests)) == (100, 13)


def test_replies_a_day_old_are_not_used(desk, serve):
    stopped_midway(desk.protocol(10), serve, lambda request: chat("stale"), after=5)
    with desk.run_job(clock=lambda: utc_now() + timedelta(days=1, minutes=1)) as job:
        assert measure(job, desk.plan(), "e", 1).requests == 10


def test_a_run_that_ended_with_gaps_is_finished(desk, serve):
    server = serve(lambda request: error(400) if number_in(request) == 0 else doubling(request))
    desk.endpoint(server).protocol(5)
    assert desk.run(code=3)["run"] != desk.run(code=3)["run"]
    assert len(server.requests) == 10


def test_the_cap_counts_what_was_spent_before_the_interruption(desk, serve):
    desk.protocol(20, decode={"max_tokens": 1}).set(max_cost={"run": 8})
    reply = chat("0", usage={"completion_tokens": 1})
    server = stopped_midway(desk, serve, lambda request: reply, after=5, price={"input": 0, "output": 1e6})
    assert (desk.run(code=3)["cost"], len(server.requests)) == (8, 8)


def test_samples_and_picks_survive_an_interruption(desk, serve):
    desk.endpoint(judge := serve(lambda request: chat("Best: 2")), "j", judge=True, concurrency=1)
    desk.protocol(6, attempts={"samples": 3, "aggregation": "best_of", "selector": "judge", "judge": "j"})
    server = stopped_midway(desk, serve, doubling, after=9)
    assert desk.run()["score"] == 100
    assert (len(server.requests), len(judge.requests)) == (18, 6)
