"""A reply that our own output limit cuts scores as failed, and is never held against the vendor."""

import json

import pytest

from tests.support.buyer import card
from tests.support.web import Response

THINKING = {"role": "assistant", "content": "", "reasoning_content": "Let me see"}


def cutting(items, suite="code", ending="length"):
    """The API's reply to the chosen items ends while the model is reasoning."""

    def respond(question):
        name, _, number = question.partition(" ")
        if name == suite and int(number) in items:
            return Response({"model": "acme-coder", "choices": [{"message": THINKING, "finish_reason": ending}]})
        return None

    return respond


@pytest.fixture
def buyer(buyer):
    for suite in buyer.right:
        buyer.write_protocol(suite, decode={"temperature": 0, "max_tokens": 256})
    buyer.clause["contract"] |= {"breach_notice": "30 days", "credits": {"below 84": "10%"}}
    return buyer


@pytest.mark.slow
@pytest.mark.parametrize("share", [40, 100])
@pytest.mark.parametrize("suite", ["code", "tickets"])
def test_a_check_names_the_cut_and_accuses_nobody(pinned, suite, share):
    pinned.api = cutting(range(share), suite)
    assert (pinned.look(), pinned.result["status"]) == ((1, {"evidence_incomplete": "new"}), "undecided")
    summary = pinned.finding("evidence_incomplete")["summary"]
    assert f"({share}%) were cut off by max_tokens (256)" in summary
    assert "max_tokens: 16384" in summary
    result = pinned.result["pinned"] if suite == "code" else pinned.result["private"][0]
    assert (result["score"], result["best_score"]) == (
        max(pinned.right[suite] - share, 0),
        max(pinned.right[suite], share),
    )
    assert (pinned.result["position"]["misses"], pinned.result["position"]["deadlines"]) == ([], [])
    assert pinned("notice", "acme", "--draft").code == 2
    pinned("report", "-o", "report.md")
    page = (pinned.root / "report.md").read_text()
    assert ("We could not tell." in page, "cut off by max" in page, "95% interval" in summary) == (True, True, False)
    assert (pinned("pack", "acme", "-o", "p.zip").code, pinned("verify", "p.zip", "--json").json["confirmed"]) == (
        0,
        True,
    )

    pinned.api = None
    assert (pinned.look(), pinned.result["status"]) == ((0, {"evidence_incomplete": "resolved"}), "met")


@pytest.mark.slow
def test_a_stop_string_inside_the_reasoning_is_a_cut(buyer):
    buyer.write_protocol("code", decode={"stop": ["\n\n"]})
    buyer.look("pin")
    buyer.api = cutting(range(40), ending="stop")
    assert buyer.look()[1] == {"evidence_incomplete": "new"}
    assert "stop: []" in buyer.finding("evidence_incomplete")["summary"]


def test_pin_refuses_a_baseline_that_is_mostly_cut_after_one_trial(buyer):
    buyer.api = cutting(range(100))
    result = buyer("pin")
    assert (result.code, buyer.paid, (buyer.root / "driftwatch.lock").exists()) == (2, 100, False)
    assert "100 of 100 results (100%) were cut off by max_tokens (256)" in result.err
    assert "max_tokens: 16384" in result.err


@pytest.mark.slow
def test_pin_names_a_lesser_cut_and_a_clone_with_only_the_lock_accuses_nobody_either(buyer):
    buyer.api = cutting(range(40))
    assert (buyer.look("pin"), buyer.result["status"]) == ((1, {"evidence_incomplete": "new"}), "undecided")
    assert "max_tokens: 16384" in buyer("status").out
    for path in (buyer.root / ".driftwatch").glob("store.db*"):
        path.unlink()
    assert set(buyer.look()[1]) == {"evidence_incomplete", "history_missing"}


@pytest.mark.slow
def test_a_real_fall_stands_beside_cuts_old_or_new(buyer):
    buyer.api = cutting(range(80, 90), "tickets")
    assert buyer.look("pin") == (0, {})
    assert buyer.look() == (0, {})
    buyer.api, buyer.right["tickets"] = cutting(range(78, 90), "tickets"), range(5, 90)
    assert set(buyer.look()[1]) >= {"threshold_breached/tickets", "private_regression/tickets"}
    assert "-5.0 from the baseline of 80.0" in buyer.finding("private_regression")["summary"]
    assert buyer.result["private"][0]["regressed"] == [f"tickets-{n}" for n in range(5)]


@pytest.mark.slow
def test_cuts_that_move_from_wrong_items_to_right_ones_are_no_fall(buyer):
    buyer.api = cutting(range(90, 100), "tickets")
    buyer.look("pin")
    buyer.api = cutting(range(10), "tickets")
    assert buyer.look()[1] == {"evidence_incomplete": "new"}


@pytest.mark.slow
def test_a_fall_cannot_hide_behind_replies_that_are_no_longer_cut(buyer):
    buyer.api, buyer.right["tickets"] = cutting(range(80, 100), "tickets"), 100
    buyer.look("pin")
    buyer.api = None
    assert buyer.look() == (0, {})
    buyer.right["tickets"] = range(20, 100)
    assert (buyer.look()[1], buyer.result["status"]) == ({"evidence_incomplete": "new"}, "undecided")
    assert "A fall since then can hide behind that" in buyer.finding("evidence_incomplete")["summary"]


@pytest.mark.slow
def test_fewer_cuts_than_at_the_pin_are_not_the_gain_that_the_card_claims(buyer):
    buyer.api, buyer.right["code"] = cutting(range(85, 90)), 90
    buyer.look("pin")
    buyer.api, buyer.pages["/card"] = None, card("87.0")
    assert set(buyer.look()[1]) == {"headline_changed", "evidence_incomplete"}


@pytest.mark.slow
def test_a_successors_own_level_is_not_that_of_a_check_that_was_cut(pinned):
    pinned.clause["successors"], pinned.right["tickets"] = [{"since": "2020-01-01", "endpoint": "acme-2"}], 100
    pinned.api = cutting(range(100), "tickets")
    pinned.look()
    pinned.api = None
    pinned.look()
    pinned.right["tickets"] = 91
    assert pinned.look()[1]["private_regression/tickets"] == "new"


@pytest.mark.slow
def test_a_stop_string_that_fires_before_any_answer_is_a_cut(pinned):
    pinned.api = Response({"choices": [{"message": {"content": ""}, "finish_reason": "stop_sequence"}]})
    assert pinned.look()[1] == {"evidence_incomplete": "new"}


@pytest.mark.slow
def test_doctor_names_the_one_suite_to_pin_again(pinned):
    pinned.api = cutting(range(100))
    assert "`driftwatch pin acme --only code --reason TEXT`" in pinned("doctor").out


@pytest.mark.slow
def test_a_breach_that_stood_is_not_resolved_by_a_week_of_cuts(pinned):
    pinned.right["code"] = 70
    assert pinned.look()[1]["threshold_breached"] == "new"
    pinned.api = cutting(range(60, 100))
    findings = pinned.look()[1]
    assert (findings["threshold_breached"], findings["evidence_incomplete"]) == ("open", "new")


@pytest.mark.slow
def test_a_gain_on_the_card_that_the_cut_replies_could_hold_is_no_divergence(buyer):
    buyer.clause["pinned"]["at_least"] = 80
    buyer.look("pin")
    buyer.pages["/card"], buyer.api = card("87.0"), cutting(range(85, 90))
    assert set(buyer.look()[1]) == {"headline_changed", "evidence_incomplete"}


@pytest.mark.slow
def test_a_slices_floor_is_not_failed_by_cuts(buyer):
    rows = ({"id": n, "input": f"tickets {n}", "expected": "yes", "slice": "ab"[n >= 10]} for n in range(100))
    buyer.write("suites/tickets.jsonl", "\n".join(map(json.dumps, rows)))
    buyer.clause["private"][0] |= {"max_drop": 10, "gates": {"slices": {"a": 90}}}
    buyer.look("pin")
    buyer.api = cutting(range(4), "tickets")
    assert [name for name in buyer.look()[1] if not name.startswith("behaviour")] == ["evidence_incomplete"]
    (gate,) = buyer.result["private"][0]["gates"]
    assert (gate["state"], "60.0 to 100.0 (a range for the items that are missing" in gate["summary"]) == (
        "unknown",
        True,
    )


@pytest.mark.slow
def test_a_contract_that_fixes_the_budget_makes_cuts_count(buyer):
    buyer.clause["pinned"]["fixed_budget"] = True
    buyer.look("pin")
    buyer.api = cutting(range(60))
    findings = buyer.confirm(days=4)[1]
    assert (buyer.result["status"], "evidence_incomplete" in findings) == ("breached", False)
    assert buyer.result["position"]["misses"][0]["score"] == 25
    assert "A reply cut off by the output limit: counts as failed" in buyer("clause", "text", "acme").out
    assert buyer("doctor").code == 0

    buyer.write_protocol("code")
    assert "'code' sets no max_tokens" in buyer("pin", "--reason", "No limit").err


@pytest.mark.slow
def test_missing_results_give_a_range_and_no_interval(buyer):
    buyer.right["code"] = 70
    buyer.api = lambda question: Response("down", 500) if question in ("code 98", "code 99") else None
    buyer.look("pin", "--allow-missing")
    assert "70.0 to 72.0 (a range for the items that are missing" in buyer.finding("not_reproduced")["summary"]
    assert "70.0 to 72.0 (a range for 4 missing results)" in buyer("status").out


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["network_error", "cancelled", "ERROR", "never_heard_of", None])
def test_an_ending_that_is_no_answer_accuses_nobody(pinned, ending):
    pinned.api = Response({"choices": [{"message": {"content": ""}, "finish_reason": ending}]})
    assert pinned.look() == (3, {"evidence_incomplete": "new"})


@pytest.mark.slow
def test_malformed_replies_are_counted_and_named(pinned):
    reply = Response({"choices": [{"message": {"content": ""}, "finish_reason": "malformed_model_output"}]})
    pinned.api = lambda question: reply if question == "code 99" else None
    assert (pinned.look()[0], pinned.result["pinned"]["latest"]["counts"]["malformed"]) == (0, 1)
    assert "Malformed, code: the API called 1 of the model's replies malformed" in pinned("status").out
