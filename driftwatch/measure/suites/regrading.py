"""Grades a suite's history again after a fix of the scorer or of an expected answer.

Each run is graded again from its stored replies, once, and the new run replaces it from then on. The baseline and
every check get the same fix, so the fix cannot look like a drift.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from driftwatch.base.errors import CapReached, InputError, Unavailable
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.runs.regrade_run import replace_run, replies_to_regrade
from driftwatch.measure.runs.run_labels import carry_labels
from driftwatch.measure.suites.baselines import pin_run
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.lock import SuitePin
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import Run, load_runs, regradings_of
from driftwatch.verdict.result import graded
from driftwatch.wording.suite_text import repin_command

# A few results may go missing, as in any run. With more, the grader was not at work.
_MAX_LOST_SHARE = 0.05


def regraded_pin(job: Job, case: Case, plan: Plan, pin: SuitePin, *, may_spend: bool) -> SuitePin:
    """Return the pin with its baseline graded by the plan's scorer and answers."""
    with job.store.read() as session:
        origin = load_runs(session, [pin.run]).get(pin.run)
    where, command = f"{case.clause.id}: {plan.protocol.id}", repin_command(case.clause.id, plan.protocol.id)
    if origin is None:
        raise Unavailable(
            "its scorer has been fixed since the pin, and the store lacks the baseline's replies to grade them again",
            where=where,
            fix="Restore the store; or run `driftwatch pin --upgrade` where the store is, and bring its lock "
            f"here; or take a new baseline with `{command}`.",
        )
    trials = len(next(iter(pin.items.values()))[1])
    at_pin = plan.narrowed(pin.items)
    name = _replacement(job, origin, at_pin, trials, _regradings(job, [origin.id])[origin.id], may_spend=may_spend).id
    with job.store.read() as session:
        baseline = load_runs(session, [name], adjudicated=False)[name]
    if 2 * baseline.counts.graded < graded(pin.counts):
        reason = next(iter(baseline.errors), "no reason is known")
        problem = f"most of its baseline's replies were no answers ({reason})"
        raise Unavailable(problem, where=where, fix=f"Take a new one with `{command}`.")
    new = pin_run(case, at_pin, baseline, pin.reason, pin.at)
    kept = {"release": pin.release, "served_models": pin.served_models, "tokens": pin.tokens}
    return new.model_copy(update=kept | {"earlier_runs": pin.earlier_runs if name == pin.run else pin.runs})


def regraded_runs(job: Job, runs: Sequence[Run], plan: Plan, *, may_spend: bool) -> Iterator[Run]:
    """Yield the checks' runs graded by the plan's scorer and answers. Each keeps its own failure and cost."""
    stale = {run.id for run in runs if run.digest != plan.digest and run.counts.system_errors != run.counts.scheduled}
    earlier = _regradings(job, stale)
    for run in runs:
        if run.id in stale:
            narrowed = plan.narrowed(set(run.items))
            new = _replacement(job, run, narrowed, run.trials, earlier[run.id], may_spend=may_spend)
            yield replace(new, failure=run.failure, cost=run.cost)
        else:
            yield run


def _regradings(job: Job, origins: Collection[str]) -> dict[str, list[Run]]:
    """Return, for each run, the stored runs that were made by grading it again."""
    with job.store.read() as session:
        names = regradings_of(session, origins)
        runs = load_runs(session, chain.from_iterable(names.values()))
    return {origin: [runs[name] for name in names.get(origin, ())] for origin in origins}


def _replacement(job: Job, origin: Run, plan: Plan, trials: int, earlier: Sequence[Run], *, may_spend: bool) -> Run:
    """Return one of the `earlier` regrades if it fits the plan, or else make a new one."""
    if origin.digest == plan.digest:
        return origin
    # One that an interrupted job left may lack its labels, so this job goes on with it.
    for run in earlier:
        if (run.digest, run.trials) == (plan.digest, trials) and _is_sound(run, origin) and run.job != job.id:
            return run
    run = replace_run(job, origin.id, plan, trials, may_spend=may_spend)
    if not _is_sound(run, origin):
        reason = run.failure.message if run.failure else next(iter(run.errors), "")
        fix = "The next check tries again." if may_spend else "A full `driftwatch check` may ask the judge for it."
        problem = f"run {origin.id} could not be graded again under today's scorer and answers ({reason})"
        raise (CapReached if run.capped else Unavailable)(problem, where=plan.protocol.id, fix=fix)
    carry_labels(job, origin.id, run)
    with job.store.read() as session:
        return load_runs(session, [run.id])[run.id]


def _is_sound(run: Run, origin: Run) -> bool:
    lost = run.counts.unknown - origin.counts.unknown - origin.adjudicated
    return run.failure is None and lost <= _MAX_LOST_SHARE * run.counts.scheduled


def asks_the_same(job: Job, plan: Plan, run_id: str) -> bool:
    """Whether the store has the run's replies, and they answer what the plan would ask of the run's items."""
    with job.store.read() as session:
        if not (plan.scaffold.repeatable and load_runs(session, [run_id])):
            return False
        tasks = tasks_of(session, run_id)
    narrowed = plan.narrowed(tasks)
    try:
        replies_to_regrade(job.store, run_id, narrowed)
    except InputError:
        return False
    asked = {name: task.follow_ups for name, task in tasks.items()}
    return asked == {item.id: item.follow_ups for item in narrowed.items}
