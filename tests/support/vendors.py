"""Simulated vendors whose gains have known parts, as real workspaces."""

import json
import random
import threading
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from driftwatch.stats.contrasts import ScoredRun, remainder, shapley
from driftwatch.stats.proportions import Measured
from driftwatch.verdict.suite.divergence import judge_divergence
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from tests.support.buyer import BEST_OF_THREE, GREEDY, card
from tests.support.cli import driftwatch
from tests.support.simulated import look, week
from tests.support.web import Response

ITEMS = 60
SYSTEM = "Answer in one word."
WITH_SYSTEM = f'Measured zero-shot with greedy decoding and the system prompt "{SYSTEM}"'
WITH_BOTH = f'Measured zero-shot with best-of-three sampling and the system prompt "{SYSTEM}"'

# Each item's chance of a right answer: 36 are sure, 18 are flaky and 6 are out of reach.
OLD = np.array([1.0] * 36 + list(np.linspace(0.15, 0.85, 18)) + [0.0] * 6)
BETTER = np.where(OLD < 1, np.minimum(OLD + 0.25, 1), OLD)


def with_system(chances):
    """It brings within reach what was not, which more attempts then gain from: the two interact."""
    return np.where(chances == 0, 0.4, chances)


def best_of_three(chances):
    return 1 - (1 - chances) ** 3


@dataclass(frozen=True)
class Story:
    note: str
    model: np.ndarray = field(default_factory=lambda: OLD)
    claimed: float = 0.0
    """What the card adds to all that can be reproduced."""

    @property
    def truth(self):
        """Worked out from the chances, apart from the code under test."""
        attempts = best_of_three if "best-of" in self.note else lambda chances: chances
        system = with_system if SYSTEM in self.note else lambda chances: chances
        none, a, s, both = (
            100 * each.mean()
            for each in (self.model, attempts(self.model), system(self.model), attempts(system(self.model)))
        )
        parts = {"model": none - 100 * OLD.mean()}
        parts |= {"attempts": (a - none + both - s) / 2} if "best-of" in self.note else {}
        parts |= {"prompt.system": (s - none + both - a) / 2} if SYSTEM in self.note else {}
        return parts | {"unexplained": self.move - sum(parts.values())}

    @property
    def move(self):
        chances = with_system(self.model) if SYSTEM in self.note else self.model
        chances = best_of_three(chances) if "best-of" in self.note else chances
        return round(100 * (chances.mean() - OLD.mean()) + self.claimed, 1)


STORIES = {
    "protocol only": Story(BEST_OF_THREE),
    "model only": Story(GREEDY, BETTER),
    "both": Story(BEST_OF_THREE, BETTER),
    "two facets that interact": Story(WITH_BOTH),
    "a gain that nothing reproduces": Story(GREEDY, claimed=6.0),
}


class Vendor:
    """The nth answer to a request is fixed by the seed, in whatever order the requests arrive."""

    def __init__(self, seed=0):
        self.restart(seed)
        self._lock = threading.Lock()

    def restart(self, seed):
        self.seed, self.chances, self.asked = seed, OLD, Counter()

    def __call__(self, request):
        messages = request.json["messages"]
        item, helped = int(messages[-1]["content"]), messages[0]["content"] == SYSTEM
        key = item, helped, request.json.get("temperature")
        with self._lock:
            self.asked[key] += 1
            draw = random.Random(f"{self.seed} {key} {self.asked[key]}").random()
        right = draw < (with_system(self.chances) if helped else self.chances)[item]
        choice = {"message": {"role": "assistant", "content": "yes" if right else "no"}, "finish_reason": "stop"}
        return Response({"model": "acme-coder", "choices": [choice]})


def play(root, url, vendor, story, trials=3):
    """Pin, let the vendor move its card, and return what `explain` says."""
    endpoint = {"api": "openai-chat", "base_url": f"{url}/v1", "model": "acme-coder", "concurrency": 4}
    files = {
        "driftwatch.yaml": {"endpoints": {"acme": endpoint}},
        "protocols/code.yaml": {
            "id": "code",
            "test_set": {"source": "code.json"},
            "decode": {"temperature": 0},
            "scorer": {"type": "exact"},
        },
        "code.json": [{"input": str(number), "expected": "yes"} for number in range(ITEMS)],
        "clauses/acme.yaml": {
            "id": "acme",
            "contract": {"vendor": "Acme AI"},
            "endpoint": "acme",
            "headline": {"sources": ["card.html"], "model": "Acme Coder", "benchmark": "HumanEval"},
            "pinned": {"protocol": "code"},
            "trials": {"baseline": trials},
        },
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))
    (root / "card.html").write_text(card("75.0"))
    pinned = driftwatch(root, "pin")
    assert pinned.code in (0, 1), pinned.err
    vendor.chances = story.model
    (root / "card.html").write_text(card(f"{75 + story.move:.1f}", story.note))
    return driftwatch(root, "explain", "acme", "--json")


def simulate(story, seed, trials=3):
    """What `explain` gives, by its own statistics on drawn scores: quick enough for thousands of runs."""
    rng = np.random.default_rng(seed)

    def draw(chances):
        return (rng.random((trials, ITEMS)) < chances) * 1.0

    facets = [name for name in story.truth if name not in ("model", "unexplained")]
    cells = []
    for cell in range(1 << len(facets)):
        on = {name for bit, name in enumerate(facets) if cell >> bit & 1}
        chances = with_system(story.model) if "prompt.system" in on else story.model
        cells.append(ScoredRun(range(ITEMS), draw(best_of_three(chances) if "attempts" in on else chances), cell))
    history = History(look(0, draw(OLD)), (look(1, cells[0].scores),))
    change = judge_divergence(history, SuiteTerms(margin=2), story.move, week(1))
    effects, together = shapley(cells)
    parts = dict(zip(["model", *facets], [Measured(change.change, change.interval), *effects], strict=True))
    return {
        "parts": [{"facet": name, "interval": effect.interval} for name, effect in parts.items()],
        "unexplained_interval": remainder(story.move, [parts["model"], together]).interval,
    }


def covered(explanation, story):
    """For each true part, whether its interval holds it."""
    intervals = {part["facet"]: part["interval"] for part in explanation["parts"]}
    intervals["unexplained"] = explanation["unexplained_interval"]
    assert intervals.keys() == story.truth.keys()
    return {name: intervals[name][0] <= value <= intervals[name][1] for name, value in story.truth.items()}
