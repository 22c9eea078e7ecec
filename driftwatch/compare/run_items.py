"""Runs, their items and their replies, as a comparison and a map show them."""

import gc
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlmodel import Session

from driftwatch.measure.runs import run_views
from driftwatch.measure.runs.run_views import View
from driftwatch.reproduce.items import LETTERS
from driftwatch.store import blobs
from driftwatch.store.run_tasks import Task
from driftwatch.store.runs import Run, RunRow

AttemptsByItem = dict[str, list[View]]
"""By item, in the order of trials and samples."""


def attempts_of(session: Session, run: Run) -> AttemptsByItem:
    """The collector is paused: these records hold no cycles, and scanning them took a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        return {item["id"]: item["attempts"] for item in run_views.items(session, run, set(run.items), bodies=False)}
    finally:
        if was_on:
            gc.enable()


def manifest_of_run(session: Session, run: Run) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(blobs.get(session, session.get_one(RunRow, run.id).manifest))
    return manifest


def names_of(runs: Sequence[Run]) -> list[str]:
    """For each run the plainest name that tells it from the others."""
    names = [run.endpoint for run in runs]
    marks = (
        [run.model or "" for run in runs],
        [run.protocol for run in runs],
        [run.at.date().isoformat() for run in runs],
        [run.id[:6] for run in runs],
        [f"#{number}" for number in range(1, len(runs) + 1)],
    )
    for mark in marks:
        variety = Counter(name for name, _ in set(zip(names, mark, strict=True)))
        names = [f"{name}, {own}" if variety[name] > 1 and own else name for name, own in zip(names, mark, strict=True)]
    return names


def question_of(task: Task) -> str:
    """All that the item asks, as one text."""
    parts = [f"[{role}] {text}" for role, text in task.history]
    is_conversation = bool(task.history or task.follow_ups)
    parts += [f"[user] {text}" if is_conversation else text for text in (task.input, *task.follow_ups) if text]
    parts += [f"{name}: {as_text(value)}" for name, value in (task.shown or {}).items()]
    choices = "\n".join(f"{letter}. {choice}" for letter, choice in zip(LETTERS, task.choices, strict=False))
    return "\n\n".join(filter(None, [*parts, choices]))


def reply_of(attempt: View) -> str | None:
    """All that the attempt said and did, as one text. None where it has no reply."""
    deeds = [f"[{name}] {as_text(attempt[name])}" for name in ("tool_calls", "effects") if attempt[name]]
    if attempt["output"] is None and not deeds:
        return None
    return "\n\n".join(filter(None, [attempt["output"], *deeds]))


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
