"""A job that runs every day says no more than one that runs every week."""

import pytest

from tests.support.buyer import card
from tests.support.daily import play
from tests.support.web import Response

pytestmark = pytest.mark.slow


@pytest.fixture
def daily(watch):
    """A pinned clause that only watches a card."""
    del watch.buyer.clause["pinned"], watch.buyer.clause["private"], watch.buyer.settings["alerts"]["buyers"]
    watch.save()
    watch("pin", day=0)
    return watch


@pytest.mark.parametrize(
    ("other", "kind"), [(card("87.0"), "headline_changed"), (Response("gone", 404), "source_unreadable")]
)
def test_a_card_that_comes_and_goes_is_not_called_settled_after_four_days(daily, other, kind):
    heard = {}
    for day in [*range(1, 19), 25, 32, 39, 46]:
        daily.buyer.pages["/card"] = other if day in (1, 3, 9, 15) else card()
        heard |= play(daily, [day])
    assert [(day, news[kind]) for day, news in heard.items()] == [
        (1, "opened"),
        (2, "resolved"),
        (3, "opened"),
        (39, "resolved"),
    ]


def test_summaries_and_reminders_keep_their_periods(daily):
    daily.buyer.settings["alerts"]["ops"] |= {"weekly_summary": True, "remind_after_days": 10}
    daily.buyer.pages["/card"] = card("80.0")
    daily.save()
    sent = []
    for day in range(1, 13):
        daily("check", "--due", day=day)
        sent += [(day, one.json["type"].partition(".")[2]) for one in daily.buyer.hook.requests]
    assert sent == [(1, "findings"), (1, "summary"), (8, "summary"), (11, "findings")]


def test_a_day_without_trials_is_a_good_check_and_signals_the_heartbeat(watch, receiver):
    monitor = receiver()
    watch.buyer.settings["heartbeat"] = f"{monitor.url}/ping"
    watch.save()
    watch("pin", day=0)
    play(watch, range(1, 5))
    monitor.requests.clear()
    assert (watch("check", "--due", day=10).code, watch.buyer.paid) == (0, 0)
    assert [one.path for one in monitor.requests] == ["/ping/start", "/ping"]
    assert watch("status", "--json", day=17).json["overdue"] == []
