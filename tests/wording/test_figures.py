"""Figures that reach a vendor say what the contract says, and add up."""

import pytest

from tests.support.buyer import card
from tests.support.web import Response


@pytest.mark.parametrize(
    ("headline", "bound", "fix"),
    [
        ({"cited": 0.84, "scale": [0, 1]}, {"at_least": 0.8}, "Write 80."),
        ({"cited": 0.16, "scale": [0, 1], "better": "lower"}, {"at_most": 0.2}, "Write 20."),
        ({"cited": 0.002, "scale": [0, 1], "better": "lower"}, {"at_most": 0.3}, None),
        ({"cited": 0.84, "scale": [0, 1]}, {"at_least": 80}, None),
    ],
)
def test_a_bound_on_the_cards_scale_is_refused(buyer, headline, bound, fix):
    buyer.clause["headline"] |= headline
    buyer.clause["pinned"] = {"protocol": "code", **bound}
    done = buyer("status")
    assert (done.code, (fix or "") in done.err) == (2 if fix else 0, True)


@pytest.mark.slow
def test_a_breach_of_an_error_rate_is_told_as_one(buyer):
    buyer.pages["/card"] = card("15.0")
    buyer.clause["headline"] |= {"cited": 15, "better": "lower"}
    buyer.clause["pinned"] = {"protocol": "code", "at_most": 22}
    buyer.look("pin")
    buyer.right["code"] = 60
    buyer.look()
    buyer("report", "-o", "report.md")
    told = "an error rate of 40.0 where at most 22.0 is allowed"
    assert told in buyer.finding("threshold_breached")["summary"]
    assert told in " ".join(buyer("notice", "acme", "--draft").out.split())
    assert told in (buyer.root / "report.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_grown_suite_is_not_said_to_fall_from_the_score_of_its_first_items(buyer):
    buyer.write_protocol("tickets", {"grows": True})
    buyer.look("pin")
    buyer.write_suite("tickets", 150)
    buyer.look(), buyer.look()
    buyer.right["tickets"] = 84
    buyer.look()
    assert buyer.result["private"][0]["added"] == 50
    assert buyer.finding("private_regression")["summary"].startswith("tickets fell to 56.0: -4.0 points")


@pytest.mark.slow
def test_a_fall_without_a_floor_is_not_left_to_time(buyer):
    buyer.clause["pinned"] = {"protocol": "code"}
    buyer.look("pin")
    buyer.right["code"] = 60
    buyer.look()
    buyer("report", "-o", "report.md")
    assert "sets no floor to breach" in (buyer.root / "report.md").read_text(encoding="utf-8")


def test_replies_without_content_are_an_outage_and_no_regression(pinned):
    pinned.api = Response({"choices": [{"finish_reason": "stop", "message": {"content": None}}]})
    assert pinned.look() == (3, {"evidence_incomplete": "new"})


@pytest.mark.slow
def test_an_outage_neither_deepens_a_fall_nor_stands_in_for_one(pinned):
    pinned.right["code"] = 70
    pinned.look()
    pinned.pages["/card"] = card("87.0")
    pinned.api = {f"code {n}": Response("down", 500) for n in range(10)}.get
    pinned.look()
    assert "at most 70.0, -15.0 from the baseline of 85.0" in pinned.finding("pinned_regression")["summary"]
    assert "changed by at most -15.0 points" in pinned.finding("headline_divergence")["summary"]
    assert "pinned_regression" not in pinned.news[0]


@pytest.mark.slow
def test_a_finding_that_a_new_pin_ends_is_not_told_as_a_recovery(pinned):
    pinned.right["code"] = 72
    pinned.look()
    pinned("pin", "--reason", "We accept the lower score")
    pinned.look()
    (clause,) = pinned.hook.requests[0].json["data"]["clauses"]
    assert "a new pin moved it from 85.0 to 72.0" in clause["facts"]["Baseline, code"]
    assert "on a new baseline that replaced 85.0" in clause["verdict"]
