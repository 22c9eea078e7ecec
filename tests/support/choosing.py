"""A workspace of recorded models to compare and map."""

import itertools
import json

from driftwatch.stats.ratings import Game
from tests.support.running import Desk, write_rows
from tests.support.scoring import recorded

WORKED_ASSUMPTIONS = """\
owner: Support platform team
volume: 100,000
weights: {quality: 60, cost: 40}
costs:
  currency: USD
  shared: $400
  months: 6
  current: {per_request: 0.020}
  candidate: {per_request: 0.012, monthly: 200, one_off: 2 589}
canary: 5% of accounts for two weeks
rollback: [any unauthorised refund, recontact up by 2 points]
reassess: 2027-06-30
"""


def question(number, **columns):
    return {"id": f"q{number}", "input": f"Question {number}?", "expected": "yes"} | columns


class Contest(Desk):
    def ran(self, name, rows, protocol="p", trials=1, **keys):
        """The id of a run of these recorded rows."""
        self.record(name, rows, **keys)
        return self.cli("run", protocol, "--endpoint", name, "--trials", trials, "--json").json["run"]

    def record(self, name, rows, **keys):
        write_rows(self.root / f"{name}.out.jsonl", rows)
        return self.endpoint(name=name, api="replay", file=f"{name}.out.jsonl", **keys)

    def marked(self, name, marks, protocol="p", **keys):
        """`marks` has for each item a character an attempt: 1 passes, 0 fails, and ? gets no reply."""
        outputs = {"1": "yes", "0": f"no, says {name}", "?": None}
        rows = [{"id": f"q{n}", "output": outputs[mark]} for n, own in enumerate(marks) for mark in own]
        return self.ran(name, rows, protocol, len(marks[0]), **keys)

    def pair(self, both, fixed, regressed, neither=0, **columns):
        """Two runs, `old` and `new`. A column is a function of the item's number."""
        size = both + fixed + regressed + neither
        self.protocol([question(n, **{name: of(n) for name, of in columns.items()}) for n in range(size)])
        old = "1" * both + "0" * fixed + "1" * regressed + "0" * neither
        return self.marked("old", old), self.marked("new", "1" * (both + fixed) + "0" * (regressed + neither))

    def worked(self):
        """464 against 470 of 500."""
        return self.pair(452, 18, 12, 18, slice=lambda n: ("policy", "refunds", "spanish")[n % 3])

    def published(self, name, models, **keys):
        return [self.ran(model, recorded(name, model=model), **keys) for model in models]

    def compare(self, *arguments, code=0):
        self.result = self.cli("compare", *arguments, "--json")
        assert self.result.code == code, self.result.err
        return self.result.json["error"] if "error" in self.result.json else self.result.json_as("compare")

    def memo(self, runs, assumptions, *options, code=0):
        text = assumptions if isinstance(assumptions, str) else json.dumps(assumptions, indent=1)
        (self.root / "memo.yaml").write_text(text)
        found = self.compare(*runs, "--memo", "memo.yaml", *options, code=code)
        return found if code else found["memo"]

    def map(self, *arguments):
        result = self.cli("map", *arguments, "--json")
        assert result.code == 0, result.err
        return result.json_as("map")


def six_zones(desk):
    """Three runs of four attempts. q0 to q5 lie in the six zones in order, and q6 has a missing attempt."""
    desk.protocol([question(n) for n in range(8)])
    return [
        desk.marked("a", ["1111", "1111", "1110", "0000", "0100", "0000", "000?", "1110"]),
        desk.marked("b", ["1111", "1111", "0000", "1111", "0000", "0000", "0000", "1000"]),
        desk.marked("c", ["1111", "0110", "1111", "0000", "0000", "0000", "0000", "0000"]),
    ]


def simulated_games(random, strengths, items, tie=0.3):
    """Each player has one reply to an item, which meets all the others, so an item's games are dependent."""
    merits = random.gumbel(strengths, size=(items, len(strengths)))
    return [
        Game(item, first, second, 0.5 if abs(lead := row[first] - row[second]) < tie else float(lead > 0))
        for item, row in enumerate(merits)
        for first, second in itertools.combinations(range(len(strengths)), 2)
    ]
