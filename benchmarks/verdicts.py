"""Error rates and power of the verdicts, over simulated years of 5 baseline trials and 52 weekly looks.

python -m benchmarks.verdicts [--years 1000] [--seed 1] [WORD ...]    only the rows that hold every WORD
"""

import argparse
import time

import numpy as np

from driftwatch.stats import movement
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.suite_status import judge_suite
from tests.support import error_rates as year
from tests.support.simulated import ENDPOINTS, flaky, look

MAIN = ("500 items", "164 items", "nearly deterministic")
ROWS = [
    *[(year.quiet_movement, name, {"margin": 0}) for name in ENDPOINTS],
    (year.quiet_movement, "500 items", {"margin": 2}),
    *[(year.quiet_movement, name, {"margin": 2, "day": 0.5}) for name in MAIN],
    *[(year.quiet_checks, name, {}) for name in MAIN],
    *[(year.quiet_checks, name, {"day": 0.5}) for name in MAIN[:2]],
    *[
        (year.drop, name, {"points": points, "within": within, "margin": margin, **options})
        for name, points, within, margin in [("500 items", 2, 8, 1), ("164 items", 5, 4, 2)]
        for options in [{}, {"how": "spread"}, {"how": "flaky"}, {"day": 0.5}]
    ],
    *[(year.creep, name, {"points": 4}) for name in MAIN[:2]],
    (year.drop_in_checks, "500 items", {"points": 2, "terms": year.PRIVATE_TERMS}),
    (year.drop_in_checks, "164 items", {"points": 5, "terms": year.PINNED_TERMS}),
    *[(year.growing, "500 items", {"points": points}) for points in (0, 4)],
    (year.recovery, "500 items", {"points": 4}),
    (year.swap, "500 items", {"pairs": 10}),
    (year.paper_gain, "164 items", {"points": 3}),
    (year.paper_gain, "164 items", {"points": 3, "latest": 52}),
    (year.paper_gain, "164 items", {"points": 3, "day": 0.5}),
    (year.real_gain, "164 items", {"points": 3}),
    (year.real_gain, "164 items", {"points": 3, "earlier": 8}),
    (year.real_gain, "164 items", {"points": 3, "day": 0.5}),
    (year.real_gain, "164 items", {"points": 1.5}),
    (year.late_gain, "164 items", {"points": 3}),
]


def is_side_case(question, name, options):
    """Slow rows beyond the main claims, which run for three tenths of the years."""
    if question is year.quiet_movement:
        return name not in MAIN
    if question is year.quiet_checks:
        return "day" in options
    return question is year.real_gain and options != {"points": 3}


def milliseconds(call):
    times = []
    for _ in range(15):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return f"{1000 * np.median(times):.1f} ms"


def speed(rng, items, looks):
    trials = (rng.random((5 + looks, items)) < flaky(rng, items, 0.18)) * 1.0
    baseline, later = look(0, trials[:5]), tuple(look(1 + number, row) for number, row in enumerate(trials[5:]))
    alone = milliseconds(lambda: movement(trials[:5], trials[5:]))
    whole = milliseconds(lambda: judge_suite(History(baseline, later), SuiteTerms(2.0)))
    return f"movement {alone}; judge_suite {whole}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--years", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for number, (question, name, options) in enumerate(ROWS):
        shown = [f"{key}={getattr(value, 'margin', value)}" for key, value in options.items()]
        title = ", ".join([question.__name__, name, *shown]).replace("terms=", "margin=")
        if all(word in title for word in args.words):
            years = max(1, args.years * 3 // 10) if is_side_case(question, name, options) else args.years
            outcomes = year.measure(question, ENDPOINTS[name], years, seed=[args.seed, number], **options)
            told = [f"{key} {mean:.2f}" if "mean" in key else f"{key} {mean:.1%}" for key, mean in outcomes.items()]
            print(f"{title} ({years} years): {'; '.join(told)}", flush=True)
    for items, looks in [(500, 52), (500, 104), (10_000, 104)]:
        title = f"speed, {items} items, {looks} looks"
        if all(word in title for word in args.words):
            print(f"{title}: {speed(np.random.default_rng(args.seed), items, looks)}")


if __name__ == "__main__":
    main()
