"""Creates a run's row in the store, or continues the run that an interruption or a spending cap stopped."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from driftwatch import __version__
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.text import one_line
from driftwatch.measure.job import Job
from driftwatch.reproduce.endpoints.client import ModelClient
from driftwatch.reproduce.endpoints.prices import ListPrice
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.lock import read_lock
from driftwatch.store import blobs
from driftwatch.store.jobs import RESUMABLE_FOR, JobKind, JobRow
from driftwatch.store.run_records import copy_records
from driftwatch.store.run_tasks import put_tasks
from driftwatch.store.runs import Run, RunRow, load_runs

_HARNESS_STOPS = ("cap", "grader", "harness")
"""The failures after which the next run of a harness goes on from the replies that were bought."""


@dataclass
class RunHandle:
    """The state that the threads of one job share when several clauses need the same run."""

    job: Job
    id: str
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held while trials are added."""
    tried: bool = False
    """Whether this process has already tried the run's trials."""

    def load(self) -> Run:
        with self.job.store.read() as session:
            return load_runs(session, [self.id])[self.id]


def open_run(
    job: Job,
    plan: Plan,
    endpoint: str,
    model: str | None,
    identity: dict[str, Any],
    clients: Sequence[ModelClient],
    origin: Run | None = None,
) -> RunHandle:
    """Return this job's run of the plan on the endpoint, after storing its row if it is new.

    The id is a hash of the job, endpoint, model, `identity` and protocol, so a resumed job finds the run, and no other
    job or model can. `clients` are those that will be called. `origin` is the run whose replies a regrade uses.
    """

    def id_in(job_id: str) -> str:
        return sha256(canonical_json([job_id, endpoint, model, identity, plan.digest]))[:16]

    def create() -> RunHandle:
        with job.store.write() as session:
            if session.get(RunRow, run_id) is None:
                row = RunRow(
                    id=run_id,
                    job=job.id,
                    endpoint=endpoint,
                    model=model and one_line(model),
                    protocol=plan.protocol.id,
                    digest=plan.digest,
                    at=origin.at if origin else job.clock(),
                    items=blobs.put(session, canonical_json([item.id for item in plan.items])),
                    tasks=put_tasks(session, plan.items),
                    manifest=blobs.put(session, canonical_json(plan.manifest)),
                    settings=json.dumps(identity | _settings(plan, clients)),
                    regraded_from=origin.replies_run if origin else None,
                    cost=0.0 if any(client.price for client in clients) else None,
                )
                session.add(row)
                _copy_stopped_run(session, job, row, id_in, _HARNESS_STOPS if plan.listing else ("cap",))
        return RunHandle(job, run_id)

    run_id = id_in(job.id)
    return job.once(("run", run_id), create)


def _settings(plan: Plan, clients: Sequence[ModelClient]) -> dict[str, Any]:
    return {
        "samples": plan.protocol.attempts.samples,
        "subset": plan.subset,
        "provider_defaults": plan.protocol.decode.provider_defaults(),
        "prohibited": plan.protocol.prohibited_names(),
        "concurrency": clients[0].endpoint.slots if clients else None,
        "driftwatch": __version__,
        "list_priced": [client.name for client in clients if isinstance(client.price, ListPrice)],
    }


def _copy_stopped_run(
    session: Session, job: Job, row: RunRow, id_in: Callable[[str], str], kinds: Sequence[str]
) -> None:
    """Copy the records of the same run in this command's last job to a new run, if such a failure stopped that job.

    `id_in` gives the run's id in a job. Replies that a verdict or a baseline rests on would count twice, so those of a
    check and of a pinned run are never copied.
    """
    if job.kind is JobKind.CHECK:
        return
    command = session.get_one(JobRow, job.id).command
    recent = select(JobRow.id).where(
        JobRow.command == command, JobRow.id != job.id, JobRow.started_at > job.clock() - RESUMABLE_FOR
    )
    jobs = session.exec(recent.order_by(col(JobRow.started_at).desc())).all()
    runs = (session.get(RunRow, id_in(name)) for name in jobs)
    if (earlier := next(filter(None, runs), None)) is None:
        return
    failures = session.exec(select(RunRow.failure).where(RunRow.job == earlier.job))
    was_stopped = any(failure and json.loads(failure)["kind"] in kinds for failure in failures)
    if was_stopped and abs(row.at - earlier.at) < RESUMABLE_FOR and not _is_pinned(job, earlier.id):
        row.at = earlier.at
        copy_records(session, earlier, row)


def _is_pinned(job: Job, run: str) -> bool:
    clauses = read_lock(job.workspace.root).clauses.values() if job.kind is JobKind.PIN else ()
    return any(run in pin.runs for clause in clauses for pin in clause.suites.values())
