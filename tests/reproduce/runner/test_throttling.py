"""Waiting out a server that says "too many" and not for how long."""

import time

import pytest

from driftwatch.measure.runs.take_run import measure
from driftwatch.reproduce.runner import calls, rate_limiter
from tests.support.running import doubling, error, number_in

OVERLOADED = error(503, "The model is overloaded. Please try again later.")


def throttling(response, after, seconds):
    """From its request number `after`, it gives `response` for so many seconds."""
    times = []

    def respond(request):
        times.append(time.monotonic())
        return response if len(times) > after and times[-1] - times[after] < seconds else doubling(request)

    return respond


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "after", "concurrency"),
    [(error(429), 0, 8), (error(429), 60, 32), (error(529), 60, 8), (error(529), 0, 1), (OVERLOADED, 195, 8)],
)
def test_throttling_that_outlasts_the_retries_loses_no_item(desk, serve, response, after, concurrency):
    server = serve(throttling(response, after, 1.0))
    run = desk.endpoint(server, concurrency=concurrency, retries=1).protocol(200).run()
    assert (run["score"], run["failure"]) == (100, None)
    assert len(server.requests) < 200 + concurrency + 60  # All the workers back off together.


@pytest.mark.slow
def test_endless_throttling_is_given_up_once_for_the_whole_job(desk, serve, monkeypatch):
    monkeypatch.setattr(rate_limiter, "THROTTLE_PATIENCE", 0.3)
    desk.endpoint(server := serve(lambda request: error(429))).protocol(100).protocol(50, "q")
    with desk.job() as job:
        first, sent = measure(job, desk.plan("p"), "e", 1), len(server.requests)
        second = measure(job, desk.plan("q"), "e", 1)
    assert (first.failure.kind, second.failure, len(server.requests)) == ("quota", first.failure, sent)
    assert "has throttled every request" in first.failure.message


@pytest.mark.slow
def test_one_item_that_is_always_throttled_fails_alone(desk, serve, monkeypatch):
    monkeypatch.setattr(rate_limiter, "THROTTLE_PATIENCE", 0.5)
    monkeypatch.setattr(calls, "_LONGEST_WAIT", 0.05)
    server = serve(lambda request: error(429) if number_in(request) == 3 else doubling(request))
    run = desk.endpoint(server, concurrency=1).protocol(30).run(code=3)
    assert (run["counts"]["passed"], run["failure"]) == (29, None)


def test_a_request_that_no_wait_makes_room_for_is_not_retried(desk, serve):
    server = serve(lambda request: error(429, "Request too large for m on tokens per min (TPM): Limit 30000"))
    assert desk.endpoint(server).protocol(1).run(code=3)["requests"] == 1


@pytest.mark.slow
def test_a_server_that_throttles_and_then_dies_is_dead(desk, serve):
    server = serve(lambda request: error(429 if len(server.requests) < 20 else 503))
    assert desk.endpoint(server).protocol(500).run(code=3)["failure"]["kind"] == "dead"


def test_without_retries_nothing_is_waited_out(desk, serve):
    run = desk.endpoint(serve(lambda request: error(429)), retries=0).protocol(3).run(code=3)
    assert (run["requests"], run["counts"]["system_errors"]) == (3, 3)
