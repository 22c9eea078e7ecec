"""Servers that cannot stream, or that reject `stream_options` or `store`, work with no change of settings."""

import time

import pytest

from driftwatch.measure.runs.take_run import measure
from tests.support.formats import Speech, spoken, wants_stream
from tests.support.running import error
from tests.support.web import Response

ITEMS = [{"input": str(n), "expected": "4"} for n in range(12)]
UNVERIFIED = error(400, "Your organization must be verified to stream this model.", param="stream")


def picky(api, objects, rejection, speech=None, pause=0.0):
    return lambda request: rejection if objects(request) else spoken(api, speech or Speech(), request, pause)


def has(field):
    return lambda request: field in request.json


@pytest.mark.slow
@pytest.mark.parametrize(
    ("api", "objects", "rejection", "most"),
    [
        ("openai-chat", wants_stream, UNVERIFIED, 1),
        ("openai-responses", wants_stream, UNVERIFIED, 1),
        ("openai-chat", wants_stream, Response({"error": {"code": 400, "message": "Streaming is off"}}), 1),
        ("openai-chat", wants_stream, error(500, "Cannot use tools with stream"), 1),
        ("openai-chat", wants_stream, error(501), 1),
        ("openai-chat", wants_stream, error(400), 1),
        ("openai-chat", wants_stream, error(500), 4),
        ("openai-chat", wants_stream, Response("data: 4\n\n"), 4),
        ("openai-chat", has("stream_options"), error(400, "Unknown parameter: 'stream_options'."), 1),
        ("openai-completions", has("stream_options"), Response({"detail": [{"loc": ["stream_options"]}]}, 422), 1),
        ("openai-chat", has("store"), error(400, 'Unknown name "store": Cannot find field.'), 1),
        ("openai-chat", has("store"), error(422), 2),
        ("anthropic", wants_stream, error(400, "stream: not supported here"), 1),
        ("gemini", wants_stream, Response("Not Found", 404), 1),
        ("gemini", wants_stream, error(404, "models/m is not found, or is not supported for this method"), 1),
        ("bedrock", wants_stream, Response({"message": "not authorized: InvokeModelWithResponseStream"}, 403), 1),
        (
            "bedrock",
            wants_stream,
            Response({"message": "This model doesn't support tool use in streaming mode"}, 400),
            1,
        ),
    ],
)
def test_the_run_goes_on_without_the_option_and_counts_its_tokens(desk, serve, api, objects, rejection, most):
    server = serve(picky(api, objects, rejection))
    run = desk.endpoint(server, api=api, concurrency=1).protocol(ITEMS).run()
    assert (run["score"], run["tokens"]["output"]) == (100, 12 * 9)
    assert 1 <= sum(map(objects, server.requests)) <= most + (rejection.status in (200, 500))
    stored = [item["attempts"][0]["executions"][-1]["request"] for item in desk.show("--raw")["items"]]
    assert set(stored) == {request.body.decode() for request in server.requests if not objects(request)}


def test_only_the_rejected_option_is_given_up(desk, serve):
    server = serve(picky("openai-chat", wants_stream, UNVERIFIED))
    desk.endpoint(server).protocol(ITEMS).run()
    assert [request.json["store"] for request in server.requests] == [False] * len(server.requests)
    server = serve(picky("openai-chat", has("store"), error(400, "store: extra fields not permitted")))
    desk.endpoint(server).run()
    assert all(map(wants_stream, server.requests))


@pytest.mark.slow
def test_a_slow_reply_is_streamed_even_without_stream_options(desk, serve):
    slow = Speech(reasoning="hm " * 30)
    server = serve(picky("openai-chat", has("stream_options"), error(400, "stream_options"), slow, 0.025))
    assert desk.endpoint(server, timeout=0.5).protocol(ITEMS[:1]).run()["score"] == 100
    assert [wants_stream(request) for request in server.requests if not has("stream_options")(request)] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("trouble", [error(500), error(400), error(400, "upstream said no")])
def test_a_bad_start_does_not_turn_streaming_off(desk, serve, trouble):
    server = serve(picky("openai-chat", lambda request: len(server.requests) <= 3, trouble))
    desk.endpoint(server, concurrency=1).protocol(ITEMS).cli("run", "p")
    assert server.requests[-1].json.keys() >= {"stream", "stream_options", "store"}


@pytest.mark.slow
def test_one_timeout_does_not_bring_streaming_back_to_a_server_that_crashes_on_it(desk, serve):
    def respond(request):
        if len(server.requests) == 15:
            time.sleep(2)
        return error(500) if wants_stream(request) else spoken("openai-chat", Speech(), request)

    desk.endpoint(server := serve(respond), concurrency=1, timeout=0.5).protocol(ITEMS)
    assert desk.run("--trials", 3)["score"] == 100


def test_an_error_that_quotes_the_prompt_does_not_cost_store(desk, serve):
    server = serve(picky("openai-chat", lambda request: len(server.requests) == 3, error(400, "bad text: 'a store'")))
    desk.endpoint(server, concurrency=1).protocol(ITEMS).run(code=3)
    assert [request.json["store"] for request in server.requests] == [False] * 12


def test_a_pinned_setting_is_never_dropped(desk, serve):
    server = serve(lambda request: error(400, "temperature is not supported with stream or without"))
    assert "temperature" in desk.endpoint(server).protocol(ITEMS, decode={"temperature": 0}).run(code=2)
    assert all(request.json["temperature"] == 0 for request in server.requests)


@pytest.mark.parametrize("keys", [{"stream": False}, {"extra_body": {"stream": False}}])
def test_streaming_can_be_turned_off(ask, keys):
    assert ask("openai-chat", picky("openai-chat", has("stream_options"), error(500)), **keys).text == "4"
    assert not wants_stream(ask.server.requests[0])


def test_the_users_own_store_is_left_alone(ask):
    ask("openai-chat", {}, extra_body={"store": True})
    assert (ask.server.requests[0].json["store"], ask.server.requests[0].body.count(b"store")) == (True, 1)


@pytest.mark.parametrize("api", ["openai-chat", "gemini", "bedrock"])
def test_streaming_is_no_part_of_a_runs_identity(desk, serve, api):
    server, runs = serve(lambda request: spoken(api, Speech(), request)), []
    for stream in (True, False):
        with desk.endpoint(server, api=api, stream=stream).protocol(ITEMS).job() as job:
            runs.append(measure(job, desk.plan(), "e", 1))
    assert (runs[0].digest, runs[0].settings) == (runs[1].digest, runs[1].settings)
    assert "stream" not in runs[0].settings.url
