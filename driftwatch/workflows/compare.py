"""The whole of `compare`: take or find the runs, compare them, have them judged, and write the memo."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.compare.memo import require_known_slices, write_memo
from driftwatch.compare.pair_runs import compare, line_up
from driftwatch.compare.pairwise import judge_pairs
from driftwatch.compare.result_types import RunComparison
from driftwatch.measure.job import start_job
from driftwatch.measure.runs.estimates import require_allowed_judges, require_judge
from driftwatch.measure.runs.take_run import measure
from driftwatch.measure.suites.gate_evidence import slices_of
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.assumptions import Assumptions
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, manifest_of_run
from driftwatch.store.store import Store


@dataclass(frozen=True)
class CompareOptions:
    margin: float
    judge: str | None = None
    assumptions: Assumptions | None = None
    max_cost: float | None = None
    """For each run, the judge's too."""


def take_runs(
    workspace: Workspace, plan: Plan, endpoints: Sequence[str], trials: int, terms: CompareOptions, progress: Progress
) -> list[Run]:
    """What can be found wrong beforehand is, so that nothing is spent on one endpoint alone."""
    if len(set(endpoints)) < len(endpoints):
        raise InputError("an endpoint is named twice", fix="To compare one with itself, `run` it twice.")
    if terms.judge:
        require_judge(workspace, terms.judge, "--judge")
    if terms.assumptions:
        require_known_slices(terms.assumptions, slices_of(plan.items))
    require_allowed_judges(workspace, plan)
    for name in filter(None, (*endpoints, terms.judge, *plan.protocol.judges)):
        client = connect(name, workspace.endpoint(name), workspace.root)
        if terms.max_cost is not None and not (client.free or client.price):
            fix = "Add 'price: {input: X, output: Y}', per million tokens, or leave out --max-cost."
            raise InputError(
                "is missing, so --max-cost cannot hold this endpoint", where=client.where("price"), fix=fix
            )
    with start_job(workspace, JobKind.COMPARE, f"{plan.digest[:16]} {' '.join(endpoints)}", progress=progress) as job:
        return [measure(job, plan, name, trials, max_cost=terms.max_cost) for name in endpoints]


def contest(
    workspace: Workspace, store: Store, runs: Sequence[Run], terms: CompareOptions, progress: Progress
) -> RunComparison:
    """The first two runs are compared. Any others only join the judge's ratings."""
    with store.read() as session:
        tasks, entrants = line_up(session, runs)
        if terms.assumptions:
            require_known_slices(terms.assumptions, slices_of(tasks.values()))
        compared = compare(session, tasks, entrants[0], entrants[1], terms.margin)
        rubric = manifest_of_run(session, runs[0].id).get("scorer", {}).get("rubric")
    if terms.judge:
        require_judge(workspace, terms.judge, "--judge")
        judged = judge_pairs(
            workspace, terms.judge, tasks, entrants, criteria=rubric, max_cost=terms.max_cost, progress=progress
        )
        compared = compared.model_copy(update={"pairwise": judged})
    if terms.assumptions:
        with store.read() as session:
            memo = write_memo(session, workspace, runs[:2], compared, terms.assumptions)
        compared = compared.model_copy(update={"memo": memo})
    return compared
