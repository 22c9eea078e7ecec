from types import SimpleNamespace

import numpy as np
import pytest

from driftwatch.stats.paired import mcnemar, sign_flip_p
from driftwatch.verdict.suite.judge_drift import Regrading, judge_drift
from driftwatch.verdict.suite.look_history import SuiteTerms
from tests.support.judging import RUBRIC, material, verdict
from tests.support.running import chat, error

TERMS = SuiteTerms(margin=1.0)


def suite(change):
    return SimpleNamespace(movement="down" if change < 0 else "steady", change=change, missed={})


@pytest.fixture
def judge(buyer, serve):
    """It fails the items in `harsh_on`, whatever their answers."""

    def respond(request):
        shown = material(request)
        if server.down:
            return error(401)
        is_harsh = int(shown["task"][0]["content"].split()[1]) in server.harsh_on
        return chat(verdict(shown["answer"], int(shown["answer"] == "yes" and not is_harsh)))

    server = serve(respond)
    server.harsh_on, server.down = (), False
    buyer.settings["endpoints"]["j"] = {"api": "openai-chat", "base_url": server.url, "model": "m", "judge": True}
    buyer.write_protocol("tickets", scorer=RUBRIC)
    del buyer.clause["headline"], buyer.clause["pinned"], buyer.settings["alerts"]
    assert buyer.look("pin") == (0, {})
    server.requests.clear()
    return server


def state(buyer):
    return buyer.result["private"][0]["judge"]["state"]


@pytest.mark.slow
def test_a_quiet_week_regrades_only_the_sample_and_a_real_drop_is_the_vendor_s(buyer, judge):
    assert (buyer.look(), state(buyer), len(judge.requests), buyer.paid) == ((0, {}), "steady", 150, 100)
    assert buyer("show", "last", "--json").json["regraded_from"] is None
    buyer.right["tickets"] = 75
    _, findings = buyer.look()
    assert (state(buyer), findings["private_regression/tickets"]) == ("steady", "new")
    assert buyer.result["private"][0]["judge"]["replies"] == 200


@pytest.mark.slow
def test_a_judge_that_grows_harsh_is_not_blamed_on_the_vendor(buyer, judge):
    judge.harsh_on = range(15)
    assert buyer.look() == (1, {"judge_drifted/tickets": "new"})
    assert buyer.result["private"][0]["judge"]["change"] == -15
    judge.harsh_on = ()
    assert buyer.look()[1]["judge_drifted/tickets"] == "resolved"


@pytest.mark.slow
def test_a_drift_too_small_to_prove_still_withholds_blame(buyer, judge):
    judge.harsh_on = range(6)
    _, findings = buyer.look()
    assert (state(buyer), buyer.result["private"][0]["judge"]["may_explain"]) == ("unknown", True)
    assert not [name for name in findings if "regression" in name or "breached" in name]


@pytest.mark.slow
def test_a_judge_that_is_down_is_unknown(buyer, judge):
    judge.down = True
    code, findings = buyer.look()
    assert (code, state(buyer), list(findings)) == (3, "unknown", ["evidence_incomplete"])


def test_with_passes_and_fails_the_test_is_mcnemar_s():
    assert sign_flip_p(np.array([1.0] * 18 + [-1.0] * 12 + [0.0] * 9)) == pytest.approx(mcnemar(18, 12))
    assert sign_flip_p(np.array([1, 0.5, 0.25, -0.1])) == 4 / 16
    assert sign_flip_p(np.zeros(5)) == 1


@pytest.mark.slow
def test_a_noisy_judge_is_seldom_accused_in_a_year_and_a_drift_is_found():
    random = np.random.default_rng(1)
    chances = random.beta(1.5, 0.4, 200)  # Two gradings of a reply differ about one time in five.

    def grades(trials, shift=0.0):
        return (random.random((trials, 200)) < chances - shift).astype(float)

    def drifted(before, after):
        return judge_drift(Regrading.of(before, after), suite(0), TERMS).state == "drifted"

    pins = [grades(5) for _ in range(100)]
    assert sum(any(drifted(pin, grades(5)) for _ in range(52)) for pin in pins) <= 5
    assert sum(drifted(pin, grades(5, 0.1)) for pin in pins) >= 95
