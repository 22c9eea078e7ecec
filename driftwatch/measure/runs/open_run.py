"""Creates a run's row in the store, or finds the row that an interrupted job left."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from driftwatch import __version__
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.text import one_line
from driftwatch.measure.job import Job
from driftwatch.measure.runs.resume_after_cap import copy_capped_run
from driftwatch.reproduce.endpoints.client import ModelClient
from driftwatch.reproduce.endpoints.prices import ListPrice
from driftwatch.reproduce.plan import Plan
from driftwatch.store import blobs
from driftwatch.store.run_tasks import put_tasks
from driftwatch.store.runs import Run, RunRow, load_runs


@dataclass
class RunHandle:
    """The state that the threads of one job share when several clauses need the same run."""

    job: Job
    id: str
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held while trials are added."""
    measured: bool = False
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
                copy_capped_run(session, job, row, id_in)
        return RunHandle(job, run_id)

    run_id = id_in(job.id)
    return job.once(("run", run_id), create)


def _settings(plan: Plan, clients: Sequence[ModelClient]) -> dict[str, Any]:
    return {
        "samples": plan.protocol.attempts.samples,
        "subset": plan.subset,
        "provider_defaults": plan.protocol.decode.provider_defaults(),
        "prohibited": plan.protocol.prohibited_names(),
        "driftwatch": __version__,
        "list_priced": [client.name for client in clients if isinstance(client.price, ListPrice)],
    }
