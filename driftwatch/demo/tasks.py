"""Made-up test sets. Their answers are checked as text, so that no sandbox is needed."""

import json
import random
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_TICKETS = {
    "billing": ("I was charged twice for order {n}.", "Please send the invoice for order {n}."),
    "delivery": ("Order {n} has not arrived.", "Can order {n} go to another address?"),
    "returns": ("Order {n} is the wrong size.", "How do I send back order {n}?"),
    "account": ("I cannot log in to see order {n}.", "Please remove order {n} from my profile."),
}


class DemoTask(NamedTuple):
    id: str
    input: str
    expected: str


def code_tasks(size: int) -> list[DemoTask]:
    numbers = random.Random(1).sample(range(10, 1000), size)
    return [
        DemoTask(f"code-{index}", f"What does sum(range({n})) return in Python?", str(sum(range(n))))
        for index, n in enumerate(numbers, 1)
    ]


def ticket_tasks(size: int) -> list[DemoTask]:
    kinds = [(team, text) for team, texts in _TICKETS.items() for text in texts]
    chosen = random.Random(2).choices(kinds, k=size)
    return [DemoTask(f"ticket-{n}", text.format(n=5000 + n), team) for n, (team, text) in enumerate(chosen, 1)]


def as_jsonl(rows: Iterable[Mapping[str, str]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
