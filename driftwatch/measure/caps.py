"""The spending caps that hold a run."""

from driftwatch.base.errors import InputError
from driftwatch.measure.job import Job
from driftwatch.reproduce.endpoints.client import Client
from driftwatch.reproduce.spending import Budget
from driftwatch.store.evidence import spent


def budgets_of(job: Job, run: str, max_cost: float | None) -> list[Budget]:
    caps = job.workspace.settings.max_cost

    def budget(name: str, cap: float, run_id: str | None) -> Budget:
        with job.store.read() as session:
            return Budget(name, cap, spent(session, job=job.id, run=run_id))

    budgets = []
    if (cap := caps.run if max_cost is None else max_cost) is not None:
        budgets.append(budget("the run's cap", cap, run))
    if (whole := caps.check) is not None and job.command in ("check", "pin"):
        budgets.append(job.once("budget", lambda: budget(f"the {job.command}'s cap", whole, None)))
    return budgets


def require_price(job: Job, client: Client, max_cost: float | None) -> None:
    """A workspace's cap may be meant for its other endpoints, so there a missing price is only a warning."""
    caps = job.workspace.settings.max_cost
    if client.free or client.price or (max_cost is None and caps.run is None and caps.check is None):
        return
    fix = "Add 'price: {input: X, output: Y}', per million tokens."
    error = InputError("is missing, so no spending cap can hold this endpoint", where=client.where("price"), fix=fix)
    if max_cost is not None:
        raise error
    job.once(("unpriced", client.name), lambda: job.progress.warn(str(error)))
