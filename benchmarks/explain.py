"""How often the 95% intervals of `explain` hold the true parts of a simulated vendor's gain.

python -m benchmarks.explain [RUNS]            `pin` and `explain` over HTTP, RUNS times for each vendor
python -m benchmarks.explain [RUNS] --scores   the same statistics on drawn scores, without a workspace
"""

import argparse
import tempfile
from pathlib import Path

from tests.support import vendors
from tests.support.web import Server


def through_the_commands(story, seed):
    vendor = vendors.Vendor(seed)
    server = Server(vendor)
    try:
        with tempfile.TemporaryDirectory() as folder:
            return vendors.play(Path(folder), server.url, vendor, story).json
    finally:
        server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=int, nargs="?", default=200)
    parser.add_argument("--scores", action="store_true")
    options = parser.parse_args()
    explain = vendors.simulate if options.scores else through_the_commands
    for number, (name, story) in enumerate(vendors.STORIES.items()):
        seeds = range(number * options.runs, (number + 1) * options.runs)
        held = [vendors.covered(explain(story, seed), story) for seed in seeds]
        shares = (
            f"{part} {value:+.1f}: {sum(one[part] for one in held) / len(held):.1%}"
            for part, value in story.truth.items()
        )
        print(f"{name:<32}{'   '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
