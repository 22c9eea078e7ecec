"""Simulated vendors whose days differ, and years of the daily job at them through the real functions."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np

from driftwatch.verdict.suite.divergence import Divergence, judge_divergence
from driftwatch.verdict.suite.due import more_trials, reason_to_look
from driftwatch.verdict.suite.look_history import History, Look
from driftwatch.verdict.suite.suite_status import SuiteVerdict, judge_suite
from tests.support.simulated import PINNED

YEAR = 364
_DAYS = 2 * YEAR


def moment(day):
    return PINNED + timedelta(days=day)


@dataclass(frozen=True)
class Weather:
    """How an unchanged model's days differ. Sizes are in points."""

    day: float = 0.0
    """The SD of a shift that all trials of a day share."""
    persistence: float = 0.0
    """That shift's correlation from one week to the next."""
    bad_day: float = 0.0
    """The loss on one day of the year, on which a weekly look is taken."""
    backends: int = 0
    """The number of deterministic back ends, of which each day gets one."""
    cache: float = 0.0
    """The chance that a repeated request gets the day's first reply."""


class Service:
    """An endpoint on each day. From the day `change[0]` on, the model is the endpoint `change[1]`."""

    def __init__(self, rng, endpoint, weather=Weather(), change=None):
        self.rng, self.endpoint, self.weather, self.change = rng, endpoint, weather, change
        self.shifts, kept = rng.normal(0, weather.day, _DAYS), weather.persistence ** (1 / 7)
        for day in range(1, _DAYS if kept else 0):
            self.shifts[day] = kept * self.shifts[day - 1] + (1 - kept**2) ** 0.5 * self.shifts[day]
        self.bad_from, self.bad_day = int(rng.integers(14, 310)) if weather.bad_day else _DAYS, None
        self.draws = rng.random((weather.backends, len(endpoint.chances)))
        self.routes = rng.integers(0, weather.backends or 1, _DAYS)
        self.first_replies = {}

    @property
    def score(self):
        """The unchanged model's true score."""
        return 100 * (self.draws < self.endpoint.chances).mean() if self.weather.backends else self.endpoint.score

    def trials(self, day, count):
        model = self.change[1] if self.change and day >= self.change[0] else self.endpoint
        if self.weather.backends:
            return np.tile(self.draws[self.routes[day]] < model.chances, (count, 1)) * 1.0
        if self.bad_day is None and day >= self.bad_from:
            self.bad_day = day
        model = model.moved(-self.weather.bad_day, "spread") if day == self.bad_day else model
        model = model.shifted(self.shifts[day])
        scores = model.trials(self.rng, count)
        if not self.weather.cache:
            return scores
        first = self.first_replies.setdefault(day, scores[0])
        return np.where(self.rng.random(scores.shape) < self.weather.cache, first, scores)


@dataclass(frozen=True)
class Check:
    day: int
    history: History = field(repr=False)
    verdict: SuiteVerdict
    divergence: Divergence | None = None

    @property
    def warns(self):
        return bool(self.verdict.missed) or self.verdict.movement == "down"

    @property
    def accuses(self):
        verdict = self.verdict
        return bool(verdict.breached) or (verdict.movement == "down" and verdict.moved.confirmed)

    @property
    def confirming(self):
        return self.verdict.confirming or bool(self.divergence and self.divergence.confirming)

    @property
    def trials(self):
        """The trials bought since the pin."""
        return sum(len(look.scores) for look in self.history.later)


def pin(service, terms):
    scores = service.trials(0, 5)
    history = History(Look(moment(0), tuple(map(str, range(scores.shape[1]))), scores))
    return Check(0, history, judge_suite(history, terms))


def full_look(service, last, day, terms, *, card_changed=False):
    """The check that follows `last`, with the trials that it asks for."""
    before, scores, wanted = last.history, np.empty((0, len(last.history.baseline.items))), 1
    while wanted:
        scores = np.vstack([scores, service.trials(day, wanted)])
        history = History(before.baseline, (*before.later, Look(moment(day), before.baseline.items, scores)))
        wanted = more_trials(history, terms, card_changed=card_changed)
    return Check(day, history, judge_suite(history, terms))


def job(service, terms, days=YEAR, *, daily=True, card=None, subset=False):
    """The pin, and then each check that took a look. `card` is the day and the points of a move on the card."""
    yield (check := pin(service, terms))
    for day in range(1, days + 1) if daily else range(7, days + 1, 7):
        changed = bool(card) and check.day < card[0] <= day
        if daily and not reason_to_look(check.history, moment(day), confirming=check.confirming, card_changed=changed):
            continue
        check = full_look(service, check, day, terms, card_changed=changed)
        if card and day >= card[0]:
            test = judge_divergence(check.history, terms, card[1], moment(card[0]), subset=subset)
            check = replace(check, divergence=test)
        yield check
