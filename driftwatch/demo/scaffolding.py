"""Writes a new workspace, with made-up test sets whose answers are checked as text, so that no sandbox is needed."""

import json
import os
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from driftwatch.base.files import write_atomically
from driftwatch.base.templates import render
from driftwatch.spec.clause import Trials
from driftwatch.spec.decode_settings import ROOMY_BUDGET
from driftwatch.spec.schemas import file_schemas
from driftwatch.spec.workspace import SETTINGS_FILE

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


def write_new(root: Path, files: Mapping[str, str]) -> list[str]:
    """Write the files that do not exist yet, renew the schemas, and return the names that were written."""
    new = {name: text for name, text in files.items() if not os.path.lexists(root / name)}
    schemas = {f"schemas/{name}": text for name, text in file_schemas().items()}
    new |= {name: text for name, text in schemas.items() if _may_renew(root / name, text)}
    for name, text in new.items():
        write_atomically(root / name, text.encode())
    return list(new)


def _may_renew(path: Path, schema: str) -> bool:
    """Whether the file is absent, or is this schema as some release wrote it."""
    if not path.is_file() or path.is_symlink():
        return not os.path.lexists(path)
    try:
        old, new = json.loads(path.read_bytes()), json.loads(schema)
        return all(old[key] == new[key] for key in ("$schema", "title")) and "$defs" in old
    except (OSError, ValueError, LookupError, TypeError):
        return False


def suite_files(code_id: str, code: Sequence[DemoTask], tickets_id: str, tickets: Sequence[DemoTask]) -> dict[str, str]:
    files = {}
    suites = ((code_id, code, "code-protocol.yaml"), (tickets_id, tickets, "tickets-protocol.yaml"))
    for name, tasks, template in suites:
        files[f"protocols/{name}.yaml"] = render(__package__, template, {"id": name, "budget": ROOMY_BUDGET})
        files[f"suites/{name}.jsonl"] = as_jsonl(task._asdict() for task in tasks)
    return files


def init_workspace(root: Path, *, example: bool) -> list[str]:
    """Start a workspace. The example in it runs as it is, on a made-up card and made-up replies."""
    if (root / SETTINGS_FILE).exists():
        return write_new(root, {})
    files = {SETTINGS_FILE: render(__package__, "new-workspace.yaml", {"example": example})}
    if example:
        code, tickets = code_tasks(25), ticket_tasks(20)
        wrong = {task.id for task in (*code[:4], *tickets[:2])}
        replies = [
            {"id": task.id, "output": "I am not sure." if task.id in wrong else task.expected}
            for task in (*code, *tickets)
        ]
        files |= {
            "clauses/example.yaml": render(__package__, "new-clause.yaml", {}),
            "cards/example.md": render(__package__, "new-card.md", {}),
            "recorded/example.jsonl": as_jsonl(replies * Trials().baseline),
            **suite_files("example-code", code, "example-tickets", tickets),
        }
    return write_new(root, files)
