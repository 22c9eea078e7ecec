"""How often a rating's 95% interval holds the rating of 100,000 items, on simulated verdicts with ties.

python -m benchmarks.ratings
"""

import numpy as np

from driftwatch.stats.ratings import bradley_terry
from tests.support.choosing import simulated_games

REPEATS = 1000


def main():
    random = np.random.default_rng(0)
    for strengths in ([0, 0], [1.5, 0], [1, 0.3, 0, -1]):
        true = bradley_terry(simulated_games(random, strengths, 100_000), len(strengths))
        for items in (20, 200):
            fits = (bradley_terry(simulated_games(random, strengths, items), len(true)) for _ in range(REPEATS))
            held = [
                found.interval.low <= real.value <= found.interval.high
                for fit in fits
                for found, real in zip(fit, true, strict=True)
            ]
            print(f"strengths {strengths}, {items} items: {np.mean(held):.1%}")


if __name__ == "__main__":
    main()
