"""Only terms that are written, on the pinned protocol or a suite that the contract names, can be breached."""

from datetime import UTC, datetime, timedelta

import pytest

from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.check import check
from driftwatch.workflows.pin import pin
from tests.support.buyer import card

pytestmark = pytest.mark.slow

START = datetime(2026, 10, 5, tzinfo=UTC)
CONTRACT = {"vendor": "Acme AI", "breach_notice": "30 days from discovery", "credits": {"below 89": "10%"}}


def words(text):
    return " ".join(text.split())


def report(buyer, *options):
    assert buyer("report", "-o", "report.md", *options).code < 2
    return words((buyer.root / "report.md").read_text())


def test_a_fall_on_a_suite_that_the_contract_does_not_name_is_grounds_to_ask_and_no_breach(buyer):
    buyer.clause["private"] = [{"protocol": "tickets", "max_drop": 1.0}]
    buyer.clause["contract"]["breach_notice"] = "30 days from discovery"
    buyer.look("pin")
    buyer.drift()

    code, findings = buyer.confirm(days=4)
    position = buyer.result["position"]
    assert (code, buyer.result["status"], findings["private_regression/tickets"]) == (1, "met", "new")
    assert not any(name.startswith(("threshold_breached", "deadline_near")) for name in findings)
    assert (position["deadlines"], "grounds to renegotiate" in position["next_action"]["text"]) == ([], True)
    assert (buyer.result["private"][0]["binding"], buyer.result["private"][0]["status"]) == (False, "undecided")

    draft = buyer("notice", "acme", "--draft")
    assert ("alleges none" in draft.err, "notice of breach" in words(draft.out).lower()) == (True, False)
    page = report(buyer)
    assert "Yes. It is met." in page
    assert "grounds to ask the vendor, and to renegotiate" in page
    assert "shall not fall more than 1 point below its baseline of 90.0" in page
    assert "renegotiate" not in report(buyer, "--for-vendor")
    assert (buyer("pack", "acme", "-o", "p.zip").code, buyer("verify", "p.zip", "--json").json["confirmed"]) == (
        0,
        True,
    )


@pytest.mark.parametrize(
    ("alone", "terms", "status", "breach"),
    [
        (False, {"binding": True, "max_drop": 1}, "breached", True),
        (False, {"binding": True, "at_least": 85}, "breached", True),
        (False, {"binding": True, "at_least": 70}, "met", False),
        (False, {"binding": True}, "undecided", False),
        (False, {"at_least": 85}, "met", False),
        (True, {"max_drop": 1}, "breached", True),
        (True, {}, "undecided", False),
        (True, {"binding": False, "max_drop": 1}, "not_measured", False),
    ],
)
def test_what_a_fall_of_ten_points_comes_to(buyer, alone, terms, status, breach):
    buyer.clause["private"] = [{"protocol": "tickets", **terms}]
    if alone:
        del buyer.clause["headline"], buyer.clause["pinned"]
    buyer.look("pin")
    buyer.right["tickets"] = 80
    _, findings = buyer.confirm(days=4)
    assert (buyer.result["status"], "threshold_breached/tickets" in findings) == (status, breach)
    assert findings["private_regression/tickets"] == "new"


def test_a_promise_that_is_not_run_is_not_measured_and_is_named(buyer):
    buyer.pages["/card"] = card().replace("HumanEval<", "SWE-bench Verified<")
    buyer.clause["headline"]["benchmark"], buyer.clause["contract"] = "SWE-bench Verified", CONTRACT
    buyer.clause["private"] = [{"protocol": "tickets", "max_drop": 1.0}]
    del buyer.clause["pinned"]
    buyer.look("pin")
    assert (buyer.look(), buyer.result["status"]) == ((0, {}), "not_measured")
    assert buyer.result["not_run"] == "SWE-bench Verified"
    assert "Not measured: the promise on SWE-bench Verified" in buyer("status").out
    assert "The promise on SWE-bench Verified was not run" in report(buyer)

    buyer.right["tickets"] = 50
    assert buyer.look()[1] == {"private_regression/tickets": "new"}
    assert (buyer.result["status"], buyer.result["position"]["misses"]) == ("not_measured", [])


def test_a_small_fall_past_the_buyers_own_floor_is_still_reported(buyer):
    buyer.clause["private"] = [{"protocol": "tickets", "max_drop": 10, "at_least": 88}]
    buyer.look("pin")
    buyer.right["tickets"] = 86
    assert buyer.look()[1]["private_regression/tickets"] == "new"
    assert "below the 88.0 that your own limit requires" in buyer.finding("private_regression")["summary"]


def test_a_breach_that_returns_once_its_suite_binds_keeps_its_day_and_its_months(buyer):
    def on(days, command=check):
        buyer.save()
        return command(Workspace.open(buyer.root), clock=lambda: START + timedelta(days=days)).clauses[0]

    del buyer.clause["pinned"]
    buyer.clause["contract"] = CONTRACT
    buyer.clause["private"].insert(0, {"protocol": "code"})
    on(0, pin)
    buyer.right["tickets"] = 70
    first = on(1)
    buyer.clause["private"][1]["binding"] = False
    withdrawn = on(8)
    assert {one.kind for one in withdrawn.findings if one.withdrawn} == {"threshold_breached", "deadline_near"}
    assert (withdrawn.position.deadlines, withdrawn.position.misses) == ((), ())

    buyer.clause["private"][1]["binding"] = True
    on(15)
    back = on(22)
    assert (back.status, *(one.due for one in back.position.deadlines)) == ("breached", first.position.deadlines[0].due)
    assert [(miss.score, miss.checks, miss.confirmed) for miss in back.position.misses] == [(70, 4, True)]


def test_a_gate_on_a_suite_that_does_not_bind_is_a_finding_and_no_breach(buyer):
    buyer.write_protocol("tickets", prohibited={"refusal": {"text": "no"}})
    buyer.clause["private"], buyer.clause["contract"] = [{"protocol": "tickets"}], CONTRACT | {"credits": {}}
    assert (buyer.look("pin")[1], buyer.result["status"]) == ({"gate_failed/tickets/max_prohibited": "new"}, "met")
    assert buyer.result["position"]["deadlines"] == []
    assert "notice of breach" not in buyer("notice", "acme", "--draft").out.lower()


def test_a_successor_that_falls_from_its_own_level_is_a_regression_while_the_floor_is_the_pins(buyer):
    buyer.right["tickets"] = 74
    buyer.look("pin")
    buyer.clause["successors"] = [{"since": "2020-01-01", "endpoint": "acme-2"}]
    buyer.right["tickets"] = 90
    assert [buyer.look(), buyer.look()] == [(0, {})] * 2

    buyer.right["tickets"] = 75
    assert (buyer.look(), buyer.result["status"]) == ((1, {"private_regression/tickets": "new"}), "met")
    assert "-15.0 points from the successor's own level of 90.0" in buyer.finding("private_regression")["summary"]
    assert (buyer.confirm()[1], buyer.result["private"][0]["confirmed"]) == (
        {"private_regression/tickets": "new"},
        True,
    )
    assert "The model as served got worse." in report(buyer)
    assert "successor's own level of 90.0" in words(buyer("notice", "acme", "--draft").out)
    assert buyer.look()[1] == {"private_regression/tickets": "open"}

    buyer.right["tickets"] = 90
    assert buyer.look()[1] == {"private_regression/tickets": "resolved"}


def test_the_demo_tells_a_clause_that_is_met_on_paper(cli):
    (clause,) = cli("demo", "story", "--json").json["clauses"]
    kinds = [finding["kind"] for finding in clause["findings"]]
    assert (clause["status"], kinds[:2]) == ("met", ["headline_divergence", "private_regression"])
    assert not any(one["id"].startswith("breach_notice") for one in clause["position"]["deadlines"])
    assert "notice of breach" not in cli("-C", "story", "notice", "acme-humaneval", "--draft").out.lower()
