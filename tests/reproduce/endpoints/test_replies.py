"""What each API's replies and errors mean."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.base.errors import InputError
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.http import api_errors
from driftwatch.reproduce.messages import Prompt, Reply, ToolCall, Usage
from driftwatch.reproduce.reasoning import split_reasoning
from tests.support.formats import APIS, PROMPT, damaged
from tests.support.running import chat
from tests.support.web import Response

CALL = (ToolCall("f", {"x": 1}),)


def said(*parts, **fields):
    return {"type": "message", "content": list(parts), **fields}


def candidate(*parts, **fields):
    return {"candidates": [{"content": {"parts": list(parts)}, **fields}]}


def converse(*blocks, **fields):
    return {"output": {"message": {"content": list(blocks)}}, **fields}


REPLIES = [
    ("openai-chat", {"choices": [{"message": {"content": "4"}}]}, Reply("4")),
    ("openai-chat", chat([{"type": "thinking"}, {"type": "text", "text": "4"}], usage=None, error=None), Reply("4")),
    (
        "openai-chat",
        chat("4", id="c1", model="m2", system_fingerprint="fp", provider="Host", usage={"prompt_tokens": 3}),
        Reply("4", model="m2", fingerprint="fp Host", request_id="c1", usage=Usage(3)),
    ),
    ("openai-chat", chat(None, "length", message={"reasoning_content": "hm"}), Reply("", "hm", "truncated")),
    ("openai-chat", chat("<think>3?</think>\n\n4"), Reply("4", "3?")),
    ("openai-chat", chat("<think>3"), Reply("", "3", "truncated")),
    ("openai-chat", chat("half \ud83d"), Reply("half \ufffd")),
    ("openai-chat", chat(None, message={"refusal": "No."}), Reply("No.", finish="refused")),
    ("openai-chat", {"choices": [{"finish_reason": "content_filter"}]}, Reply("", finish="filtered")),
    ("openai-chat", Response({"error": {"code": "content_filter"}}, 400), Reply("", finish="filtered")),
    (
        "openai-chat",
        chat(None, "tool_calls", message={"tool_calls": [{"function": {"name": "f", "arguments": '{"x": 1}'}}]}),
        Reply("", finish="tool_calls", tool_calls=CALL),
    ),
    (
        "openai-completions",
        {"choices": [{"text": "  4", "finish_reason": "length", "logprobs": {"token_logprobs": [None, -1, -2]}}]},
        Reply("  4", finish="truncated", logprob=-1.5),
    ),
    (
        "openai-responses",
        {
            "output": [
                {"type": "reasoning", "summary": [{"text": "hm"}]},
                said({"type": "output_text", "text": "Let me see"}, phase="commentary"),
                said({"type": "output_text", "text": "4"}),
            ],
            "usage": {"input_tokens": 3, "output_tokens": 9, "output_tokens_details": {"reasoning_tokens": 8}},
            "temperature": 0.0,
        },
        Reply("4", "hm", usage=Usage(3, 9, 8)),
    ),
    ("openai-responses", {"status": "incomplete", "output": []}, Reply("", finish="truncated")),
    ("openai-responses", {"output": [said({"type": "refusal", "refusal": "No."})]}, Reply("No.", finish="refused")),
    (
        "openai-responses",
        {"output": [{"type": "function_call", "name": "f", "arguments": '{"x": 1}'}]},
        Reply("", finish="tool_calls", tool_calls=CALL),
    ),
    (
        "anthropic",
        {
            "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "4"}, {"text": "."}],
            "usage": {"input_tokens": 3, "cache_read_input_tokens": 10, "output_tokens": 2},
        },
        Reply("4.", "hm", usage=Usage(13, 2, cached=10)),
    ),
    ("anthropic", {"content": [], "stop_reason": "refusal"}, Reply("", finish="refused")),
    ("anthropic", {"content": [], "stop_reason": "max_tokens"}, Reply("", finish="truncated")),
    (
        "anthropic",
        {"content": [{"type": "tool_use", "name": "f", "input": {"x": 1}}], "stop_reason": "tool_use"},
        Reply("", finish="tool_calls", tool_calls=CALL),
    ),
    (
        "gemini",
        candidate({"text": "hm", "thought": True}, {"text": "4"}, avgLogprobs=-0.5)
        | {"modelVersion": "g", "usageMetadata": {"candidatesTokenCount": 1, "thoughtsTokenCount": 5}},
        Reply("4", "hm", model="g", usage=Usage(0, 6, 5), logprob=-0.5),
    ),
    ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, Reply("", finish="filtered")),
    ("gemini", {"candidates": [{"finishReason": "RECITATION"}]}, Reply("", finish="filtered")),
    ("gemini", {"candidates": [{"finishReason": "MAX_TOKENS"}]}, Reply("", finish="truncated")),
    (
        "gemini",
        candidate({"functionCall": {"name": "f", "args": {"x": 1}}}),
        Reply("", finish="tool_calls", tool_calls=CALL),
    ),
    (
        "bedrock",
        converse({"reasoningContent": {"reasoningText": {"text": "hm"}}}, {"text": "4"}, usage={"inputTokens": 3}),
        Reply("4", "hm", usage=Usage(3)),
    ),
    ("bedrock", converse(stopReason="guardrail_intervened"), Reply("", finish="filtered")),
    (
        "bedrock",
        converse({"toolUse": {"name": "f", "input": {"x": 1}}}, stopReason="tool_use"),
        Reply("", finish="tool_calls", tool_calls=CALL),
    ),
]


@pytest.mark.parametrize(("api", "response", "reply"), REPLIES)
def test_a_reply_is_read(ask, api, response, reply):
    assert ask(api, response) == reply


@pytest.mark.parametrize(
    ("api", "body", "fault"),
    [
        *((api, body, "transient") for api in APIS for body in ({"error": "busy"}, {}, "<html>Welcome</html>")),
        ("openai-chat", "[" * 100_000, "transient"),
        ("openai-chat", {"choices": []}, "transient"),
        ("openai-chat", chat("4", "error"), "transient"),
        ("openai-chat", {"choices": [{"message": {"content": "4"}, "error": {"code": 429}}]}, "rate_limit"),
        ("openai-chat", {"error": {"code": 402, "message": "Out of credit"}}, "quota"),
        ("openai-responses", {"status": "failed", "output": []}, "transient"),
        ("openai-responses", {"output": [], "temperature": 1}, "setting"),
        ("anthropic", {"content": [], "stop_reason": "schema_enforcement_failed"}, "transient"),
        ("gemini", candidate(finishReason="OTHER"), "transient"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_failure_inside_a_200_is_no_reply(ask, api, body, fault):
    assert ask(api, body).fault == fault


@pytest.mark.parametrize(
    ("status", "error", "fault"),
    [
        (500, {"message": "model not found in cache"}, "transient"),
        (529, {"type": "overloaded_error"}, "rate_limit"),
        (429, {"message": "Rate limit reached. Add a payment method at /account/billing"}, "rate_limit"),
        (429, {"message": "You exceeded your current quota", "details": [{"quotaId": "PerMinute"}]}, "rate_limit"),
        (429, {"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]}, "quota"),
        (429, {"type": "insufficient_quota"}, "quota"),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "quota"),
        (400, {"message": "You have reached your specified API usage limits"}, "quota"),
        (402, {}, "quota"),
        (401, {}, "auth"),
        (400, {"message": "API key not valid."}, "auth"),
        (404, {"code": "model_not_found"}, "model_retired"),
        (404, {"type": "not_found_error", "message": "model: m"}, "model_retired"),
        (400, {"message": "The model `m` has been decommissioned"}, "model_retired"),
        (410, {}, "model_retired"),
        (404, {"message": "File Not Found", "type": "not_found_error"}, "address"),
        (404, {"message": "Not Found"}, "address"),
        (307, {}, "address"),
        (400, {"code": "unsupported_parameter", "param": "temperature"}, "setting"),
        (400, {"message": "For this model `temperature` is deprecated"}, "setting"),
        (400, {"message": "generationConfig.maxOutputTokens is out of range"}, "setting"),
        (400, {"message": "max_tokens is too large: the maximum context length is 2048"}, "item"),
        (400, {"message": "Invalid character in the prompt"}, "item"),
        (400, {"message": "The guardrail identifier or version does not exist."}, "item"),
        (400, {"message": "Unknown parameter: 'moderation'."}, "item"),
        (403, {"message": "No endpoints match your guardrail restrictions"}, "forbidden"),
    ],
)
def test_what_an_error_means(status, error, fault):
    assert api_errors.classify(status, {}, {"error": error}, PROMPT).fault == fault


def test_hints_on_retrying():
    in_body = {"error": {"details": [{"retryDelay": "26s"}]}}
    assert api_errors.classify(429, {}, in_body, PROMPT).wait == 26
    assert api_errors.classify(429, {"retry-after": "1.5"}, in_body, PROMPT).wait == 1.5
    assert api_errors.classify(500, {"x-should-retry": "false"}, "", PROMPT).fault == "item"


@pytest.mark.parametrize(("api", "pinned"), [("anthropic", "seed"), ("openai-responses", "stop"), ("gemini", "min_p")])
def test_a_setting_that_the_api_lacks_is_refused_not_dropped(ask, api, pinned):
    with pytest.raises(InputError, match=f"pins decode.{pinned}"):
        ask(api, {}, Prompt(PROMPT.messages, decode={pinned: 1}))
    assert not ask.server.requests


def test_extra_body_adds_fields_but_replaces_no_pin(ask):
    ask("gemini", {}, extra_body={"generationConfig": {"candidateCount": 1}})
    assert ask.server.requests[0].json["generationConfig"] == {
        "temperature": 0,
        "maxOutputTokens": 50,
        "candidateCount": 1,
    }
    with pytest.raises(InputError, match=r"extra_body\.temperature: would replace"):
        ask("openai-chat", {}, extra_body={"temperature": 1})


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a < b", ("a < b", None)),
        ("[THINK]12[/THINK]7", ("7", "12")),
        ("<|channel|>analysis<|message|>12<|channel|>final<|message|>7", ("7", "12")),
        ("hm\n</think>\n    return 1", ("    return 1", "hm\n")),
        ("Use <think>a</think> tags", ("Use <think>a</think> tags", None)),
        ('end = "</think>"', ('end = "</think>"', None)),
    ],
)
def test_only_a_leading_block_is_reasoning(text, parts):
    assert split_reasoning(text) == (*parts, False)


def test_reasoning_that_a_stop_cuts_at_a_bracket_is_unclosed():
    assert split_reasoning("<think>so x ->") == ("", "so x ->", True)


@pytest.mark.slow
@pytest.mark.parametrize("api", APIS)
def test_a_damaged_body_is_a_reply_or_a_failure_and_never_a_crash(api, asker):
    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(data=st.data())
    def check(data):
        good = data.draw(st.sampled_from([body for name, body, _ in REPLIES if name == api]))
        result = asker(api, Response(json.dumps(damaged(data, getattr(good, "body", good))))).result
        assert isinstance(result, CallFailed) or isinstance(result.text, str)

    check()
