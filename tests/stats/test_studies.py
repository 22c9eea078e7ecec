"""Shapley values, contrasts and a factorial study's numbers."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.stats.contrasts import Contrasts, ScoredRun, shapley
from driftwatch.stats.factors import Rate, g_coefficient, g_interval, number_needed_to_harm, unpaired_interval

SEEDS = st.integers(0, 10_000)


def scored(scores, replies):
    return ScoredRun(range(scores.shape[1]), scores, replies)


@given(SEEDS, st.integers(1, 4))
def test_shapley_values_are_the_mean_gain_over_every_order(seed, facets):
    cells = np.random.default_rng(seed).random((1 << facets, 2, 5))
    orders, gains = list(itertools.permutations(range(facets))), np.zeros(facets)
    for order in orders:
        for place, facet in enumerate(order):
            before = sum(1 << earlier for earlier in order[:place])
            gains[facet] += 100 * (cells[before | 1 << facet].mean() - cells[before].mean()) / len(orders)
    effects, together = shapley([scored(cell, number) for number, cell in enumerate(cells)])
    assert [effect.value for effect in effects] == pytest.approx(gains, abs=1e-6)
    assert together.value == pytest.approx(gains.sum(), abs=1e-6)


@given(SEEDS)
def test_an_interval_holds_the_effect_whichever_way_the_missing_went(seed):
    rng = np.random.default_rng(seed)
    whole = (rng.random((2, 3, 8)) < 0.5) * 1.0
    holed = np.where(rng.random(whole.shape) < 0.3, np.nan, whole)
    low, high = Contrasts([scored(run, number) for number, run in enumerate(holed)]).effect([-1, 1]).interval
    assert low - 1e-6 <= 100 * (whole[1].mean() - whole[0].mean()) <= high + 1e-6


def test_two_gradings_of_the_same_replies_share_their_noise():
    scores = (np.random.default_rng(0).random((4, 50)) < 0.5) * 1.0
    same, apart = (Contrasts([scored(scores, 0), scored(scores, other)]).effect([-1, 1]).interval for other in (0, 1))
    assert (same, apart.high > 5) == ((0, 0), True)


@pytest.mark.slow
@given(st.integers(0, 40), st.integers(0, 70))
def test_the_unpaired_interval_is_newcombes(before, after):
    from statsmodels.stats.proportion import confint_proportions_2indep

    expected = confint_proportions_2indep(after, 70, before, 40, method="newcomb")
    assert unpaired_interval(Rate(before, 40, before), Rate(after, 70, after), 0.05) == pytest.approx(
        [100 * end for end in expected], abs=1e-6
    )


def test_the_number_needed_to_harm_has_a_sign_and_needs_a_change():
    cases = [(-7.3, (-8, -6)), (-10.0, (-12, -8)), (18.8, (13, 24)), (-1.0, (-3, 1))]
    assert [number_needed_to_harm(*case) for case in cases] == [14, 10, -6, None]


def test_g_is_high_only_where_the_ranking_holds_everywhere():
    rng = np.random.default_rng(0)
    noise, skills = rng.normal(0, 0.02, (10, 3, 4)), np.linspace(0.3, 0.8, 10)[:, None, None]
    assert g_interval(skills + noise, 0.05).low > 0.95
    assert g_interval(0.5 + noise, 0.05).low == g_coefficient(np.full((3, 3, 3), 0.7)) == 0
