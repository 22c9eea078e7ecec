"""Simulated endpoints, and years of weekly looks at them through the real functions."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from driftwatch.stats import movement
from driftwatch.verdict.suite.escalation import more_trials
from driftwatch.verdict.suite.look_history import History, Look

PINNED = datetime(2027, 1, 4, tzinfo=UTC)


def week(number):
    return PINNED + timedelta(weeks=number)


def look(number, scores):
    scores = np.atleast_2d(np.asarray(scores, dtype=float))
    return Look(week(number), tuple(map(str, range(scores.shape[1]))), scores)


@dataclass(frozen=True)
class Endpoint:
    """Each item passes with its own chance. `day` is the SD, in points, of an effect common to one look."""

    chances: np.ndarray
    day: float = 0.0
    graded: bool = False

    @property
    def score(self):
        return 100 * self.chances.mean()

    @property
    def run_sd(self):
        return 100 * np.sqrt((self.chances * (1 - self.chances)).sum() / (4 if self.graded else 1)) / len(self.chances)

    def moved(self, points, how="break"):
        """`break` turns the surest items outright; `spread` moves every item a little; `flaky` only the flaky ones."""
        toward = float(points > 0)
        room = np.abs(toward - self.chances)
        wanted = abs(points) / 100 * len(room)
        if how == "flaky":
            room *= room < 1
        if how != "break":
            taken = room * wanted / room.sum()
        else:
            order = np.argsort(-room, kind="stable")
            taken = np.empty_like(room)
            taken[order] = np.clip(wanted - (np.cumsum(room[order]) - room[order]), 0, room[order])
        return replace(self, chances=self.chances + np.sign(points) * taken)

    def today(self, rng):
        """The day's shift falls on the flaky items where they have room for it, and else on all."""
        if not self.day:
            return self
        shift = rng.normal(0, self.day)
        flakiness = self.chances * (1 - self.chances)
        step = shift / 100 * len(flakiness) / max(flakiness.sum(), 1e-9)
        return replace(self, chances=self.chances + step * flakiness) if abs(step) < 1 else self.moved(shift, "spread")

    def trials(self, rng, count):
        shape = (count, len(self.chances))
        return rng.binomial(4, self.chances, shape) / 4 if self.graded else (rng.random(shape) < self.chances) * 1.0


def flaky(rng, items, share, low=0.035):
    """`share` of the items have chances spread evenly from `low` to 1 - `low`; a tenth of the rest always fail."""
    chances = np.ones(items)
    count = round(items * share)
    chances[:count] = np.linspace(low, 1 - low, count)
    chances[count : count + (items - count) // 10] = 0
    return rng.permutation(chances)


ENDPOINTS = {
    "500 items": lambda rng: Endpoint(flaky(rng, 500, 0.18)),
    "164 items": lambda rng: Endpoint(flaky(rng, 164, 0.183)),
    "nearly deterministic": lambda rng: Endpoint(flaky(rng, 500, 0.01, low=0.1)),
    "rare failures": lambda rng: Endpoint(np.where(np.arange(200) < 170, 0.998, 0.0)),
    "U-shaped chances": lambda rng: Endpoint(rng.beta(0.22, 0.05, 164)),
    "30 items": lambda rng: Endpoint(flaky(rng, 30, 0.2)),
    "fractional scores": lambda rng: Endpoint(rng.beta(4, 1.5, 164), graded=True),
}


def weekly_movements(rng, endpoint_in, weeks, *, margin, first=1):
    """`movement` at each week from `first` to `weeks`, with one trial a week and a baseline made on one day."""
    baseline = endpoint_in(0).today(rng).trials(rng, 5)
    later = np.vstack([endpoint_in(number).today(rng).trials(rng, 1) for number in range(1, weeks + 1)])
    for number in range(first, weeks + 1):
        yield movement(baseline, later[:number], margin=margin)


def weekly_checks(rng, endpoint_in, weeks, terms, *, move=None, card_week=None, max_trials=10, first=1):
    """The history after each check from `first` on, with the trials that it asked for. Earlier checks make one."""
    baseline = look(0, endpoint_in(0).today(rng).trials(rng, 5))
    later = ()
    for number in range(1, weeks + 1):
        today = endpoint_in(number).today(rng)
        card = {"move": move, "since": week(card_week)} if card_week and number >= card_week else {}
        scores, wanted = np.empty((0, len(baseline.items))), 1
        while wanted:
            scores = np.vstack([scores, today.trials(rng, wanted)])
            history = History(baseline, (*later, Look(week(number), baseline.items, scores)))
            wanted = number >= first and more_trials(
                history, terms, max_trials=max_trials, card_changed=number == card_week, **card
            )
        later = history.later
        if number >= first:
            yield history
