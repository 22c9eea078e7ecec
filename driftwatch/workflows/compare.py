"""The steps of `compare`: take or find the runs, compare them, have them judged, and write the memo."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.compare.memo import build_memo, require_known_slices
from driftwatch.compare.pairwise_judging import judge_pairs
from driftwatch.compare.result_types import RunComparison
from driftwatch.compare.score_comparison import compare_scores, load_sides
from driftwatch.measure.job import start_job
from driftwatch.measure.runs.permission import require_allowed_judges, require_judge
from driftwatch.measure.runs.take_run import measure
from driftwatch.measure.suites.gate_evidence import slices_of
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.assumptions import Assumptions
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, find_run, manifest_of_run
from driftwatch.store.store import Store


@dataclass(frozen=True)
class CompareOptions:
    margin: float
    judge: str | None = None
    assumptions: Assumptions | None = None
    max_cost: float | None = None
    """The cap on each run, including the judge's."""


def take_runs(
    workspace: Workspace, plan: Plan, endpoints: Sequence[str], trials: int, options: CompareOptions, progress: Progress
) -> list[Run]:
    """Run the plan on each endpoint. Everything is checked first, so that no money is spent on one side alone."""
    if len(set(endpoints)) < len(endpoints):
        raise InputError("an endpoint is named twice", fix="To compare one with itself, `run` it twice.")
    if options.judge:
        require_judge(workspace, options.judge, "--judge")
    if options.assumptions:
        require_known_slices(options.assumptions, slices_of(plan.items))
    require_allowed_judges(workspace, plan)
    for name in filter(None, (*endpoints, options.judge, *plan.protocol.judges)):
        client = connect(name, workspace.endpoint(name), workspace.root)
        if options.max_cost is not None and not (client.free or client.price):
            fix = "Add 'price: {input: X, output: Y}', per million tokens, or leave out --max-cost."
            where = client.where("price")
            raise InputError("is missing, so --max-cost cannot hold this endpoint", where=where, fix=fix)
    with start_job(workspace, JobKind.COMPARE, f"{plan.digest[:16]} {' '.join(endpoints)}", progress=progress) as job:
        return [measure(job, plan, name, trials, max_cost=options.max_cost) for name in endpoints]


def compare_runs(
    workspace: Workspace, run_ids: Sequence[str], options: CompareOptions, progress: Progress
) -> RunComparison:
    """Compare the first two stored runs. Any others only join the judge's ratings."""
    with Store.open(workspace) as store, store.read() as session:
        runs = _find_runs(session, workspace, run_ids)
        tasks, sides = load_sides(session, runs)
        if options.assumptions:
            require_known_slices(options.assumptions, slices_of(tasks.values()))
        compared = compare_scores(session, tasks, sides[0], sides[1], options.margin)
        rubric = manifest_of_run(session, runs[0].id).get("scorer", {}).get("rubric")
    if options.judge:
        require_judge(workspace, options.judge, "--judge")
        judged = judge_pairs(workspace, options.judge, tasks, sides, rubric, options.max_cost, progress)
        compared = compared.model_copy(update={"pairwise": judged})
    if options.assumptions:
        with Store.open(workspace) as store, store.read() as session:
            memo = build_memo(session, workspace, runs[:2], compared, options.assumptions)
        compared = compared.model_copy(update={"memo": memo})
    return compared


def _find_runs(session: Session, workspace: Workspace, run_ids: Sequence[str]) -> list[Run]:
    try:
        return [find_run(session, given) for given in run_ids]
    except InputError:
        if named := [given for given in run_ids if given in workspace.settings.endpoints]:
            fix = "Add --protocol ID to run it on the endpoints, or give the ids of runs."
            raise InputError(f"'{named[0]}' is an endpoint, and not a run", fix=fix) from None
        raise
