"""`store rebuild-lock`: write the store's pins to the lock, wherever the two disagree."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed
from driftwatch.measure.clauses.pin_states import compare_with_store
from driftwatch.measure.job import start_job
from driftwatch.spec.lock import LOCK_FILE, Lock, read_lock, write_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store import pins
from driftwatch.store.engines import store_folder
from driftwatch.store.jobs import JobKind


@dataclass(frozen=True)
class RebuildResult:
    clauses: list[str]
    replaced: Path | None
    """The copy of the old lock."""


def rebuild_lock(workspace: Workspace, now: datetime) -> RebuildResult:
    """Rebuild the lock. A clause that the lock has right, or that only the lock has, is left as it is."""
    root = workspace.root
    try:
        lock, is_damaged = read_lock(root), False
    except InputError:
        lock, is_damaged = Lock(), True
    with start_job(workspace, JobKind.REBUILD_LOCK) as job:
        with job.store.read() as session:
            states, recorded = compare_with_store(session, lock), pins.latest_digests(session)
        wrong = {
            name: state.pin
            for name, state in states.items()
            if state.fault or (name in recorded and name not in lock.clauses)
        }
        lacking = [name for name in wrong if name not in recorded]
        if lacking or (not wrong and (is_damaged or not lock.clauses)):
            problem = f"the store has no copy of {f'the pin of {listed(lacking)}' if lacking else 'any pin'}"
            raise InputError(problem, where=LOCK_FILE, fix="Restore the lock from git.")
        backup = None
        if wrong and (root / LOCK_FILE).exists():
            backup = Path(
                shutil.copy(root / LOCK_FILE, store_folder(root) / f"replaced-{now:%Y%m%d-%H%M%S-%f}.lock.json")
            )
        if wrong:
            write_lock(root, Lock(clauses=lock.clauses | wrong))
    return RebuildResult(list(wrong), backup)
