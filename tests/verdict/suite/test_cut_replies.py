"""Properties of verdicts on looks with cut or repeated replies."""

from datetime import UTC, datetime, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.reproduce.aggregation import aggregate, gain_if_uncut
from driftwatch.reproduce.records import Key, Outcome
from driftwatch.spec.protocol import Attempts
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite

ITEMS = tuple(map(str, range(60)))
START = datetime(2027, 1, 4, tzinfo=UTC)
TERMS = SuiteTerms(margin=2, at_least=70, max_drop=2)
shares = st.sampled_from([0, 0.05, 0.3, 0.7])


def history_of(seed, fall, cut_shares):
    """A model that loses the share `fall` of its passes after the pin. Each look has its own share of cuts."""
    draw = np.random.default_rng(seed).random
    chances, looks = np.where(draw(len(ITEMS)) < 0.85, 0.97, 0.05), []
    for week, share in enumerate(cut_shares):
        shape = (3, len(ITEMS))
        cut = draw(shape) < share
        scores = (draw(shape) < chances * (1 - fall * bool(week))) & ~cut
        looks.append(Look(START + timedelta(weeks=week), ITEMS, scores.astype(float), cut.astype(float)))
    return History(looks[0], tuple(looks[1:]))


def plain(history, change):
    looks = [Look(look.at, look.items, change(look)) for look in (history.baseline, *history.later)]
    return History(looks[0], tuple(looks[1:]))


@given(st.integers(0, 10_000), shares, st.lists(shares, min_size=1, max_size=7))
def test_an_accusation_holds_as_scored_and_with_every_cut_reply_passed(seed, fall, cut_shares):
    history = history_of(seed, fall, cut_shares)
    verdict = judge_suite(history, TERMS)
    scored = judge_suite(plain(history, lambda look: look.scores), TERMS)
    passed = judge_suite(plain(history, lambda look: look.scores + look.cut), TERMS)
    assert verdict.score == scored.score
    assert set(verdict.breached) <= set(scored.breached) & set(passed.breached)
    assert set(verdict.missed) <= set(scored.missed) & set(passed.missed)
    assert verdict.movement != "down" or scored.movement == passed.movement == "down"
    is_dropped = (scored.missed and not verdict.missed) or (scored.movement == "down" != verdict.movement)
    assert not is_dropped or (verdict.open_by_cut and not verdict.complete)
    assert judge_suite(history, SuiteTerms(2, 70, 2, fixed_budget=True)) == scored


@given(
    st.sampled_from(["mean", "pass@k", "pass^k", "majority"]),
    st.lists(st.sampled_from(["right", "wrong", "other", "cut"]), min_size=1, max_size=5),
    st.data(),
)
def test_no_answers_in_place_of_the_cut_ones_gain_more_than_is_allowed_for(aggregation, samples, data):
    def outcomes(answers):
        return [
            Outcome(Key(0, "a", n), "passed", 1.0, one)
            if one == "right"
            else Outcome(Key(0, "a", n), "failed", 0.0, None if one == "cut" else one, cut=one == "cut")
            for n, one in enumerate(answers)
        ]

    attempts = Attempts(samples=len(samples), aggregation=aggregation)
    _, score = aggregate(attempts, outcomes(samples), None)
    whole = [data.draw(st.sampled_from(["right", "wrong"])) if one == "cut" else one for one in samples]
    assert (
        aggregate(attempts, outcomes(whole), None)[1]
        <= score + gain_if_uncut(attempts, outcomes(samples), score) + 1e-9
    )
