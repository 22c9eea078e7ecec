"""A real server and a real model, for a few tokens."""

from dataclasses import replace

import pytest

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.messages import Message, Prompt, ToolDefinition
from driftwatch.spec.endpoint import Endpoint

pytestmark = pytest.mark.slow

ITEMS = [{"input": "Count from one to twenty in words.", "expected": "not this"}]


@pytest.mark.parametrize("api", ["openai-chat", "openai-completions", "openai-responses", "anthropic"])
def test_a_cut_reply_is_read_counted_and_costed(desk, llama, api):
    desk.endpoint(api=api, base_url=f"{llama}/v1", model="smol", price={"input": 1, "output": 1})
    run = desk.protocol(ITEMS, decode={"temperature": 0, "max_tokens": 3}).run()
    assert (run["counts"]["truncated"], run["served_models"], run["tokens"]["output"]) == (1, {"smol": 1}, 3)
    assert (bool(desk.attempt()["output"].strip()), run["cost_is_estimate"]) == (True, False)


def test_structured_output_and_log_probabilities(desk, llama):
    desk.endpoint(api="openai-chat", base_url=f"{llama}/v1", model="smol").protocol(
        [{"input": "Hi", "expected": "7"}],
        prompt={"output_schema": {"enum": [7]}},
        decode={"temperature": 0, "max_tokens": 8},
        attempts={"samples": 2, "aggregation": "best_of", "selector": "logprob"},
        scorer={"type": "number"},
    )
    assert desk.run()["counts"]["unknown"] == 0
    # Left to itself, it greets. llama.cpp's grammar allows a fence and white space before the value.
    assert desk.attempt()["output"].removeprefix("```json").strip("` \n\t") in ("", "7")


def test_a_prompt_past_the_context_is_an_error(desk, llama):
    desk.endpoint(api="openai-chat", base_url=f"{llama}/v1", model="smol")
    run = desk.protocol([{"input": "word " * 20_000, "expected": "7"}], decode={"max_tokens": 1}).run(code=3)
    assert (run["requests"], "context" in desk.result.err) == (1, True)


TOOL = ToolDefinition(
    "weather", "The weather in a city", {"type": "object", "properties": {"city": {"enum": ["Oslo"]}}}
)
UNCACHED = {"cache_prompt": False}
GREEDY = {"temperature": 0, "max_tokens": 24}
ASKED = (Message("user", "What is the weather in Oslo?"),)


@pytest.mark.parametrize(
    ("api", "prompt", "extra"),
    [
        ("openai-chat", Prompt(ASKED, decode=GREEDY | {"stop": [" is a"]}), {}),
        ("openai-chat", Prompt((Message("user", "Say hi."),), decode=GREEDY, logprobs=True), {}),
        ("openai-chat", Prompt(ASKED, decode=GREEDY | {"max_tokens": 60}, tools=(TOOL,)), {"tool_choice": "required"}),
        ("openai-completions", Prompt(completion="1, 2, 3,", decode=GREEDY | {"stop": [", 7"]}), {}),
        ("openai-responses", Prompt(ASKED, decode=GREEDY), {}),
        ("anthropic", Prompt(ASKED, decode=GREEDY), {}),
    ],
)
def test_a_streamed_reply_is_the_unstreamed_one(desk, llama, api, prompt, extra):
    def answer(**keys):
        endpoint = Endpoint(api=api, base_url=f"{llama}/v1", model="smol", extra_body=extra | UNCACHED, **keys)
        client, place = connect("e", endpoint, None), CallId("0", 0, 0)
        return client.send(client.encode(prompt, place), prompt, place)

    streamed, whole = answer(), answer(stream=False)
    assert ('"stream":true' in streamed.sent, '"stream"' in whole.sent) == (not prompt.logprobs, False)
    same = {name: getattr(whole.result, name) for name in ("request_id", "created", "logprob")}
    assert replace(streamed.result, **same) == whole.result
    assert streamed.result.logprob == pytest.approx(whole.result.logprob)
    assert (streamed.result.logprob is not None, bool(streamed.result.request_id)) == (prompt.logprobs, True)
