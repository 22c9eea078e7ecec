"""The daily job, and findings that wait for other days, over real HTTP."""

import pytest

from tests.support.buyer import BEST_OF_THREE, card
from tests.support.web import Response

FALL = ("threshold_breached/tickets", "private_regression/tickets")


@pytest.fixture
def weekly(watch):
    """A watch that was pinned on day 0, with 100 items in each suite."""
    watch.buyer.right = {"code": 85, "tickets": 90}
    for suite in watch.buyer.right:
        watch.buyer.write_suite(suite)
    watch.save()
    watch("pin")
    return watch


@pytest.fixture
def daily(weekly):
    """That watch once it has its baseline days."""
    watch = weekly
    assert [bought(watch, day) for day in range(1, 6)] == [2, 2, 2, 2, 0]
    return watch


def bought(watch, day):
    """Run the daily job, and return the trials that it bought. A trial of either suite is 100 requests."""
    watch.found = watch.look("check", "--due", day=day)
    return watch.buyer.paid / 100


def finding(watch, kind):
    return next(one for one in watch.result["findings"] if one["kind"] == kind)


@pytest.mark.slow
def test_a_quiet_month_costs_one_trial_a_week_and_the_baseline_gains_days(daily):
    assert (daily.result["status"], daily.result["cards_only"]) == ("met", True)
    assert daily.result["pinned"]["baseline_days"] == 4
    assert [day for day in range(6, 34) if bought(daily, day)] == [11, 18, 25, 32]
    assert (daily.found, daily.result["pinned"]["baseline_days"]) == ({}, 5)
    assert any(request.method == "GET" for request in daily.buyer.vendor.requests)
    assert "rests on 5 days, and gains more" in daily.result["pinned"]["caveats"][0]


@pytest.mark.slow
def test_a_fall_is_told_at_once_and_accused_when_confirmed(daily):
    daily.buyer.right["tickets"] = 88
    assert (bought(daily, 11), daily.found, daily.last.code) == (4, dict.fromkeys(FALL, "new"), 1)
    told, (suite,) = daily.told("threshold_breached"), daily.result["private"]
    assert (told["severity"], daily.paged, daily.result["status"]) == ("warning", {}, "undecided")
    assert (suite["status"], suite["suspected"], suite["movement"]) == ("undecided", ["max_drop"], "down")
    first = finding(daily, "threshold_breached")
    assert (first["confirmed"], first["confirmable_on"]) == (False, "2027-01-18")
    assert "This is not confirmed" in first["summary"]
    assert "on 18 Jan 2027" in first["summary"]

    # Only the suite in doubt is asked again, once a day, and nobody is told until that settles it.
    assert [(bought(daily, day), daily.news) for day in (11, 12, 13)] == [(0, {}), (1, {}), (1, {})]
    assert (bought(daily, 14), daily.news) == (1, dict.fromkeys(FALL, "changed"))
    last = finding(daily, "threshold_breached")
    assert (last["severity"], last["confirmed"], last["confirmable_on"]) == ("critical", True, None)
    assert (daily.result["status"], daily.paged) == ("breached", dict.fromkeys(FALL, "trigger"))
    assert daily.due == ["2027-03-01"]  # 45 days from the first sighting
    assert (bought(daily, 15), daily.result["status"]) == (0, "breached")

    daily.buyer.right["tickets"] = 70
    bought(daily, 21)
    assert (daily.result["status"], finding(daily, "threshold_breached")["severity"]) == ("breached", "critical")


@pytest.mark.slow
def test_a_bad_day_is_closed_as_such_and_stays_on_record(daily):
    daily.buyer.right["tickets"] = 40
    bought(daily, 11)
    daily.buyer.right["tickets"] = 90
    bought(daily, 12)
    ended, (suite,) = finding(daily, "threshold_breached"), daily.result["private"]
    assert (ended["state"], ended["transient"], ended["severity"]) == ("resolved", True, "warning")
    assert "first seen on 15 Jan 2027, a score of 40.0, passed" in ended["summary"]
    assert (suite["status"], suite["score"], [at[:10] for at in suite["odd_days"]]) == ("met", 90, ["2027-01-15"])
    assert (bought(daily, 13), daily.due, daily.paged) == (0, [], {})


@pytest.mark.slow
def test_weekly_checks_confirm_over_the_following_weeks_and_checks_on_one_day_never(weekly):
    watch = weekly
    watch.buyer.right["tickets"] = 80
    statuses = []
    for day in (7, 7.1, 7.2, 7.3, 7.4, 14, 21, 28):
        watch.look("check", day=day)
        statuses.append(watch.result["status"])
    assert statuses == ["undecided"] * 7 + ["breached"]


@pytest.mark.slow
def test_a_day_lost_to_an_outage_is_made_up_the_next(daily):
    daily.buyer.api = Response("down", 503)
    bought(daily, 11)
    assert (daily.last.code, daily.found) == (3, {"evidence_incomplete": "new"})
    daily.buyer.api = None
    assert (bought(daily, 12), daily.found) == (2, {"evidence_incomplete": "resolved"})
    assert bought(daily, 13) == 0


@pytest.mark.slow
def test_a_small_gap_is_made_up_once_and_errors_do_not_end_a_confirmation(daily):
    def failing(question):
        return Response("down", 503) if question in {f"tickets {item}" for item in range(80, 90)} else None

    daily.buyer.api = failing
    assert [day for day in range(11, 16) if bought(daily, day)] == [11, 12]
    daily.buyer.api, daily.buyer.right["tickets"] = None, 80
    bought(daily, 19)
    daily.buyer.api = failing
    bought(daily, 20)
    daily.buyer.api = None
    assert [day for day in (21, 22, 23) if bought(daily, day) and daily.result["status"] == "breached"][:1] == [23]


@pytest.mark.slow
def test_a_fall_after_two_bad_days_is_news_with_its_own_period_for_notice(daily):
    for day, right in ((11, 40), (12, 90), (19, 40), (20, 90), (27, 90)):
        daily.buyer.right["tickets"] = right
        bought(daily, day)
    assert (finding(daily, "threshold_breached")["transient"], daily.last.code) == (True, 0)
    daily.buyer.right["tickets"] = 40
    bought(daily, 34)
    assert (daily.news[FALL[0]], daily.due) == ("opened", ["2027-03-24"])


@pytest.mark.slow
def test_three_bad_weeks_stay_in_their_month_as_a_miss_that_nothing_confirmed(weekly):
    weekly.buyer.clause["contract"]["credits"] = {"below 80": "10%"}
    weekly.save()
    for day, right in ((21, 85), (28, 45), (35, 45), (42, 45), (49, 85)):
        weekly.buyer.right["code"] = right
        weekly.look("check", day=day)
    assert [(miss["score"], miss["confirmed"]) for miss in weekly.result["position"]["misses"]] == [(55, False)]


@pytest.mark.slow
def test_a_touch_to_the_cards_number_does_not_undo_a_confirmed_divergence(daily):
    for day, score in ((6, "95.0"), (7, "95.0"), (8, "95.0"), (9, "95.0"), (10, "95.1")):
        daily.buyer.pages["/card"] = card(score)
        bought(daily, day)
    assert finding(daily, "headline_divergence")["severity"] == "critical"
    for day, score in ((11, "99.0"), (12, "84.0")):
        daily.buyer.pages["/card"] = card(score)
        bought(daily, day)
    ended = finding(daily, "headline_divergence")
    assert (ended["state"], ended["transient"]) == ("resolved", False)


@pytest.mark.slow
def test_a_cache_that_lasts_is_paid_twice_a_week_and_not_daily(daily):
    def cached(question):
        choice = {"message": {"role": "assistant", "content": "yes"}, "finish_reason": "stop"}
        return Response({"id": question, "created": 1, "model": "acme-coder", "choices": [choice]})

    daily.buyer.api = cached
    assert [day for day in range(11, 27) if bought(daily, day)] == [11, 18, 19, 25, 26]
    assert daily.found["evidence_incomplete"] == "open"


@pytest.mark.slow
def test_an_edited_card_gets_a_look_that_day_and_its_divergence_is_confirmed(daily):
    daily.buyer.pages["/card"], daily.buyer.right["code"] = card("91.0", BEST_OF_THREE), 86
    assert bought(daily, 6) == 6
    first = finding(daily, "headline_divergence")
    assert (first["severity"], first["confirmed"]) == ("warning", False)
    assert "shows 14% of the card's gain" in first["summary"]
    assert daily.result["served"] == {"move": 7, "share": 0.142857, "share_interval": [0.142857, 0.142857]}
    assert [bought(daily, day) for day in (7, 8, 9, 10)] == [1, 1, 1, 0]
    assert finding(daily, "headline_divergence")["severity"] == "critical"


@pytest.mark.slow
def test_a_card_corrected_downward_is_no_gain_and_buys_no_days(daily):
    daily.buyer.pages["/card"] = card("80.0")
    assert [bought(daily, day) for day in (6, 7)] == [6, 0]
    found = finding(daily, "headline_divergence")
    assert (found["severity"], found["confirmed"]) == ("warning", None)
    assert "gain" not in found["summary"]


@pytest.mark.slow
def test_the_allowance_is_the_clauses_to_set(daily):
    daily.buyer.clause["private"][0]["allowance"] = 2
    daily.save()
    daily.buyer.right["tickets"] = 88
    assert (bought(daily, 11), daily.found, daily.result["status"]) == (4, {}, "undecided")


@pytest.mark.slow
def test_days_without_a_look_do_not_settle_what_flaps_from_week_to_week(daily):
    for day in range(6, 41):
        daily.buyer.served = "acme-lite" if (day - 4) // 7 % 2 else None
        bought(daily, day)
    assert finding(daily, "model_changed")["flapping"]


@pytest.mark.slow
def test_a_successor_is_looked_at_on_its_first_day(daily):
    daily.buyer.clause["successors"] = [{"since": "2027-01-11", "endpoint": "acme-2"}]
    daily.save()
    assert [bought(daily, day) for day in (6, 7, 8)] == [0, 2, 0]


def test_due_and_cards_only_contradict(cli):
    refused = cli("check", "--due", "--cards-only")
    assert (refused.code, "Leave one out" in refused.err) == (2, True)
