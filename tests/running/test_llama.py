"""A real server and a real model, for a few tokens."""

import pytest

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
