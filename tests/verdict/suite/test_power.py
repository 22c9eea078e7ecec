"""What `pin` promises that a suite can detect. The vendors are simulated."""

import numpy as np
import pytest

from driftwatch.base.errors import InputError
from driftwatch.spec.clause import Trials
from driftwatch.verdict.suite.look_history import SuiteTerms
from driftwatch.verdict.suite.power import detection_power
from driftwatch.wording.suite_text import with_warnings
from tests.support.sampled_years import TERMS, WITHIN, drops
from tests.support.simulated import ENDPOINTS, look
from tests.support.simulated_years import Weather

PRIVATE = SuiteTerms(margin=1.0, max_drop=1.0)
STEADY = look(0, [np.arange(200) < 180] * 5)


def plan(baseline, items, terms, wanted_drop=None, **trials):
    return with_warnings(*detection_power(baseline, items, terms, Trials(**trials), wanted_drop=wanted_drop), terms)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "items", "percent"), [("164 items", 164, 100), ("500 items", 500, 10)])
def test_the_promised_drop_is_found_and_one_of_half_its_size_is_not(name, items, percent):
    def found(points):
        years = drops(ENDPOINTS[name], 30, percent / 100, Weather(day=0.5), points, "spread")
        return np.mean([one.warned < WITHIN for one in years])

    promised = plan(None, items, TERMS, sample=percent).smallest_drop
    assert found(promised) >= 0.75 > found(promised / 2)


def test_what_a_wanted_drop_needs():
    wanted = plan(None, 164, PRIVATE, wanted_drop=2)
    assert wanted.smallest_drop > 2
    assert plan(None, wanted.items_for_wanted, PRIVATE).smallest_drop == 2
    assert plan(None, 164, PRIVATE, check=wanted.trials_for_wanted, max=100).smallest_drop <= 2
    assert plan(None, 164, PRIVATE, wanted_drop=0.2).trials_for_wanted is None
    with pytest.raises(InputError):
        plan(None, 164, PRIVATE, wanted_drop=-1)


def test_a_deterministic_suite_detects_the_first_item_past_the_margin():
    found = plan(STEADY, 200, SuiteTerms(1, at_least=90, max_drop=1))
    assert (found.smallest_drop, found.weeks, found.run_sd, found.measured, found.warnings) == (1.5, 1, 0, True, ())


def test_samples_of_a_deterministic_suite_must_first_reach_a_broken_item():
    found = plan(STEADY, 200, PRIVATE, sample="10%")
    assert (found.smallest_drop, found.weeks, found.drop_in_one_check, found.trials_a_year) == (1.5, 8, 9.5, 6)


def test_terms_that_can_never_be_decided_are_warned_of():
    endpoint = ENDPOINTS["164 items"](rng := np.random.default_rng(0))
    baseline = look(0, endpoint.trials(rng, 5))
    assert "inside the noise" in plan(baseline, 164, SuiteTerms(2, at_least=endpoint.score)).warnings[0]
    assert "never be called steady" in plan(baseline, 164, PRIVATE).warnings[0]
    assert plan(baseline, 164, SuiteTerms(2, at_least=70)).warnings == ()
