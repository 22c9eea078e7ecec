import gzip
import json
import math
import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch import stats
from driftwatch.base.errors import InputError
from driftwatch.stats.paired import clustered_error
from driftwatch.stats.quantiles import t_critical, t_tail
from driftwatch.stats.scores import confirmed_score, judged_score, population_interval, run_interval
from tests.support.machine import shared
from tests.support.simulated import ENDPOINTS

seeds = st.integers(0, 10**6)


def pairs(both, fixed, regressed, neither):
    return np.array([(1, 1)] * both + [(0, 1)] * fixed + [(1, 0)] * regressed + [(0, 0)] * neither, dtype=float).T


def test_worked_figures():
    assert round(stats.mcnemar(18, 12), 4) == 0.3616
    assert [round(100 * end, 2) for end in stats.wilson(470, 500)] == [91.56, 95.77]
    assert round(100 * stats.zero_failure_bound(300), 2) == 0.99
    assert stats.items_for_zero_failure_bound(0.001) == 2995
    scores = [1] * 460 + [0] * 20 + [None] * 20
    assert (confirmed_score(scores), round(judged_score(scores), 2)) == (92, 95.83)


@pytest.mark.parametrize(
    ("passes", "any_of_two", "both"),
    [((4, 3, 2, 1), 83.3, 41.7), ((4, 2, 0, 2), 66.7, 33.3), ((3, 3, 1, 1), 75, 25), ((2, 2, 2, 2), 83.3, 16.7)],
)
def test_four_models_with_the_same_mean(passes, any_of_two, both):
    assert round(25 * sum(stats.pass_at_k(4, c, 2) for c in passes), 1) == any_of_two
    assert round(25 * sum(stats.pass_hat_k(4, c, 2) for c in passes), 1) == both


def test_tau_bench_published_figures():
    passes = Counter()
    with gzip.open(shared("recorded/tau-bench-airline-gpt-4o.jsonl.gz"), "rt") as rows:
        for row in map(json.loads, rows):
            passes[row["id"]] += int(row["reward"])
    found = [round(np.mean([stats.pass_hat_k(4, c, k) for c in passes.values()]), 3) for k in (1, 2, 3, 4)]
    assert found == [0.420, 0.273, 0.220, 0.200]


@given(st.lists(st.booleans(), min_size=1, max_size=9), st.data())
def test_pass_k_is_the_share_of_subsets(attempts, data):
    k = data.draw(st.integers(1, len(attempts)))
    subsets = list(combinations(attempts, k))
    assert stats.pass_at_k(len(attempts), sum(attempts), k) == pytest.approx(np.mean(list(map(any, subsets))))
    assert stats.pass_hat_k(len(attempts), sum(attempts), k) == pytest.approx(np.mean(list(map(all, subsets))))


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.pass_at_k(4, 2, 5),
        lambda: stats.pass_hat_k(4, 2, 5),
        lambda: stats.pass_at_k(4, 5, 1),
        lambda: stats.wilson(5, 4),
        lambda: stats.wilson(1, 4, alpha=5),
        lambda: stats.mcnemar(-1, 2),
        lambda: stats.holm([0.1, math.nan]),
        lambda: stats.items_for_zero_failure_bound(0),
        lambda: stats.compare_paired([1, 0], [1]),
        lambda: stats.compare_paired([], []),
        lambda: stats.compare_paired([1, 0], [1, 1], groups=["a"]),
    ],
)
def test_impossible_questions_are_refused(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.slow
@given(st.integers(0, 3000), st.integers(1, 3000), st.sampled_from([0.01, 0.05, 0.2]))
def test_counts_agree_with_scipy_and_statsmodels(a, b, alpha):
    from scipy import stats as reference
    from statsmodels.stats.proportion import proportion_confint

    assert stats.wilson(a, a + b, alpha=alpha) == pytest.approx(
        proportion_confint(a, a + b, alpha, "wilson"), abs=1e-12
    )
    assert stats.mcnemar(a, b) == pytest.approx(reference.binomtest(a, a + b).pvalue, rel=1e-8, abs=1e-200)
    assert stats.zero_failure_bound(b, alpha=alpha) == pytest.approx(reference.beta.isf(alpha, 1, b))


@pytest.mark.slow
@given(st.floats(1e-6, 0.5), st.integers(1, 100_000))
def test_t_agrees_with_scipy(tail, df):
    from scipy import stats as reference

    assert t_critical(tail, df) == pytest.approx(reference.t.isf(tail, df), rel=1e-7, abs=1e-7)
    assert t_tail(-t_critical(tail, df), df) == pytest.approx(1 - tail)


@pytest.mark.slow
@settings(max_examples=12)  # statsmodels collects garbage on every call
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_agrees_with_statsmodels(p_values):
    from statsmodels.stats.multitest import multipletests

    assert stats.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.slow
@given(seeds)
def test_clustered_error_agrees_with_statsmodels(seed):
    import statsmodels.api as sm

    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 12, 80)
    values = (rng.random(80) < rng.random(12)[groups]) * 1.0
    fit = sm.OLS(values, np.ones(80)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert clustered_error(values, list(groups))[0] == pytest.approx(fit.bse[0])


@pytest.mark.slow
@given(seeds)
def test_paired_interval_and_equivalence_agree_with_t_tests_on_many_items(seed):
    from scipy import stats as reference
    from statsmodels.stats.weightstats import ttost_paired

    rng = np.random.default_rng(seed)
    before, after = pairs(*rng.multinomial(3000, [0.7, 0.1, rng.uniform(0.08, 0.12), 0.08]))
    found = stats.compare_paired(before, after)
    expected = reference.ttest_rel(after, before).confidence_interval()
    assert found.interval == pytest.approx(100 * np.array(expected), abs=0.01)
    p_value, lower, _ = ttost_paired(after, before, -0.02, 0.02)
    assert found.equivalent == (p_value < 0.05) or abs(p_value - 0.05) < 0.002
    assert found.non_inferior == (lower[1] < 0.05) or abs(lower[1] - 0.05) < 0.002


def test_no_difference_shown_is_not_equivalence():
    found = stats.compare_paired(*pairs(452, 18, 12, 18))
    assert (found.change, found.fixed, found.regressed, round(found.p_value, 4)) == (1.2, 18, 12, 0.3616)
    assert (found.different, found.equivalent, found.non_inferior) == (False, False, True)
    assert found.conclusion == "no difference shown; not worse by 2 points or more"
    assert not stats.compare_paired([1] * 20, [1] * 20).equivalent
    assert stats.compare_paired([1] * 500, [1] * 500).conclusion == "equivalent within 2 points"
    assert stats.compare_paired(*pairs(364, 147, 476, 13)).conclusion == "lower"


def test_repeated_trials_are_not_new_items():
    before, after = pairs(80, 8, 2, 10)
    assert stats.compare_paired([before] * 10, [after] * 10) == stats.compare_paired(before, after)
    assert population_interval([after] * 10) == population_interval(after)


def test_a_comparison_holds_whichever_way_missing_items_went():
    found = stats.compare_paired([1] * 1000, [1] * 950 + [None] * 50)
    assert (found.missing, found.change, found.equivalent, found.non_inferior) == (50, 0, False, False)
    assert found.interval.low < -5


def test_items_that_move_together_count_as_one_group():
    before, after = pairs(90, 0, 10, 0)
    groups = [index // 10 for index in range(100)]
    assert stats.compare_paired(before, after).different
    assert not stats.compare_paired(before, after, groups=groups).different
    grouped, plain = stats.compare_paired(before, after, groups=groups), stats.compare_paired(before, after)
    assert grouped.interval.low < plain.interval.low - 10


def test_a_runs_interval():
    trial = [1] * 90 + [0] * 10
    assert run_interval([trial] * 3) == (90, 90)
    assert run_interval([trial]) == population_interval(trial)
    assert run_interval([[*trial[:-2], None, None]] * 2) == (90, 92)
    assert run_interval([[None, None]]) == (0, 100)
    assert population_interval([0.5] * 100).low > population_interval([0, 1] * 50).low


@pytest.mark.parametrize("name", ["164 items", "graded scores"])
def test_a_runs_interval_covers_the_true_score(name):
    rng = np.random.default_rng(0)
    endpoint = ENDPOINTS[name](rng)
    intervals = [run_interval(endpoint.trials(rng, 3)) for _ in range(600)]
    assert 0.925 < np.mean([low <= endpoint.score <= high for low, high in intervals]) < 0.98


def test_the_verdicts_do_not_import_scipy():
    code = "import sys; from driftwatch.verdict.suite import due, power; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
