"""Each API's request, beside the one that its official SDK sends to the same server."""

import contextlib
import json
import re
from datetime import UTC, datetime

import pytest

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.endpoints.http.aws import sign
from driftwatch.reproduce.messages import Message, Prompt, ToolDefinition
from driftwatch.spec.endpoint import Endpoint
from tests.support.web import Response

KEY = "key-for-the-tests"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TURNS = [("user", "Où?"), ("assistant", "Ici."), ("user", "Et 東京?")]
MESSAGES = [{"role": role, "content": text} for role, text in TURNS]
STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
FUNCTION = {"name": "weather", "description": "Look it up"}


@pytest.fixture
def server(serve, desk):
    return serve(lambda request: Response({}))


def prompt(*, logprobs=False, **decode):
    messages, tools = tuple(Message(*turn) for turn in TURNS), (ToolDefinition(**FUNCTION, parameters=SCHEMA),)
    return Prompt(messages, "Be brief.", decode=decode, tools=tools, output_schema=SCHEMA, logprobs=logprobs)


def send(asked, **keys):
    client, place = connect("e", Endpoint(**{"model": "m", "api_key": KEY} | keys), None), CallId("0", 0, 0)
    client.send(client.encode(asked, place), asked, place)
    client.close_connections()


def assert_same(server, *headers, spelling=lambda body: body):
    theirs, ours = server.requests
    assert (ours.method, ours.path) == (theirs.method, theirs.path)
    assert ours.json == spelling(theirs.json)
    for name in ("content-type", *headers):
        assert ours.headers[name] == theirs.headers[name] is not None


@pytest.mark.slow
@pytest.mark.parametrize("logprobs", [False, True])
def test_openai_chat(server, logprobs):
    from openai import OpenAI

    decode = {"temperature": 0.2, "top_p": 0.9, "seed": 7, "stop": ["\n\n"], "max_tokens": 64}
    decode |= {"reasoning_effort": "low", "presence_penalty": 0.5, "frequency_penalty": 0.1}
    OpenAI(base_url=f"{server.url}/v1", api_key=KEY).chat.completions.create(
        store=False,
        model="m",
        messages=[{"role": "system", "content": "Be brief."}, *MESSAGES],
        tools=[{"type": "function", "function": FUNCTION | {"parameters": SCHEMA}}],
        response_format={"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA, "strict": True}},
        **{"logprobs": True} if logprobs else STREAMED,
        **decode,
    )
    send(prompt(logprobs=logprobs, **decode), api="openai-chat", base_url=f"{server.url}/v1")
    assert_same(server, "authorization")


@pytest.mark.slow
@pytest.mark.parametrize(("given", "key"), [("api_key", KEY), ("azure_ad_token", "eyJhbGc.eyJhdWQ.c2ln")])
def test_azure(server, given, key):
    from openai import AzureOpenAI

    azure = AzureOpenAI(azure_endpoint=server.url, api_version="2024-10-21", **{given: key})
    azure.chat.completions.create(model="m", messages=MESSAGES, max_completion_tokens=9, store=False, **STREAMED)
    asked = Prompt(prompt().messages, decode={"max_tokens": 9})
    send(asked, api="openai-chat", base_url=server.url, api_version="2024-10-21", api_key=key)
    assert_same(server)
    theirs, ours = ([request.headers[name] for name in ("api-key", "authorization")] for request in server.requests)
    assert ours == theirs


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_openai_completions(server):
    from openai import OpenAI

    decode = {"temperature": 0, "seed": 1, "stop": ["\ndef"], "max_tokens": 64}
    OpenAI(base_url=f"{server.url}/v1", api_key=KEY).completions.create(model="m", prompt="def f", logprobs=1, **decode)
    send(
        Prompt(completion="def f", decode=decode, logprobs=True), api="openai-completions", base_url=f"{server.url}/v1"
    )
    assert_same(server, "authorization")


@pytest.mark.slow
def test_openai_responses(server):
    from openai import OpenAI

    OpenAI(base_url=f"{server.url}/v1", api_key=KEY).responses.create(
        model="m",
        input=MESSAGES,
        instructions="Be brief.",
        store=False,
        temperature=1,
        max_output_tokens=64,
        reasoning={"effort": "high"},
        include=["message.output_text.logprobs"],
        tools=[{"type": "function", **FUNCTION, "parameters": SCHEMA, "strict": False}],
        text={"format": {"type": "json_schema", "name": "reply", "schema": SCHEMA, "strict": True}},
    )
    asked = prompt(logprobs=True, temperature=1, max_tokens=64, reasoning_effort="high")
    send(asked, api="openai-responses", base_url=f"{server.url}/v1")
    assert_same(server, "authorization")


@pytest.mark.slow
def test_anthropic(server):
    from anthropic import Anthropic

    Anthropic(base_url=server.url, api_key=KEY).messages.create(
        model="m",
        messages=MESSAGES,
        system="Be brief.",
        stream=True,
        max_tokens=2048,
        stop_sequences=["END"],
        thinking={"type": "enabled", "budget_tokens": 1024},
        tools=[FUNCTION | {"input_schema": SCHEMA}],
        output_config={"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
    )
    asked = prompt(max_tokens=2048, stop=["END"], thinking_budget=1024, reasoning_effort="low")
    send(asked, api="anthropic", base_url=server.url)
    assert_same(server, "authorization", "anthropic-version")


@pytest.mark.parametrize(("pinned", "sent"), [(None, "2023-06-01"), ("2026-10-21", "2026-10-21")])
def test_anthropic_is_asked_in_the_version_that_has_a_temperature(server, pinned, sent):
    send(prompt(temperature=0), api="anthropic", base_url=f"{server.url}/v1", api_version=pinned)
    request = server.requests[0]
    assert (request.path, request.headers["anthropic-version"], request.json["temperature"]) == (
        "/v1/messages",
        sent,
        0,
    )


@pytest.mark.slow
def test_claude_on_vertex(server):
    from anthropic import AnthropicVertex

    model, base = "claude-opus-4-6@20260205", f"{server.url}/v1"
    sdk = AnthropicVertex(region="us-east5", project_id="p", access_token=KEY, base_url=base)
    sdk.messages.create(model=model, messages=MESSAGES, max_tokens=9, stream=True).close()
    keys = {"api": "anthropic", "model": model, "base_url": f"{base}/projects/p/locations/us-east5"}
    send(Prompt(prompt().messages, decode={"max_tokens": 9}), **keys)
    assert_same(server, "authorization")
    send(prompt(temperature=0), **keys)
    sampled = server.requests[-1]
    assert (sampled.json["anthropic_version"], sampled.headers["x-api-key"]) == ("vertex-2023-10-16", None)


def camel_case(body):
    """The SDK leaves some keys in snake case, which Google's JSON takes as the same."""
    keys = re.compile(r'"[a-z]+(_[a-z]+)+":')
    return json.loads(keys.sub(lambda key: re.sub("_(.)", lambda m: m[1].upper(), key[0]), json.dumps(body)))


@pytest.mark.slow
@pytest.mark.parametrize("logprobs", [False, True])
@pytest.mark.parametrize("vertex", [False, True])
def test_gemini(server, vertex, logprobs):
    from google import genai
    from google.oauth2.credentials import Credentials

    login = {"vertexai": True, "project": "p", "location": "us-east1", "credentials": Credentials(KEY)}
    sdk = genai.Client(**login if vertex else {"api_key": KEY}, http_options={"base_url": server.url})
    config = {"temperature": 0, "top_p": 0.5, "top_k": 3, "seed": 2}
    generate = (
        sdk.models.generate_content if logprobs else lambda **asked: [*sdk.models.generate_content_stream(**asked)]
    )
    generate(
        model="m",
        contents=[{"role": role.replace("assistant", "model"), "parts": [{"text": text}]} for role, text in TURNS],
        config=config
        | {"system_instruction": "Be brief.", "stop_sequences": ["END"], "max_output_tokens": 64}
        | {"thinking_config": {"thinking_level": "low"}}
        | ({"response_logprobs": True} if logprobs else {})
        | {"response_mime_type": "application/json", "response_json_schema": SCHEMA}
        | {"tools": [{"function_declarations": [FUNCTION | {"parameters_json_schema": SCHEMA}]}]},
    )
    asked = prompt(logprobs=logprobs, stop=["END"], max_tokens=64, reasoning_effort="low", **config)
    send(asked, api="gemini", base_url=server.url + ("/v1beta1/projects/p/locations/us-east1" if vertex else ""))
    assert_same(server, "authorization" if vertex else "x-goog-api-key", spelling=camel_case)


@pytest.mark.slow
def test_bedrock_and_its_signature(server):
    import botocore.session

    model, keys = "us.acme.coder-v1:0", {"access_key_id": "AKIDTEST", "secret_access_key": KEY, "session_token": "tok"}
    sdk = botocore.session.Session().create_client(
        "bedrock-runtime", "eu-west-1", endpoint_url=server.url, **{f"aws_{name}": key for name, key in keys.items()}
    )
    with contextlib.closing(sdk):
        sdk.converse_stream(
            modelId=model,
            messages=[{"role": role, "content": [{"text": text}]} for role, text in TURNS],
            system=[{"text": "Be brief."}],
            inferenceConfig={"temperature": 0, "topP": 0.5, "maxTokens": 64, "stopSequences": ["END"]},
            additionalModelRequestFields={"top_k": 3},
            toolConfig={"tools": [{"toolSpec": FUNCTION | {"inputSchema": {"json": SCHEMA}}}]},
            outputConfig={
                "effort": "low",
                "textFormat": {"type": "json_schema", "structure": {"jsonSchema": {"schema": json.dumps(SCHEMA)}}},
            },
        )
    asked = prompt(temperature=0, top_p=0.5, top_k=3, max_tokens=64, stop=["END"], reasoning_effort="low")
    send(asked, api="bedrock", base_url=server.url, model=model, api_key=None, aws=keys | {"region": "eu-west-1"})
    assert_same(server, "x-amz-security-token", "host")

    for request in server.requests:
        at = datetime.strptime(request.headers["x-amz-date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
        signed = sign(server.url + request.path, request.body, at, "eu-west-1", *keys.values())
        assert signed["Authorization"] == request.headers["authorization"]
