"""The shared client's errors, proxy rules and retries, and the redirects of a download."""

import socket
import time
from contextlib import closing

import pytest

from driftwatch.net.http_client import HttpClient, RequestTimedOut, Timeouts
from driftwatch.net.network_error import NetworkError
from driftwatch.net.proxies import proxy_for
from driftwatch.net.retries import AttemptFailed, Backoff, RetryBudget
from driftwatch.reproduce.datasets import _download_url
from tests.support.sites import site
from tests.support.web import Response

pytestmark = pytest.mark.usefixtures("no_proxies")

TIMEOUTS = Timeouts(connect=30, silence=30, total=30)


def failure_of(url, timeouts=TIMEOUTS):
    with (
        closing(HttpClient()) as client,
        pytest.raises(NetworkError) as caught,
        client.request("GET", url, {}, timeouts) as response,
    ):
        response.read(10)
    return caught.value


@pytest.mark.parametrize(
    ("response", "kind", "retryable"),
    [
        (None, "connection", True),
        (Response(iter([b"half", None])), "connection", True),
        (Response(b"x" * 11), "too_large", False),
        (Response(iter([b"x" * 6] * 2)), "too_large", False),
    ],
)
def test_a_failure_has_a_kind_and_never_quotes_the_url(serve, response, kind, retryable):
    error = failure_of(serve(lambda request: response).url + "/hush")
    assert (error.kind, error.retryable, "hush" in str(error)) == (kind, retryable, False)


def test_tls_to_a_plain_server_is_not_retried(serve):
    server = serve(site({}))
    server.finish_request = lambda connection, address: connection.sendall(connection.recv(9999) and b"not TLS\r\n")
    error = failure_of(server.url.replace("http", "https"))
    assert (error.kind, error.retryable) == ("tls", False)


@pytest.mark.slow
def test_only_a_timeout_after_the_request_may_have_reached_the_server(serve, monkeypatch):
    server, brief = serve(lambda request: time.sleep(5)), TIMEOUTS._replace(total=0.5)
    assert isinstance(failure_of(server.url, brief), RequestTimedOut)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **keys: time.sleep(5))
    error = failure_of(server.url, brief)
    assert (error.kind, isinstance(error, RequestTimedOut)) == ("timeout", False)


def test_the_time_limit_of_a_finished_request_spares_the_next_on_its_connection(serve):
    server = serve(lambda request: Response("ok"))
    with closing(HttpClient()) as client, client.request("GET", server.url, {}, TIMEOUTS) as first:
        first.read(10)
        first.time_limit.expire()
        with client.request("GET", server.url, {}, TIMEOUTS) as second:
            assert second.read(10) == b"ok"
    assert len({request.port for request in server.requests}) == 1


@pytest.mark.parametrize(
    ("origin", "no_proxy", "is_proxied"),
    [
        ("https://api.acme.example", "", True),
        ("https://api.acme.example", "other.example, .acme.example", False),
        ("https://notacme.example", "acme.example", True),
        ("http://acme.example:8000", "acme.example:8000", False),
        ("http://acme.example:8001", "acme.example:8000", True),
        ("http://10.1.2.3:8000", "localhost,10.0.0.0/8", False),
        ("http://11.1.2.3", "10.0.0.0/8", True),
        ("http://[::1]:8000", "::1", False),
        ("https://acme.example", "*", False),
    ],
)
def test_which_hosts_go_through_the_proxy(monkeypatch, origin, no_proxy, is_proxied):
    monkeypatch.setenv("ALL_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(origin) == ("http://proxy.example:3128" if is_proxied else None)


def test_a_proxy_of_another_kind_is_named_and_not_bypassed(serve, monkeypatch):
    server = serve(site({}))
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http", "socks5"))
    assert ("ALL_PROXY" in str(failure_of(server.url)), server.requests) == (True, [])


def test_a_download_follows_redirects_with_cookies_and_keeps_its_login_to_one_origin(serve):
    other = serve(site({"/file": "rows"}))
    pages = {
        "/a": Response("", 302, {"Location": "/b", "Set-Cookie": "seen=1"}),
        "/b": Response("", 307, {"Location": f"{other.url}/file"}),
    }
    home = serve(site(pages))
    assert _download_url(home.url.replace("//", "//ann:pw@") + "/a") == b"rows"
    assert [home.requests[-1].headers[name] for name in ("Cookie", "Authorization")] == ["seen=1", "Basic YW5uOnB3"]
    assert other.requests[0].headers["Authorization"] is None


def test_backoff_obeys_retry_after_the_budget_and_the_limit_on_timeouts():
    policy = Backoff([1, 2, 3], RetryBudget(100))
    assert [policy(AttemptFailed("", retryable=True, retry_after=wait)) for wait in (0, 60, 60)] == [1, 60, None]
    policy = Backoff([1, 2, 3], timeout_retries=1)
    assert [policy(AttemptFailed("", retryable=True, timed_out=True)) for _ in range(2)] == [1, None]
    assert Backoff([1])(AttemptFailed("")) is None
