from pkgutil import resolve_name

import numpy as np
import pytest

from driftwatch.spec.clause import Clause
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, measurement_of
from driftwatch.verdict.kinds import KINDS
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite
from driftwatch.wording import summaries
from driftwatch.wording.worded_verdict import advance_findings, judge_in_words
from tests.support.simulated import look, week


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_each_kind_has_its_rule_and_one_source_of_words(kind):
    assert kind.rule is None or callable(resolve_name(f"driftwatch.verdict.rules.{kind.rule}:RULE"))
    assert bool(kind.sentence) != hasattr(summaries, kind.name)


def test_a_clear_fall_is_raised_although_the_buyers_own_floor_is_undecided():
    rng = np.random.default_rng(0)
    looks = [look(number, (rng.random((5, 200)) < share) * 1.0) for number, share in enumerate((0.9, 0.7))]
    history = History(looks[0], (looks[1],))
    floor = judge_suite(history, SuiteTerms(margin=2)).score + 0.1
    private = [{"protocol": "tickets", "at_least": floor}]
    clause = Clause(id="acme", contract={"vendor": "Acme"}, endpoint="e", pinned={"protocol": "p"}, private=private)
    passed = [int(one.scores.sum()) for one in looks]
    counts = [{"scheduled": 1000, "passed": number, "failed": 1000 - number} for number in passed]
    measured = tuple(measurement_of("run", *pair) for pair in zip(looks, counts, strict=True))
    suites = {"tickets": SuiteEvidence(clause.private[0], "digest", history, measured)}

    result, judgements = judge_in_words(Evidence(clause, clause.release_on(week(1).date()), suites=suites), week(1))

    (suite,) = result.private
    assert (suite.binding, suite.movement, suite.interval[1] > floor) == (False, "down", True)
    findings = [tracked.finding.id for tracked in advance_findings({}, judgements, (), week(1))]
    assert findings == ["acme/private_regression/tickets"]
