"""Streamed replies: joining them, their time limits, and what a broken one costs."""

import itertools
import json
import socket
import time
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.http import base_client, transport
from driftwatch.reproduce.messages import Reply, ToolCall, Usage
from tests.support.formats import APIS, Speech, damaged, error_event, events, frames, spoken, streamed, whole
from tests.support.running import error
from tests.support.web import Response

LONG = Speech("The answer is 4.", "Two and two.", (("f", {"x": [1, "é"]}), ("g", {})), cached=10)
ITEM = [{"input": "2 + 2?", "expected": "4"}]
PRICE = {"input": 0, "output": 1e6}
TEXT = st.text('a "\\\n\ré😀\u2028:', max_size=12)
SPEECHES = st.builds(
    Speech,
    text=TEXT,
    reasoning=TEXT,
    calls=st.lists(st.tuples(st.sampled_from("fg"), st.dictionaries(TEXT, TEXT, max_size=2)), max_size=2).map(tuple),
    piece=st.integers(1, 9),
)
SEEDED = settings(max_examples=30, derandomize=True, deadline=None)

every_api = pytest.mark.parametrize("api", APIS)


@every_api
def test_a_reply_is_streamed_by_default(asker, api):
    answer = asker(api, lambda request: spoken(api, LONG, request))
    reply, (request,) = answer.result, asker.server.requests
    assert (reply.text, reply.reasoning, reply.usage) == (LONG.text, LONG.reasoning, Usage(30, 9, cached=10))
    assert reply.tool_calls == (() if api == "openai-completions" else tuple(ToolCall(*call) for call in LONG.calls))
    assert reply.request_id == (None if api == "bedrock" else LONG.id)
    assert reply.created == (None if api in ("anthropic", "bedrock") else LONG.created)
    assert (answer.sent.encode(), "stream" in request.path + answer.sent) == (request.body, True)
    assert asker(api, Response(answer.raw)).result == reply
    assert len(answer.raw) < 1.2 * len(json.dumps(whole(api, LONG)))


@every_api
def test_any_chunking_of_a_stream_gives_the_unstreamed_reply(ask, api):
    @SEEDED
    @given(SPEECHES, st.lists(st.integers(1, 200), min_size=1, max_size=5), st.sampled_from([b"\n", b"\r\n", b"\r"]))
    def check(speech, sizes, newline):
        data = b"".join(frames(api, events(api, speech)))
        data = data if api == "bedrock" else (b": wait\n\n" + data).replace(b"\n", newline)
        cuts = list(itertools.takewhile(lambda cut: cut < len(data), itertools.accumulate(itertools.cycle(sizes))))
        chunks = [data[start:end] for start, end in itertools.pairwise([0, *cuts, len(data)])]
        assert ask(api, streamed(api, chunks)) == (reply := ask(api, whole(api, speech)))
        assert isinstance(reply, Reply)

    check()


@every_api
def test_a_stream_that_ends_anywhere_is_a_failure_or_the_whole_answer(ask, api):
    data = b"".join(frames(api, events(api, LONG)))
    right = replace(ask(api, whole(api, LONG)), usage=None)

    @SEEDED
    @given(st.integers(0, len(data) - 1), st.sampled_from([[], [None]]))
    def check(cut, close_connections):
        result = ask(api, streamed(api, [data[:cut], *close_connections]))
        assert result.fault == "transient" if isinstance(result, CallFailed) else replace(result, usage=None) == right

    check()


@pytest.mark.slow
@every_api
def test_a_damaged_event_is_never_a_crash(ask, api):
    @settings(SEEDED, max_examples=80)
    @given(st.data())
    def check(data):
        named = events(api, replace(LONG, piece=20))
        at = data.draw(st.integers(0, len(named) - 1))
        named[at] = named[at][0], damaged(data, named[at][1])
        result = ask(api, streamed(api, frames(api, named)))
        assert isinstance(result, CallFailed) or isinstance(result.text, str)

    check()


@every_api
@pytest.mark.parametrize(("overloaded", "fault"), [(False, "transient"), (True, "rate_limit")])
def test_an_error_event_fails_the_call(asker, api, overloaded, fault):
    named = [*events(api, LONG)[:5], error_event(api, overloaded=overloaded), *events(api, LONG)[5:]]
    answer = asker(api, streamed(api, frames(api, named)))
    assert (answer.result.fault, "broken" in answer.result.message, answer.billed.output > 0) == (fault, True, True)


def test_a_last_event_without_a_reason_does_not_make_a_reply_whole(asker):
    named = [*events("openai-chat", Speech("The answer is"))[:3], (None, "[DONE]")]
    answer = asker("openai-chat", streamed("openai-chat", frames("openai-chat", named)))
    assert ("broke off" in answer.result.message, "The an" in answer.raw) == (True, True)


def test_a_damaged_aws_frame_is_noticed(ask):
    data = b"".join(frames("bedrock", events("bedrock", Speech("444"))))
    assert ask("bedrock", streamed("bedrock", [data.replace(b"444", b"445")])).fault == "transient"


def test_tool_calls_that_share_an_index_are_told_apart(ask):
    calls = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in "fg"]
    choices = [*({"delta": {"tool_calls": [call]}} for call in calls), {"delta": {}, "finish_reason": "stop"}]
    chunks = frames("openai-chat", [(None, {"choices": [choice]}) for choice in choices])
    assert ask("openai-chat", streamed("openai-chat", chunks)).tool_calls == (ToolCall("f", {}), ToolCall("g", {}))


@every_api
def test_the_bytes_decide_whether_it_is_a_stream_and_not_the_label(ask, api):
    stream = Response(b"".join(frames(api, events(api, Speech()))), headers={"Content-Type": "application/json"})
    plain = Response(json.dumps(whole(api, Speech())), headers={"Content-Type": "text/event-stream"})
    assert ask(api, stream).text == ask(api, plain).text == "4"


def test_a_key_that_is_split_over_events_is_masked(asker):
    speech = Speech("Your key is sk-split-in-pieces.")
    answer = asker("openai-chat", lambda request: spoken("openai-chat", speech, request), api_key="sk-split-in-pieces")
    assert (answer.result.text, "pieces" in answer.raw) == ("Your key is [redacted].", False)


@pytest.mark.slow
@every_api
def test_a_stream_may_outlast_the_timeout(desk, serve, api):
    speech = Speech(reasoning="hm " * 30)
    server = serve(lambda request: spoken(api, speech, request, pause=0.025))
    run = desk.endpoint(server, api=api, timeout=0.6).protocol(ITEM).run()
    assert (run["score"], run["tokens"]) == (100, {"input": 30, "output": 9})


def stalling(request):
    yield from frames("openai-chat", events("openai-chat", LONG)[:3])
    time.sleep(5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("respond", "told"),
    [
        (lambda request: streamed("openai-chat", stalling(request)), "timed out after 0.3 s of silence"),
        (lambda request: time.sleep(5), "timed out after 0.3 s"),
    ],
)
def test_a_call_that_times_out_is_bought_twice_at_most_and_is_not_free(desk, serve, respond, told):
    desk.endpoint(server := serve(respond), timeout=0.3, price=PRICE)
    run = desk.protocol(ITEM, decode={"max_tokens": 100}).run(code=3)
    assert (run["errors"], len(server.requests)) == ({told: 1}, 2)
    assert (run["cost"], run["cost_is_estimate"]) == (200, True)


def test_a_gateway_that_gives_up_late_counts_as_a_timeout(desk, serve, monkeypatch):
    monkeypatch.setattr(base_client, "SLOW_SECONDS", 0.05)
    server = serve(lambda request: time.sleep(0.06) or error(504))
    assert desk.endpoint(server).protocol(ITEM).run(code=3)["requests"] == 2


def test_a_broken_stream_is_retried_and_what_it_wrote_is_paid_for(desk, serve):
    def respond(request):
        if len(server.requests) > 1:
            return spoken("openai-chat", Speech(), request)
        return streamed(
            "openai-chat", [*frames("openai-chat", events("openai-chat", Speech("5" * 40, piece=40))[:2]), None]
        )

    run = desk.endpoint(server := serve(respond), price=PRICE).protocol(ITEM).run()
    assert (run["score"], run["requests"], run["cost"], run["cost_is_estimate"]) == (100, 2, 10 + 9, True)


@pytest.mark.slow
def test_a_drip_cannot_hold_a_call_for_ever(ask, monkeypatch):
    monkeypatch.setattr(transport, "STREAM_TIMEOUTS", 2)
    drip = streamed("openai-chat", (time.sleep(0.01) or b": wait\n\n" for _ in range(6000)))
    assert ask("openai-chat", drip, timeout=0.4).message == "timed out after 0.8 s of streaming"


def test_an_endless_stream_meets_the_size_limit(ask, monkeypatch):
    monkeypatch.setattr(transport, "MAX_STREAM_BYTES", 2 * transport.MB)
    flood = streamed("openai-chat", itertools.repeat(b": " + b"x" * 50_000 + b"\n\n"))
    assert ask("openai-chat", flood).message == "the reply is larger than the limit of 2 MB"


def test_a_server_that_stays_on_the_line_after_the_last_event_is_not_waited_for(ask):
    chunks = frames("openai-chat", events("openai-chat", Speech()))
    lingering = itertools.chain(chunks, (time.sleep(0.05) or b": still here\n\n" for _ in range(12_000)))
    assert ask("openai-chat", streamed("openai-chat", lingering)).text == "4"


@pytest.mark.slow
@every_api
def test_one_connection_carries_all_the_streams_and_is_kept_alive(desk, serve, api, monkeypatch):
    options = []
    monkeypatch.setattr(socket.socket, "setsockopt", noting(socket.socket.setsockopt, options))
    server = serve(lambda request: spoken(api, Speech(), request))
    desk.endpoint(server, api=api, concurrency=1).protocol(ITEM).run("--trials", 5)
    assert len({request.port for request in server.requests}) == 1
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options


def test_a_connection_that_the_server_closes_after_a_stream_costs_no_try(desk, serve):
    def once_a_connection(request):
        is_used = any(earlier.port == request.port for earlier in server.requests[:-1])
        return None if is_used else spoken("openai-chat", Speech(), request)

    desk.endpoint(server := serve(once_a_connection), concurrency=1, retries=0)
    assert desk.protocol(ITEM).run("--trials", 4)["requests"] == 4


def noting(method, calls):
    return lambda self, *arguments: calls.append(arguments) or method(self, *arguments)


def test_log_probabilities_are_joined(ask):
    chunks = [
        {"choices": [{"delta": {"content": "4"}, "logprobs": {"content": [{"logprob": value}]}, "finish_reason": end}]}
        for value, end in ((-1, None), (-2, "stop"))
    ]
    assert (
        ask("openai-chat", streamed("openai-chat", frames("openai-chat", [(None, c) for c in chunks]))).logprob == -1.5
    )
