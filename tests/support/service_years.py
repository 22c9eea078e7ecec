"""Simulated years of a vendor's tokens and latency, judged by the real logic. Every parameter is an assumption."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np

from driftwatch.verdict.service_moves import ServiceLook, levels_over_time
from driftwatch.verdict.service_result import MEASURES

START = datetime(2027, 1, 4, 6, tzinfo=UTC)
DAYS = 365
BASELINE_TRIALS = 5


@dataclass(frozen=True)
class Service:
    """Spreads are standard deviations of logarithms."""

    items: int = 164
    sample: float = 1.0
    """The share of the items that a look asks, the long ones more often."""
    bursts: float = 0.1
    """The share of weeks with looks on four days in a row."""
    reply_spread: float = 0.5
    """Of an item's output tokens from one reply to the next."""
    runaways: float = 0.005
    """The share of replies that loop up to the output limit, at 20 times the typical length."""
    wordy_days: float = 0.01
    """The share of days with 1.5 times the output tokens."""
    day_spread: float = 0.15
    """Of a day's latency."""
    load_spread: float = 0.1
    """Of a latency that wanders, with a memory of a month."""
    congested_days: float = 0.08
    """The share of days that are 1.5 to 4 times slower."""
    slow_spells: float = 3
    """The spells in a year, of 5 to 14 days, that are 1.5 to 2.5 times slower."""


def _pace(rng, service):
    """The factor on each day's latency."""
    load, keep = np.zeros(DAYS), np.exp(-1 / 30)
    load[0] = rng.normal()
    for day, step in enumerate(rng.normal(size=DAYS - 1) * np.sqrt(1 - keep**2), 1):
        load[day] = keep * load[day - 1] + step
    pace = np.exp(service.load_spread * load + rng.normal(0, service.day_spread, DAYS))
    pace *= np.where(rng.random(DAYS) < service.congested_days, rng.uniform(1.5, 4, DAYS), 1)
    for first in rng.integers(-7, DAYS, rng.poisson(service.slow_spells)):
        pace[max(first, 0) : max(first + rng.integers(5, 15), 0)] *= rng.uniform(1.5, 2.5)
    return pace


def looks_of_a_year(rng, service, *, tokens=1.0, latency=1.0, during=range(0)):
    """The pin and a year's looks. On the days `during`, output tokens and latency have these factors."""
    names = np.array([str(number) for number in range(service.items)])
    sent, typical = rng.lognormal(np.log(300), 0.6, service.items), rng.lognormal(np.log(400), 0.8, service.items)
    pace, wordy = _pace(rng, service), np.where(rng.random(DAYS) < service.wordy_days, 1.5, 1)
    weeks = range(7, DAYS, 7)
    days = [day for week in weeks for day in range(week, min(DAYS, week + (4 if rng.random() < service.bursts else 1)))]
    for day in [0, *days]:
        asked = np.arange(service.items)
        if day and service.sample < 1:
            asked = rng.choice(asked, round(service.sample * service.items), False, typical**0.5 / sum(typical**0.5))
        shape = (1 if day else BASELINE_TRIALS, len(asked))
        generated = typical[asked] * rng.lognormal(0, service.reply_spread, shape) * wordy[day]
        generated *= tokens if day in during else 1
        generated = np.where(rng.random(shape) < service.runaways, np.maximum(generated, 20 * 400), generated)
        # Each call has its own noise, and one in thirty stalls for a time with no finite variance.
        seconds = (0.5 + generated / 80) * rng.lognormal(0, 0.35, shape)
        seconds += np.where(rng.random(shape) < 1 / 30, 10 * rng.pareto(1.5, shape), 0)
        seconds *= pace[day] * (latency if day in during else 1)
        values = {"input_tokens": np.broadcast_to(sent[asked], shape), "output_tokens": generated, "seconds": seconds}
        yield ServiceLook(START + timedelta(days=day), tuple(names[asked].tolist()), values, {})


def _course(looks, measures=MEASURES):
    """For each look, its day and whether the finding is open."""
    levels = zip(*(levels_over_time(looks, measure) for measure in measures), strict=True)
    return [((look.at - START).days, any(one.moved for one in each)) for look, each in zip(looks, levels, strict=True)]


def _openings(course):
    return sum(now and not before for (_, before), (_, now) in pairwise(course))


def quiet(rng, service):
    looks = list(looks_of_a_year(rng, service))
    by_tokens, by_latency = _openings(_course(looks, MEASURES[:2])), _openings(_course(looks, MEASURES[2:]))
    return {"raised": by_tokens + by_latency > 0, "by tokens": by_tokens > 0, "by latency": by_latency > 0}


def tokens_change(rng, service, factor):
    """The change lasts for 20 weeks."""
    during = range(first := int(rng.integers(1, 180)), first + 140)
    course = _course(list(looks_of_a_year(rng, service, tokens=factor, during=during)), ["output_tokens"])
    changed, after = [is_open for day, is_open in course if day in during], [o for d, o in course if d >= during.stop]
    return {
        "within 2 looks": any(changed[:2]),
        "within 4": any(changed[:4]),
        "ever": any(changed),
        "opened twice": _openings(course) > 1,
        "closed 4 looks after its end": not all(after[:4]),
    }


def latency_change(rng, service, factor):
    """The change lasts for 20 weeks."""
    during = range(first := int(rng.integers(1, 150)), first + 140)
    course = _course(list(looks_of_a_year(rng, service, latency=factor, during=during)), ["seconds"])
    return {
        "within 4 weeks": any(is_open for day, is_open in course if first <= day < first + 28),
        "within 8": any(is_open for day, is_open in course if first <= day < first + 56),
        "ever": any(is_open for day, is_open in course if day in during),
        "opened twice": _openings(course) > 1,
        "closed 8 weeks after its end": not all(o for day, o in course if during.stop <= day < during.stop + 56),
    }


def rates(question, service, years, seed, **options):
    rng = np.random.default_rng(seed)
    outcomes = [question(rng, service, **options) for _ in range(years)]
    return {name: float(np.mean([outcome[name] for outcome in outcomes])) for name in outcomes[0]}
