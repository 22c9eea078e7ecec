"""Error rates and power of the verdicts, over simulated years of the daily job.

python -m benchmarks.verdicts [--years 1000] [--seed 1] [WORD ...]    only the rows that hold every WORD
"""

import argparse

from tests.support import error_rates as year
from tests.support.simulated import ENDPOINTS

LARGE, SMALL, USUAL = "500 items", "164 items", "day SD 0.5"
ROWS = [
    *[(year.quiet, SMALL, weather, {}) for weather in year.WEATHER if weather != "day SD 1.5"],
    (year.quiet, "graded scores", USUAL, {}),
    (year.quiet, "30 items", "day SD 1.5", {}),
    *[(year.quiet, LARGE, weather, {}) for weather in (USUAL, "slow load")],
    (year.quiet, SMALL, USUAL, {"daily": False}),
    (year.drop, SMALL, USUAL, {"points": 5, "weeks": 2}),
    (year.drop, SMALL, USUAL, {"points": 5, "weeks": 2, "how": "spread"}),
    (year.drop, LARGE, USUAL, {"points": 2, "weeks": 8}),
    (year.drop, LARGE, USUAL, {"points": 2, "weeks": 8, "how": "spread"}),
    (year.drop, LARGE, USUAL, {"points": 2, "weeks": 8, "how": "flaky"}),
    (year.card_gain, SMALL, "days alike", {"card": 3, "served": 0, "weeks": 0}),
    (year.card_gain, SMALL, USUAL, {"card": 3, "served": 0, "weeks": 0}),
    (year.card_gain, SMALL, USUAL, {"card": 6, "served": 3}),
]
SIDE_ROWS = [
    *[(year.quiet, name, "days alike", {}) for name in ("nearly deterministic", "rare failures")],
    *[(year.quiet, SMALL, weather, {"daily": False}) for weather in ("one bad day", "three back ends")],
    *[(year.quiet_movement, SMALL, weather, {}) for weather in ("days alike", USUAL, "one bad day")],
    (year.stays_met, SMALL, USUAL, {}),
    (year.would_have_shown, SMALL, USUAL, {}),
    (year.would_have_shown, LARGE, USUAL, {}),
    (year.drop, SMALL, USUAL, {"points": 5, "weeks": 8, "daily": False}),
    (year.drop, SMALL, USUAL, {"points": 5, "weeks": 2, "how": "spread", "days": (1, 7)}),
    (year.drop, SMALL, USUAL, {"points": 5, "weeks": 2, "days": (1, 7)}),
    (year.drop, SMALL, "three back ends", {"points": 5, "weeks": 2}),
    (year.creep, LARGE, USUAL, {"points": 4}),
    (year.creep, LARGE, USUAL, {"points": 4, "grows": True}),
    (year.recovery, LARGE, USUAL, {"points": 4}),
    (year.swap, LARGE, USUAL, {"pairs": 10}),
    (year.card_gain, SMALL, USUAL, {"card": 3, "served": 0, "weeks": 0, "latest": 7}),
    (year.card_gain, SMALL, USUAL, {"card": 3, "served": 0}),
    (year.card_gain, SMALL, USUAL, {"card": 6, "served": 0}),
    (year.card_gain, SMALL, USUAL, {"card": 3, "served": 3, "earlier": 8, "latest": 84}),
    (year.card_gain, LARGE, USUAL, {"card": 3, "served": 3, "items": 100}),
]
"""Questions beyond the main claims, which run for three tenths of the years."""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--years", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for number, (question, name, weather, options) in enumerate([*ROWS, *SIDE_ROWS]):
        title = ", ".join([question.__name__, name, weather, *(f"{key}={value}" for key, value in options.items())])
        if all(word in title for word in args.words):
            years = args.years if number < len(ROWS) else max(1, args.years * 3 // 10)
            outcomes = year.measure(question, ENDPOINTS[name], weather, years, seed=[args.seed, number], **options)
            told = [f"{key} {mean:.1f}" if "mean" in key else f"{key} {mean:.1%}" for key, mean in outcomes.items()]
            print(f"{title} ({years} years): {'; '.join(told)}", flush=True)


if __name__ == "__main__":
    main()
