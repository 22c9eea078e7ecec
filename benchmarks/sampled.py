"""What sampled looks cost and find, through the real logic of the daily job.

python -m benchmarks.sampled [YEARS] [PART ...]    the parts are quiet, drops, promises and recorded

The vendors are simulated, with a day SD of 0.5 points. Only `recorded` uses real outputs, from ../shared.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from driftwatch.reproduce.call_costs import estimated_tokens
from driftwatch.spec.clause import Trials
from driftwatch.verdict.suite.power import detection_power
from tests.reproduce.scorers.test_recorded import FIRST_BOX, PRIME_RULE, own_plan, passes
from tests.support.sampled_years import TERMS, WITHIN, drops, quiet_years, year
from tests.support.scoring import recorded
from tests.support.simulated import ENDPOINTS, Endpoint
from tests.support.simulated_years import Service, Weather

USUAL = Weather(day=0.5)
QUIET = [
    ("500 items", "day SD 0.5", USUAL),
    ("500 items", "day SD 1", Weather(day=1.0)),
    ("500 items", "one bad day", Weather(day=0.5, bad_day=5.0)),
    ("500 items", "three back ends", Weather(backends=3)),
    ("500 items", "slow load", Weather(day=0.5, persistence=0.8)),
    ("graded scores", "day SD 0.5", USUAL),
]
DROPS = [
    ("500 items", 2, "break"),
    ("500 items", 5, "break"),
    ("500 items", 5, "spread"),
    ("500 items", 5, "flaky"),
    ("500 items", 2, "spread"),
    ("graded scores", 5, "spread"),
]
TASKS = {
    "llmdrift-prime": {"type": "exact", "ignore_case": True, "extract": PRIME_RULE},
    "llmdrift-happy-numbers": {"type": "number", "extract": FIRST_BOX},
}


def mean(years, figure):
    return float(np.mean([figure(one) for one in years]))


def quiet(count):
    for name, label, weather in QUIET:
        years = list(quiet_years(ENDPOINTS[name], count, 0.1, weather, floor=True))
        cost, first = mean(years, lambda one: one.samples + one.full_looks), mean(years, lambda one: one.baseline_days)
        print(
            f"{name}, {label}, floor at the true score: {cost / 52:.1%} of 52 trials, {(cost + first) / 52:.1%} with "
            f"the baseline's days; {mean(years, lambda one: one.triggers):.2f} triggers a year; "
            f"warned in {mean(years, lambda one: one.warned < np.inf):.1%}, "
            f"accused in {mean(years, lambda one: one.accused < np.inf):.1%}"
        )


def found(years):
    days = {"warned": [one.warned for one in years], "confirmed": [one.accused for one in years]}
    shares = (
        f"{name} {np.less(each, WITHIN).mean():.1%} (median day {np.median(each):g})" for name, each in days.items()
    )
    return f"within eight weeks {', '.join(shares)}"


def dropped(count):
    for name, points, how in DROPS:
        print(f"{name}, {points} points, {how}: {found(list(drops(ENDPOINTS[name], count, 0.1, USUAL, points, how)))}")


def promises(count):
    """The drops that `pin` promises to find 85% of the time."""
    for name, items in (("500 items", 500), ("164 items", 164)):
        for percent in (100, 25, 10):
            power = detection_power(None, items, TERMS, Trials(sample=percent))[0]
            for points, days in ((power.smallest_drop, WITHIN), (power.drop_in_one_check, 7)):
                years = drops(ENDPOINTS[name], count, percent / 100, USUAL, points, "spread", within=days)
                share = mean(years, lambda one: one.warned < np.inf)
                print(f"{name}, sample {percent}%: {points:g} points within {days} days, warned {share:.0%}")


def snapshot(task, model):
    """A model's recorded grades as an endpoint that repeats them, and each item's tokens."""
    rows = sorted(recorded(task, model=model), key=lambda row: row["id"])
    with tempfile.TemporaryDirectory() as folder:
        right = passes(own_plan(Path(folder), rows, TASKS[task]), rows)
    tokens = [estimated_tokens(row["prompt"] + (row["output"] or "")) for row in rows]
    return Endpoint(np.array([row["id"] in right for row in rows], float)), np.array(tokens, float)


def march_and_june(count):
    """Each item was recorded once, so March repeats without noise until June takes over on a random day."""
    rng = np.random.default_rng(0)
    for task in TASKS:
        for models in (("gpt-4-0314", "gpt-4-0613"), ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613")):
            (march, tokens), (june, _) = (snapshot(task, model) for model in models)
            calm = year(Service(rng, march), tokens, 0.1)
            starts = rng.integers(8, 300, min(count, 50)).tolist()
            years = [year(Service(rng, march, change=(day, june)), tokens, 0.1, days=day + WITHIN) for day in starts]
            print(
                f"{task}, {models[0]} {march.score:.1f} to {june.score:.1f}: a quiet year "
                f"{(calm.samples + calm.full_looks) / 52:.1%} with {calm.triggers} triggers; "
                f"triggered {mean(years, lambda one: one.triggers > 0):.0%}; {found(years)}; "
                f"latest warning on day {max(one.warned for one in years):g}"
            )


if __name__ == "__main__":
    parts = {"quiet": quiet, "drops": dropped, "promises": promises, "recorded": march_and_june}
    for part in sys.argv[2:] or parts:
        parts[part](int(sys.argv[1]) if sys.argv[1:] else 1000)
