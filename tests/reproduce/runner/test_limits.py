"""Concurrency, rates and money."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from driftwatch.measure.runs.take_run import measure
from tests.support.formats import Speech, events, frames, streamed
from tests.support.judging import RUBRIC
from tests.support.running import Overlap, chat, doubling, error, number_in

PRICE = {"input": 1000, "output": 2000}


def metered(request):
    """Costs 0.2 at PRICE."""
    return chat(str(2 * number_in(request)), usage={"prompt_tokens": 100, "completion_tokens": 50})


def at_once(job, desk, *pairs):
    plans = [(desk.plan(name), endpoint) for name, endpoint in pairs]
    with ThreadPoolExecutor(len(pairs)) as pool:
        return list(pool.map(lambda pair: measure(job, *pair, 1), plans))


def test_runs_on_one_endpoint_share_its_concurrency(desk, serve):
    overlap = Overlap(lambda request: time.sleep(0.05) or doubling(request))
    desk.endpoint(serve(overlap), concurrency=3).protocol(12).protocol(13, "q")
    with desk.job() as job:
        runs = at_once(job, desk, ("p", "e"), ("q", "e"))
    assert ([run.counts.passed for run in runs], overlap.most) == ([12, 13], 3)


def test_endpoints_run_in_parallel(desk, serve):
    both = threading.Barrier(2, timeout=30)
    server = serve(lambda request: (both.wait(), doubling(request))[1])
    desk.endpoint(server, concurrency=1, retries=0).endpoint(server, "f", concurrency=1, retries=0).protocol(2)
    with desk.job() as job:
        assert all(run.complete for run in at_once(job, desk, ("p", "e"), ("p", "f")))


@pytest.mark.slow
def test_one_digest_is_one_run_which_can_be_extended(desk, serve):
    rows = [{"id": n, "input": str(n), "expected": str(2 * n + (n == 0))} for n in range(4)]
    desk.endpoint(server := serve(doubling)).protocol(rows).protocol(rows[::-1], "reversed")
    with desk.job() as job:
        first, second = at_once(job, desk, ("p", "e"), ("reversed", "e"))
        assert (first.id, len(server.requests)) == (second.id, 4)
        runs = [measure(job, desk.plan(name), "e", trials) for name, trials in (("p", 2), ("reversed", 3), ("p", 1))]
    assert ([run.trials for run in runs], len(server.requests)) == ([2, 3, 3], 12)
    assert runs[-1].scores.tolist() == [[float(item != "0") for item in first.items]] * 3


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 90_000, "concurrency": 1}])
def test_a_rate_is_shared_and_kept(desk, serve, limit):
    desk.endpoint(serve(metered), **limit).protocol(4).protocol(5, "q")
    with desk.job() as job:
        started = time.monotonic()
        at_once(job, desk, ("p", "e"), ("q", "e"))
    assert time.monotonic() - started >= 0.75


@pytest.mark.slow
def test_a_server_that_allows_fewer_at_once_loses_no_item(desk, serve):
    overlap = Overlap(lambda request: error(429) if overlap.now > 3 else time.sleep(0.01) or doubling(request))
    assert desk.endpoint(serve(overlap), concurrency=32, retries=6).protocol(120).run()["score"] == 100


def test_the_cost_is_what_the_server_counted(desk, serve):
    run = desk.endpoint(serve(metered), price=PRICE).protocol(10).run()
    assert (run["cost"], run["cost_is_estimate"], run["tokens"]) == (2, False, {"input": 1000, "output": 500})
    run = desk.endpoint(serve(doubling), price=PRICE).run()
    assert (run["cost"] > 0, run["cost_is_estimate"]) == (True, True)


@pytest.mark.parametrize("by_option", [False, True])
def test_a_run_stops_at_its_cap(desk, serve, by_option):
    desk.endpoint(server := serve(metered), price=PRICE, concurrency=32).protocol(100, decode={"max_tokens": 50})
    run = desk.run("--max-cost", 2.1, code=3) if by_option else desk.set(max_cost={"run": 2.1}).run(code=3)
    assert (run["failure"]["kind"], run["cost"], len(server.requests)) == ("cap", 2, 10)
    assert (run["counts"]["passed"], run["counts"]["system_errors"]) == (10, 90)


def test_the_runs_of_a_check_share_its_cap(desk, serve):
    desk.endpoint(server := serve(metered), price=PRICE).set(max_cost={"check": 3})
    desk.protocol(10, decode={"max_tokens": 50}).protocol(11, "q", decode={"max_tokens": 50})
    with desk.job() as job:
        runs = at_once(job, desk, ("p", "e"), ("q", "e"))
    assert (round(sum(run.cost for run in runs), 6), len(server.requests)) == (3, 15)


def test_a_cap_without_a_price_is_not_passed_over_in_silence(desk, serve):
    assert "endpoints.e.price: is missing" in desk.endpoint(serve(metered)).protocol(2).run("--max-cost", 1, code=2)
    desk.set(max_cost={"run": 1}).run()
    assert "no spending cap applies" in desk.result.err


def test_a_dry_run_sends_and_stores_nothing_and_needs_no_key(desk, serve):
    desk.endpoint(server := serve(metered), price=PRICE, api_key="${NOT_SET}")
    desk.protocol(10, decode={"max_tokens": 50}, attempts={"samples": 2})
    expected = desk.cli("run", "p", "--dry-run", "--trials", 3, "--json").json_as("run-dry-run")
    assert (expected["requests"], expected["output_tokens"]) == (60, 3000)
    assert expected["cost"] == pytest.approx(6 + expected["input_tokens"] / 1000)
    assert "the cap of 1.00 may stop it" in desk.cli("run", "p", "--dry-run", "--max-cost", 1).out
    assert (server.requests, (desk.root / ".driftwatch").exists()) == ([], False)


@pytest.mark.slow
@pytest.mark.parametrize("who", ["model", "command", "judge", "stream"])
def test_each_try_that_times_out_counts_against_the_cap(desk, serve, who):
    def stalling(request):
        chunks = frames("openai-chat", events("openai-chat", Speech()))
        return streamed("openai-chat", (time.sleep(number) or chunk for number, chunk in enumerate(chunks)))

    slow = {"timeout": 0.2, "retries": 1, "price": {"input": 0, "output": 1000}}
    server, budget = serve(stalling if who == "stream" else lambda request: time.sleep(1)), {"max_tokens": 1000}
    if who == "judge":
        desk.endpoint(serve(doubling)).endpoint(server, "j", judge=True, **slow)
        desk.protocol(5, scorer=RUBRIC | {"decode": budget})
    else:
        keys = {"api": "command", "command": ["sleep", "5"]} if who == "command" else {"server": server}
        desk.endpoint(**keys, **slow).protocol(5, decode=budget)
    run = desk.set(max_cost={"run": 3.5}).run(code=3)
    assert (run["failure"]["kind"], run["cost"], run["cost_is_estimate"]) == ("cap", 3, True)
