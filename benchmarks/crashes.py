"""A check killed at random moments, and on a disk that fills at random points, each time run again.

python -m benchmarks.crashes [--kills 200] [--full-disks 20] [--postgres] [--seed 1]

Every round must end with one finding, a store that verifies, and the alert delivered under one id on each channel.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.support.buyer import Buyer
from tests.support.mail import Mailbox
from tests.support.postgres import postgres_server
from tests.support.stores import WHOLE, Episode, ended, shrink, sql, start_check
from tests.support.web import Server

MOST_ROOM = 500_000


def stage_of(buyer):
    """How far the check had come."""
    if not sql(buyer, "SELECT id FROM finding"):
        return "while measuring" if buyer.paid else "before the first request"
    return "with an alert owed" if sql(buyer, "SELECT id FROM alert WHERE delivered_at IS NULL") else "after delivery"


def killed(episode, rounds, rng):
    """A kill that comes too late does not count, and tells how long a check takes on this machine now."""
    longest = 600.0
    while rounds:
        episode.rewind()
        process, start = start_check(episode.buyer.root), time.monotonic()
        process.join(rng.uniform(0, longest))
        process.kill()
        if ended(process) == -signal.SIGKILL:
            rounds, longest = rounds - 1, longest * 1.02
            yield f"killed {stage_of(episode.buyer)}", episode.mend()
        else:
            longest = time.monotonic() - start


def starved(episode, rounds, rng):
    for _ in range(rounds):
        episode.rewind()
        code = ended(start_check(episode.buyer.root, room=rng.randrange(1, MOST_ROOM)))
        yield f"exit {code} on a full disk", episode.mend() if code in (1, 3) else {"exit": code}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--full-disks", type=int, default=20)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, counts, failures = random.Random(options.seed), Counter(), 0
    with ExitStack() as stack:
        stack.callback((mailbox := Mailbox()).stop)
        buyer = shrink(Buyer(Path(stack.enter_context(tempfile.TemporaryDirectory())), Server, mailbox))
        buyer.clause["trials"]["max"] = 2
        if options.postgres:
            buyer.settings["database"], options.full_disks = stack.enter_context(postgres_server()), 0
        assert buyer("pin").code == 0
        episode = Episode(buyer)
        for rounds in (killed(episode, options.kills, rng), starved(episode, options.full_disks, rng)):
            for stage, outcome in rounds:
                counts[stage] += 1
                if outcome != WHOLE:
                    failures += 1
                    print(f"FAILED, {stage}: {outcome}", flush=True)
                if counts.total() % 10 == 0:
                    print(f"{counts.total()} rounds, {failures} failed", file=sys.stderr, flush=True)
    for stage, number in sorted(counts.items()):
        print(f"{number:4}  {stage}")
    print(f"{counts.total() - failures} of {counts.total()} rounds ended whole")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
