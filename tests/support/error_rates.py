"""One simulated year for each question about the verdicts. Each function returns that year's outcomes by name."""

from dataclasses import replace

import numpy as np

from driftwatch.stats import movement
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite
from tests.support.simulated import look
from tests.support.simulated_years import YEAR, Service, Weather, full_look, job

PINNED_TERMS = SuiteTerms(margin=2.0)
PRIVATE_TERMS = SuiteTerms(margin=1.0, max_drop=1.0)
WEATHER = {
    "days alike": Weather(),
    "day SD 0.5": Weather(day=0.5),
    "day SD 1": Weather(day=1.0),
    "day SD 1.5": Weather(day=1.5),
    "one bad day": Weather(bad_day=5),
    "three back ends": Weather(backends=3),
    "a day's cache": Weather(cache=1),
    "half a cache": Weather(cache=0.5),
    "slow load": Weather(day=0.5, persistence=0.8),
}


def changing(rng, endpoint, weather, points, how="break", days=(14, 280)):
    """A service that moves by `points` on a random day, and that day."""
    start = int(rng.integers(*days))
    return Service(rng, endpoint, weather, (start, endpoint.moved(points, how))), start


def quiet(rng, endpoint, weather, daily=True):
    """The vendor is exactly at `at_least`, and the margin and `max_drop` are 1."""
    service = Service(rng, endpoint, weather)
    checks = list(job(service, replace(PRIVATE_TERMS, at_least=service.score), daily=daily))
    return {
        "accused": any(check.accuses for check in checks),
        "warned": any(check.warns for check in checks),
        "change of behaviour": any(check.verdict.flipped for check in checks),
        "mean trials": checks[-1].trials,
    }


def stays_met(rng, endpoint, weather):
    """The floor is 2 points below the true score."""
    service = Service(rng, endpoint, weather)
    checks = list(job(service, replace(PRIVATE_TERMS, at_least=service.score - 2)))
    met = [check.verdict.status == "met" for check in checks]
    since = met[met.index(True) :] if any(met) else []
    return {"left met": not all(since), "checks that were met": np.mean(met)}


def quiet_movement(rng, endpoint, weather):
    service = Service(rng, endpoint, weather)
    baseline, later = service.trials(0, 5), np.vstack([service.trials(day, 1) for day in range(7, YEAR + 1, 7)])
    moves = [movement(baseline, later[:weeks], margin=0) for weeks in range(1, 53)]
    return {
        "down or up": any(move.kind in ("down", "up") for move in moves),
        "confirmed": any(move.confirmed for move in moves),
    }


def drop(rng, endpoint, weather, points, weeks, how="break", daily=True, days=(14, 280)):
    """There is no floor, which would flatter the figures."""
    service, start = changing(rng, endpoint, weather, -points, how, days)
    checks = []
    for check in job(service, PRIVATE_TERMS, start + 7 * weeks, daily=daily):
        checks += [check] * (check.day >= start)
        if checks and check.accuses:
            break
    found = {"warned by the first look": checks[0].warns, "warned": any(check.warns for check in checks)}
    return (
        found
        | {"confirmed": checks[-1].accuses}
        | ({"mean days": checks[-1].day - start} if checks[-1].accuses else {})
    )


def would_have_shown(rng, endpoint, weather):
    """A quiet check names a fall. That fall, spread over all items, is then served in its place."""
    service = Service(rng, endpoint, weather)
    *_, before, last = job(service, PRIVATE_TERMS, int(rng.integers(7, 200)))
    if not last.verdict.detectable:
        return {}
    service.change = last.day, endpoint.moved(-last.verdict.detectable, "spread")
    shown = full_look(service, before, last.day, PRIVATE_TERMS).warns
    return {"shown": shown, "mean fall named": last.verdict.detectable}


def creep(rng, endpoint, weather, points, grows=False):
    """The score slides evenly all year. A growing suite starts with three fifths of its items, and gains monthly."""
    service, looks = Service(rng, endpoint, weather), []
    for week in range(53):
        items = round(len(endpoint.chances) * (0.6 + 0.4 * (week // 4) / 13)) if grows else None
        service.change = 0, endpoint.moved(-points * week / 52, "spread")
        looks.append(look(week, service.trials(7 * week, 1 if week else 5)[:, :items]))
    verdict = judge_suite(History(looks[0], tuple(looks[1:])), PINNED_TERMS)
    return {"confirmed in week 52": verdict.movement == "down" and verdict.moved.confirmed}


def recovery(rng, endpoint, weather, points):
    """Six weeks down, then back to the old level."""
    service, start = changing(rng, endpoint, weather, -points, days=(14, 200))
    for check in job(service, PINNED_TERMS, start + 70):
        if check.day >= start + 35:
            service.change = None
    return {"no longer down after 4 weeks": not check.warns}


def card_gain(rng, endpoint, weather, card, served, earlier=0, weeks=13, latest=280, items=None):
    """The model gains `served` points, up to `earlier` weeks before the card. We may rerun only some `items`."""
    day = int(rng.integers(7, latest + 1))
    better = endpoint.moved(served, "break" if items else "spread") if served else endpoint
    chosen = rng.permutation(len(endpoint.chances))[:items]
    endpoint, better = (replace(one, chances=one.chances[chosen]) for one in (endpoint, better))
    service = Service(rng, endpoint, weather, (max(1, day - int(rng.integers(0, 7 * earlier + 1))), better))
    checks = job(service, PINNED_TERMS, day + 7 * weeks, card=(day, card), subset=bool(items))
    tests = [check.divergence for check in checks if check.divergence]
    return {
        "warned by the first check": tests[0].found is True,
        "warned": any(test.found for test in tests),
        "critical": any(test.found and test.confirmation.confirmed for test in tests),
    }


def swap(rng, endpoint, weather, pairs):
    """Some items that always passed and as many that always failed trade places."""
    chances = endpoint.chances.copy()
    gained, lost = np.flatnonzero(chances == 0)[:pairs], np.flatnonzero(chances == 1)[:pairs]
    chances[gained], chances[lost] = 1, 0
    start = int(rng.integers(7, 280))
    service = Service(rng, endpoint, weather, (start, replace(endpoint, chances=chances)))
    checks = list(job(service, replace(PINNED_TERMS, at_least=service.score), start + 28))
    flips = [check.verdict.flipped for check in checks if check.day >= start]
    outcomes = {"found by the first look": flips[0] is not None, "accused": any(check.accuses for check in checks)}
    if flips[-1]:
        named, true = {*flips[-1].gained, *flips[-1].lost}, set(map(str, [*gained, *lost]))
        outcomes["of the named items, swapped"] = len(named & true) / len(named)
    return outcomes


def measure(year, make_endpoint, weather, years, *, seed=0, **options):
    """The mean of each outcome over independent years."""
    rng, outcomes = np.random.default_rng(seed), {}
    for _ in range(years):
        for name, value in year(rng, make_endpoint(rng), WEATHER[weather], **options).items():
            outcomes.setdefault(name, []).append(value)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}
