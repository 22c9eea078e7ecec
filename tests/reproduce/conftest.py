import pytest

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.spec.endpoint import Endpoint
from tests.support.formats import PROMPT
from tests.support.web import Response


@pytest.fixture
def asker(serve, desk):
    """Sends one prompt from a new client, and returns the Answer. `response` may be a function of the request."""

    def asker(api, response, prompt=PROMPT, **keys):
        fixed = response if isinstance(response, Response) else Response(response)
        asker.server.respond = response if callable(response) else lambda request: fixed
        asker.server.requests.clear()
        client = connect("e", Endpoint(**{"api": api, "model": "m", "base_url": asker.server.url} | keys), None)
        place = CallId("0", 0, 0)
        try:
            return client.send(client.encode(prompt, place), prompt, place)
        finally:
            client.close_connections()

    asker.server = serve(None)
    return asker


@pytest.fixture
def ask(asker):
    """Like `asker`, but returns only the Reply or the CallFailed."""

    def ask(*arguments, **keys):
        return asker(*arguments, **keys).result

    ask.server = asker.server
    return ask
