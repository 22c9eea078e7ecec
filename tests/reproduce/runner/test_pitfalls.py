"""Ways in which other harnesses gave a wrong score without a word."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from driftwatch.measure.runs.take_run import measure
from driftwatch.reproduce import sandbox
from driftwatch.reproduce.sandbox import ProgramResult
from tests.support.running import chat, doubling, error, in_turn, number_in
from tests.support.web import Response

SEVEN = [{"input": "3 + 4?", "expected": "7"}]


def test_another_model_temperature_or_stop_list_is_a_new_request(desk, serve):
    desk.endpoint(server := serve(doubling)).endpoint(server, "other", model="m2")
    for name, decode in (("p", {"temperature": 0}), ("warm", {"temperature": 1}), ("stop", {"stop": "."})):
        desk.protocol(1, name, decode=decode)
    with desk.job() as job:
        for name, endpoint in (("p", "e"), ("p", "other"), ("warm", "e"), ("stop", "e")):
            measure(job, desk.plan(name), endpoint, 1)
    assert len({request.body for request in server.requests}) == len(server.requests) == 4


def test_three_samples_are_three_requests_and_three_more_next_week(desk, serve):
    desk.endpoint(server := serve(doubling)).protocol(1, attempts={"samples": 3})
    for week in (1, 2):
        with desk.job(clock=lambda: datetime(2027, 1, 1, tzinfo=UTC) + timedelta(weeks=week)) as job:  # noqa: B023
            measure(job, desk.plan(), "e", 1)
        assert len(server.requests) == 3 * week


def test_an_error_inside_a_200_is_retried_and_never_scored(desk, serve):
    run = desk.endpoint(serve(in_turn(Response({"error": "busy"}), chat("7")))).protocol(SEVEN).run()
    attempt = desk.attempt()
    assert (run["score"], attempt["output"]) == (100, "7")
    assert [(each["error"], each["finish"]) for each in attempt["executions"]] == [
        ("HTTP 200: busy", None),
        (None, "stop"),
    ]


@pytest.mark.parametrize(
    ("response", "score", "truncated"),
    [
        (chat(None, "length", message={"reasoning": "It is 7"}), 0, 1),
        (chat("<think>maybe 7", "length"), 0, 1),
        (chat("<think>a\n\nb</think>7"), 100, 0),
        (chat("<think>7"), 0, 1),
    ],
)
def test_reasoning_is_not_the_answer(desk, serve, response, score, truncated):
    desk.endpoint(serve(lambda request: response)).protocol(SEVEN, decode={"stop": "\n\n"}, scorer={"type": "number"})
    run = desk.run()
    assert (run["score"], run["counts"]["truncated"], run["requests"]) == (score, truncated, 1)


@pytest.mark.slow
def test_refused_and_filtered_replies_fail_and_are_counted(desk, serve):
    responses = [
        chat(None, message={"refusal": "No."}),
        chat(None, "content_filter"),
        error(400, code="content_filter"),
    ]
    counts = desk.endpoint(serve(lambda request: responses[number_in(request)])).protocol(3).run()["counts"]
    assert (counts["failed"], counts["refused"], counts["filtered"]) == (3, 1, 2)


@pytest.mark.parametrize(("keys", "requests"), [({}, 1), ({"context_window": 2048}, 0)])
def test_a_budget_past_the_context_is_an_error_and_nothing_is_shortened(desk, serve, keys, requests):
    server = serve(lambda request: error(400, "This model's maximum context length is 2048 tokens"))
    run = desk.endpoint(server, **keys).protocol(SEVEN, decode={"max_tokens": 4096}).run(code=3)
    assert (run["counts"]["system_errors"], "context" in desk.result.err) == (1, True)
    sent = [(request.json["max_tokens"], request.json["messages"][0]["content"]) for request in server.requests]
    assert sent == [(4096, "3 + 4?")] * requests


def test_errors_stay_in_the_denominator(desk, serve):
    odd = {7: chat("wrong"), 8: error(500), 9: error(500)}
    run = (
        desk.endpoint(serve(lambda request: odd.get(number_in(request)) or doubling(request))).protocol(10).run(code=3)
    )
    assert (run["score"], run["score_range"], run["failure"]) == (70, [70, 90], None)
    assert list(run["counts"].values())[:5] == [10, 7, 1, 2, 0]
    assert run["interval"][0] < 80 < run["interval"][1]
    assert "70.0 to 90.0" in desk.cli("show", "last").out


def test_a_rejected_setting_is_an_error_and_never_dropped(desk, serve):
    rejection = error(400, "Unsupported parameter", param="temperature")
    server = serve(lambda request: rejection if "temperature" in request.json else doubling(request))
    assert "rejects a pinned setting" in desk.endpoint(server).protocol(50, decode={"temperature": 0}).run(code=2)
    assert len(server.requests) <= 8
    assert all("temperature" in request.json for request in server.requests)
    assert desk.protocol(5, decode={"temperature": "provider_default"}).run()["provider_defaults"] == ["temperature"]
    assert "the provider's default" in desk.cli("show", "last").out


PROGRAM = [{"input": "def f():\n", "entry_point": "f", "test": "def check(f):\n    assert f() == 7"}]


def with_sandbox(monkeypatch, run):
    """`run(program, real)` stands between the scorer and whichever sandbox this machine has."""
    real_box = sandbox._open_backend

    def box(name, note):
        real = real_box(name, note)
        return SimpleNamespace(name=real.name, run=lambda program: run(program, real.run))

    monkeypatch.setattr(sandbox, "_open_backend", box)


@pytest.mark.parametrize("always", ["passed", "failed"])
def test_a_sandbox_that_misgrades_known_programs_gives_no_score(desk, serve, monkeypatch, always):
    box = SimpleNamespace(name="broken", run=lambda program: ProgramResult(always, ""))
    monkeypatch.setattr(sandbox, "_open_backend", lambda name, note: box)
    run = desk.endpoint(server := serve(doubling)).protocol(PROGRAM, scorer={"type": "python_tests"}).run(code=3)
    assert (run["score"], run["failure"]["kind"], run["counts"]["unknown"], server.requests) == (None, "grader", 1, [])


def test_a_program_that_times_out_once_passes_and_the_retry_is_recorded(desk, monkeypatch):
    starved = [ProgramResult("timeout", "timed out after 3 s")]
    with_sandbox(
        monkeypatch, lambda program, real: starved.pop() if starved and "== 7" in repr(program) else real(program)
    )
    run = desk.replay([{"id": 0, "output": "    return 7"}]).protocol(PROGRAM, scorer={"type": "python_tests"}).run()
    assert (run["score"], "tried again alone" in desk.attempt()["detail"]) == (100, True)
