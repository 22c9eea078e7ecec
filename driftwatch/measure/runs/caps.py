"""Chooses the spending caps for a run."""

from collections.abc import Sequence

from driftwatch.base.errors import InputError
from driftwatch.measure.job import Job
from driftwatch.measure.runs.estimates import grading_loads, run_loads
from driftwatch.measure.runs.past_usage import PastUsage
from driftwatch.reproduce.endpoints.client import ModelClient
from driftwatch.reproduce.messages import Usage
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.runner.budgets import Budget, CostCap, DefaultCap
from driftwatch.store.jobs import JobKind
from driftwatch.store.run_records import spent
from driftwatch.store.runs import Run

_REUSE = "Within a day, the replies so far are not bought again."


def budgets_of(
    job: Job, plan: Plan, run: Run, trials: int, clients: Sequence[ModelClient], max_cost: float | None
) -> list[Budget]:
    """Return the caps on `trials` more trials: the user's, and a default cap for each endpoint that those miss."""
    budgets = _user_caps(job, run.id, max_cost)
    uncapped = [client for client in clients if not (client.free or any(budget.covers(client) for budget in budgets))]
    if not uncapped:
        return budgets
    past = job.once("past use", lambda: PastUsage(job.workspace, job.store, job.id, accepted=job.kind is JobKind.CHECK))
    loads = (grading_loads if run.regraded_from else run_loads)(plan, run.endpoint, trials, past)
    for client in dict.fromkeys(uncapped):
        if own_loads := [load for load in loads if load.endpoint == client.name]:
            forecast = Usage(sum(load.usage.input for load in own_loads), sum(load.usage.output for load in own_loads))
            requests = sum(load.requests for load in own_loads)
            budgets.append(DefaultCap(client, forecast, requests, _default_cap_advice(job, run, client)))
    return budgets


def _user_caps(job: Job, run: str, max_cost: float | None) -> list[Budget]:
    caps = job.workspace.settings.max_cost
    advice = "Raise max_cost." if job.kind is JobKind.CHECK else f"Raise max_cost, and run the command again. {_REUSE}"

    def budget(name: str, cap: float, run_id: str | None) -> Budget:
        with job.store.read() as session:
            return CostCap(name, cap, spent(session, job=job.id, run=run_id), advice)

    budgets = []
    if (cap := caps.run if max_cost is None else max_cost) is not None:
        budgets.append(budget("the run's cap", cap, run))
    if (job_cap := caps.check) is not None and job.kind.has_shared_cap:
        budgets.append(job.once("budget", lambda: budget(f"the {job.kind}'s cap", job_cap, None)))
    return budgets


def _default_cap_advice(job: Job, run: Run, client: ModelClient) -> str:
    own_cap = "set max_cost" if client.price else "give the endpoint a price and set max_cost"
    if job.kind is JobKind.CHECK:
        command = f"driftwatch run {run.protocol.partition('+')[0]} --endpoint {run.endpoint}"
        return f"To go on, {own_cap}, or accept the new use with `{command}`: later checks then go by it."
    return f"To go on at that rate, run the command again (--dry-run gives the new forecast), or {own_cap}. {_REUSE}"


def require_price(job: Job, client: ModelClient, max_cost: float | None) -> None:
    """Raise if `--max-cost` is given for an endpoint without a price, and only warn under a workspace's cap.

    The workspace's cap may be meant for its other endpoints.
    """
    caps = job.workspace.settings.max_cost
    if client.free or client.price or (max_cost is None and caps.run is None and caps.check is None):
        return
    problem = "is missing, so no spending cap applies to this endpoint except the default one, in tokens"
    fix = "Add 'price: {input: X, output: Y}', per million tokens."
    error = InputError(problem, where=client.where("price"), fix=fix)
    if max_cost is not None:
        raise error
    job.once(("unpriced", client.name), lambda: job.progress.warn(str(error)))
