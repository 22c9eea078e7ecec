"""Generates a long-context test: a made-up handbook with a rule near its start, and an exception further on.

A case keeps its question and answer at every length and position, so that only those differ between slices.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

CaseKind = Literal["combine", "retrieve", "conflict", "irrelevant"]

BYTES_PER_TOKEN = 4
_RULE_POSITION = 2

_GOODS = ("cameras", "headphones", "kettles", "lamps", "monitors", "printers", "routers", "speakers", "tablets")
_CONDITIONS = ("refurbished", "ex-display", "engraved", "clearance", "imported")
_OTHER_GOODS = ("bicycles", "blankets", "desks", "drills", "fans", "kayaks", "mirrors", "rugs", "scales", "tents")
_TEAMS = ("the dispatch desk", "the finance office", "the night shift", "the repair bench", "the stock room")
_FILLERS = (
    "Deliveries of {goods} are counted by {team} within {number} hours, and any shortfall is noted in the log.",
    "Shelves that hold {goods} are inspected every {number} days. Loose brackets are reported to {team}.",
    "Invoices for {goods} stay on file for {number} months, after which {team} may archive them.",
    "No more than {number} boxes of {goods} may stand on one pallet without the consent of {team}.",
    "The standard return period for {goods} is {number} days, unless a later section says otherwise.",
    "For {condition} {goods}, the return period is {small} days shorter than the standard one.",
    "New staff spend {small} days with {team} before they advise customers on {goods}.",
    "Price labels on {condition} {goods} are checked by {team} every {small} weeks.",
)


@dataclass(frozen=True)
class _Case:
    rule: str
    second: str
    question: str
    answer: int


def generate(
    lengths: Sequence[int], positions: Sequence[int], kinds: Sequence[CaseKind], cases: int, seed: int
) -> Iterator[dict[str, str]]:
    """Yield the rows of a suite. Lengths are in tokens, and positions in per cent of the handbook."""
    for kind, length, position, number in product(kinds, lengths, positions, range(1, cases + 1)):
        case = _case(kind, random.Random(f"{seed} {kind} {number}"))
        sections = _filler(length * BYTES_PER_TOKEN - 400, random.Random(f"{seed} {number}"))
        first = len(sections) * _RULE_POSITION // 100
        sections.insert(max(first, len(sections) * position // 100), case.second)
        sections.insert(first, case.rule)
        handbook = "\n".join(f"{index}. {text}" for index, text in enumerate(sections, 1))
        yield {
            "id": f"{kind}-{length}-{position}-{number}",
            "input": f"Store handbook\n\n{handbook}\n\n{case.question} Answer with the number of days only.",
            "expected": str(case.answer),
            "slice": f"{kind}, {length} tokens, at {position}%",
        }


def _case(kind: CaseKind, rng: random.Random) -> _Case:
    goods, (condition, other) = rng.choice(_GOODS), rng.sample(_CONDITIONS, 2)
    days, fewer = rng.randrange(31, 90), rng.randrange(3, 15)
    rule = f"The standard return period for {goods} is {days} days, unless a later section says otherwise."
    question = f"How many days does a customer have to return {condition} {goods}?"
    if kind == "retrieve":
        second = f"For {condition} {goods}, the return period is {days - fewer} days."
    elif kind == "conflict":
        second = f"The earlier rule on {goods} is withdrawn. Their standard return period is now {days - fewer} days."
    else:
        excepted = condition if kind == "combine" else other
        second = f"For {excepted} {goods}, the return period is {fewer} days shorter than the standard one."
    return _Case(rule, second, question, days if kind == "irrelevant" else days - fewer)


def _filler(size: int, rng: random.Random) -> list[str]:
    """Return `size` bytes of sections about other goods, some of which resemble the rule and its exception."""
    sections: list[str] = []
    while size > 0:
        words = {"goods": rng.choice(_OTHER_GOODS), "condition": rng.choice(_CONDITIONS), "team": rng.choice(_TEAMS)}
        sections.append(rng.choice(_FILLERS).format(**words, number=rng.randrange(15, 90), small=rng.randrange(2, 15)))
        size -= len(sections[-1]) + len(str(len(sections))) + 3
    return sections
