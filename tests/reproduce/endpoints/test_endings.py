"""Why a reply ended: which endings are answers, and which say nothing about the model."""

import sys
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.reproduce.endpoints.endings import ENDINGS, normalize_reply
from driftwatch.reproduce.messages import Reply, ToolCall, Usage
from tests.support.formats import APIS, Speech, frames, spoken, streamed, whole
from tests.support.running import chat, error, in_turn
from tests.support.web import Response

ITEM = [{"input": "2 + 2?", "expected": "4"}]


@pytest.mark.slow
def test_every_ending_in_the_sdks_is_known():
    import botocore.session
    from anthropic.types import StopReason
    from anthropic.types.beta import BetaStopReason
    from google.genai.types import FinishReason
    from openai.types import CompletionChoice
    from openai.types.chat.chat_completion import Choice
    from openai.types.responses import ResponseStatus
    from openai.types.responses.response import IncompleteDetails

    literals = [StopReason, BetaStopReason, ResponseStatus]
    literals += [choice.model_fields["finish_reason"].annotation for choice in (Choice, CompletionChoice)]
    literals.append(get_args(IncompleteDetails.model_fields["reason"].annotation)[0])
    words = {word for literal in literals for word in get_args(literal)} - {"incomplete"}
    words |= {reason.value.lower() for reason in FinishReason}
    words |= set(botocore.session.Session().get_service_model("bedrock-runtime").shape_for("StopReason").enum)
    assert (words - ENDINGS.keys(), len(words) > 40) == (set(), True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("api", "ending"),
    [
        *((api, "a_new_reason") for api in APIS),
        *(("openai-chat", ending) for ending in ("network_error", "cancelled", "ERROR")),
        ("gemini", "PUP_LIMITED_DISABLED"),
        ("openai-responses", "reasoning_deadline_exceeded"),
    ],
)
@pytest.mark.parametrize("stream", [True, False])
def test_a_failed_or_unknown_ending_is_retried_and_then_missing(desk, serve, api, ending, stream):
    server = serve(lambda request: spoken(api, Speech("5", ending=ending), request))
    desk.endpoint(server, api=api, stream=stream, retries=1, price={"input": 0, "output": 1e6})
    run = desk.protocol(ITEM).run(code=3)
    assert (run["counts"]["system_errors"], run["counts"]["failed"], run["requests"], run["cost"]) == (1, 0, 2, 18)
    assert ending in desk.result.err


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("openai-chat", chat("", None, usage={"prompt_tokens": 3, "completion_tokens": 0})),
        ("openai-chat", chat(None, None)),
        ("openai-completions", {"choices": [{"text": "", "finish_reason": None}]}),
        ("openai-responses", {"output": []}),
        ("openai-responses", {"status": "paused", "output": []}),
        ("anthropic", {"content": [], "stop_reason": None}),
        ("gemini", {"candidates": [{}]}),
        ("bedrock", {"output": {"message": {"content": []}}}),
    ],
)
def test_no_reason_and_no_text_is_no_reply(ask, api, body):
    assert ask(api, body).fault == "transient"


@pytest.mark.parametrize(
    ("api", "ending", "finish"),
    [
        ("openai-chat", "model_context_window_exceeded", "truncated"),
        ("openai-chat", "sensitive", "filtered"),
        ("openai-chat", "eos", "stop"),
        ("openai-chat", "MAX_TOKENS", "truncated"),
        ("openai-completions", "length", "truncated"),
        ("openai-responses", "max_output_tokens", "truncated"),
        ("openai-responses", "content_filter", "filtered"),
        ("anthropic", "model_context_window_exceeded", "truncated"),
        ("anthropic", "refusal", "refused"),
        ("gemini", "MALFORMED_FUNCTION_CALL", "malformed"),
        ("gemini", "IMAGE_SAFETY", "filtered"),
        ("bedrock", "malformed_model_output", "malformed"),
        ("bedrock", "malformed_tool_use", "malformed"),
    ],
)
def test_what_an_ending_means(ask, api, ending, finish):
    speech = Speech(ending=ending)
    assert (
        ask(api, lambda request: spoken(api, speech, request)).finish == ask(api, whole(api, speech)).finish == finish
    )


@pytest.mark.parametrize("api", APIS)
def test_a_stop_inside_the_reasoning_is_a_cut(ask, api):
    assert ask(api, lambda request: spoken(api, Speech("", "So the Question"), request)).finish == "truncated"


@pytest.mark.parametrize(
    ("reply", "finish"),
    [
        (Reply("\n", "hm"), "truncated"),
        (Reply("", usage=Usage(3, 90, 90)), "truncated"),
        (Reply(""), "stop"),
        (Reply("<think>\n</think>"), "stop"),
        (Reply("", "hm", "filtered"), "filtered"),
        (Reply("", "hm", tool_calls=(ToolCall("f", {}),)), "stop"),
        (Reply("", "hm", effects=[]), "stop"),
    ],
)
def test_only_reasoning_without_any_answer_is_a_cut(reply, finish):
    assert normalize_reply(reply).finish == finish


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from(["<think>", "</think>", "[THINK]", "a", "\n", "\ud83d"])), st.sampled_from([None, "hm"])
)
def test_settling_twice_changes_nothing(parts, reasoning):
    once = normalize_reply(Reply("".join(parts), reasoning))
    assert normalize_reply(once) == once


def test_openais_error_for_a_spent_budget_is_a_cut_that_is_paid_for(desk, serve):
    told = "Could not finish the message because max_tokens or model output limit was reached."
    desk.endpoint(serve(lambda request: error(400, told)), price={"input": 0, "output": 1e6})
    run = desk.protocol(ITEM, decode={"max_tokens": 256}).run()
    assert (run["counts"]["truncated"], run["requests"], run["cost"]) == (1, 1, 256)


BIO = {"status": "failed", "output": [], "error": {"code": "bio_policy", "message": "This was declined."}}


@pytest.mark.parametrize(
    ("api", "response"),
    [
        ("openai-chat", error(400, "Invalid prompt: we've limited access to this content.", code="invalid_prompt")),
        ("openai-responses", Response(BIO)),
        ("openai-responses", lambda request: streamed("", frames("", [("response.failed", {"response": BIO})]))),
        ("openai-chat", Response({"code": "permission-denied", "error": "Content violates usage guidelines."}, 403)),
    ],
)
def test_a_safety_block_is_a_filtered_reply(ask, api, response):
    assert (ask(api, response), len(ask.server.requests)) == (Reply("", finish="filtered"), 1)


@pytest.mark.parametrize(
    "response",
    [
        error(400, "Invalid Responses API request", code="invalid_prompt"),
        error(400, "The input exceeds the context window.", code="invalid_prompt"),
        error(403, "Your account was flagged and has been suspended."),
    ],
)
def test_an_error_of_the_request_or_the_account_is_no_safety_block(ask, response):
    assert not isinstance(ask("openai-responses", response), Reply)


@pytest.mark.parametrize(
    "told",
    ["No allowed providers are available for the selected model.", "No endpoints found matching your policy (model)"],
)
def test_a_model_that_no_allowed_host_serves_is_not_retired(desk, serve, told):
    run = desk.endpoint(serve(in_turn(error(404, told, code=404)))).protocol(3).run(code=3)
    assert (run["failure"]["kind"], told in run["failure"]["message"]) == ("dead", True)


def test_a_recorded_or_printed_failure_is_missing_too(desk):
    rows = [{"id": 0, "output": "0", "finish_reason": "end_turn"}, {"id": 1, "output": "", "finish_reason": "error"}]
    counts = desk.replay(rows).protocol(2).run(code=3)["counts"]
    assert (counts["passed"], counts["system_errors"]) == (1, 1)
    program = """print('{"output": "", "finish_reason": "cancelled"}')"""
    run = desk.endpoint(api="command", command=[sys.executable, "-c", program], retries=1).protocol(1).run(code=3)
    assert (run["errors"], run["requests"]) == ({"the reply ended with 'cancelled'": 1}, 2)
