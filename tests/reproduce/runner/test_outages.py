"""Retries, and giving up."""

import random
import socket
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from driftwatch.measure.runs.take_run import measure
from tests.support.running import chat, doubling, error, in_turn, number_in
from tests.support.web import Response


def mostly_right(request):
    return chat("wrong") if number_in(request) % 7 == 0 else doubling(request)


@pytest.mark.slow
def test_random_failures_do_not_change_the_score(desk, serve):
    chance, troubles = random.Random(1), [error(500), error(429), error(529), None, Response({"error": "busy"})]
    clean = desk.endpoint(serve(mostly_right), concurrency=16).protocol(400).run()
    flaky = serve(lambda request: chance.choice(troubles) if chance.random() < 0.05 else mostly_right(request))
    run = desk.endpoint(flaky, concurrency=16).run()
    assert (run["score"], run["counts"]) == (clean["score"], clean["counts"])
    assert run["requests"] == len(flaky.requests) > 405


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 32])
@pytest.mark.parametrize("bad", [range(0, 400, 20), range(20), range(380, 400)], ids=["spread", "first", "last"])
def test_items_that_always_fail_do_not_look_like_a_dead_endpoint(desk, serve, bad, concurrency):
    server = serve(lambda request: error(500) if number_in(request) in bad else doubling(request))
    run = desk.endpoint(server, concurrency=concurrency, retries=2).protocol(400).run(code=3)
    assert (run["score"], run["counts"]["system_errors"], run["failure"]) == (95, 20, None)
    assert Counter(map(number_in, server.requests)) == {n: 3 if n in bad else 1 for n in range(400)}


@pytest.mark.slow
def test_quick_errors_among_slow_replies_do_not_look_dead(desk, serve):
    def respond(request):
        if number_in(request) < 20:
            return error(500)
        time.sleep(0.4)
        return doubling(request)

    run = desk.endpoint(serve(respond), concurrency=64, retries=1).protocol(64).run(code=3)
    assert (run["counts"]["passed"], run["failure"]) == (44, None)


@pytest.mark.slow
@pytest.mark.parametrize("retries", [0, 4])
@pytest.mark.parametrize("concurrency", [1, 16])
def test_a_dead_endpoint_is_given_up(desk, serve, concurrency, retries):
    server = serve(lambda request: error(503))
    run = desk.endpoint(server, concurrency=concurrency, retries=retries).protocol(2000).run(code=3)
    assert (run["failure"]["kind"], run["counts"]["system_errors"]) == ("dead", 2000)
    assert len(server.requests) < 400
    assert desk.show()["items"][-1]["status"] == "system_error"


def test_a_refused_connection(desk):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        run = desk.endpoint(SimpleNamespace(url=f"http://127.0.0.1:{held.getsockname()[1]}")).protocol(500).run(code=3)
    assert run["failure"] == {"kind": "dead", "message": "e: connection refused"}


@pytest.mark.slow
def test_an_endpoint_that_dies_midway_keeps_its_replies(desk, serve):
    server = serve(lambda request: doubling(request) if len(server.requests) <= 50 else None)
    run = desk.endpoint(server, concurrency=1).protocol(2000).run(code=3)
    assert (run["failure"]["kind"], run["counts"]["passed"], len(server.requests) < 400) == ("dead", 50, True)


@pytest.mark.parametrize("response", [error(403), error(404), error(400, "temperature")])
def test_after_a_reply_one_items_error_does_not_stop_the_run(desk, serve, response):
    server = serve(lambda request: response if number_in(request) == 3 else doubling(request))
    run = desk.endpoint(server, concurrency=1).protocol(9, decode={"temperature": 0}).run(code=3)
    assert (run["counts"]["passed"], run["failure"]) == (8, None)


def test_a_short_outage_is_ridden_out(desk, serve):
    def respond(request):
        return error(503) if 20 < len(server.requests) <= 45 else doubling(request)

    server = serve(respond)
    assert desk.endpoint(server, retries=8).protocol(100).run()["score"] == 100


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (error(401), "auth"),
        (error(403), "auth"),
        (error(429, type="insufficient_quota"), "quota"),
        (error(429, headers={"Retry-After": 86400}), "quota"),
        (error(404, code="model_not_found"), "model_retired"),
    ],
)
def test_a_hopeless_error_stops_every_run_on_the_endpoint(desk, serve, response, kind):
    desk.endpoint(server := serve(lambda request: response), concurrency=4).protocol(100).protocol(50, "q")
    with desk.job() as job:
        runs = [measure(job, desk.plan(name), "e", trials) for name, trials in (("p", 1), ("q", 1), ("p", 2))]
    assert [(run.failure.kind, run.counts.system_errors) for run in runs] == [(kind, 100), (kind, 50), (kind, 200)]
    assert len(server.requests) <= 4


def test_a_suite_that_kills_the_endpoint_fails_alone(desk, serve):
    server = serve(lambda request: error(500) if request.json.get("seed") else doubling(request))
    desk.endpoint(server).protocol(60, decode={"seed": 1}).protocol(60, "q")
    with desk.job() as job:
        assert measure(job, desk.plan("p"), "e", 1).failure.kind == "dead"
        assert measure(job, desk.plan("q"), "e", 1).counts.passed == 60


@pytest.mark.slow
def test_requests_that_are_all_invalid_are_given_up(desk, serve):
    run = desk.endpoint(server := serve(lambda request: error(400))).protocol(1000).run(code=3)
    assert (run["failure"]["kind"], len(server.requests) < 100) == ("rejected", True)


@pytest.mark.slow
@pytest.mark.parametrize(("status", "items"), [(429, 5), (503, 1)])
def test_retry_after_is_honoured(desk, serve, status, items):
    times, first = [], in_turn(error(status, headers={"Retry-After": "0.5"}), None)

    def respond(request):
        times.append(time.monotonic())
        return first(request) or doubling(request)

    assert desk.endpoint(serve(respond), concurrency=1).protocol(items).run()["score"] == 100
    assert times[1] - times[0] >= 0.5
