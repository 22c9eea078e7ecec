"""From weekly scores to missed months, credits and the right to exit."""

import pytest

from tests.support.contracts import dues, position

TIERS = {"credits": {"below 84": "10%", "below 80": "25%", "below 70": "100%"}, "fee": "20,000 USD a month"}
JANUARY = {"2027-01-04": 86, "2027-01-11": 78, "2027-01-18": 82, "2027-01-25": 83}


def claim(month, sent):
    return {"kind": "claim", "month": month, "sent": sent}


@pytest.mark.parametrize(
    ("score", "earned"), [(84, []), (83.99, [2000]), (80, [2000]), (79.9, [5000]), (70, [5000]), (69, [20000])]
)
def test_a_tiers_lower_bound_is_inclusive(score, earned):
    assert [one.credit for one in position("2027-02-01", scores={"2027-01-04": score}, **TIERS).misses] == earned


@pytest.mark.parametrize(("rule", "scores"), [("mean", [82.25]), ("worst", [78]), ("last", [83]), ("best", [])])
def test_the_stated_rule_makes_the_months_score(rule, scores):
    assert [one.score for one in position("2027-02-01", scores=JANUARY, month_result=rule, **TIERS).misses] == scores


def test_a_credit_shows_its_arithmetic():
    now = position("2027-02-01", scores=JANUARY, sole_remedy=True, **TIERS)
    assert now.misses[0].arithmetic == (
        "The mean of 4 checks (86, 78, 82, 83) is 82.25, below 84. Credit: 10% × 20,000.00 USD = 2,000.00 USD. "
        "Scores are points out of 100 on the protocol p, where 84 is promised, "
        "measured on 4 Jan 2027, 11 Jan 2027, 18 Jan 2027 and 25 Jan 2027."
    )
    assert "sole remedy" in dict(now.facts)["Remedy"]
    (unpriced,) = position("2027-02-01", scores=JANUARY, credits=TIERS["credits"]).misses
    assert (unpriced.percent, unpriced.credit) == (10, None)


def test_a_miss_within_the_noise_and_a_month_that_is_not_over_say_so():
    now = position("2027-01-20", scores={"2027-01-04": 83.5}, claim="7 days from month end", **TIERS)
    assert (now.misses[0].final, now.misses[0].confirmed) == (False, False)
    assert "so far is 83.5, below 84. No confirmed finding supports this miss." in now.misses[0].arithmetic
    assert now.next_action.text.endswith("ends as it stands. No confirmed finding supports this miss.")


def test_a_cap_on_the_month():
    (miss,) = position("2027-02-01", scores={"2027-01-04": 60}, credit_cap="50% of a month", **TIERS).misses
    assert (miss.credit, "50% × 20,000.00 USD = 10,000.00 USD for the month" in miss.arithmetic) == (10000, True)


def test_a_cap_on_the_term_is_used_up_by_claims_and_starts_again_at_renewal():
    now = position(
        "2027-05-03",
        scores={"2026-12-07": 60, "2027-01-04": 75, "2027-02-01": 60, "2027-03-01": 75, "2027-04-05": 75},
        notices=[claim("2027-01", "2027-02-01"), claim("2027-02", "2027-03-01")],
        credit_cap="8% of the subscription period's fees",
        claim="7 days from month end",
        renews="2027-04-01",
        renews_every="12 months",
        **TIERS,
    )
    assert [(one.credit, one.notice) for one in now.misses] == [
        (19200, "lapsed"),
        (5000, "given"),
        (14200, "given"),
        (0, "lapsed"),
        (5000, "due"),
    ]
    assert "8% × 240,000.00 USD = 19,200.00 USD for the term, less 5,000.00 USD" in now.misses[2].arithmetic
    assert "claim/2027-03" not in dues(now)


@pytest.mark.parametrize(
    ("window", "month", "due"),
    [
        ("7 days after month end", "2027-01", "2027-02-07"),
        ("7 days after month end", "2028-02", "2028-03-07"),
        ("5 business days after month end", "2027-06", "2027-07-08"),
        ("2 billing cycles from month end", "2027-02", "2027-04-30"),
        ("end of the second billing cycle", "2027-01", "2027-02-28"),
        ("30 days", "2027-01", "2027-02-09"),
    ],
)
def test_a_claim_lapses(window, month, due):
    now = position(f"{month}-28", scores={f"{month}-10": 75}, claim=window, holidays="US", **TIERS)
    assert dues(now) == {f"claim/{month}": due}


def test_a_claim_from_the_fix_takes_the_earliest_day_on_which_that_can_have_been():
    terms = {"claim": "15 days after the fault is fixed", **TIERS}
    failing = {"2027-01-18": 75, "2027-01-25": 75}
    waiting = position("2027-02-02", scores=failing, **terms)
    assert (waiting.deadlines, waiting.next_action.text) == ((), "Claim the credit for January 2027 (5,000.00 USD).")
    scores = failing | {"2027-02-01": 86}
    assert dues(position("2027-02-02", scores=scores, **terms)) == {"claim/2027-01": "2027-02-09"}
    fix = {"kind": "fix", "received": "2027-02-02", "effective": "2027-01-31"}
    assert dues(position("2027-02-02", scores=scores, notices=[fix], **terms)) == {"claim/2027-01": "2027-02-15"}


@pytest.mark.parametrize(
    ("second", "told", "may_exit"),
    [
        ("2027-03", "2027-04-07", True),
        ("2027-03", "2027-04-08", False),
        ("2027-03", None, False),
        ("2027-04", "2027-05-03", False),
    ],
)
def test_two_misses_in_three_months_allow_exit_only_if_each_was_notified_in_time(second, told, may_exit):
    now = position(
        "2027-05-03",
        scores={"2027-01-04": 75, "2027-02-01": 86, f"{second}-08": 75},
        notices=[claim("2027-01", "2027-02-07"), *([claim(second, told)] if told else [])],
        misses="2 of any 3 consecutive months",
        miss_notice="7 days from month end",
    )
    assert ("January 2027 and March 2027 missed" in dict(now.facts)["Misses"]) == may_exit
    assert bool(now.next_action and now.next_action.text.startswith("Decide whether to exit")) == may_exit


def test_one_notice_serves_as_claim_and_as_notice_of_the_miss():
    terms = {"scores": JANUARY, "misses": "2 in 3", "miss_notice": "7 days from month end", **TIERS}
    assert list(dues(position("2027-02-01", claim="7 days from month end", **terms))) == ["claim/2027-01"]
    assert list(dues(position("2027-02-01", claim="30 days from month end", **terms))) == [
        "miss_notice/2027-01",
        "claim/2027-01",
    ]
    assert (
        dues(position("2027-02-01", claim="30 days from month end", notices=[claim("Jan 2027", "2027-02-01")], **terms))
        == {}
    )


def test_the_decision_to_exit_takes_the_exit_window_and_names_what_is_due_before_it():
    now = position(
        "2027-03-25",
        found="2027-01-04",
        scores={"2027-01-04": 60, "2027-02-01": 60, "2027-03-01": 60},
        notices=[{"sent": "2027-02-17"}, claim("2027-01", "2027-02-02"), claim("2027-02", "2027-03-02")],
        renews="2027-08-31",
        renews_every="12 months",
        renewal_notice="6 months",
        cure="30 days from notice",
        exit_window="30 days",
        misses="2 in 3 months",
        miss_notice="7 days from month end",
    ).next_action
    assert (now.text[:22], str(now.deadline.due)) == ("Decide whether to exit", "2027-04-18")
    assert now.text.endswith("Before that, give notice of the miss in March 2027 by 7 Apr 2027.")
