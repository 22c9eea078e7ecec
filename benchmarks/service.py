"""False alarms and power of `service_changed`, over simulated years of 5 baseline trials and weekly looks.

python -m benchmarks.service [--years 1000] [--seed 1] [WORD ...]    only the rows that hold every WORD
"""

import argparse

from tests.support import service_years as year
from tests.support.service_years import Service

SERVICES = {
    "164 items": Service(),
    "30 items": Service(items=30),
    "10% of 500 items": Service(items=500, sample=0.1),
    "164 items, rough load": Service(day_spread=0.25, load_spread=0.15, congested_days=0.15, slow_spells=6),
}
ROWS = [
    *[(year.quiet, name, {}) for name in SERVICES],
    *[(year.tokens_change, name, {"factor": 2}) for name in list(SERVICES)[:3]],
    *[(year.tokens_change, "164 items", {"factor": factor}) for factor in (0.5, 1.25, 1.5)],
    *[(year.latency_change, "164 items", {"factor": factor}) for factor in (2, 4)],
]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--years", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for number, (question, name, options) in enumerate(ROWS):
        title = ", ".join([question.__name__, name, *(f"{key}={value}" for key, value in options.items())])
        if all(word in title for word in args.words):
            outcomes = year.rates(question, SERVICES[name], args.years, [args.seed, number], **options)
            told = "; ".join(f"{key} {share:.1%}" for key, share in outcomes.items())
            print(f"{title} ({args.years} simulated years): {told}", flush=True)


if __name__ == "__main__":
    main()
