"""What other days must show before a vendor is accused, and what joins the baseline."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.verdict.suite.divergence import judge_divergence
from driftwatch.verdict.suite.due import reason_to_look
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite
from tests.support.error_rates import PINNED_TERMS, PRIVATE_TERMS
from tests.support.simulated import ENDPOINTS, Endpoint, flaky
from tests.support.simulated_years import moment

pytestmark = pytest.mark.filterwarnings("error")


def trial(passed, items=200, missing=0):
    scores = (np.arange(items) < passed) * 1.0
    scores[:missing] = np.nan
    return scores


def history(*looks, days=None):
    """A look a day. A single trial stands for three that agree."""
    trials = [np.tile(scores, (3, 1)) if scores.ndim == 1 else scores for scores in looks]
    items = tuple(map(str, range(trials[0].shape[1])))
    first, *later = (Look(moment(day), items, one) for day, one in zip(days or range(999), trials, strict=False))
    return History(first, tuple(later))


@given(st.integers(0, 10**6), st.lists(st.integers(1, 12), min_size=1, max_size=8), st.integers(1, 3))
def test_no_number_of_trials_on_three_days_confirms_anything(seed, sizes, days):
    rng = np.random.default_rng(seed)
    sound = ENDPOINTS["164 items"](rng)
    looks = [*(sound.trials(rng, 2) for _ in range(6)), *(sound.moved(-30).trials(rng, size) for size in sizes)]
    story = history(*looks, days=[*range(6), *sorted((6 + rng.integers(0, days, len(sizes))).tolist())])
    verdict = judge_suite(story, SuiteTerms(1, at_least=70, max_drop=1))
    assert (verdict.status, verdict.confirmed, verdict.confirming) == ("undecided", False, True)
    assert set(verdict.suspected) == {"at_least", "max_drop"}


@given(st.integers(0, 10**6), st.integers(1, 20), st.integers(1, 3), st.floats(3, 60))
def test_odd_days_never_accuse_however_bad(seed, first, length, loss):
    rng = np.random.default_rng(seed)
    sound = ENDPOINTS["164 items"](rng)
    served = [sound.moved(-loss, "spread") if first <= day < first + length else sound for day in range(first + 9)]
    looks = [endpoint.trials(rng, 1 if day else 5) for day, endpoint in enumerate(served)]
    for days in range(first + 1, len(looks) + 1):
        assert not judge_suite(history(*looks[:days]), SuiteTerms(1, sound.score - 1.5, 1.5)).breached


@given(st.integers(1, 5), st.sampled_from([1, 7]), st.sampled_from([180, 120]))
def test_after_a_cure_a_relapse_needs_its_own_days(healthy, apart, at_pin):
    days = [*range(12), *range(12, 12 + apart * (healthy + 1), apart)]
    looks = [*[trial(at_pin)] * 5, *[trial(120)] * 7, *[trial(180)] * healthy, trial(120)]
    terms = SuiteTerms(2, at_least=84)
    assert judge_suite(history(*looks[:12], days=days), terms).status == "breached"
    assert judge_suite(history(*looks, days=days), terms).missed["at_least"].days == 1


def test_a_day_on_which_the_fallen_items_were_missing_bears_nothing_out():
    gap = np.where(np.arange(200) // 20 == 8, np.nan, trial(180))
    start = [*[trial(180)] * 5, gap, gap, trial(160), gap]
    tests = [judge_suite(history(*start, *[trial(160)] * days), PRIVATE_TERMS).missed["max_drop"] for days in (1, 2, 3)]
    assert [(test.days, test.confirmed) for test in tests] == [(2, False), (3, False), (4, True)]
    assert not judge_suite(history(*start, *[gap] * 10), PRIVATE_TERMS).confirming


def test_a_bad_day_does_not_blind_the_suite_to_the_next_fall():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        sound = Endpoint(flaky(rng, 100, 0.1))
        served = [*[(sound, 1)] * 4, (sound.moved(-30, "spread"), 3), (sound, 3), (sound.moved(-20, "spread"), 3)]
        story = history(sound.trials(rng, 5), *(endpoint.trials(rng, count) for endpoint, count in served))
        assert judge_suite(story, PRIVATE_TERMS).movement == "down"


def test_two_back_ends_that_differ_in_one_item_breach_nothing():
    one, other, terms = trial(130, 164), trial(131, 164), SuiteTerms(2, at_least=79.8)
    for days in range(1, 30):
        assert not judge_suite(history(*([one, one, other] * 10)[:days]), terms).breached


def test_a_floor_that_is_missed_from_the_pin_on_takes_six_days():
    verdicts = [judge_suite(history(*[trial(160)] * days), SuiteTerms(2, at_least=84)) for days in range(1, 8)]
    assert [one.missed["at_least"].days_to_go for one in verdicts] == [5, 4, 3, 2, 1, 0, 0]
    assert [one.status for one in verdicts] == ["undecided"] * 5 + ["breached"] * 2


@pytest.mark.parametrize(("allowance", "status"), [(0, "breached"), (0.5, "undecided")])
def test_a_shortfall_within_the_allowance_is_neither_met_nor_alleged(allowance, status):
    verdict = judge_suite(history(*[trial(167)] * 9), SuiteTerms(2, at_least=84, allowance=allowance))
    assert (verdict.status, verdict.suspected, verdict.confirming) == (status, (), False)


def test_a_level_at_which_items_flipped_both_ways_takes_nine_days_unless_it_is_far_off():
    def days_until_confirmed(other):
        stories = (history(*[trial(180)] * 5, *[other] * days) for days in range(1, 12))
        return 1 + [judge_suite(story, PRIVATE_TERMS).status for story in stories].index("breached")

    assert days_until_confirmed(np.roll(trial(174), 8)) == 9
    assert days_until_confirmed(np.roll(trial(100), 82)) == 4


def test_the_baseline_gains_days_for_eight_weeks():
    days = [0, 1, 2, 3, 4, *range(11, 150, 7)]
    stories = (history(*[trial(180)] * looks, days=days) for looks in range(1, len(days) + 1))
    gained = [judge_suite(story, PRIVATE_TERMS).baseline_days for story in stories]
    assert gained[:6] == [1, 1, 2, 3, 4, 5]
    assert (gained == sorted(gained), gained[-1]) == (True, 13)


@pytest.mark.parametrize("start", [1, 2, 3, 6])
def test_the_baseline_absorbs_no_fall_of_its_first_weeks(start):
    rng = np.random.default_rng(start)
    sound = ENDPOINTS["500 items"](rng)
    looks = [(sound.moved(-3) if day >= start else sound).trials(rng, 1 if day else 5) for day in range(20)]
    verdict = judge_suite(history(*looks), PRIVATE_TERMS)
    assert (verdict.baseline_days, verdict.movement, verdict.confirmed) == (start, "down", True)


def test_a_successors_looks_never_join_the_baseline():
    story = history(*[trial(180)] * 12)
    assert judge_suite(History.of(story.baseline, story.later, 2), PRIVATE_TERMS).baseline_days == 3


@pytest.mark.parametrize(("served", "critical"), [(0, True), (4, True), (6, False), (8, False)])
def test_a_divergence_is_confirmed_only_under_half_of_the_move(served, critical):
    story = history(trial(160), *[trial(160 + served)] * 4)
    test = judge_divergence(story, PINNED_TERMS, 6, moment(1))
    assert (test.confirmation.confirmed, test.served(6).share) == (critical, pytest.approx(served / 12, abs=1e-6))
    assert not judge_divergence(story, PINNED_TERMS, 6, moment(2)).confirmation.confirmed


@pytest.mark.parametrize(("items", "move", "found", "critical"), [(100, 3, None, False), (100, 25, True, True)])
def test_a_subset_that_shows_no_gain_may_have_missed_the_items_that_gained(items, move, found, critical):
    test = judge_divergence(history(*[trial(80, items)] * 6), PINNED_TERMS, move, moment(1), subset=True)
    assert (test.found, test.confirmation.confirmed) == (found, critical)


def test_what_is_due():
    def reason(story, day, **facts):
        return reason_to_look(story, moment(day), **{"confirming": False} | facts)

    story = history(*[trial(180)] * 5)
    assert [reason(history(trial(180)), day) for day in (0, 1, 61)] == [None, "baseline", "weekly"]
    assert [reason(story, day) for day in (4, 10, 11)] == [None, None, "weekly"]
    assert [reason(story, day, confirming=True) for day in (4, 5)] == [None, "confirmation"]
    assert reason(story, 4, card_changed=True) == "card"
    # A lasting gap costs a second trial a week, and not one a day.
    gap = replace(story.latest, at=moment(11), scores=trial(180, missing=60)[None])
    once = replace(story, later=(*story.later, gap))
    twice = replace(once, later=(*once.later, replace(gap, at=moment(12))))
    assert (reason(once, 12), reason(twice, 13)) == ("weekly", None)
