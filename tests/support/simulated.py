"""Simulated endpoints, and looks at them."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from driftwatch.verdict.suite.look_history import Look

PINNED = datetime(2027, 1, 4, tzinfo=UTC)


def week(number):
    return PINNED + timedelta(weeks=number)


def look(number, scores):
    scores = np.atleast_2d(np.asarray(scores, dtype=float))
    return Look(week(number), tuple(map(str, range(scores.shape[1]))), scores)


@dataclass(frozen=True)
class Endpoint:
    """Each item passes with its own chance. A `graded` one gets a mark out of ten around it."""

    chances: np.ndarray
    graded: bool = False

    @property
    def score(self):
        return 100 * self.chances.mean()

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

    def shifted(self, shift):
        """A day's shift falls on the flaky items where they have room for it, and else on all."""
        if not shift:
            return self
        flakiness = self.chances * (1 - self.chances)
        step = shift / 100 * len(flakiness) / max(flakiness.sum(), 1e-9)
        return replace(self, chances=self.chances + step * flakiness) if abs(step) < 1 else self.moved(shift, "spread")

    def trials(self, rng, count):
        shape = (count, len(self.chances))
        if self.graded:
            return np.clip(np.round(rng.normal(self.chances, 0.08, shape), 1), 0, 1)
        return (rng.random(shape) < self.chances) * 1.0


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
    "30 items": lambda rng: Endpoint(flaky(rng, 30, 0.5)),
    "graded scores": lambda rng: Endpoint(np.linspace(0.4, 0.8, 164), graded=True),
}
