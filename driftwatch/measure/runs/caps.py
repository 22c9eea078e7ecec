"""The spending caps that hold a run."""

from collections.abc import Sequence

from driftwatch.base.errors import InputError
from driftwatch.measure.job import Job
from driftwatch.measure.runs.estimates import grading_loads, run_loads
from driftwatch.measure.runs.past_usage import PastUse
from driftwatch.reproduce.endpoints.client import ModelClient
from driftwatch.reproduce.messages import Usage
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.runner.budgets import Budget, CostCap, DefaultCap
from driftwatch.store.jobs import JobKind
from driftwatch.store.run_records import spent
from driftwatch.store.runs import Run

_KEPT = "Within a day, the replies so far are not bought again."


def budgets_of(
    job: Job, plan: Plan, run: Run, trials: int, clients: Sequence[ModelClient], max_cost: float | None
) -> list[Budget]:
    """The caps on so many more trials: the user's, and the default cap for each endpoint that those do not hold."""
    budgets = _max_costs(job, run.id, max_cost)
    unheld = [one for one in clients if not (one.free or any(budget.covers(one) for budget in budgets))]
    if not unheld:
        return budgets
    past = job.once("past use", lambda: PastUse(job.workspace, job.store, job.id, accepted=job.kind is JobKind.CHECK))
    loads = (grading_loads if run.regraded_from else run_loads)(plan, run.endpoint, trials, past)
    for client in dict.fromkeys(unheld):
        if own := [load for load in loads if load.endpoint == client.name]:
            forecast = Usage(sum(load.usage.input for load in own), sum(load.usage.output for load in own))
            budgets.append(DefaultCap(client, forecast, sum(load.requests for load in own), _advice(job, run, client)))
    return budgets


def _max_costs(job: Job, run: str, max_cost: float | None) -> list[Budget]:
    caps = job.workspace.settings.max_cost
    advice = "Raise max_cost." if job.kind is JobKind.CHECK else f"Raise max_cost, and run the command again. {_KEPT}"

    def budget(name: str, cap: float, run_id: str | None) -> Budget:
        with job.store.read() as session:
            return CostCap(name, cap, spent(session, job=job.id, run=run_id), advice)

    budgets = []
    if (cap := caps.run if max_cost is None else max_cost) is not None:
        budgets.append(budget("the run's cap", cap, run))
    if (whole := caps.check) is not None and job.kind.has_shared_cap:
        budgets.append(job.once("budget", lambda: budget(f"the {job.kind}'s cap", whole, None)))
    return budgets


def _advice(job: Job, run: Run, client: ModelClient) -> str:
    own_cap = "set max_cost" if client.price else "give the endpoint a price and set max_cost"
    if job.kind is JobKind.CHECK:
        command = f"driftwatch run {run.protocol.partition('+')[0]} --endpoint {run.endpoint}"
        return f"To go on, {own_cap}, or accept the new use with `{command}`: later checks then go by it."
    return f"To go on at that rate, run the command again (--dry-run gives the new forecast), or {own_cap}. {_KEPT}"


def require_price(job: Job, client: ModelClient, max_cost: float | None) -> None:
    """A workspace's cap may be meant for its other endpoints, so there a missing price is only a warning."""
    caps = job.workspace.settings.max_cost
    if client.free or client.price or (max_cost is None and caps.run is None and caps.check is None):
        return
    fix = "Add 'price: {input: X, output: Y}', per million tokens."
    error = InputError(
        "is missing, so no spending cap can hold this endpoint but the default one, in tokens",
        where=client.where("price"),
        fix=fix,
    )
    if max_cost is not None:
        raise error
    job.once(("unpriced", client.name), lambda: job.progress.warn(str(error)))
