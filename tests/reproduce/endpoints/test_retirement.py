"""Each API's day of shutdown, from bodies written after the vendors' references."""

from datetime import UTC, date, datetime

import pytest

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.endpoints.http.aws import sign
from driftwatch.reproduce.endpoints.http.retirement import stated_in
from driftwatch.reproduce.messages import Message, Prompt
from driftwatch.spec.endpoint import Endpoint
from tests.support.web import Response

DAY = date(2027, 3, 1)
CHAT = {"model": "m-2026-05-13", "choices": [{"message": {"content": "yes"}, "finish_reason": "stop"}]}


@pytest.fixture
def client_of(serve, tmp_path, no_proxies):
    def start(pages, reply=None, path="", **keys):
        server = serve(lambda request: Response(reply))
        server.catalogue = {place: Response(page) for place, page in pages.items()}
        client = connect("e", Endpoint(base_url=server.url + path, api_key="key-for-tests", **keys), tmp_path)
        if reply:
            prompt, call = Prompt((Message("user", "?"),)), CallId("1", 0, 0)
            client.send(client.encode(prompt, call), prompt, call)
        return client, server

    return start


@pytest.mark.parametrize(
    ("keys", "path", "page"),
    [
        ({"api": "openai-chat", "path": "/v1"}, "/v1/models/m", {"id": "m", "shutdown_date": "2027-03-01"}),
        ({"api": "openai-responses", "path": "/v1"}, "/v1/models/m", {"id": "m", "shutdown_date": "2027-03-01"}),
        ({"api": "anthropic"}, "/v1/models/m", {"id": "m-1", "retires_at": "2027-03-01T17:00:00Z"}),
        (
            {"api": "openai-chat", "path": "/api/v1", "model": "a/m"},
            "/api/v1/models",
            {"data": [{"id": "a/n", "expiration_date": "2027-01-01"}, {"id": "a/m", "expiration_date": "2027-03-01"}]},
        ),
        (
            {"api": "openai-chat", "api_version": "2026-01-01", "reply": CHAT},
            "/openai/v1/models/m-2026-05-13",
            {"id": "m-2026-05-13", "shutdown_date": "2027-03-01"},
        ),
        (
            {"api": "bedrock", "model": "eu.acme.m-v1:0"},
            "/foundation-models/acme.m-v1%3A0",
            {"modelDetails": {"modelLifecycle": {"status": "LEGACY", "endOfLifeTime": "2027-03-01T08:00:00Z"}}},
        ),
    ],
)
def test_the_catalogue_is_read_with_the_endpoints_key(client_of, keys, path, page):
    client, server = client_of({path: page}, **{"model": "m"} | keys)
    assert client.retirement_days()["catalogue"] == DAY
    assert "key-for-tests" in str(server.lookups[-1].headers)


def test_gemini_says_it_in_a_reply(client_of):
    reply = {"candidates": [{"content": {"parts": [{"text": "yes"}]}, "finishReason": "STOP"}]}
    client, server = client_of(
        {}, reply | {"modelStatus": {"retirementTime": "2027-03-01T00:00:00Z"}}, api="gemini", model="m"
    )
    assert (client.retirement_days(), server.lookups) == ({"replies": DAY}, [])


def test_a_list_without_the_model_and_a_server_that_is_gone_say_nothing(client_of):
    client, server = client_of({"/models": {"data": [{"id": "other"}, 7]}}, api="openai-chat", model="m")
    assert client.retirement_days() == {}
    server.catalogue = {"/models/m": None}
    assert client.retirement_days() == {}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2027-03-02T01:00:00+09:00", {"catalogue": DAY}),
        (1803859200, {"catalogue": DAY}),
        (None, {"catalogue": None}),
        ("2098-12-31", {"catalogue": None}),
        *[(value, {}) for value in ("soon", "0001-01-01T00:00:00Z", True, ["2027-03-01"], 1e300)],
    ],
)
def test_only_a_plausible_day_is_read(value, expected):
    assert stated_in("catalogue", {"shutdown_date": value}, {}) == expected


@pytest.mark.slow
def test_a_get_is_signed_as_botocore_signs_it():
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    url = "https://bedrock.eu-west-1.amazonaws.com/foundation-models/acme.m-v1%3A0"
    request = AWSRequest("GET", url, headers={"Content-Type": "application/json"})
    SigV4Auth(Credentials("id", "secret"), "bedrock", "eu-west-1").add_auth(request)
    now = datetime.strptime(request.headers["X-Amz-Date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    assert sign(url, b"", now, "eu-west-1", "id", "secret", "")["Authorization"] == request.headers["Authorization"]
