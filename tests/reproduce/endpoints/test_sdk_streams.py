"""The simulated streams, read by each vendor's own SDK, so that the tests of streaming rest on the real formats."""

import contextlib
import json

import pytest

from tests.support.formats import Speech, error_event, events, frames, spoken, streamed

pytestmark = pytest.mark.slow

SAID = Speech("Il fait 20°.", "Let me think.", (("weather", {"city": "東京"}),))
MESSAGES = [{"role": "user", "content": "?"}]


def openai_chat(url):
    from openai import OpenAI

    asked = {"model": "m", "messages": MESSAGES, "stream_options": {"include_usage": True}}
    with OpenAI(base_url=url, api_key="k").chat.completions.stream(**asked) as stream:
        final = stream.get_final_completion()
    message = final.choices[0].message
    calls = [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls]
    return message.content, message.reasoning_content, calls, final.usage.completion_tokens


def openai_completions(url):
    from openai import OpenAI

    asked = {"model": "m", "prompt": "?", "stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = OpenAI(base_url=url, api_key="k").completions.create(**asked)
    reasoning, _, text = "".join(chunk.choices[0].text for chunk in chunks).partition("</think>")
    return text, reasoning.removeprefix("<think>"), None, last.usage.completion_tokens


def openai_responses(url):
    from openai import OpenAI

    with OpenAI(base_url=url, api_key="k").responses.stream(model="m", input="?") as stream:
        text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
        final = stream.get_final_response()
    thought, _, call = final.output
    return text, thought.summary[0].text, [(call.name, json.loads(call.arguments))], final.usage.output_tokens


def anthropic(url):
    from anthropic import Anthropic

    with Anthropic(base_url=url, api_key="k").messages.stream(model="m", messages=MESSAGES, max_tokens=9) as stream:
        final = stream.get_final_message()
    thought, text, call = final.content
    return text.text, thought.thinking, [(call.name, call.input)], final.usage.output_tokens


def gemini(url):
    from google import genai

    sdk = genai.Client(api_key="k", http_options={"base_url": url})
    chunks = list(sdk.models.generate_content_stream(model="m", contents="?"))
    parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
    text, thought = ("".join(p.text or "" for p in parts if bool(p.thought) == wanted) for wanted in (False, True))
    calls = [(part.function_call.name, part.function_call.args) for part in parts if part.function_call]
    return text, thought, calls, chunks[-1].usage_metadata.candidates_token_count


def bedrock(url):
    import botocore.session

    keys = {"aws_access_key_id": "id", "aws_secret_access_key": "k"}
    sdk = botocore.session.Session().create_client("bedrock-runtime", "eu-west-1", endpoint_url=url, **keys)
    with contextlib.closing(sdk):
        read = list(sdk.converse_stream(modelId="m", messages=[{"role": "user", "content": [{"text": "?"}]}])["stream"])
    deltas = [event["contentBlockDelta"]["delta"] for event in read if "contentBlockDelta" in event]
    (start,) = (event["contentBlockStart"]["start"] for event in read if "contentBlockStart" in event)
    return (
        "".join(delta.get("text", "") for delta in deltas),
        "".join(delta["reasoningContent"]["text"] for delta in deltas if "reasoningContent" in delta),
        [(start["toolUse"]["name"], json.loads("".join(d["toolUse"]["input"] for d in deltas if "toolUse" in d)))],
        read[-1]["metadata"]["usage"]["outputTokens"],
    )


SDKS = {
    read.__name__.replace("_", "-"): read
    for read in (openai_chat, openai_completions, openai_responses, anthropic, gemini, bedrock)
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("api", SDKS)
def test_the_sdk_reads_what_the_simulated_model_says(desk, serve, api):
    calls = None if api == "openai-completions" else list(SAID.calls)
    server = serve(lambda request: spoken(api, SAID, request))
    assert SDKS[api](server.url) == (SAID.text, SAID.reasoning, calls, SAID.generated)


@pytest.mark.parametrize("api", ["openai-chat", "anthropic", "gemini", "bedrock"])
def test_the_sdk_raises_on_the_simulated_error(desk, serve, api):
    server = serve(lambda request: streamed(api, frames(api, [*events(api, SAID)[:3], error_event(api)])))
    with pytest.raises(Exception, match="broken"):
        SDKS[api](server.url)
