"""Settings that a model needs, rejects or ignores."""

import pytest

from driftwatch.base.errors import InputError
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.http import api_errors, claude
from driftwatch.reproduce.messages import Prompt
from driftwatch.spec.endpoint import Endpoint
from tests.support.formats import PROMPT, Speech, spoken
from tests.support.running import chat, error

ADAPTIVE = {"type": "adaptive"}
ITEM = [{"input": "2 + 2?", "expected": "4"}]


def asking(**decode):
    return Prompt(PROMPT.messages, decode=decode)


@pytest.fixture
def sent(ask):
    """The `thinking`, the output limit and the effort that go out."""

    def sent(api, model, keys=None, **decode):
        ask(api, lambda request: spoken(api, Speech(), request), asking(**decode), model=model, **keys or {})
        (body,) = (request.json for request in ask.server.requests)
        if api == "anthropic":
            return body.get("thinking"), body["max_tokens"], body.get("output_config", {}).get("effort")
        places = (
            ("additionalModelRequestFields", "thinking"),
            ("inferenceConfig", "maxTokens"),
            ("outputConfig", "effort"),
        )
        return tuple(body.get(outer, {}).get(inner) for outer, inner in places)

    return sent


@pytest.mark.parametrize(
    ("model", "release"),
    [
        ("claude-3-haiku-20240307", (3, 0)),
        ("claude-3-5-sonnet-latest", (3, 5)),
        ("claude-opus-4-20250514", (4, 0)),
        ("claude-opus-4-5@20251101", (4, 5)),
        ("us.anthropic.claude-opus-4-6-v1", (4, 6)),
        ("anthropic/claude-opus-4.7", (4, 7)),
        ("claude-fable-5", (5, 0)),
        ("anthropic.claude-v2:1", (2, 0)),
        ("acme-coder-4-6", None),
    ],
)
def test_a_release_is_read_from_its_name(model, release):
    assert claude.release(model) == release


@pytest.mark.slow
def test_every_model_in_the_sdk_has_a_release():
    from typing import get_args

    from anthropic.types import Model

    releases = {claude.release(name) for name in get_args(get_args(Model)[0])}
    assert (None in releases, min(releases) >= (4, 0)) == (False, True)


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
def test_an_effort_makes_claude_think_from_4_6_on(sent, api):
    assert sent(api, "claude-opus-4-6", reasoning_effort="high") == (ADAPTIVE, 32_000, "high")
    assert sent(api, "claude-sonnet-5-6", reasoning_effort="low", max_tokens=9000) == (ADAPTIVE, 9000, "low")
    assert sent(api, "claude-opus-4-5", reasoning_effort="high")[::2] == (None, "high")
    assert sent(api, "claude-opus-4-7", reasoning_effort="none")[::2] == ({"type": "disabled"}, None)
    assert sent(api, "claude-opus-4-6")[::2] == (None, None)


def test_thinking_is_not_added_where_it_would_get_a_working_protocol_rejected(sent):
    assert sent("anthropic", "claude-opus-4-6", reasoning_effort="high", temperature=0)[::2] == (None, "high")
    assert sent("bedrock", "openai.gpt-oss-120b-1:0", reasoning_effort="high") == (None, None, "high")
    own = {"thinking": {"type": "enabled", "budget_tokens": 2000}, "max_tokens": 4096}
    assert sent("anthropic", "claude-opus-4-6", {"extra_body": own}, reasoning_effort="low") == (*own.values(), "low")


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
def test_a_thinking_budget_always_has_room(sent, ask, api):
    assert sent(api, "claude-haiku-4-5", thinking_budget=8000)[:2] == (
        {"type": "enabled", "budget_tokens": 8000},
        32_000,
    )
    assert sent(api, "claude-haiku-4-5", thinking_budget=40_000)[1] == 44_096
    with pytest.raises(InputError, match="max_tokens of 8,000 must be more than its thinking_budget"):
        sent(api, "claude-haiku-4-5", thinking_budget=8000, max_tokens=8000)
    assert not ask.server.requests


def test_an_older_claude_gets_a_limit_that_it_allows(sent):
    assert (sent("anthropic", "claude-3-5-haiku-20241022")[1], sent("anthropic", "claude-opus-5")[1]) == (4096, 32_000)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("told", "most"),
    [
        ("max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens", 8192),
        ("max_tokens is too large", 4096),
        ("This model's maximum context length is 16384 tokens", 4096),
    ],
)
def test_another_makers_model_gets_what_it_takes_where_nothing_is_pinned(desk, serve, told, most):
    def respond(request):
        if request.json["max_tokens"] > 8192:
            return error(400, told)
        return error(400, "thinking: unknown") if "thinking" in request.json else spoken("anthropic", Speech(), request)

    desk.endpoint(server := serve(respond), api="anthropic").protocol(ITEM, decode={"reasoning_effort": "low"})
    assert desk.run("--trials", 20)["score"] == 100
    assert (server.requests[-1].json["max_tokens"], server.requests[-1].json["output_config"]) == (
        most,
        {"effort": "low"},
    )


def test_a_pinned_limit_is_never_lowered(ask):
    failure = ask("anthropic", error(400, "max_tokens: 9000 > 8192, which is the maximum"), asking(max_tokens=9000))
    assert (failure.setting, failure.limit, len(ask.server.requests)) == ("max_tokens", 8192, 1)


@pytest.mark.parametrize("api", ["anthropic", "bedrock", "gemini"])
def test_a_conversation_goes_on_after_an_empty_refusal(desk, serve, api):
    def respond(request):
        turns = request.json.get("messages") or request.json["contents"]
        held = [turn.get("content", turn.get("parts")) for turn in turns]
        if not all((part if isinstance(part, str) else part[0]["text"]).strip() for part in held):
            return error(400, "all messages must have non-empty content")
        return spoken(api, Speech() if len(turns) > 1 else Speech("", ending="refusal"), request)

    desk.endpoint(serve(respond), api=api).protocol(ITEM, prompt={"follow_ups": ["Please?"]})
    assert desk.run()["score"] == 100


PINNED = asking(temperature=0, top_p=0.9, max_tokens=64_000, stop=["\n"], seed=1, reasoning_effort="high")


@pytest.mark.parametrize(
    ("said", "setting", "limit"),
    [
        (
            {"message": "Unsupported value: only the default (1) is supported.", "param": "temperature"},
            "temperature",
            None,
        ),
        ({"message": "`temperature` may only be set to 1 when thinking is enabled."}, "temperature", None),
        ({"message": "top_p: Extra inputs are not permitted"}, "top_p", None),
        ({"message": "Unsupported parameter: 'stop' is not supported with this model."}, "stop", None),
        ({"message": 'Unknown name "seed": Cannot find field.'}, "seed", None),
        ({"message": "output_config.effort: not supported"}, "reasoning_effort", None),
        ({"message": "Use 'max_completion_tokens' instead.", "param": "max_tokens"}, "max_tokens", None),
        (
            {"message": "max_tokens is too large: 64000. This model supports at most 16384 completion tokens"},
            "max_tokens",
            16384,
        ),
        (
            {"message": "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens"},
            "max_tokens",
            32000,
        ),
        (
            {"message": "maxOutputTokens: the supported range is from 1 (inclusive) to 8193 (exclusive)"},
            "max_tokens",
            8192,
        ),
        ({"message": "The maximum tokens you requested exceeds the model limit of 4096."}, "max_tokens", 4096),
        ({"message": "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"}, "max_tokens", 8192),
        ({"message": "`max_tokens` must be less than or equal to `32,768`"}, "max_tokens", 32768),
    ],
)
def test_a_rejected_setting_is_named(said, setting, limit):
    failure = api_errors.classify(400, {}, {"error": said}, PINNED)
    assert (failure.fault, failure.setting, failure.limit) == ("setting", setting, limit)


def test_a_limit_that_no_prompt_leaves_room_for_is_named():
    said = {"message": "This model's maximum context length is 8192 tokens."}
    named = [api_errors.classify(400, {}, {"error": said}, asking(max_tokens=most)).setting for most in (8192, 100)]
    assert named == ["max_tokens", None]


def test_a_budget_that_a_release_no_longer_takes_is_named(ask):
    told = '"thinking.type.enabled" is not supported. Use "thinking.type.adaptive" and "output_config.effort"'
    asked = asking(thinking_budget=2000, reasoning_effort="high")
    assert ask("anthropic", error(400, told), asked, model="claude-opus-4-7").setting == "thinking_budget"


SAMPLED = asking(temperature=0, top_k=5, min_p=0.1, max_tokens=9)


@pytest.mark.parametrize(
    ("keys", "ignored"),
    [
        ({"api": "gemini", "model": "gemini-3.6-flash"}, ("temperature", "top_k")),
        ({"api": "gemini", "model": "gemini-4-pro"}, ("temperature", "top_k")),
        ({"api": "gemini", "model": "gemini-3.5-flash-lite"}, ("temperature", "top_k")),
        ({"api": "gemini", "model": "gemini-3.5-flash"}, ()),
        ({"model": "google/gemini-3.10-flash"}, ("temperature", "top_k")),
        ({"model": "anthropic/claude-opus-4.7", "base_url": "https://openrouter.ai/api/v1"}, ("temperature", "top_k")),
        ({"api": "anthropic", "model": "claude-opus-4-7"}, ()),
        ({"base_url": "http://localhost:11434/v1"}, ("top_k", "min_p")),
        ({"base_url": "http://localhost:8000/v1"}, ()),
    ],
)
def test_what_an_endpoint_is_known_to_ignore(desk, keys, ignored):
    assert connect("e", Endpoint(**{"api": "openai-chat", "model": "m"} | keys), None).ignored(SAMPLED) == ignored


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "ignored"),
    [
        ({"system_fingerprint": "fp_ollama"}, ["top_k"]),
        ({"model": "gemini-3.7-flash"}, ["temperature", "top_k"]),
        ({}, []),
    ],
)
def test_a_run_records_what_its_replies_show_to_be_ignored(desk, serve, fields, ignored):
    desk.endpoint(serve(lambda request: chat("4", **fields))).protocol(ITEM, decode={"temperature": 0, "top_k": 5})
    assert desk.run()["ignored"] == desk.show()["ignored"] == ignored
    assert ("top_k: sent, but" in desk.cli("show", "last").out) == bool(ignored)
    assert desk.cli("regrade", "last", "p", "--json").json["ignored"] == ignored
