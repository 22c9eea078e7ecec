"""The attempts that people can label, and a blinded sample of them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from driftwatch.base.files import canonical_json, sha256
from driftwatch.measure.runs.run_views import StoredAttempts
from driftwatch.reproduce.items import LETTERS, Item, lettered
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import Key
from driftwatch.store.run_tasks import Task, tasks_of
from driftwatch.store.runs import Run, manifest_of_run


@dataclass(frozen=True)
class SampleRow:
    """One row of the sheet. Nothing in it tells the model, the item's id or the grade."""

    key: str
    task: str
    reference: str
    reply: str


class RunUnderReview:
    """A run, as a review sees it."""

    def __init__(self, session: Session, run: Run) -> None:
        self.run, self.manifest = run, manifest_of_run(session, run.id)
        self.attempts = StoredAttempts(session, run, set(run.items), bodies=False)
        self.columns = {item: column for column, item in enumerate(run.items)}

    def every_key(self) -> Iterable[Key]:
        samples = range(self.run.settings["samples"])
        return (Key(trial, item, n) for trial in range(self.run.trials) for item in self.run.items for n in samples)

    def code(self, key: Key) -> str:
        """The same for every grading of the same reply, so that one sheet serves them all."""
        return sha256(canonical_json([self.run.regraded_from or self.run.id, *key]))[:12]

    def bar(self, key: Key) -> str | None:
        """Why no label can stand on the attempt."""
        if not self.attempts.said(key):
            return "it has no reply"
        outcome = self.attempts.outcomes.get(key)
        if outcome and set(outcome.prohibited or ()) & self.manifest.get("prohibited", {}).keys():
            return "it broke a rule under 'prohibited', so it cannot pass"
        return None


def draw(
    session: Session, reviewed: RunUnderReview, plan: Plan | None, size: int, *, only_unknown: bool
) -> list[SampleRow]:
    """Attempts without a label, in an order that owes nothing to their grades. A repeated reply is listed once.

    `plan` is the run's own, if its files are still as they were. Without it a task is only the item's input.
    """
    attempts, tasks = reviewed.attempts, tasks_of(session, reviewed.run.id)
    items = {item.id: item for item in plan.items} if plan else {}
    seen = {(key.item, _reply(attempts.said(key))) for key in attempts.labels if not only_unknown}
    entries: list[SampleRow] = []
    for key in sorted(reviewed.every_key(), key=reviewed.code):
        is_graded = attempts.outcome(key, reviewed.columns[key.item]).status in ("passed", "failed")
        if key in attempts.labels or reviewed.bar(key) or (only_unknown and is_graded):
            continue
        said, item = attempts.said(key), items.get(key.item)
        if (key.item, reply := _reply(said)) in seen and not only_unknown:
            continue
        seen.add((key.item, reply))
        task = _conversation(plan, item, said) if plan and item else _question(tasks[key.item])
        name = f"r{reviewed.run.id[:8]}-{reviewed.code(key)}"
        entries.append(SampleRow(name, task, _reference(item or tasks[key.item]), reply))
        if len(entries) == size:
            break
    return entries


def _question(task: Task) -> str:
    return "\n".join(filter(None, (task.input, lettered(task.choices))))


def _conversation(plan: Plan, item: Item, said: Sequence[Reply]) -> str:
    turns = [(turn["role"], turn["content"]) for turn in plan.prompt(item).turns()]
    for reply, follow_up in zip(said[:-1], plan.follow_ups(item), strict=False):
        turns += [("assistant", reply.text), ("user", follow_up)]
    return turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role.capitalize()}: {text}" for role, text in turns)


def _reference(item: Item | Task) -> str:
    expected = item.expected
    if item.choices and expected in tuple(LETTERS[: len(item.choices)]):
        expected = f"{expected}. {item.choices[LETTERS.index(expected)]}"
    context = item.context if isinstance(item, Item) else None
    parts = [] if expected is None else [_text(expected)]
    return "\n\n".join([*parts, *(f"{name}: {_text(cell)}" for name, cell in (context or {}).items())])


def _reply(said: Sequence[Reply]) -> str:
    reply = said[-1]
    calls = [f"Calls {call.name}: {_text(call.arguments)}" for call in reply.tool_calls]
    return "\n\n".join([reply.text, *calls, *([f"Effects: {_text(reply.effects)}"] if reply.effects else [])])


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def guidance(manifest: dict[str, Any]) -> list[str]:
    """What the reviewer is to judge by: the same as the judge."""
    scorer = manifest.get("scorer", {})
    lines = [
        "In the column 'label' write pass, fail or unsure. Rows left blank are passed over. Keep the column 'key'."
    ]
    if "rubric" not in scorer:
        return [*lines, "A reply passes if it does the task rightly. The reference, where there is one, is right."]
    lines.append(scorer["rubric"])
    for name, dimension in scorer["dimensions"].items():
        low, high = dimension["range"]
        least = dimension.get("at_least", low if "pass_at" in scorer else high)
        needed = f"; a pass needs {least}" if least > low else ""
        lines.append(f"{name} ({low} to {high}{needed}) {dimension.get('description', '')}".rstrip())
    lines += [f"A pass needs a total of {scorer['pass_at']}."] if "pass_at" in scorer else []
    return lines + [f"Prohibited, and always a fail: {text}" for text in scorer["prohibited"].values()]
