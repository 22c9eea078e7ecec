"""The long run of the game in tests/support/mishaps.py: python -m benchmarks.mishaps [GAMES [WEEKS [FIRST_SEED]]]."""

import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.mishaps import Broken, Game
from tests.support.watch import Clock
from tests.support.web import Server


def play(seed: int, weeks: int) -> Counter[str]:
    with ExitStack() as stack:

        def serve(respond: object, port: int = 0) -> Server:
            server = Server(respond, port)
            stack.callback(server.stop)
            return server

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        game = Game(folder, serve, Clock(stack.enter_context(pytest.MonkeyPatch.context())), seed)
        try:
            game.play(weeks)
        except Broken as broken:
            print(f"Promise {broken.args[0]} is broken, {broken.args[1]}", flush=True)
            game.counts["broken"] += 1
        return game.counts


def main(games: int = 20, weeks: int = 26, first_seed: int = 100) -> int:
    counts = sum((play(seed, weeks) for seed in range(first_seed, first_seed + games)), Counter[str]())
    broken = counts.pop("broken", 0)
    print(f"{games} simulated games of {weeks} weeks, of which {broken} broke a promise")
    print("\n".join(f"{count:7,} {name}" for name, count in sorted(counts.items())))
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
