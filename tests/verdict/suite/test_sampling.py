"""What a sample asks and when it triggers, and a seeded part of benchmarks/sampled.py. The vendors are simulated."""

from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from driftwatch.spec.clause import Trials
from driftwatch.verdict.suite.look_history import History, Look
from driftwatch.verdict.suite.sampling import Sampler
from tests.support.sampled_years import TERMS, WITHIN, drops, quiet_years
from tests.support.simulated import ENDPOINTS, Endpoint, look, week
from tests.support.simulated_years import Weather

USUAL = Weather(day=0.5)
MIXED = Endpoint(np.r_[np.ones(160), np.full(40, 0.5)])


def history(endpoint):
    rng = np.random.default_rng(0)
    return History(look(0, endpoint.trials(rng, 5)), tuple(look(n, endpoint.trials(rng, 1)) for n in range(1, 5)))


def sample(scores, first=0):
    scores = np.atleast_2d(np.asarray(scores, float))
    return Look(week(5), tuple(str(first + n) for n in range(scores.shape[1])), scores)


@pytest.mark.parametrize(
    ("written", "percent"),
    [("10%", 10), (" 7,5 % ", 7.5), ("10 per cent", 10), (25, 25), ("1/10", 10), ("1 in 4", 25), ("0.5%", 0.5)],
)
def test_a_share_is_read_as_people_write_it_and_survives_being_stored(written, percent):
    trials = Trials(sample=written)
    assert trials.sample == Trials.model_validate(trials.model_dump(mode="json")).sample == percent


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        (0.1, "Write 10% or 0.1%"),
        (1, "Write 100% or 1%"),
        *((bad, "as in 10%") for bad in (0, "120%", True, "some", None)),
    ],
)
def test_an_unclear_share_is_refused_with_a_fix(written, fix):
    with pytest.raises(ValidationError, match=fix):
        Trials(sample=written)


def test_all_items_are_asked_in_turn_and_flaky_and_cheap_ones_more_often():
    past, samples, costs = history(MIXED), [], np.where(np.arange(200) < 80, 4.0, 1.0)
    for number in range(5, 45):
        items = Sampler(past, TERMS, tuple(samples)).choose(costs, 0.1)
        columns = list(map(int, items))
        assert 0.09 <= costs[columns].sum() / costs.sum() <= 0.1
        samples.append(Look(week(number), items, MIXED.trials(np.random.default_rng(number), 1)[:, columns]))
    asked = Counter(int(item) for one in samples for item in one.items)
    dear, cheap, flaky = (np.mean([asked[n] for n in part]) for part in (range(80), range(80, 160), range(160, 200)))
    assert len(asked) == 200
    assert flaky > 1.5 * cheap > 2 * dear


def test_one_sure_item_triggers_only_if_it_keeps_failing():
    sampler, first = Sampler(history(MIXED), TERMS, ()), [0] + [1] * 14
    assert sampler.to_ask_again(sample(first)) == ("0",)
    for again, triggers in (([0, 0, 0], True), ([0, 1, 0], False), ([np.nan] * 3, False)):
        assert sampler.triggers(sample([first, *([score] + [np.nan] * 14 for score in again)])) is triggers


def test_missing_items_trigger_nothing():
    sampler = Sampler(history(MIXED), TERMS, ())
    for scores in ([np.nan] * 20, [1] + [np.nan] * 19):
        assert not sampler.triggers(sample(scores))
        assert not sampler.misses_floor(sample(scores), set(map(str, range(20))), 95)
    assert sampler.misses_floor(sample([0, 0] + [1] * 18), set(map(str, range(20))), 95)


def test_a_rise_triggers_only_where_it_is_watched_for():
    past, risen = history(Endpoint(np.full(200, 0.5))), sample(np.ones(150))
    assert [Sampler(past, TERMS, (), or_rise=watched).triggers(risen) for watched in (False, True)] == [False, True]


@pytest.mark.parametrize("score", [0.0, 1.0])
def test_a_suite_whose_items_all_score_the_same_is_quiet(score):
    sampler = Sampler(history(Endpoint(np.full(50, score))), TERMS, ())
    assert len(sampler.choose(np.ones(50), 0.2)) in (9, 10)
    assert len(sampler.choose(np.ones(50), 0.001)) == 1
    assert not sampler.triggers(sample([score] * 10))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["500 items", "graded scores"])
def test_a_quiet_year_costs_under_an_eighth_and_accuses_nobody(name):
    years = list(quiet_years(ENDPOINTS[name], 25, 0.1, USUAL))
    assert np.mean([one.samples + one.full_looks for one in years]) <= 0.125 * 52
    assert {one.accused for one in years} == {np.inf}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "points", "how", "least"),
    [("500 items", 2, "break", 0.8), ("500 items", 5, "spread", 0.95), ("graded scores", 5, "spread", 0.95)],
)
def test_drops_are_confirmed_within_eight_weeks(name, points, how, least):
    assert np.mean([one.accused < WITHIN for one in drops(ENDPOINTS[name], 30, 0.1, USUAL, points, how)]) >= least
