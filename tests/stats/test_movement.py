import doctest
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base.errors import InputError
from driftwatch.stats import drift, movement
from driftwatch.stats.changes import scan
from driftwatch.stats.noise import USUAL_DAY_EFFECT, Steps, day_variance, variance_within_looks
from driftwatch.stats.series import Series
from tests.support.simulated import ENDPOINTS, Endpoint
from tests.support.simulated_years import Service, Weather

pytestmark = pytest.mark.filterwarnings("error")

USUAL = [1] * 180 + [0] * 20
LOWER = [0] * 10 + USUAL[10:]


def test_the_example_in_the_docstring():
    assert doctest.testmod(drift) == (0, 1)


def test_plain_lists_on_a_deterministic_endpoint():
    assert movement([USUAL] * 5, [USUAL]) == drift.Movement("steady", 0, (0, 0))
    assert movement([USUAL] * 5, [USUAL] * 30 + [LOWER]) == drift.Movement("down", -5, (-5, -5), 30)
    assert movement([LOWER] * 5, [USUAL]).kind == "up"
    assert movement([USUAL] * 5, [LOWER] * 4 + [USUAL]).kind == "steady"
    assert movement([USUAL] * 5, [LOWER] * 4, margin=5).kind == "steady"
    assert movement([USUAL] * 5, []).kind == "undecided"


def test_a_movement_is_confirmed_on_its_fourth_day_if_it_is_beyond_the_allowance():
    assert [movement([USUAL] * 5, [LOWER] * days).confirmed for days in range(1, 6)] == [False] * 3 + [True] * 2
    assert movement([LOWER] * 5, [USUAL] * 4).confirmed
    assert not movement([USUAL] * 5, [LOWER] * 20, allowance=5).confirmed


def test_one_rare_failure_is_not_a_change():
    assert movement([[1] * 20] * 5, [[1] * 20] * 51 + [[0] + [1] * 19], margin=0).kind == "undecided"


def test_missing_items_are_neither_failures_nor_passes():
    gap = [None] * 10 + USUAL[10:]
    assert movement([USUAL] * 5, [gap]).kind == "undecided"
    assert movement([USUAL] * 5, [gap, USUAL]) == movement([USUAL] * 5, [USUAL, USUAL])
    assert movement([USUAL] * 5, [[None] * 200, LOWER]).since == 1


@pytest.mark.parametrize(
    ("baseline", "later", "options", "named"),
    [
        ([], [[1]], {}, "baseline"),
        ([[1, 0]], [[1]], {}, "same items"),
        ([[1, 0], [1]], [[1, 0]], {}, "baseline"),
        ([[1, 0]], [[100, 0]], {}, "fractions"),
        ([[1, 0]], [["yes", "no"]], {}, "later"),
        ([[[1]]], [[1]], {}, "dimensions"),
        ([[1]], [[1]], {"margin": -1}, "margin"),
        ([[1]], [[1]], {"allowance": -1}, "allowance"),
        ([[1]], [[1]], {"alpha": 0}, "alpha"),
    ],
)
def test_bad_input_is_named(baseline, later, options, named):
    with pytest.raises(InputError, match=named):
        movement(baseline, later, **options)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 12), st.integers(1, 40), st.booleans())
def test_a_verdict_mirrors_and_ignores_the_order_of_items(seed, before, after, items, gaps):
    rng = np.random.default_rng(seed)
    trials = rng.binomial(2, rng.beta(0.3, 0.3, items), (before + after, items)) / 2
    trials[before + after // 2 :, : rng.integers(items)] = 0
    if gaps:
        trials[:-1, 1:][rng.random(trials[:-1, 1:].shape) < 0.2] = np.nan
    found = movement(trials[:before], trials[before:])
    other = 1 - trials[:, rng.permutation(items)]
    mirrored = movement(other[:before], other[before:])
    assert found.interval.low <= found.change <= found.interval.high
    assert mirrored.kind == {"down": "up", "up": "down"}.get(found.kind, found.kind)
    assert mirrored.confirmed == found.confirmed
    assert mirrored.interval == pytest.approx((-found.interval.high, -found.interval.low), abs=1e-6)


@pytest.mark.slow
def test_an_even_split_is_the_mantel_haenszel_test():
    from statsmodels.stats.contingency_tables import StratifiedTable

    rng = np.random.default_rng(1)
    trials = Endpoint(rng.uniform(0.2, 0.8, 60)).trials(rng, 12)
    tables = [[[a, 6 - a], [b, 6 - b]] for a, b in zip(trials[:6].sum(axis=0), trials[6:].sum(axis=0), strict=True)]
    expected = StratifiedTable(tables).test_null_odds().statistic
    assert scan(Series.of(trials, [6, 6]), 0.0).level[0] ** 2 == pytest.approx(expected, rel=1e-3)


def test_an_items_move_is_standardised_over_all_orders_of_its_scores():
    scores = np.array([0, 0, 0.25, 1, 1, 0.5, 1])
    moves = []
    for after in combinations(range(7), 2):
        order = [*(row for row in range(7) if row not in after), *after]
        moves.append(scan(Series.of(scores[order, None], [5, 2]), 0.0).by_item(0)[0])
    assert (np.mean(moves), np.var(moves)) == pytest.approx((0, 1))


def day_effect_found(endpoint, weeks, day=0.0):
    service, sizes = Service(np.random.default_rng(3), endpoint, Weather(day=day)), [5] + [1] * weeks
    series = Series.of(np.vstack([service.trials(number, size) for number, size in enumerate(sizes)]), sizes)
    return day_variance(Steps.of(series, variance_within_looks(series))) ** 0.5


def test_the_day_allowance_starts_within_the_noise_and_follows_the_history():
    rng = np.random.default_rng(0)
    noisy, calm = ENDPOINTS["500 items"](rng), ENDPOINTS["nearly deterministic"](rng)
    assert day_effect_found(Endpoint(np.array(USUAL, dtype=float)), 20) == 0
    assert 0 < day_effect_found(calm, 1) < 1.5 * np.sqrt((calm.chances * (1 - calm.chances)).sum()) / 500
    assert day_effect_found(noisy, 104) < USUAL_DAY_EFFECT
    assert day_effect_found(noisy, 52, day=1.5) == pytest.approx(0.015, rel=0.3)
