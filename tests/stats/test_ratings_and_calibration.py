"""Ratings, calibration and zones."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.stats.calibration import calibration
from driftwatch.stats.ratings import Game, bradley_terry
from driftwatch.stats.zones import separates, zones_of
from tests.support.choosing import simulated_games


@pytest.mark.slow
def test_ratings_are_those_of_a_logistic_regression():
    import statsmodels.api as sm

    games = simulated_games(np.random.default_rng(1), [0.6, 0.0, -0.6], items=1500)
    design = np.array([np.eye(3)[game.first] - np.eye(3)[game.second] for game in games])
    to_strengths = np.array([[1, 0], [0, 1], [-1, -1]])
    fit = sm.GLM([game.result for game in games], design @ to_strengths, family=sm.families.Binomial())
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": np.array([game.item for game in games])})
    for rating, ends in zip(bradley_terry(games, 3), fit.conf_int(), strict=False):
        assert rating.interval == pytest.approx(1500 + 400 / np.log(10) * ends, abs=0.3)


def test_an_unbeaten_player_and_nothing_but_ties_keep_finite_intervals_with_width():
    for result in (1.0, 0.5):
        first, _ = bradley_terry([Game(item, 0, 1, result) for item in range(5000)], 2)
        assert first.interval.low < first.value < first.interval.high < 3000


def test_a_bin_holds_its_lower_edge_and_repeats_do_not_narrow_it():
    found = calibration([0.0, 0.3, 0.7, 1.0], [0, 0, 1, 1], range(4))
    assert ([each.low for each in found.bins], found.gap) == ([0, 0.3, 0.7, 0.9], pytest.approx(0.15))
    once, repeated = (calibration([0.9] * 2 * n, [0, 1] * n, [0, 1] * n).bins[0] for n in (1, 10))
    assert once.interval == repeated.interval


@given(st.lists(st.lists(st.sampled_from("10?"), min_size=1, max_size=3), min_size=1, max_size=3))
def test_a_zone_or_a_separation_stands_whichever_way_the_missing_went(runs):
    passes, missing = (np.array([[marks.count(mark)] for marks in runs]) for mark in "1?")
    attempts, none = np.array([len(marks) for marks in runs]), np.zeros_like(missing)
    ways = [passes + np.array(way)[:, None] for way in itertools.product(*(range(n + 1) for (n,) in missing))]
    zones = {zones_of(way, none, attempts)[0] for way in ways}
    assert zones_of(passes, missing, attempts) == [zones.pop() if len(zones) == 1 else None]
    assert not separates(passes, missing, attempts)[0] or all(separates(way, none, attempts)[0] for way in ways)
