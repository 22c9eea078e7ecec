"""A short outage of a channel does not delay an alert until the next check."""

import time
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.alerts.channels.sender import BUDGET_SECONDS, DeliveryError, with_retries
from driftwatch.net import retries
from tests.support.web import Response

OVER_HTTP = ("webhook", "slack", "teams", "pagerduty", "apprise")


def only_channel(buyer, kind, server):
    url = server.url.replace("http", "json") if kind == "apprise" else server.url
    more = {"routing_key": "R" * 32, "min_severity": "info"} if kind == "pagerduty" else {}
    buyer.settings["alerts"] = {"ops": {"type": kind, "url": url, **more}}


def first(*answers):
    """Gives these answers, and then accepts."""
    left = list(answers)
    return lambda request: left.pop(0) if left else Response("ok")


@pytest.mark.parametrize("kind", OVER_HTTP)
def test_server_errors_and_a_dropped_connection_are_retried_within_the_check(news, serve, kind):
    server = serve(first(Response("", 500), None, Response("", 599)))
    only_channel(news, kind, server)
    assert (news.look()[0], news.last.json["alerts_owed"]) == (1, 0)
    assert (len(server.requests), len({request.body for request in server.requests})) == (4, 1)


@pytest.mark.parametrize(
    ("kind", "answer", "expected"),
    [
        ("pagerduty", Response("", 429), [30, 30, 30]),
        ("slack", Response("", 429, {"Retry-After": "50"}), [50, 50]),
        ("slack", Response("", 429, {"Retry-After": "3600"}), []),
        ("slack", Response("", 500), [0.5, 2, 5]),
        ("slack", Response("", 404), []),
    ],
)
def test_the_pauses(news, serve, pauses, kind, answer, expected):
    server = serve(lambda request: answer)
    only_channel(news, kind, server)
    assert (news.look()[0], pauses, len(server.requests)) == (3, expected, len(expected) + 1)


def test_apprise_does_not_take_a_redirect_for_a_delivery(news, serve):
    server = serve(lambda request: Response("", 302, {"Location": "/login"}) if request.body else Response("Log in"))
    only_channel(news, "apprise", server)
    assert (news.look()[0], news.last.json["alerts_owed"]) == (3, 1)


@pytest.mark.slow
def test_a_time_out_is_retried_once(news):
    news.settings["alerts"]["ops"]["timeout"], news.hook.respond = 0.3, lambda request: time.sleep(1)
    assert (news.look()[0], len(news.hook.requests)) == (3, 2)


def test_a_greylisted_recipient_alone_is_retried(news, monkeypatch):
    news.settings["alerts"]["buyers"]["to"] = ["a@example.com", "b@example.com"]
    news.mailbox.refuse = {"b@example.com": "451 Greylisted"}
    monkeypatch.setattr(retries, "sleep", lambda seconds: news.mailbox.refuse.clear())
    assert (news.look()[0], news.mailbox.recipients) == (1, [["a@example.com"], ["b@example.com"]])


def test_a_mail_server_that_restarts_gets_the_alert(news, monkeypatch):
    news.mailbox.stop()
    monkeypatch.setattr(retries, "sleep", lambda seconds: news.mailbox.start())
    assert (news.look()[0], len(news.mailbox.messages)) == (1, 1)


def test_the_heartbeat_is_retried(watcher, serve):
    monitor = serve(first(Response("", 500), Response("ok"), None))
    watcher.settings["heartbeat"] = f"{monitor.url}/ping"
    assert (watcher.look()[0], watcher.last.err) == (0, "")
    assert [request.path for request in monitor.requests] == ["/ping/start", "/ping/start", "/ping", "/ping"]


@given(st.lists(st.floats(0, 200), min_size=1, max_size=40))
def test_the_alerts_of_a_channel_never_wait_more_than_two_minutes_in_all(waits):
    slept, budget = [], retries.RetryBudget(BUDGET_SECONDS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(retries, "sleep", slept.append)
        for wait in waits:
            assert with_retries(Mock(side_effect=DeliveryError("busy", retryable=True, retry_after=wait)), budget)
    assert sum(slept) <= 120
