from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch import stats
from driftwatch.stats.scores import population_interval
from driftwatch.verdict.suite.divergence import judge_divergence
from driftwatch.verdict.suite.due import more_trials
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite
from driftwatch.wording.suite_text import verdict_caveats
from tests.support.error_rates import PINNED_TERMS, PRIVATE_TERMS
from tests.support.simulated import ENDPOINTS, Endpoint, look, week
from tests.support.simulated_years import job

pytestmark = pytest.mark.filterwarnings("error")


def trial(passed, items=100, missing=0):
    """The first `passed` items pass, but for the first `missing`."""
    scores = (np.arange(items) < passed) * 1.0
    scores[:missing] = np.nan
    return scores


def history(baseline, *later):
    return History(look(0, baseline), tuple(look(number, scores) for number, scores in enumerate(later, 1)))


def checks(endpoint_in, weeks, terms, seed=0, **options):
    """The history after each weekly check of the endpoint that `endpoint_in` gives for that week."""
    rng = np.random.default_rng(seed)
    service = SimpleNamespace(trials=lambda day, count: endpoint_in(day // 7).trials(rng, count))
    return [check.history for check in job(service, terms, 7 * weeks, daily=False, **options)][1:]


def step(endpoint, points, start):
    return lambda number: endpoint.moved(points) if number >= start else endpoint


def noisy(name="164 items"):
    return ENDPOINTS[name](np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize("items", [50, 100, 200, 10_000])
def test_a_deterministic_story_is_told_check_by_check(items):
    scores = [90, 90, 88, 88, 90, 88, 84, 84, 90, 94, 90, 90]
    story = checks(lambda number: Endpoint(trial(scores[number] * items // 100, items)), 11, PRIVATE_TERMS)
    for number, each in enumerate(story, 1):
        verdict, change = judge_suite(each, PRIVATE_TERMS), scores[number] - 90
        assert (verdict.score, verdict.interval) == (scores[number], (scores[number],) * 2)
        assert (verdict.change, verdict.change_interval) == (change, (change, change))
        assert verdict.movement == ("down" if change < 0 else "up" if change else "steady")
        assert (verdict.status, verdict.suspected) == (("undecided", ("max_drop",)) if change < 0 else ("met", ()))
        assert len(verdict.regressed) == max(0, -change) * items // 100
        assert verdict.flipped is None
        if scores[number] <= scores[number - 1] <= 90:
            assert len(each.latest.scores) == (1 if scores[number] == scores[number - 1] else 3)


def test_a_deterministic_creep_stays_exact():
    for number, each in enumerate(checks(lambda number: Endpoint(trial(480 - number, 500)), 20, PRIVATE_TERMS), 1):
        verdict = judge_suite(each, PRIVATE_TERMS)
        assert verdict.change_interval == pytest.approx((-number / 5, -number / 5))
        # The fall passes the term of 1 and its allowance in week 8, and then needs its days.
        assert verdict.status == ("met" if number <= 5 else "undecided" if number < 13 else "breached")


def test_items_that_flip_with_the_day_come_to_count_as_noise():
    rng, endpoint = np.random.default_rng(0), noisy()
    days = [np.repeat(endpoint.trials(rng, 1), size, axis=0) for size in [5, *[3] * 12]]
    story = history(*days)
    assert "allow for a day effect" in next(verdict_caveats(judge_suite(story, PINNED_TERMS), story))


@pytest.mark.parametrize("baseline_trials", [1, 2, 3])
def test_a_short_deterministic_baseline_still_warns_in_one_check(baseline_trials):
    baseline = [trial(90)] * baseline_trials
    assert more_trials(history(baseline, trial(90)), PRIVATE_TERMS) == 0
    assert more_trials(history(baseline, trial(88)), PRIVATE_TERMS) == 2
    assert more_trials(history(baseline, [trial(88)] * 3), PRIVATE_TERMS) == 0
    verdict = judge_suite(history(baseline, [trial(88)] * 3), PRIVATE_TERMS)
    assert (verdict.suspected, verdict.movement, verdict.change_interval) == (("max_drop",), "down", (-2, -2))


def test_a_drop_is_dated_and_its_terms_are_named():
    verdict = judge_suite(history([trial(90)] * 5, trial(90), [trial(88)] * 3, *[trial(88)] * 3), SuiteTerms(1, 89, 1))
    assert (verdict.changed_at, verdict.since, verdict.trials, verdict.days) == (week(2), week(2), 6, 4)
    assert (verdict.breached, verdict.regressed) == (("at_least", "max_drop"), ("88", "89"))


def test_a_score_exactly_at_a_term_meets_it():
    verdict = judge_suite(history([trial(58)] * 5, [trial(57)] * 3), SuiteTerms(1, at_least=57, max_drop=1))
    assert (verdict.status, verdict.movement) == ("met", "steady")


def test_without_a_term_a_drop_is_neither_met_nor_breached():
    assert judge_suite(history([trial(90)] * 5, trial(90)), PINNED_TERMS).status == "met"
    assert judge_suite(history([trial(90)] * 5, trial(60)), PINNED_TERMS).status == "undecided"


@pytest.mark.parametrize(("gap", "status"), [(-5, "met"), (0, "undecided"), (5, "undecided")])
def test_at_the_pin(gap, status):
    endpoint = noisy()
    story = history(endpoint.trials(np.random.default_rng(0), 5))
    verdict = judge_suite(story, SuiteTerms(2, endpoint.score + gap))
    assert (verdict.status, verdict.movement, verdict.change, verdict.trials) == (status, "steady", 0, 5)
    assert (verdict.score, bool(verdict.suspected)) == (pytest.approx(verdict.baseline), gap > 0)
    assert "rests on one day" in next(verdict_caveats(verdict, story))


def test_one_trial_against_one_uses_the_population_intervals():
    march = trial(840, 1000)
    june = np.r_[np.zeros(476), np.ones(511), np.zeros(13)]
    verdict = judge_suite(history(march, june), SuiteTerms(2, at_least=80))
    assert (verdict.movement, verdict.suspected, verdict.score, verdict.change) == ("down", ("at_least",), 51.1, -32.9)
    assert verdict.change_interval == pytest.approx(stats.compare_paired(march, june).interval)
    assert verdict.interval == verdict.population_interval == pytest.approx(population_interval(june))
    assert len(verdict.regressed) == 476
    same = judge_suite(history(march, march), PRIVATE_TERMS)
    assert (same.movement, same.status, same.flipped) == ("steady", "met", None)


def test_fractional_scores():
    grades = np.linspace(0.3, 0.9, 100)
    verdict = judge_suite(history([grades] * 5, grades, [grades - 0.02] * 3, *[grades - 0.02] * 3), PRIVATE_TERMS)
    assert (verdict.status, verdict.movement, verdict.score, verdict.change) == ("breached", "down", 58, -2)
    assert judge_suite(history([grades] * 5, grades, grades), PRIVATE_TERMS).change_interval == (0, 0)


def test_missing_items_leave_a_verdict_open_and_then_leave_no_trace():
    baseline, gap = [trial(480, 500)] * 5, trial(480, 500, missing=20)
    verdict = judge_suite(history(baseline, gap), SuiteTerms(1, 94, 1))
    assert (verdict.score, verdict.interval) == (92, (92, 96))
    assert (verdict.status, verdict.movement, verdict.complete) == ("undecided", "undecided", False)
    assert (verdict.flipped, verdict.regressed, verdict.changed_at) == (None, (), None)
    assert more_trials(history(baseline, gap), PRIVATE_TERMS) == 0
    after = judge_suite(history(baseline, gap, trial(480, 500)), SuiteTerms(1, 94, 1))
    assert (after.score, after.interval, after.status, after.complete) == (96, (96, 96), "met", True)


def test_a_verdict_that_holds_either_way_stands():
    verdict = judge_suite(history([trial(90)] * 5, *[[trial(60, missing=5)] * 3] * 4), PRIVATE_TERMS)
    assert (verdict.status, verdict.movement, verdict.complete) == ("breached", "down", True)
    assert set(verdict.regressed) == set(map(str, range(60, 90)))
    verdict = judge_suite(history([trial(450, 500)] * 5, trial(450, 500, missing=1)), PRIVATE_TERMS)
    assert (verdict.status, verdict.movement, verdict.complete) == ("met", "steady", True)


def test_missing_items_that_could_hide_a_breach_are_incomplete_evidence():
    verdict = judge_suite(history([trial(90, missing=10)] * 5), SuiteTerms(2, at_least=85))
    assert (verdict.status, verdict.score, verdict.complete) == ("undecided", 80, False)


def test_a_look_that_scored_nothing_changes_only_complete():
    before = checks(step(noisy(), -8, 2), 3, PRIVATE_TERMS)[-1]
    outage = History(before.baseline, (*before.later, look(4, np.full(164, np.nan))))
    verdict, expected = judge_suite(outage, PRIVATE_TERMS), judge_suite(before, PRIVATE_TERMS)
    assert not verdict.complete
    assert replace(verdict, complete=True) == expected
    assert more_trials(outage, PRIVATE_TERMS, card_changed=True) == 0
    assert judge_divergence(outage, PINNED_TERMS, 3, week(4)).found is None
    assert judge_suite(history(np.full(5, np.nan), np.ones(5)), PRIVATE_TERMS).status == "undecided"


def test_a_swap_that_keeps_the_score_names_its_items():
    swapped = Endpoint(np.roll(trial(80), 5))
    (story,) = checks(lambda number: swapped if number else Endpoint(trial(80)), 1, PINNED_TERMS)
    verdict = judge_suite(story, PINNED_TERMS)
    assert (verdict.movement, verdict.change_interval) == ("steady", (0, 0))
    assert verdict.flipped == (("80", "81", "82", "83", "84"), ("0", "1", "2", "3", "4"))


def test_new_items_are_compared_with_their_own_first_trials():
    harder = np.r_[trial(90), np.zeros(50)]
    verdict = judge_suite(history([trial(90)] * 5, trial(90), harder, harder), PRIVATE_TERMS)
    assert (verdict.movement, verdict.status, verdict.change, verdict.score) == ("steady", "met", 0, 60)
    easy, broken = np.r_[trial(90), np.ones(100)], np.r_[trial(90), trial(90)]
    verdict = judge_suite(history([trial(90)] * 5, easy, easy, [broken] * 3), PRIVATE_TERMS)
    assert (verdict.movement, verdict.change, verdict.regressed[0]) == ("down", -5, "190")


def test_new_items_do_not_wash_out_a_standing_drop():
    grown = np.r_[trial(88), np.ones(400)]
    assert judge_suite(history([trial(90)] * 5, [trial(88)] * 3, grown, grown), PRIVATE_TERMS).change == -2


def test_items_are_matched_by_id_in_any_order():
    baseline = look(0, [trial(90)] * 5)
    shuffled = Look(week(1), baseline.items[::-1], baseline.scores[:1, ::-1])
    assert judge_suite(History(baseline, (shuffled,)), PRIVATE_TERMS).change_interval == (0, 0)


def test_a_standing_drop_and_an_undecided_week_cost_one_trial():
    story = checks(step(noisy(), -8, 2), 12, PRIVATE_TERMS)
    assert judge_suite(story[0], PRIVATE_TERMS).movement == "undecided"
    assert [judge_suite(each, PRIVATE_TERMS).status for each in story] == ["met", *["undecided"] * 3, *["breached"] * 8]
    bought = [len(each.latest.scores) for each in story]
    assert bought[1] >= 3
    assert bought[:1] + bought[2:] == [1] * 11


def test_a_changed_card_buys_the_most_unless_trials_agree():
    card = {"card": (7, 3)}
    assert [len(each.latest.scores) for each in checks(lambda _: noisy(), 2, PINNED_TERMS, **card)] == [10, 1]
    assert len(checks(lambda _: Endpoint(trial(90)), 1, PINNED_TERMS, **card)[0].latest.scores) == 3
    assert len(checks(lambda _: noisy(), 1, replace(PINNED_TERMS, max_trials=1), **card)[0].latest.scores) == 1


@pytest.mark.parametrize(
    ("move", "score", "found"),
    [(3, 80, True), (3, 81, True), (3, 82, False), (3, 83, False), (3, 70, True), (-3, 80, True), (-3, 70, False)],
)
def test_divergence_on_a_deterministic_endpoint(move, score, found):
    divergence = judge_divergence(history([trial(80)] * 5, [trial(score)] * 3), PINNED_TERMS, move, week(1))
    assert (divergence.found, divergence.change, divergence.trials) == (found, score - 80, 3)


def test_the_model_may_move_before_the_card_or_after_it():
    baseline, same, better = [trial(80)] * 5, [trial(80)] * 3, [trial(83)] * 3
    assert judge_divergence(history(baseline, better, better, better), PINNED_TERMS, 3, week(3)).found is False
    assert judge_divergence(history(baseline, same, same), PINNED_TERMS, 3, week(1)).found is True
    assert judge_divergence(history(baseline, same, same, better), PINNED_TERMS, 3, week(1)).found is False


def test_divergence_is_not_claimed_on_missing_items_or_thin_evidence():
    gap = history([trial(80)] * 5, [np.r_[trial(80)[:95], [np.nan] * 5]] * 3)
    assert judge_divergence(gap, PINNED_TERMS, 3, week(1)).found is None
    assert judge_divergence(history(trial(80), np.roll(trial(80), 5)), PINNED_TERMS, 3, week(1)).found is None


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(0, 10), st.sampled_from([0, 0.1, 0.9]), st.booleans())
def test_any_history_gives_a_verdict_that_agrees_with_its_intervals(seed, items, weeks, gaps, grows):
    rng = np.random.default_rng(seed)
    chances, looks = rng.beta(0.1, 0.1, items + 2 * weeks), []
    for number in range(weeks + 1):
        chances[rng.random(len(chances)) < 0.05] = 0
        scores = Endpoint(chances[: items + 2 * number * grows]).trials(rng, rng.integers(1, 4))
        looks.append(look(number, np.where(rng.random(scores.shape) < gaps, np.nan, scores)))
    story, terms = History(looks[0], tuple(looks[1:])), SuiteTerms(5, at_least=40, max_drop=5)
    verdict = judge_suite(story, terms)
    assert 0 <= verdict.interval.low <= verdict.score <= verdict.interval.high <= 100
    assert verdict.change_interval.low <= verdict.change <= verdict.change_interval.high
    assert (verdict.status == "breached") == bool(verdict.breached)
    too_low = verdict.interval.high < 40 and verdict.score < 39.5
    dropped = verdict.change_interval.high < -5 and verdict.change < -5.5
    assert bool(verdict.missed) <= (too_low or dropped)
    assert bool(verdict.missed) == (too_low or dropped) or verdict.best
    assert not verdict.breached or len(story.looks) > 4
    assert 0 <= more_trials(story, replace(terms, max_trials=4), card_changed=grows) <= 4 - len(story.latest.scores)
    divergence = judge_divergence(story, terms, 3, week(1))
    assert divergence.interval.low <= divergence.change <= divergence.interval.high


def test_an_item_that_changes_across_an_outage_has_changed():
    baseline, gap, worse = [trial(42, 50)] * 3, trial(42, 50, missing=10), trial(42, 50) * (np.arange(50) >= 5)
    fallen = judge_suite(history(baseline, gap, [worse] * 3), SuiteTerms(2, 80))
    assert (fallen.suspected, fallen.movement, fallen.interval) == (("at_least",), "down", (74, 74))
    mended = judge_suite(history(baseline, [worse] * 3, gap, gap, baseline), SuiteTerms(2, 80))
    assert (mended.status, mended.movement, mended.interval) == ("met", "steady", (84, 84))


def test_one_bad_week_is_not_pooled_into_the_level_after_it():
    chances = np.r_[np.ones(74), np.full(20, 0.5), np.zeros(6)]
    sound, broken = Endpoint(chances), Endpoint(chances * (np.arange(100) >= 10))
    mended = 0
    for seed in range(20):
        story = checks(lambda number: broken if number == 4 else sound, 7, PINNED_TERMS, seed=seed)
        verdict = judge_suite(story[-1], PINNED_TERMS)
        mended += (verdict.since > week(4) or week(4) in verdict.odd_days) and verdict.movement != "down"
    assert mended >= 18
