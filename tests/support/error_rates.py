"""One simulated year for each question about the verdicts. Each function returns that year's outcomes by name."""

from dataclasses import replace

import numpy as np

from driftwatch.verdict.suite.divergence import judge_divergence
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite
from tests.support.simulated import look, week, weekly_checks, weekly_movements

PINNED_TERMS = SuiteTerms(margin=2.0)
PRIVATE_TERMS = SuiteTerms(margin=1.0, max_drop=1.0)


def step(endpoint, points, start, how="break"):
    moved = endpoint.moved(points, how)
    return lambda number: moved if number >= start else endpoint


def quiet_movement(rng, endpoint, margin):
    kinds = [move.kind for move in weekly_movements(rng, lambda _: endpoint, 52, margin=margin)]
    return {
        "false alarm": "down" in kinds or "up" in kinds,
        "steady from week 8": np.mean([kind == "steady" for kind in kinds[7:]]),
    }


def quiet_checks(rng, endpoint):
    """The vendor is exactly at `at_least`."""
    terms = SuiteTerms(margin=1.0, at_least=endpoint.score, max_drop=1.0)
    histories = list(weekly_checks(rng, lambda _: endpoint, 52, terms))
    verdicts = [judge_suite(history, terms) for history in histories]
    trials = np.array([len(history.latest.scores) for history in histories])
    return {
        "false breach": any(verdict.status == "breached" for verdict in verdicts),
        "false alarm, margin 1": any(verdict.movement in ("down", "up") for verdict in verdicts),
        "false change of behaviour": any(verdict.flipped for verdict in verdicts),
        "checks that bought more": (trials > 1).mean(),
        "mean trials a check": trials.mean(),
    }


def drop(rng, endpoint, points, within, margin, how="break"):
    start = int(rng.integers(1, 54 - within))
    moves = weekly_movements(rng, step(endpoint, -points, start, how), start + within - 1, margin=margin, first=start)
    caught = next((move for move in moves if move.kind == "down"), None)
    dated = {} if caught is None else {"dated within a week": abs(caught.since + 1 - start) <= 1}
    return {"caught": caught is not None, **dated}


def creep(rng, endpoint, points):
    """From a random week of the first 40, the score slides evenly to its full drop at week 52."""
    start = int(rng.integers(0, 40))

    def endpoint_in(number):
        return endpoint.moved(-points * max(0, number - start) / (52 - start), "spread")

    (last,) = weekly_movements(rng, endpoint_in, 52, margin=2.0, first=52)
    return {"down in week 52": last.kind == "down"}


def growing(rng, endpoint, points):
    """The suite starts with three fifths of its items and gains the rest month by month, while the score creeps."""
    looks = []
    for number in range(53):
        items = round(len(endpoint.chances) * (0.6 + 0.4 * (number // 4) / 13))
        served = endpoint.moved(-points * number / 52, "spread").today(rng)
        looks.append(look(number, served.trials(rng, 1 if number else 5)[:, :items]))
    return {"down in week 52": judge_suite(History(looks[0], tuple(looks[1:])), PINNED_TERMS).movement == "down"}


def drop_in_checks(rng, endpoint, points, terms):
    start = int(rng.integers(1, 41))
    histories = list(weekly_checks(rng, step(endpoint, -points, start), start + 11, terms, first=start))
    down = [judge_suite(history, terms).movement == "down" for history in histories]
    return {
        "down in the first check": down[0],
        "down within 4 checks": any(down[:4]),
        "mean trials a check, weeks 5 to 12": np.mean([len(history.latest.scores) for history in histories[4:]]),
    }


def recovery(rng, endpoint, points):
    """Six weeks down, then back to the old level."""
    start, lower = int(rng.integers(1, 30)), endpoint.moved(-points)

    def endpoint_in(number):
        return lower if start <= number < start + 6 else endpoint

    kinds = [move.kind for move in weekly_movements(rng, endpoint_in, start + 17, margin=2.0, first=start + 9)]
    return {"no longer down after 4 weeks": kinds[0] != "down", "steady after 12": kinds[-1] == "steady"}


def paper_gain(rng, endpoint, points, latest=1):
    """The card gains in a random week up to `latest`, and the model does not."""
    card = int(rng.integers(1, latest + 1))
    (history,) = weekly_checks(rng, lambda _: endpoint, card, PINNED_TERMS, move=points, card_week=card, first=card)
    return {"divergence in one check": judge_divergence(history, PINNED_TERMS, points, week(card)).found is True}


def real_gain(rng, endpoint, points, earlier=0):
    """The model gains too, up to `earlier` weeks before the card. The year runs from the card's move."""
    card = int(rng.integers(1, 13))
    served = step(endpoint, points, max(1, card - int(rng.integers(0, earlier + 1))), "spread")
    histories = weekly_checks(rng, served, card + 51, PINNED_TERMS, move=points, card_week=card)
    found = (judge_divergence(history, PINNED_TERMS, points, week(card)).found for history in histories)
    return {"false divergence": any(found)}


def late_gain(rng, endpoint, points):
    """The model catches up three weeks after the card."""
    histories = weekly_checks(rng, step(endpoint, points, 4, "spread"), 11, PINNED_TERMS, move=points, card_week=1)
    found = [judge_divergence(history, PINNED_TERMS, points, week(1)).found for history in histories]
    return {"resolved within 4 checks": False in found[3:7], "resolved within 8": False in found[3:]}


def swap(rng, endpoint, pairs):
    """Some items that always passed and as many that always failed trade places."""
    chances = endpoint.chances.copy()
    gained, lost = np.flatnonzero(chances == 0)[:pairs], np.flatnonzero(chances == 1)[:pairs]
    chances[gained], chances[lost] = 1, 0
    start, swapped = int(rng.integers(1, 41)), replace(endpoint, chances=chances)
    histories = weekly_checks(rng, lambda n: swapped if n >= start else endpoint, start + 3, PINNED_TERMS, first=start)
    flips = [judge_suite(history, PINNED_TERMS).flipped for history in histories]
    outcomes = {"found in the first check": flips[0] is not None, "found within 4": any(flips)}
    if flips[-1]:
        named, true = {*flips[-1].gained, *flips[-1].lost}, set(map(str, [*gained, *lost]))
        outcomes["of the swapped items, named"] = len(named & true) / len(true)
        outcomes["of the named items, swapped"] = len(named & true) / len(named)
    return outcomes


def measure(year, make_endpoint, years, *, day=0.0, seed=0, **options):
    """The mean of each outcome over independent years."""
    rng, outcomes = np.random.default_rng(seed), {}
    for _ in range(years):
        for name, value in year(rng, replace(make_endpoint(rng), day=day), **options).items():
            outcomes.setdefault(name, []).append(value)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}
