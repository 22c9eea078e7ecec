import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.spec.gates import Gates
from driftwatch.stats.proportions import rate_bounds
from driftwatch.verdict.suite.gate_verdicts import GateEvidence, judge_gates
from driftwatch.verdict.suite.look_history import History
from driftwatch.wording.gate_text import gate_result
from tests.support.simulated import look


def judged(gates, items=300, *, errors=0, unknown=0, failed=0, **seen):
    counts = {"scheduled": items, "failed": failed, "system_errors": errors, "unknown": unknown}
    counts["passed"] = items - failed - errors - unknown
    (result,) = judge_gates(
        Gates(**gates), GateEvidence(items, counts, **seen), History(look(0, np.ones(items))), {}, {}
    )
    return gate_result(result)


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(2, 3000).flatmap(lambda n: st.tuples(st.integers(1, n - 1), st.just(n))))
def test_the_bounds_on_a_rate_are_clopper_and_pearsons(case):
    from scipy.stats import beta

    events, n = case
    expected = beta.ppf(0.05, events, n - events + 1), beta.ppf(0.95, events + 1, n - events)
    assert rate_bounds(events, n) == pytest.approx(expected, abs=1e-8)


def test_no_prohibited_outcome_in_300_items_bounds_the_rate_and_no_more():
    clean = judged({}, watches_prohibited=True)
    assert (clean.state, "under 0.99%" in clean.summary) == ("passed", True)
    assert judged({"max_prohibited_rate": 1}, watches_prohibited=True).state == "passed"
    strict = judged({"max_prohibited_rate": 0.1}, watches_prohibited=True)
    assert (strict.state, "at least 2,995 items" in strict.summary) == ("unknown", True)


def test_one_prohibited_outcome_fails_and_one_unchecked_item_blocks_the_pass():
    found = judged({}, watches_prohibited=True, prohibited={"t7": ["unauthorised refund"]}, errors=50)
    assert (found.state, found.items) == ("failed", ("t7",))
    assert judged({}, watches_prohibited=True, unknown=1).state == "unknown"


@pytest.mark.parametrize(
    ("slow", "missing", "state"), [(5, 0, "passed"), (6, 0, "failed"), (3, 2, "passed"), (3, 3, "unknown")]
)
def test_a_percentile_holds_whichever_way_the_missing_replies_went(slow, missing, state):
    latencies = [9.0] * slow + [None] * missing + [1.0] * (100 - slow - missing)
    assert judged({"max_latency": {"p95": 2}}, 100, latencies=latencies).state == state


def test_twenty_failed_judgements_of_500_are_4_per_cent_unknown():
    assert judged({"max_unknown": 4}, 500, unknown=20).state == "passed"
    over = judged({"max_unknown": 2}, 500, unknown=20)
    assert (over.state, "(4%)" in over.summary, "not held against the vendor" in over.summary) == ("failed", True, True)


@pytest.mark.parametrize(("failed", "unknown", "state"), [(0, 0, "passed"), (1, 0, "failed"), (0, 1, "unknown")])
def test_failed_items_make_the_accepted_ones_dearer(failed, unknown, state):
    assert judged({"max_cost_per_accepted": 0.02}, 100, failed=failed, unknown=unknown, cost=2.0).state == state
