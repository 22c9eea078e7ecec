"""`clause text` says when a shortfall counts, as the verdict decides it."""

import pytest

from driftwatch.spec.clause import Clause
from driftwatch.wording.contract_text import clause_text


def text_of(**keys):
    contract = {"vendor": "Acme", "breach_notice": "30 days"}
    clause = Clause(**{"id": "a", "contract": contract, "endpoint": "e", "pinned": {"protocol": "p"}} | keys)
    return " ".join(clause_text(clause, []).split())


def test_a_shortfall_needs_separate_days_and_the_allowance():
    text = text_of()
    wanted = [
        "at least four separate days",
        '"Allowance" is 0.5 points,',
        "in the first weeks",
        "reservation of rights",
    ]
    assert ([words for words in wanted if words not in text], "sample" in text) == ([], False)


def test_each_suite_has_its_own_allowance():
    assert "0.5 points on p and 1 point on own" in text_of(private=[{"protocol": "own", "allowance": 1}])


@pytest.mark.parametrize(("sample", "is_said"), [("10%", True), ("100%", False)])
def test_a_sample_is_no_evidence(sample, is_said):
    assert ("A sample only decides whether to measure" in text_of(trials={"sample": sample})) == is_said
