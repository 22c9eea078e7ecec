"""Nothing moves a baseline silently."""

import json

import pytest

from tests.support.buyer import card
from tests.support.web import Response


def lock(buyer):
    return json.loads((buyer.root / "driftwatch.lock").read_text())["clauses"]["acme"]


@pytest.mark.slow
def test_the_lock_holds_the_protocol_each_items_scores_and_the_claim(pinned):
    suite, (source,) = lock(pinned)["suites"]["code"], lock(pinned)["headline"]["sources"].values()
    assert suite["protocol"]["decode"] == {"temperature": 0}
    assert (suite["items"]["code-0"][1], suite["items"]["code-99"][1]) == ([1, 1], [0, 0])
    assert "greedy decoding" in " ".join(source["claim"]["notes"])


def test_pinning_again_without_a_reason_changes_and_spends_nothing(pinned):
    before = lock(pinned)
    pinned.drift()
    assert (pinned.look("pin"), pinned.vendor.requests, lock(pinned)) == ((0, {}), [], before)


@pytest.mark.slow
def test_an_edited_protocol_is_refused_until_it_is_pinned_with_a_reason(pinned):
    before = lock(pinned)
    pinned.write_protocol("tickets", decode={"temperature": 0.7})
    assert (pinned.look()[0], pinned.paid, pinned.result["pinned"]["status"]) == (2, 100, "met")
    assert "decode.temperature: was 0, is 0.7" in pinned.last.err
    assert (pinned("pin").code, pinned.paid) == (2, 0)

    again = pinned.look("pin", "--only", "tickets", "--reason", "We sample now")
    assert (again, pinned.paid) == ((0, {"watch_stopped": "resolved"}), 200)
    after = lock(pinned)
    assert (after["headline"], after["suites"]["code"]) == (before["headline"], before["suites"]["code"])
    (old,) = after["superseded"]
    assert (old["reason"], old["suites"]) == ("We sample now", {"tickets": before["suites"]["tickets"]})
    assert pinned.look() == (0, {"watch_stopped": "resolved"})


@pytest.mark.slow
def test_an_edited_suite_names_its_items(pinned):
    path = pinned.root / "suites/tickets.jsonl"
    path.write_text(path.read_text().replace('"tickets 7", "expected": "yes"', '"tickets 7", "expected": "no"'))
    assert pinned.look()[0] == 2
    assert "edited tickets-7" in pinned.last.err


def test_another_protocol_in_the_same_place_needs_a_reason_but_a_new_name_does_not(pinned):
    pinned.write_protocol("renamed", test_set={"source": "suites/code.jsonl"})
    pinned.clause["pinned"]["protocol"] = "renamed"
    assert pinned.look() == (0, {})
    pinned.write_protocol("renamed", test_set={"source": "suites/code.jsonl", "limit": 50})
    result = pinned("pin")
    assert (result.code, pinned.paid, "would take the place of code" in result.err) == (2, 0, True)


@pytest.mark.slow
def test_a_suite_added_to_a_clause_is_pinned_alone(buyer):
    private = buyer.clause.pop("private")
    buyer("pin")
    buyer.clause["private"] = private
    assert (buyer.look()[0], buyer.result["status"]) == (2, "undecided")
    assert (buyer.look("pin"), buyer.paid) == ((0, {"watch_stopped": "resolved"}), 200)


@pytest.mark.slow
def test_a_new_pin_resolves_the_findings_and_the_next_check_says_so(pinned):
    pinned.right["tickets"] = 80
    pinned.look()
    assert (pinned.look("pin", "--reason", "Accepted at a discount")[0], pinned.news) == (0, [])
    assert pinned.look()[0] == 0
    assert pinned.news == [{"threshold_breached/tickets": "resolved", "private_regression/tickets": "resolved"}]


@pytest.mark.slow
def test_another_claim_needs_a_new_pin(pinned):
    pinned.clause["headline"] |= {"benchmark": "HumanEval+", "cited": 78.7}
    assert pinned.look() == (2, {"watch_stopped": "new"})
    assert "headline.benchmark: was 'HumanEval' at the pin" in pinned.last.err
    assert (pinned("pin", "--only", "headline", "--reason", "Amended").code, pinned.paid) == (0, 0)


def test_a_claim_that_is_not_on_the_card_costs_nothing_and_suggests_the_name(buyer):
    buyer.clause["headline"]["model"] = "Acme Codr"
    result = buyer("pin")
    assert (result.code, buyer.paid, (buyer.root / "driftwatch.lock").exists()) == (2, 0, False)
    assert "headline.model: the card gives no HumanEval score for Acme Codr. Did you mean 'Acme Coder'?" in result.err


@pytest.mark.slow
def test_several_matches_are_an_error_that_lists_them(buyer):
    other = (
        "<h2>Sampled</h2><table><tr><th></th><th>Acme Coder</th></tr><tr><td>HumanEval</td><td>93.1</td></tr></table>"
    )
    buyer.pages["/card"] = card(more=other)
    result = buyer("pin")
    assert (result.code, buyer.paid, "84.0" in result.err, "93.1" in result.err) == (2, 0, True, True)
    buyer.clause["headline"]["where"] = {"table": 1}
    assert buyer.look("pin") == (0, {})


@pytest.mark.slow
def test_a_baseline_with_holes_is_refused(buyer):
    buyer.api = lambda question: question == "tickets 3" and Response("boom", 500)
    result = buyer("pin")
    assert (result.code, "tickets-3" in result.err, (buyer.root / "driftwatch.lock").exists()) == (3, True, False)
    assert buyer("pin", "--allow-missing").code == 3
    assert lock(buyer)["suites"]["tickets"]["items"]["tickets-3"][1] == [None, None]


@pytest.mark.slow
def test_a_growing_suite_keeps_its_history_and_guards_its_new_items(buyer):
    buyer.write_protocol("tickets", test_set={"grows": True})
    buyer("pin")
    buyer.write_suite("tickets", 120)
    assert buyer.look() == (0, {})
    assert (buyer.result["private"][0]["items"], buyer.result["private"][0]["change"]) == (120, 0)
    buyer.right["tickets"] = 85
    assert buyer.look()[1]["private_regression/tickets"] == "new"
    buyer.write_suite("tickets", 110)
    assert (buyer.look()[0], "removed tickets-110" in buyer.last.err) == (2, True)


@pytest.mark.slow
def test_a_suite_that_leaves_its_clause_is_no_recovery_and_is_reported_until_a_reason_is_given(pinned):
    pinned.right["tickets"] = 80
    pinned.look()
    before, _ = lock(pinned), pinned.clause.pop("private")
    assert (pinned.look()[0], pinned.result["dropped"]) == (2, ["tickets"])
    assert "'tickets' is pinned, but is no longer in this clause" in pinned.last.err
    (mail,) = pinned.mailbox.messages
    text = " ".join(mail.get_body(("plain",)).get_content().split())
    assert ("It left the clause" in text, "no longer holds" in text) == (True, False)

    pinned("pin")
    pinned("pin", "--only", "headline", "--reason", "Amended")
    assert lock(pinned)["suites"] == before["suites"]
    assert (pinned("pin", "acme", "--only", "tickets", "--reason", "Desk closed").code, pinned.paid) == (0, 0)
    assert lock(pinned)["suites"] == {"code": before["suites"]["code"]}
    ended = lock(pinned)["superseded"][-1]
    assert (ended["reason"], ended["suites"]) == ("Desk closed", {"tickets": before["suites"]["tickets"]})
    assert (pinned.look()[0], pinned.last.err, pinned.finding("private_regression")["closed"]) == (0, "", True)


@pytest.mark.slow
def test_a_headline_that_leaves_its_clause_stops_the_watch_until_a_reason_is_given(pinned):
    before, _ = lock(pinned), pinned.clause.pop("headline")
    assert (pinned.look()[0], "pin acme --only headline --reason TEXT" in pinned.last.err) == (2, True)
    assert (pinned("pin", "acme", "--only", "headline", "--reason", "Struck out").code, pinned.paid) == (0, 0)
    assert (lock(pinned)["headline"], lock(pinned)["superseded"][0]["headline"]) == (None, before["headline"])
    assert (pinned.look(), pinned.last.err) == ((0, {"watch_stopped": "resolved"}), "")


@pytest.mark.slow
def test_a_clause_whose_file_is_gone_stops_the_watch_until_a_reason_is_given(pinned):
    pinned.write("clauses/other.yaml", pinned.clause | {"id": "other"})
    pinned("pin")
    pinned.write("clauses/other.yaml", "id: [")
    assert "no longer in" not in pinned("check").err
    (pinned.root / "clauses/other.yaml").rename(pinned.root / "clauses/other.yaml.bak")
    assert (pinned.look()[0], "'other' is pinned, but is no longer in any file" in pinned.last.err) == (2, True)
    assert pinned("check", "acme").err == ""

    before = lock(pinned)
    assert (pinned("pin", "other", "--reason", "Contract ended").code, pinned.paid, lock(pinned)) == (0, 0, before)
    other = json.loads((pinned.root / "driftwatch.lock").read_text())["clauses"]["other"]
    assert (other["suites"], set(other["superseded"][0]["suites"])) == ({}, {"code", "tickets"})
    assert (pinned.look(), pinned.last.err) == ((0, {}), "")


@pytest.mark.slow
def test_a_protocol_with_a_new_id_keeps_its_baseline_when_another_is_pinned_again(pinned):
    before = lock(pinned)["suites"]["code"]
    pinned.write_protocol("renamed", test_set={"source": "suites/code.jsonl"})
    pinned.clause["pinned"]["protocol"] = "renamed"
    assert (pinned.look(), pinned.last.err) == ((0, {}), "")
    pinned("pin", "--only", "tickets", "--reason", "Corrected")
    assert (lock(pinned)["suites"]["renamed"], pinned.look()) == (before, (0, {}))
