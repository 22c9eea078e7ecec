"""Before other days confirm a finding, its period for notice runs and nothing calls it a breach."""

from dataclasses import replace

import pytest

from driftwatch.contracts.terms.situation import ContractFinding
from driftwatch.verdict import kinds
from tests.support.contracts import dues, on, position

NAME = "acme/threshold_breached"
LOW = ContractFinding(
    NAME,
    kinds.THRESHOLD_BREACHED.consequence,
    False,
    on("2027-01-04"),
    unconfirmed=True,
    confirmable_on=on("2027-01-07"),
)
CONFIRMED = replace(LOW, critical=True, unconfirmed=False, confirmable_on=None)
PASSED = replace(LOW, is_open=False, resolved=on("2027-01-06"), transient=True)
OWN_FALL = replace(LOW, id="acme/private_regression/t", consequence=kinds.PRIVATE_REGRESSION.consequence, binding=False)
RESERVED = [{"kind": "reservation", "sent": "2027-01-05"}]


def test_the_deadline_runs_from_the_first_sighting_while_the_buyer_waits():
    now = position("2027-01-04", issues=[LOW], breach_notice="30 days", cure="30 days")
    assert dues(now) == {"breach_notice/2027-01-04": "2027-02-03"}
    assert (now.next_action.waiting, now.next_action.deadline) == (True, now.deadlines[0])
    assert now.next_action.text.startswith("Wait for confirmation, which can come on 7 Jan 2027.")
    assert "3 Feb 2027" in now.next_action.text
    assert "breach" not in now.next_action.text + now.deadlines[0].title
    later = position("2027-01-07", issues=[CONFIRMED], breach_notice="30 days", cure="30 days")
    assert dues(later) == dues(now)
    assert later.next_action.text.startswith("Give the vendor written notice of the breach, found on 4 Jan 2027.")


@pytest.mark.parametrize(
    ("today", "confirmable_on", "terms", "reserves"),
    [
        ("2027-01-04", "2027-01-07", {"breach_notice": "4 days"}, False),
        ("2027-01-04", "2027-01-07", {"breach_notice": "3 days"}, True),
        ("2027-01-04", "2027-01-07", {"breach_notice": "5 days", "receipt": {"post": "3 days"}}, True),
        ("2027-01-04", None, {"breach_notice": "10 days"}, True),
        ("2027-01-04", None, {"breach_notice": "30 days"}, False),
        ("2027-01-09", "2027-01-07", {"breach_notice": "10 days"}, True),
        ("2027-01-11", "2027-01-13", {"breach_notice": "10 days"}, True),
        ("2027-01-11", "2027-01-13", {"breach_notice": "30 days"}, False),
        ("2027-01-18", "2027-01-19", {"breach_notice": "90 days"}, True),
        ("2027-01-18", "2027-01-19", {}, True),
        ("2027-01-11", "2027-01-13", {"breach_notice": "5 days"}, True),
    ],
)
def test_rights_are_reserved_when_waiting_is_unsafe_or_goes_on(today, confirmable_on, terms, reserves):
    finding = replace(LOW, confirmable_on=confirmable_on and on(confirmable_on))
    action = position(today, issues=[finding], **terms).next_action
    assert (action.command.endswith("--kind reservation --draft"), action.waiting) == (reserves, not reserves)
    assert "breach" not in action.text


def test_a_reservation_meets_the_period_and_starts_no_cure():
    terms = {"notices": RESERVED, "breach_notice": "2 days", "cure": "30 days from notice"}
    waiting = position("2027-01-05", issues=[LOW], **terms)
    assert (waiting.deadlines, waiting.next_action.waiting) == ((), True)
    assert position("2027-01-25", issues=[LOW], **terms).next_action.text.startswith("Follow up your letter of 5 Jan")
    confirmed = position("2027-01-07", issues=[CONFIRMED], **terms)
    assert confirmed.deadlines == ()
    assert "you reserved your rights in time, on 5 Jan 2027. No cure period runs" in confirmed.next_action.text


def test_a_notice_of_breach_is_still_due_in_time_after_a_reservation():
    now = position("2027-01-07", issues=[CONFIRMED], notices=RESERVED, breach_notice="30 days")
    assert dues(now) == {"breach_notice/2027-01-04": "2027-02-03"}


@pytest.mark.parametrize(
    "notice", [{"kind": "query", "sent": "2027-01-05"}, {"kind": "reservation", "sent": "2027-01-07"}]
)
def test_a_query_or_a_late_reservation_saves_no_deadline(notice):
    now = position("2027-01-08", issues=[CONFIRMED], notices=[notice], breach_notice="2 days")
    assert [one.state for one in now.deadlines] == ["missed"]


def test_a_finding_that_passes_leaves_a_record_and_nothing_to_do():
    now = position("2027-01-06", issues=[PASSED], breach_notice="30 days")
    assert (now.deadlines, now.next_action) == ((), None)
    assert "never confirmed" in dict(now.facts)["Passed"]


def test_a_finding_that_passes_after_a_notice_of_breach_was_not_cured():
    now = position("2027-01-06", issues=[PASSED], notices=[{"sent": "2027-01-05"}], cure="30 days from notice")
    assert (now.deadlines, "Cure" in dict(now.facts)) == ((), False)
    assert "no cure by the vendor" in dict(now.facts)["Notice"]


def test_an_early_notice_of_breach_leads_to_no_exit_over_what_is_unconfirmed():
    now = position("2027-01-12", issues=[LOW], notices=[{"sent": "2027-01-05"}], cure="2 days from notice")
    assert now.next_action.waiting


def test_what_cannot_be_a_breach_has_no_deadline_and_becomes_a_question_if_it_lingers():
    first = position("2027-01-04", issues=[OWN_FALL], breach_notice="30 days")
    assert (first.deadlines, first.next_action.waiting) == ((), True)
    assert position("2027-01-18", issues=[OWN_FALL]).next_action.command.endswith("--kind query --draft")


def test_an_acknowledgement_ends_the_waiting_but_not_the_deadline():
    known = replace(LOW, acknowledged=True)
    assert position("2027-01-05", issues=[known], breach_notice="30 days").next_action is None
    assert "reserve your rights" in position("2027-01-28", issues=[known], breach_notice="30 days").next_action.text


def test_bad_days_that_come_and_go_call_for_nothing_while_the_score_is_back():
    now = position("2027-01-25", issues=[replace(LOW, absent=True)], breach_notice="10 days")
    assert (now.deadlines, now.next_action) == ((), None)


def test_a_failed_gate_of_the_same_day_is_not_waited_for():
    gate = ContractFinding("acme/gate_failed/g", kinds.GATE_FAILED.consequence, True, LOW.opened)
    now = position("2027-01-04", issues=[gate, LOW], breach_notice="30 days")
    assert [one.title for one in now.deadlines] == ["Give notice of the failed gate"]
    assert not now.next_action.waiting


def test_a_miss_that_nothing_confirmed_says_so_wherever_it_counts():
    scores = {"2027-01-04": 83.5, "2027-02-01": 75}
    now = position("2027-03-01", scores=scores, misses="2 in 3", credits={"below 84": "10%"}, claim="60 days")
    assert [one.confirmed for one in now.misses] == [False, True]
    assert ["No confirmed finding" in one.basis for one in now.deadlines] == [True, False]
    assert dict(now.facts)["Misses"].endswith("No confirmed finding supports the miss in January 2027.")
    assert "No confirmed finding" in dict(now.facts)["Missed, January 2027"]
