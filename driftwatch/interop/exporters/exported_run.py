"""A run with all that an export says of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from driftwatch.measure.runs import run_views
from driftwatch.measure.runs.run_views import View
from driftwatch.store import blobs
from driftwatch.store.run_tasks import Task, tasks_of
from driftwatch.store.runs import Run, RunRow


@dataclass(frozen=True)
class Exported:
    run: Run
    protocol: dict[str, Any]
    """As its digest was taken of it."""
    tasks: dict[str, Task]
    attempts: run_views.StoredAttempts
    withheld: bool = False
    """It is of a private suite, and the audience may see no id, slice or text of it."""

    def items(self) -> Iterator[tuple[Task, View]]:
        return ((self.tasks[item["id"]], item) for item in self.attempts.items())


def load_exported(session: Session, run: Run, *, withheld: bool = False) -> Exported:
    tasks = tasks_of(session, run.id)
    manifest = json.loads(blobs.get(session, session.get_one(RunRow, run.id).manifest))
    return Exported(
        run, manifest, tasks, run_views.StoredAttempts(session, run, set(run.items), bodies=False), withheld
    )
