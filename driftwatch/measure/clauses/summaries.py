"""Builds the `Summary` that a command prints: the clauses' results, the workspace's problems and the cost."""

import json
from collections.abc import Sequence

from sqlmodel import select

from driftwatch.base.errors import InputError
from driftwatch.base.text import suggest
from driftwatch.measure.job import Job
from driftwatch.measure.problems import catch_into, problem_from
from driftwatch.spec.decisions import DECISIONS_FILE, Decisions, read_decisions
from driftwatch.spec.workspace import Workspace
from driftwatch.store import alert_queue, results
from driftwatch.store.runs import RunRow
from driftwatch.store.store import Store
from driftwatch.verdict.result import ClauseResult, Problem, Summary


def try_decisions(workspace: Workspace) -> tuple[Decisions | None, list[Problem]]:
    """Read decisions.yaml, or return None and its error. The check goes on, with nothing acknowledged."""
    problems: list[Problem] = []
    with catch_into(problems):
        return read_decisions(workspace.root), []
    return None, problems


def summarise_job(
    job: Job, clauses: Sequence[ClauseResult], decisions: Decisions | None, problems: Sequence[Problem]
) -> Summary:
    """Summarise, with the requests and the cost of the job's runs."""
    with job.store.read() as session:
        spent = session.exec(select(RunRow.requests, RunRow.cost, RunRow.settings).where(RunRow.job == job.id)).all()
    costs = [cost for _, cost, _ in spent if cost is not None]
    totals = {
        "requests": sum(requests for requests, _, _ in spent),
        "cost": round(sum(costs), 9) if costs else None,
        "list_price": any(json.loads(settings).get("list_priced") for _, _, settings in spent),
    }
    return summarise(job.workspace, job.store, clauses, decisions, problems).model_copy(update=totals)


def summarise(
    workspace: Workspace,
    store: Store,
    clauses: Sequence[ClauseResult],
    decisions: Decisions | None,
    problems: Sequence[Problem],
) -> Summary:
    """Summarise, adding the errors in driftwatch.yaml and decisions.yaml. Each problem is listed once."""
    of_clauses = {problem for clause in clauses for problem in clause.problems}
    with store.read() as session:
        pending, checked = len(alert_queue.pending(session)), results.last_jobs(session)
    errors = list(workspace.broken.values())
    # A notice under a mistyped id starts no period. Notices about a clause that was once checked here may stay.
    known = [*checked, *(file.id for file in workspace.clause_files())]
    for name in decisions.unknown_clauses(known) if decisions else ():
        problem = f"has a notice for '{name}', which is no clause here, so it starts no period"
        errors.append(InputError(problem, where=DECISIONS_FILE, fix=suggest(name, known)))
    general = dict.fromkeys([*problems, *map(problem_from, errors)])
    return Summary(
        alerts_owed=pending,
        clauses=tuple(sorted(clauses, key=lambda clause: clause.id)),
        problems=tuple(problem for problem in general if problem not in of_clauses),
    )
