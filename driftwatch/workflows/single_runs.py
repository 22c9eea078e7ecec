"""The steps of `run`, `show` and `regrade`, which work on one run outside any clause."""

from collections.abc import Sequence

from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.base.text import one_line, suggest
from driftwatch.measure.job import start_job
from driftwatch.measure.runs.estimates import RunEstimate, estimate, estimate_regrade
from driftwatch.measure.runs.past_usage import PastUsage, open_past_usage
from driftwatch.measure.runs.regrade_run import regrade, replies_to_regrade, require_not_imported
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.measure.runs.take_run import measure, run_job
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, find_run
from driftwatch.store.store import Store


def take_single_run(
    workspace: Workspace, plan: Plan, endpoint: str, trials: int, max_cost: float | None, progress: Progress
) -> Run:
    with run_job(workspace, plan, endpoint, progress=progress) as job:
        return measure(job, plan, endpoint, trials, max_cost=max_cost)


def forecast_run(workspace: Workspace, plan: Plan, endpoint: str, trials: int) -> RunEstimate:
    with open_past_usage(workspace) as past:
        return estimate(workspace, plan, endpoint, trials, past)


def read_run(workspace: Workspace, run_id: str, items: Sequence[str], *, only_failed: bool, bodies: bool) -> StoredRun:
    """Load a run with the named items, or with all of them if none is named."""
    with Store.open(workspace) as store, store.read() as session:
        run = find_run(session, run_id)
        if unknown := sorted(set(items) - set(run.items)):
            fix = suggest(unknown[0], run.items) if len(run.items) <= 20 else f"Its ids look like '{run.items[0]}'."
            raise InputError(f"run {run.id} has no item '{one_line(unknown[0], 60)}'", fix=fix)
        chosen = [item for item in items or run.items if not only_failed or run.worst_status(item) != "passed"]
        return StoredRun(session, run, chosen, bodies=bodies)


def find_run_to_regrade(workspace: Workspace, run_id: str) -> Run:
    with Store.open(workspace) as store, store.read() as session:
        origin = find_run(session, run_id)
    require_not_imported(origin)
    return origin


def regrade_single_run(
    workspace: Workspace, origin: Run, plan: Plan, max_cost: float | None, progress: Progress
) -> Run:
    with start_job(workspace, JobKind.REGRADE, plan.digest[:16], progress=progress) as job:
        return regrade(job, origin.id, plan, max_cost=max_cost)


def forecast_regrade(workspace: Workspace, origin: Run, plan: Plan) -> RunEstimate:
    """Estimate a regrade's cost. Raises InputError if the regrade itself would be refused."""
    with Store.open(workspace) as store:
        replies_to_regrade(store, origin.id, plan)
        return estimate_regrade(workspace, plan, origin.endpoint, origin.trials, PastUsage(workspace, store))
